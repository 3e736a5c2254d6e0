//! The side of `cg` that runs inside coding tools: their hooks, the MCP relay, and setting both up.

mod activity;
pub mod adapters;
pub mod copies;
pub mod directory;
pub mod doctor;
mod excerpt;
pub mod hook;
pub mod project;
mod redaction;
pub mod relay;
pub mod setup;
pub mod shell;
mod shown;
mod spool;
pub mod transcripts;
