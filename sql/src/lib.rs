//! Migrations and every query. Nothing here knows of HTTP or actors.

pub mod agents;
pub mod audit;
mod connection;
pub mod embeddings;
mod failure;
pub mod idempotency;
pub mod instance;
pub mod jobs;
pub mod keys;
pub mod logs;
pub mod memories;
pub mod packs;
mod row;
pub mod rulings;
pub mod sessions;
mod setup;
pub mod tenants;
pub mod watches;

pub use connection::{Conn, Db, TenantTx};
pub use setup::{Prepared, prepare};
