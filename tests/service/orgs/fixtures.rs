//! Set-up that the tests of this folder share.

use reqwest::Method;
use serde_json::Value;

use crate::support::{Agent, App};

pub fn limit(app: &App, quotas: Value) {
    app.admin(Method::PATCH, "orgs/acme/quotas", quotas).ok();
}

pub fn held(agent: &Agent) -> Value {
    agent.get("/v1/org").ok()["holdings"].clone()
}
