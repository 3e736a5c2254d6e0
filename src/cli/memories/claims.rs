//! `cg claims`.

use anyhow::Result;
use cg_domain::{ids::ClaimId, memory::ValidationStatus};
use clap::Subcommand;
use serde_json::json;

use super::{history, manage::LOCKED};
use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, ReadScopeArgs, merged},
        output::{Output, facts, moment, note, plain, preview, say},
        trust::review,
    },
    wire::{Claim, Job},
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
    /// Attest or challenge a claim of your org or of a peer. An author's own attestation does not count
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
                let params = json!({ "validation_status": status, "only_needing_review": needs_review });
                out.list(
                    &client.page("/v1/claims", &merged(params, merged(read_scope.fields(), paging.fields())))?,
                    "No claims.",
                    describe,
                )
            }
            Self::Queue { limit } => review::queue(&client, limit, out),
            Self::Expire => out.show(&client.post("/v1/maintenance/claims/expire", &json!({}))?, |job: Job| {
                let count = |name| job.result_summary.get(name).cloned().unwrap_or_default();
                say!("Expired: {} of {} claims.", count("expired_claims"), count("scanned_claims"))
            }),
            Self::Show { id } => out.show(&client.get(&format!("/v1/claims/{id}"))?, |mut claim: Claim| {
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
                &client.post(&format!("/v1/claims/{old}/supersession"), &json!({ "by": new, "undo": undo }))?,
                out,
            ),
            Self::Review { id, attest, reason, .. } => {
                let body = json!({ "claim_id": id, "decision": if attest { "attested" } else { "challenged" }, "reason": reason });
                let reply = client.post("/v1/claims/review", &body)?;
                if attest && reply.get("validation_status").is_some_and(|it| it == "unreviewed") {
                    note(
                        "That does not count: agents that one agent registered vote as that agent, here as the author.",
                    );
                }
                out.show(&reply, describe)
            }
        }
    }
}
