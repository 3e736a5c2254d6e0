//! Running the service on this machine: its data directory, its private Postgres, and starting it in the background.

pub mod data_dir;
pub mod files;
pub mod local;
mod postgres;
mod serve;

pub use serve::serve;
