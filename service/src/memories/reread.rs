//! Extracts stored memories' claims again after the text rules have changed. Each claim keeps its id and its reviews.

use cg_actors::{
    compute::in_background,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::ids::{MemoryId, OrgId},
    imports::sections::section_digest,
    memories::Memory,
};
use cg_sql::memories::{amend, cost, rereads};

use crate::{Service, scheduler::Step};

const BATCH_MEMORIES_MAX: i64 = 32;
const BATCH_COST_MAX: usize = 2 << 20;

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let mut outcome = Ok(Step::Done);
    let mut last = String::new();
    while let Some(org) = next_org(service, &last).await? {
        // One tenant's trouble must not stop the others.
        outcome = reread_batch(service, &org).await.and(outcome).map(|_| Step::More);
        last = org.to_string();
    }
    outcome
}

async fn next_org(service: &Service, after: &str) -> Result<Option<OrgId>> {
    rereads::next_org(&service.background_db.system().await?, after).await
}

async fn reread_batch(service: &Service, org: &OrgId) -> Result<()> {
    let conn = service.background_db.tenant(org).await?;
    let mut ids = rereads::waiting(&conn, org, BATCH_MEMORIES_MAX).await?;
    ids.truncate(cost::affordable(&cost::of(&conn, &ids).await?, BATCH_COST_MAX).len().max(1));
    let loaded = cg_sql::memories::load(&conn, &ids).await?;
    drop(conn);
    let priced = loaded.values().filter(|it| !it.access_attrs.policy.price.is_free()).map(|it| it.id).collect();
    let digests =
        loaded.values().filter_map(|it| Some((it.id, section_digest(&it.content, &it.attributes)?))).collect();
    let reworded = in_background(move || loaded.values().filter_map(Memory::reread).collect()).await?;
    service.tenants.write(org, SaveRereadMemories { ids, reworded, priced, digests }).await
}

struct SaveRereadMemories {
    ids: Vec<MemoryId>,
    reworded: Vec<Memory>,
    priced: Vec<MemoryId>,
    digests: Vec<(MemoryId, i64)>,
}

impl Write for SaveRereadMemories {
    type Output = ();
    /// Otherwise the queue of a closed org would never empty.
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        for memory in &self.reworded {
            amend::reword(&unit.tx, memory).await?;
        }
        // Loaded again under the org's lock, since a price or a description may have changed.
        for memory in cg_sql::memories::load(&unit.tx, &self.priced).await?.values() {
            unit.log(rereads::relist(&unit.tx, memory).await?);
        }
        rereads::save_section_digests(&unit.tx, &self.digests).await?;
        rereads::finish(&unit.tx, &self.ids).await
    }
}
