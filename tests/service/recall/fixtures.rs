//! Set-up that the tests of this folder share.

use serde_json::{Value, json};

use crate::support::{Agent, App};

/// An agent whose store already holds unrelated memories.
pub fn furnished(app: &App) -> Agent {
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

pub fn pack_text(agent: &Agent, query: &str, budget: usize) -> String {
    agent.pack(query, budget)["text"].as_str().unwrap().into()
}

pub fn hits(agent: &Agent, query: &str) -> Value {
    agent.post("/v1/memory/recall", json!({ "query": query })).ok()
}

/// Two turns of a conversation, by these authors.
pub fn converse([asker, replier]: [&Agent; 2], visibility: [&str; 2]) -> String {
    let turn = |visibility, minute| json!({ "source_uri": "chat/7", "visibility": visibility, "occurred_at": format!("2024-03-11T10:0{minute}:00Z") });
    let question = asker.store_with("Dana: Welcome back. Which kiln did you repair?", turn(visibility[0], 0));
    replier.store_with("Omar: The old salt one, after the flue cracked.", turn(visibility[1], 1));
    question
}

/// An agent whose store already holds unrelated memories.
pub fn furnished_today(app: &App) -> Agent {
    let agent = app.agent("alice", "acme");
    let others = [
        "Lunch is served in the garden.",
        "The lift is oiled on Mondays.",
        "报销单每月月底提交。",
        "Backups run at night.",
    ];
    agent.store_all(others.map(String::from), &json!({}));
    agent
}
