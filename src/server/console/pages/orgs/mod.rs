//! An org's settings, usage and audit trail, and the operator's list of orgs.

pub mod admin;
pub mod audit;
pub mod settings;
pub mod usage;
