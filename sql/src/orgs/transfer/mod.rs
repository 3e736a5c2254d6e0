//! Exports an org's rows as records, and imports them again. Each transfer is one transaction on its own connection, so
//! that a slow client blocks nobody else.

mod export;
mod import;

use cg_domain::core::ids::{
    AgentId, AuditId, CheckpointId, ClaimId, EventId, JobId, KeyId, MemoryId, NotificationId, PackId, SessionId,
    SubscriptionId, WatchId,
};
pub use export::Snapshot;
pub use import::{ImportTally, OrgImport};

/// How a column is written in an export, where that differs from Postgres's own JSON.
#[derive(Debug, Clone, Copy)]
enum Form {
    /// As the API writes ids, with this prefix.
    Id(&'static str),
    /// Hashed JSON bytes, as a string.
    Text,
    /// A number too large for many JSON readers, as a string.
    Digits,
    /// A list of such numbers.
    DigitsList,
    /// In ISO 8601. Postgres would also guess at `01/02/2024`.
    Time,
    Plain,
}

fn form(table: &str, column: &str) -> Form {
    match column {
        "agent_id" | "registered_by" | "actor" | "target" | "created_by" => Form::Id(AgentId::PREFIX),
        "memory_id" | "replaces" | "older_memory" | "newer_memory" | "to_memory" | "rival_memory" => {
            Form::Id(MemoryId::PREFIX)
        }
        "claim_id" | "older_claim" | "newer_claim" | "to_claim" | "rival_claim" => Form::Id(ClaimId::PREFIX),
        "session_id" | "parent_id" => Form::Id(SessionId::PREFIX),
        "key_id" => Form::Id(KeyId::PREFIX),
        "event_id" => Form::Id(EventId::PREFIX),
        "checkpoint_id" => Form::Id(CheckpointId::PREFIX),
        "pack_id" => Form::Id(PackId::PREFIX),
        "watch_id" => Form::Id(WatchId::PREFIX),
        "notification_id" => Form::Id(NotificationId::PREFIX),
        "subscription_id" => Form::Id(SubscriptionId::PREFIX),
        "purchase_id" => Form::Id(cg_domain::core::ids::PurchaseId::PREFIX),
        "link_id" => Form::Id(cg_domain::core::ids::LinkId::PREFIX),
        "workflow_id" => Form::Id(cg_domain::core::ids::WorkflowId::PREFIX),
        "job_id" => Form::Id(JobId::PREFIX),
        "audit_id" => Form::Id(AuditId::PREFIX),
        "header" | "commitment" => Form::Text,
        "body" if table == "session_event_bodies" => Form::Text,
        "thread" | "fact_key" | "lane" | "scope_digest" => Form::Digits,
        "sentences" => Form::DigitsList,
        _ if column.ends_with("_at") || ["at", "day", "trusted_from"].contains(&column) => Form::Time,
        _ => Form::Plain,
    }
}

/// A large org's transfer can outlast the usual timeouts. The service itself aborts one whose client has stalled.
const SETTINGS: &str = "set local statement_timeout = 0; set local idle_in_transaction_session_timeout = '5min';
    set local timezone = 'UTC'; set local bytea_output = 'hex'; set local extra_float_digits = 1";
