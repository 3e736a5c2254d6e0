//! Records a read in the audit trail.

use cg_actors::clock;
use cg_domain::{identity::caller::Caller, orgs::audit::AuditEntry};

use crate::Service;

pub(crate) fn audit_read(service: &Service, caller: &Caller, action: &str) {
    let entry = AuditEntry::new(clock::new_id(), action, &caller.principal(), clock::now());
    service.tenants.audit_read(&caller.agent.org, entry);
}
