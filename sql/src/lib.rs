//! Migrations and every query. Nothing here knows of HTTP or actors.

pub mod db;
pub mod evolution;
pub mod federation;
pub mod identity;
pub mod imports;
pub mod live;
pub mod memories;
pub mod orgs;
pub mod payments;
pub mod protocol_tasks;
pub mod recall;
pub mod sessions;
pub mod trust;
pub mod users;
pub mod workflows;

pub use db::{
    connection::{Conn, Db, TenantTx},
    failure::is_timeout,
    setup::{DatabaseConfig, migrate, prepare},
};
