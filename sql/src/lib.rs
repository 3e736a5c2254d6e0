//! Migrations and every query. Nothing here knows of HTTP or actors.

pub mod agents;
pub mod audit;
pub mod catalog;
mod connection;
pub mod console;
pub mod embeddings;
pub mod erasure;
pub mod errands;
pub mod evolution;
pub mod expiries;
mod failure;
pub mod federation;
pub mod follows;
pub mod idempotency;
pub mod identities;
pub mod instance;
pub mod jobs;
pub mod keys;
pub mod logs;
pub mod memories;
pub mod notifications;
pub mod packs;
pub mod payments;
pub mod people;
pub mod policies;
mod row;
pub mod rulings;
pub mod sessions;
mod setup;
pub mod tenants;
mod tls;
pub mod transfer;
pub mod usage;
pub mod watches;

pub use connection::{Conn, Db, TenantTx};
pub use setup::{Prepared, migrate, prepare};
