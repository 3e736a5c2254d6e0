//! Set-up that the tests of this folder share.

use serde_json::json;

use crate::support::Agent;

pub fn pack_text(agent: &Agent, query: &str, budget: usize) -> String {
    agent.pack(query, budget)["text"].as_str().unwrap().into()
}

/// Two turns of a conversation, by these authors.
pub fn store_conversation([asker, replier]: [&Agent; 2], visibility: [&str; 2]) -> String {
    let turn = |visibility, minute| json!({ "source_uri": "chat/7", "visibility": visibility, "occurred_at": format!("2024-03-11T10:0{minute}:00Z") });
    let question = asker.store_with("Dana: Welcome back. Which kiln did you repair?", turn(visibility[0], 0));
    replier.store_with("Omar: The old salt one, after the flue cracked.", turn(visibility[1], 1));
    question
}
