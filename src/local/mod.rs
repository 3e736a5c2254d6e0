//! Running the service on this machine: its data directory, its private Postgres, and starting it in the background.

pub mod backup;
pub mod daemon;
pub mod data_dir;
pub mod files;
pub mod log;
pub mod owner;
pub mod postgres;
pub mod tls;
