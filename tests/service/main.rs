//! Tests of the built binary. Each starts its own service on its own Postgres.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod access;
mod bad_input;
mod cli;
mod docs;
mod durability;
mod erasure;
mod meaning;
mod recall;
mod starting;
mod storing;
mod support;
