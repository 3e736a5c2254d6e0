//! Set-up that the tests of this folder share.

use serde_json::{Value, json};

use crate::support::{Agent, each, eventually};

pub fn store(agent: &Agent, content: &str, visibility: &str) -> String {
    let stored = agent.post("/v1/memory/store", json!({ "content": content, "visibility": visibility })).ok();
    each(&stored["claims"], "/claim_id").remove(0)
}

pub fn review(agent: &Agent, claim: &str, decision: &str) -> Value {
    agent.post("/v1/claims/review", json!({ "claim_id": claim, "decision": decision, "reason": decision })).ok()
}

pub fn wait_for_sentinels(agent: &Agent) {
    eventually("the sentinels catch up", || (agent.get("/v1/sentinel/health").ok()["behind"] == false).then_some(()));
}
