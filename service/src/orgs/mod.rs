//! Orgs: their settings, content policy, usage and audit trail, and exporting, restoring and erasing one.

mod audit;
mod content_policy;
mod erase;
mod manage;
mod transfer;
mod usage;

use std::{sync::Arc, time::Duration};

use cg_sql::DatabaseConfig;

use crate::{
    Service,
    scheduler::{self, POLL},
};
use transfer::Transfers;

pub use audit::list_audit_entries;
pub use content_policy::{PolicyDocument, get_content_policy, set_content_policy};
pub use erase::erase_agent;
pub use manage::{
    OrgChange, OrgSettings, change, erase_own, get, get_as_visible, get_own, list, recover_local_owner,
    register_local_owner, set_settings,
};
pub(crate) use transfer::stream_export;
pub use transfer::{Imported, export, import};
pub use usage::{list_all_usage, list_usage};

const AUDIT_SWEEP_INTERVAL: Duration = Duration::from_secs(3_600);

pub(crate) struct State {
    /// Each export and import opens a connection of its own.
    database: DatabaseConfig,
    transfers: Transfers,
}

impl State {
    pub fn new(database: DatabaseConfig) -> Self {
        Self { database, transfers: Transfers::default() }
    }
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    scheduler::repeat(service, "erasing orgs", Arc::default(), POLL, erase::erase_closed_orgs);
    scheduler::repeat(
        service,
        "sweeping the audit trail",
        Arc::default(),
        AUDIT_SWEEP_INTERVAL,
        audit::sweep_audited_reads,
    );
}
