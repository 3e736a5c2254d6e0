//! Reading the audit trail, and deleting its old entries about reads.

use cg_actors::clock;
use cg_domain::{
    Result,
    core::paging::{Page, PageRequest},
    identity::{caller::Caller, keys::KeyScope},
    orgs::audit::AuditEntry,
};
use cg_sql::db::{audit, tenants};
use chrono::TimeDelta;

use crate::{Service, scheduler::Step};

pub async fn list_audit_entries(
    service: &Service,
    caller: &Caller,
    newest_first: bool,
    page: &PageRequest,
) -> Result<Page<AuditEntry>> {
    caller.must_have(KeyScope::Read)?;
    audit::list(&service.db.tenant(&caller.agent.org).await?, &caller.principal(), newest_first, page).await
}

pub(super) async fn sweep_audited_reads(service: &Service) -> Result<Step> {
    let before = clock::now() - TimeDelta::days(service.settings.read_audit_days.get().into());
    let orgs = tenants::founded_before(&service.background_db.system().await?, before).await?;
    for org in &orgs {
        // One org's trouble must not stop the others.
        while audit::sweep_reads(&service.background_db.tenant(org).await?, org, before).await.unwrap_or(false) {}
    }
    Ok(Step::Done)
}
