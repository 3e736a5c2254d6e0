//! `cg claims`.

use anyhow::Result;
use cg_domain::{
    core::ids::ClaimId,
    memories::{ValidationStatus, votes::Verdict},
};
use clap::Subcommand;

use super::{history, manage::LOCKED};
use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, ReadScopeArgs},
        output::{Output, facts, moment, note, plain, preview, say},
        trust::review,
    },
    wire::{
        Claim, ClaimParams, EXPIRE_CLAIMS, Flag, GET_CLAIM, Job, LIST_CLAIMS, MemoryParams, REVIEW_CLAIM,
        ReviewRequest, ReviewedClaim, SETTLE_CONFLICT, SUPERSEDE_CLAIM, SettleRequest, SupersessionRequest,
    },
};

#[derive(Subcommand)]
pub enum Claims {
    /// List claims, last updated first
    List {
        /// Only claims with this validation status
        #[arg(long)]
        status: Option<ValidationStatus>,
        /// Only claims that have low confidence or name no entity
        #[arg(long)]
        needs_review: bool,
        #[command(flatten)]
        read_scope: ReadScopeArgs,
        #[command(flatten)]
        paging: CursorPaging,
    },
    /// List the claims that wait for your review: conflicts first
    Queue {
        /// How many to show
        #[arg(short = 'n', long, default_value_t = 20)]
        limit: u32,
    },
    /// Run the expiry sweep now
    Expire,
    /// Show a claim, with its provenance
    Show { id: ClaimId },
    /// Say that one of your claims has been replaced by another
    Supersede {
        old: ClaimId,
        new: ClaimId,
        /// Say instead that it has not, whether that was stated or worked out
        #[arg(long)]
        undo: bool,
    },
    /// Attest or challenge a claim of your org or of a peer. Attesting your own needs your login, and not an API key
    Review {
        id: ClaimId,
        #[arg(long, conflicts_with = "challenge", required_unless_present = "challenge")]
        attest: bool,
        #[arg(long)]
        challenge: bool,
        /// What you found
        #[arg(long)]
        reason: Option<String>,
    },
    /// Settle a conflict between others' claims: attest the right one, and challenge the rest
    Settle {
        /// The claim that is right
        id: ClaimId,
        /// What you found
        #[arg(long)]
        reason: Option<String>,
    },
}

impl Claims {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let describe = |claim: Claim| {
            let confidence = format!("confidence {:.2}", claim.confidence);
            say!("{}", if claim.locked { LOCKED.into() } else { plain(&claim.statement) })?;
            say!("  {}", facts(&[&claim.claim_id, &claim.memory_id, &claim.validation_status, &confidence]))
        };
        match self {
            Self::List { status, needs_review, read_scope, paging } => {
                let filter = ClaimParams { validation_status: status, only_needing_review: Some(Flag(needs_review)) };
                let params = (filter, MemoryParams::default(), read_scope.params(), paging.params());
                out.list(&client.call(LIST_CLAIMS).query(&params).send()?, "No claims.", describe)
            }
            Self::Queue { limit } => review::queue(&client, limit, out),
            Self::Expire => out.show(&client.call(EXPIRE_CLAIMS).send()?, |job: Job| {
                let count = |name| job.result_summary.get(name).cloned().unwrap_or_default();
                say!("Expired: {} of {} claims.", count("expired_claims"), count("scanned_claims"))
            }),
            Self::Show { id } => out.show(&client.call(GET_CLAIM).id(id).send()?, |mut claim: Claim| {
                let steps = std::mem::take(&mut claim.provenance);
                let impact = format!(
                    "{} impact, {} of {} attestations",
                    claim.impact,
                    claim.attestation_count,
                    claim.quorum_required.max(1)
                );
                describe(claim)?;
                say!("  {}", facts(&[&impact]))?;
                steps.iter().try_for_each(|it| {
                    let replaced = if it.replaced { "replaced" } else { "" };
                    let reason = preview(&it.detail);
                    say!(
                        "{}  {:10}  {}",
                        moment(it.timestamp),
                        preview(&it.action),
                        facts(&[&it.agent_id, &reason, &replaced])
                    )
                })
            }),
            Self::Supersede { old, new, undo } => history::describe_history(
                &client
                    .call(SUPERSEDE_CLAIM)
                    .id(old)
                    .json(&SupersessionRequest { by: new.to_string(), undo: Some(undo) })
                    .send()?,
                out,
            ),
            Self::Review { id, attest, reason, .. } => {
                let decision = if attest { Verdict::Attested } else { Verdict::Challenged };
                let body = ReviewRequest { claim_id: id.to_string(), decision, reason, reviewer_agent_id: None };
                out.show(&client.call(REVIEW_CLAIM).json(&body).send()?, |reviewed: ReviewedClaim| {
                    if !reviewed.vote_counted {
                        note(&format!("That does not count: {}.", plain(&reviewed.uncounted_reason)));
                    }
                    describe(reviewed.claim)
                })
            }
            Self::Settle { id, reason } => {
                let body = SettleRequest { claim_id: id.to_string(), reason };
                history::describe_history(&client.call(SETTLE_CONFLICT).json(&body).send()?, out)
            }
        }
    }
}
