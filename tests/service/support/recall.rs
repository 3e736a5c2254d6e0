//! Recalling among other memories.

use serde_json::{Value, json};

use super::{Agent, App};

pub fn hits(agent: &Agent, query: &str) -> Value {
    agent.post("/v1/memory/recall", json!({ "query": query })).ok()
}

/// Alice, with memories that no test asks about, so that a match has something to stand out from.
pub fn agent_with_unrelated_memories(app: &App) -> Agent {
    let agent = app.agent("alice", "acme");
    let others = [
        "Lunch is served in the garden.",
        "The lift is oiled on Mondays.",
        "Parking permits are renewed each spring.",
        "The plants on the third floor belong to Legal.",
    ];
    agent.store_all(others.map(String::from), &json!({ "occurred_at": "2020-06-01" }));
    agent
}
