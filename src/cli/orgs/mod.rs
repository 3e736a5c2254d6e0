//! Commands for an org's settings, usage, audit trail, content policy and export, and for the operator.

pub mod admin;
pub mod audit;
pub mod content_policy;
pub mod export;
pub mod settings;
pub mod usage;
