//! Running compact and dream.

use serde_json::{Value, json};

use super::{Agent, eventually};

#[track_caller]
pub fn evolve(agent: &Agent, pass: &str, params: Value) -> Value {
    let job =
        format!("/v1/jobs/{}", agent.post(&format!("/v1/evolution/{pass}"), params).ok()["job_id"].as_str().unwrap());
    let job = eventually("the pass ends", || {
        Some(agent.get(&job).ok()).filter(|it| it["status"] == "succeeded" || !it["error"].is_null())
    });
    assert_eq!(job["error"], Value::Null);
    job["result_summary"].clone()
}

#[track_caller]
pub fn compact(agent: &Agent) -> Value {
    evolve(agent, "compact", json!({}))
}
