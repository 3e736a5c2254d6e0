//! Commands for the service itself: running it, its jobs, its backups and the demo.

pub mod backup;
pub mod demo;
mod demo_data;
mod demo_work;
pub mod jobs;
pub mod service;
