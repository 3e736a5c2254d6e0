//! Set-up that the tests of this folder share.

use serde_json::json;

use crate::support::{Agent, chain::PRICED_TEXT, id_of};

pub fn can_read(agent: &Agent, memory: &str) -> bool {
    agent.get(&format!("/v1/memories/{memory}")).ok()["content"] != ""
}

pub fn correct(author: &Agent, memory: &str, more: &str) -> String {
    id_of(
        &author.post(&format!("/v1/memories/{memory}/edit"), json!({ "content": format!("{PRICED_TEXT}{more}") })).ok(),
    )
}
