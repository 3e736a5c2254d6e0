//! Workflows, on the command line and on the service.

mod approvals;
mod fixtures;
mod providers;
mod runs;
