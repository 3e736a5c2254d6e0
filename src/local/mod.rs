//! Running the service on this machine: its data directory, its private Postgres, and starting it in the background.

pub mod backup;
pub mod daemon;
pub mod data_dir;
pub mod files;
mod log;
pub mod owner;
mod postgres;
mod serve;
mod tls;

pub use serve::serve;
