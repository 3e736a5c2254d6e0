//! `cg claims queue`, `cg sentinel` and `cg summary`.

use anyhow::Result;
use cg_domain::{core::ids::ClaimId, trust::sentinels::Decision};
use clap::Subcommand;

use crate::{
    cli::{
        connection::connect,
        options::CursorPaging,
        output::{Output, facts, fields, line, moment, preview, say},
    },
    client::Client,
    wire::{
        GET_OPERATOR_SUMMARY, GET_REVIEW_QUEUE, GET_SENTINEL_HEALTH, LIST_VERDICTS, QueueItem, SentinelHealth, Summary,
        TaskParams, Verdict, VerdictParams,
    },
};

pub fn queue(client: &Client, limit: u32, out: Output) -> Result<()> {
    out.list(
        &client.call(GET_REVIEW_QUEUE).query(&TaskParams { limit: Some(limit.into()) }).send()?,
        "Nothing waits for your review.",
        |item: QueueItem| {
            let QueueItem { review, claim, source_agent, conflicting_claim } = item;
            say!("{:14}  {}", review.reason.as_str().replace('_', " "), preview(&claim.statement))?;
            let votes = format!("{} of {} attestations", claim.attestation_count, claim.quorum_required.max(1));
            say!("{:16}{}", "", facts(&[&claim.claim_id, &source_agent.profile.name, &votes]))?;
            conflicting_claim.map_or(Ok(()), |other| {
                say!("{:>14}  {}\n{:16}{}", "against", preview(&other.statement), "", facts(&[&other.claim_id]))
            })
        },
    )
}

#[derive(Subcommand)]
pub enum Sentinel {
    /// Show whether the sentinels work
    Health,
    /// List their verdicts, newest first
    Verdicts {
        #[arg(long)]
        claim: Option<ClaimId>,
        /// pass, validate, dispute, reject, needs_review or block
        #[arg(long, visible_alias = "decision")]
        status: Option<Decision>,
        #[command(flatten)]
        paging: CursorPaging,
    },
}

fn health(health: &SentinelHealth) -> String {
    let canary = match health.last_canary_passed.zip(health.last_canary_at) {
        Some((passed, at)) => format!("the canary {} at {}", if passed { "passed" } else { "FAILED" }, moment(at)),
        None => "the canary has not run yet".into(),
    };
    format!(
        "{} verdicts, {}; {canary}",
        health.total_verdicts,
        if health.behind { "catching up" } else { "up to date" }
    )
}

impl Sentinel {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        match self {
            Self::Health => {
                out.show(&client.call(GET_SENTINEL_HEALTH).send()?, |it| fields(&[("Sentinels", &health(&it))]))
            }
            Self::Verdicts { claim, status, paging } => {
                let params = (VerdictParams { claim_id: claim.map(Into::into), decision: status }, paging.params());
                out.list(&client.call(LIST_VERDICTS).query(&params).send()?, "No verdicts.", |it: Verdict| {
                    let other = it
                        .conflicting_claim_id
                        .map(String::from)
                        .or(it.details.into_values().next())
                        .unwrap_or_default();
                    say!(
                        "{:12}  {}\n{:14}{}",
                        it.decision,
                        line(&it.reason),
                        "",
                        facts(&[&it.claim_id, &it.sentinel, &other])
                    )
                })
            }
        }
    }
}

pub fn summary(out: Output) -> Result<()> {
    out.show(&connect()?.call(GET_OPERATOR_SUMMARY).send()?, |it: Summary| {
        let jobs: Vec<_> = it.job_status_counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
        fields(&[
            ("Org", &it.org_id),
            (
                "Claims",
                &format!(
                    "{}, of which {} reviewed and {} expired",
                    it.claim_count, it.reviewed_claim_count, it.expired_claim_count
                ),
            ),
            ("To review", &it.pending_review_count),
            ("Jobs", &jobs.join(", ")),
            ("Sentinels", &health(&it.health)),
        ])
    })
}
