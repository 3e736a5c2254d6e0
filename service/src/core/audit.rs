//! Records a read in the audit trail.

use cg_actors::clock;
use cg_domain::{Result, identity::caller::Caller, orgs::audit::AuditEntry};
use cg_sql::db::audit;
use futures_util::try_join;

use crate::Service;

/// Commits an audit entry while `read` runs, and gives the result only once the entry is safe. A read that is refused
/// at once gets no entry.
pub(crate) async fn audited<T>(
    service: &Service,
    caller: &Caller,
    action: &str,
    read: impl Future<Output = Result<T>>,
) -> Result<T> {
    let org = &caller.org.id;
    let entry = AuditEntry::new(clock::new_id(), action, &caller.principal(), clock::now());
    let record = async { audit::record_read(&service.db.tenant(org).await?, org, &entry).await };
    Ok(try_join!(read, record)?.0)
}
