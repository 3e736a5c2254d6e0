//! Storing and reading back memories.

use serde_json::json;

use super::{Agent, App, each};

/// A memory of 1,000 claims in 14 kB.
pub fn short_lines(number: usize) -> String {
    (0..1_000).map(|line| format!("Item {number}x{line}\n")).collect()
}

pub fn store_dated(agent: &Agent, content: &str, day: &str) -> String {
    agent.store_with(content, json!({ "occurred_at": day, "visibility": "org" }))
}

pub fn packed_memories(agent: &Agent, query: &str) -> Vec<String> {
    each(&agent.pack(query, 500)["included_claims"], "/source_memory_id")
}

/// Runs `check` on a service that keeps its search index in memory, and on one that does not.
pub fn with_and_without_index(check: impl Fn(&App)) {
    check(&App::hosted());
    check(&App::with(&[("CG_VIEW_MEMORY_MB", "0")]));
}

pub fn texts(agent: &Agent) -> String {
    each(&agent.get("/v1/memories?include_inactive=true").ok(), "/content").join("\n")
}
