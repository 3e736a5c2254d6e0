//! Keeps A2A tasks and UCP checkouts for their owners.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::core::principal::Principal;
use cg_domain::{
    Result,
    core::ids::{ClaimId, MemoryId, ProtocolTaskId},
    identity::{caller::Caller, keys::KeyScope},
    memories::claim::VisibleClaim,
    protocol_tasks::{ProtocolTask, TaskBody},
    recall::{hits::Hit, rank::Score},
};
use cg_sql::protocol_tasks;
use serde_json::Value;

use crate::{Service, memories};

/// Saves a task, replacing any with this `id`. With no `id`, the task gets a new one.
pub async fn save(
    service: &Service,
    caller: &Caller,
    id: Option<ProtocolTaskId>,
    body: TaskBody,
) -> Result<ProtocolTask> {
    caller.must_be_active()?;
    let task = ProtocolTask { id: id.unwrap_or_else(clock::new_id), body, created_at: clock::now() };
    service.tenants.write(&caller.org.id, SaveProtocolTask(caller.principal(), task.clone())).await.map(|()| task)
}

pub async fn get(service: &Service, caller: &Caller, id: ProtocolTaskId) -> Result<Option<ProtocolTask>> {
    caller.must_have(KeyScope::Read)?;
    protocol_tasks::get(&service.db.tenant(&caller.org.id).await?, &caller.principal(), id).await
}

/// The caller's tasks whose bodies contain the fields of `like`, newest first, and their total count.
pub async fn list(
    service: &Service,
    caller: &Caller,
    like: &Value,
    before: Option<ProtocolTaskId>,
    limit: usize,
) -> Result<(Vec<ProtocolTask>, i64)> {
    caller.must_have(KeyScope::Read)?;
    protocol_tasks::list(&service.db.tenant(&caller.org.id).await?, &caller.principal(), like, before, limit).await
}

/// Those of an earlier recall's hits that the caller can still read.
pub async fn reload_hits(service: &Service, caller: &Caller, hits: &[(MemoryId, ClaimId, f32)]) -> Result<Vec<Hit>> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let ids = Vec::from_iter(hits.iter().map(|hit| hit.0));
    let visible = memories::load_visible(&service.db.reader(&reader).await?, &reader, &ids, clock::now()).await?;
    let hit = |&(memory, claim, value): &(MemoryId, ClaimId, f32)| {
        let claim = VisibleClaim::by_id(visible.get(&memory).filter(|it| it.is_readable())?, claim)?;
        Some(Hit::new(claim, Score { value, ..Score::default() }))
    };
    Ok(hits.iter().filter_map(hit).collect())
}

struct SaveProtocolTask(Principal, ProtocolTask);

impl Write for SaveProtocolTask {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        protocol_tasks::save(&unit.tx, &self.0, &self.1).await
    }
}
