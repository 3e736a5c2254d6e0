//! Tests of the built binary. Each starts its own service on its own Postgres.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod access;
mod bad_input;
mod change;
mod claude_code;
mod cli;
mod docs;
mod durability;
mod erasure;
mod hooks;
mod init;
mod mcp;
mod meaning;
mod meilisearch;
mod recall;
mod reviews;
mod sessions;
mod starting;
mod storing;
mod support;
