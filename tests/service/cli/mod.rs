//! Commands that span several features.

mod backup;
mod commands;
mod sessions;
mod trust_and_live;
