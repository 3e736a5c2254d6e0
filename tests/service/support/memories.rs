//! Storing and reading back memories.

use std::fs;

use serde_json::{Value, json};

use super::{Agent, App, Home, each};

/// A memory of 1,000 claims in 14 kB.
pub fn short_lines(number: usize) -> String {
    (0..1_000).map(|line| format!("Item {number}x{line}\n")).collect()
}

pub fn dated(agent: &Agent, content: &str, day: &str) -> String {
    agent.store_with(content, json!({ "occurred_at": day, "visibility": "org" }))
}

pub fn hits(agent: &Agent, query: &str) -> Value {
    agent.post("/v1/memory/recall", json!({ "query": query })).ok()
}

pub fn packed(agent: &Agent, query: &str) -> Vec<String> {
    each(&agent.pack(query, 500)["included_claims"], "/source_memory_id")
}

/// Each holds with a view and without one.
pub fn both_ways(check: impl Fn(&App)) {
    check(&App::hosted());
    check(&App::with(&[("CG_VIEW_MEMORY_MB", "0")]));
}

pub fn write(home: &Home, name: &str, content: &str) {
    fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
    fs::write(home.path(name), content).unwrap();
}

pub fn texts(agent: &Agent) -> String {
    each(&agent.get("/v1/memories?include_inactive=true").ok(), "/content").join("\n")
}
