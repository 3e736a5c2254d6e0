//! Tests of the built binary, by feature. Each starts its own service on its own Postgres.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod api;
mod cli;
mod coding;
mod console;
mod evolution;
mod federation;
mod identity;
mod imports;
mod live;
mod memories;
mod node;
mod orgs;
mod payments;
mod recall;
mod sessions;
mod support;
mod trust;
mod upgrade;
mod users;
mod workflows;
