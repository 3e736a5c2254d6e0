//! Has the LLM judge whether a new memory replaces the claims that a store would offer for it.

use cg_domain::{Result, evolution::prompts, identity::caller::LogHeads, memories::Memory, orgs::Org};

use crate::{Service, core, memories, recall};

/// `seq` is the memory's place in its org's log.
pub(super) async fn judge_changes(service: &Service, org: &Org, new: &Memory, seq: i64) -> Result<()> {
    let Some(llm) = core::llm_for_org(service, org) else { return Ok(()) };
    let mut earlier = recall::may_replace(service, org, LogHeads { changes: seq, ..LogHeads::default() }, new).await?;
    // Between authors a change is a conflict, which is for reviewers.
    earlier.retain(|claim| claim.memory.access_attrs.owner == new.access_attrs.owner);
    if earlier.is_empty() {
        return Ok(());
    }
    let answer = llm.ask(&prompts::judging_changes(new, &earlier)).await.unwrap_or_default();
    memories::save_inferred(service, &org.id, prompts::judged_changes(&answer, new, &earlier)).await
}
