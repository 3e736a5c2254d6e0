//! Workflows, on the command line and on the service.

mod approvals;
pub mod fixtures;
mod providers;
mod runs;
