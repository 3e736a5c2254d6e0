//! Gives a section that has moved to another file or heading the readers that it had. A copy gets none, since its
//! headings and its file's name may be private.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{Result, access::policy::PolicyChange, core::ids::MemoryId, identity::caller::Caller};
use cg_sql::imports::moved_sections::{self, MovedSection};
use chrono::TimeDelta;

use crate::{
    Service,
    memories::{self, AccessChange},
};

/// A section counts as moved if it leaves one place and appears in another within this time, in either order.
const MOVE_TIME_MAX: TimeDelta = TimeDelta::days(1);

/// `digests` are of the sections that a request has stored, and `retired` are those that it has archived.
pub(super) async fn pass_on(service: &Service, caller: &Caller, digests: &[i64], retired: &[MemoryId]) -> Result<()> {
    let conn = service.db.tenant(&caller.org.id).await?;
    let since = clock::now() - MOVE_TIME_MAX;
    let moved = moved_sections::awaiting_readers(&conn, &caller.principal(), digests, retired, since).await?;
    drop(conn);
    for MovedSection { old, new, policy, description } in moved {
        let price = Some(policy.price.units());
        let policy = PolicyChange { visibility: Some(policy.visibility), access_list: Some(policy.access_list), price };
        match memories::set_access(service, caller, new, AccessChange { policy, description: Some(description) }).await
        {
            // It stays private if this key may not publish, or if a reader is gone.
            Err(refusal) if refusal.code.status() < 429 => {}
            changed => service.tenants.write(&caller.org.id, changed.map(|_| Succeed { old, new })?).await?,
        }
    }
    Ok(())
}

struct Succeed {
    old: MemoryId,
    new: MemoryId,
}

impl Write for Succeed {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        cg_sql::payments::ledger::entitle_to_successor(&unit.tx, self.old, self.new).await?;
        moved_sections::forget_readers(&unit.tx, self.old).await
    }
}
