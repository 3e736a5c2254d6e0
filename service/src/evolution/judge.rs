//! Has the LLM judge whether a new memory replaces the claims that a store would offer for it.

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Result,
    evolution::prompts,
    identity::caller::LogHeads,
    memories::{Memory, item::ItemRef},
    orgs::Org,
};
use cg_sql::memories::overrides;

use crate::{Service, core, recall};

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
    let pairs = prompts::judged_changes(&answer, new, &earlier);
    if pairs.is_empty() { Ok(()) } else { service.tenants.write(&org.id, SaveInferred(pairs)).await }
}

struct SaveInferred(Vec<(ItemRef, ItemRef)>);

impl Write for SaveInferred {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        for (older, newer) in &self.0 {
            overrides::infer(&unit.tx, *older, *newer).await?;
        }
        Ok(())
    }
}
