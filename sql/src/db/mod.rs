//! Connections, migrations and the tables that every feature writes: tenants, logs, jobs and the audit trail.

pub mod audit;
pub mod catalog;
pub(crate) mod connection;
pub(crate) mod failure;
pub mod idempotency;
pub mod instance;
pub mod jobs;
pub mod log_compaction;
pub mod logs;
pub(crate) mod row;
pub(crate) mod setup;
pub mod tenants;
pub mod tls;
