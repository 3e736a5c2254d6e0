//! Workflows, their runs, and deciding a run's gates.

mod drawing;
pub mod list;
pub mod run;
