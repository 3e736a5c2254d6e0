//! Set-up that the tests of this folder share.

use serde_json::{Value, json};

use crate::support::{Agent, App};

pub struct Session {
    pub agent: Agent,
    pub path: String,
}

impl Session {
    pub fn of(agent: &Agent, created: &Value) -> Self {
        Self { agent: agent.clone(), path: format!("/v1/sessions/{}", created["session_id"].as_str().unwrap()) }
    }

    pub fn start(agent: &Agent) -> Self {
        Self::of(agent, &agent.post("/v1/sessions", json!({})).ok())
    }

    pub fn at(&self, app: &App) -> Self {
        Self { agent: self.agent.at(&app.url), path: self.path.clone() }
    }

    #[track_caller]
    pub fn post(&self, tail: &str, body: Value) -> Value {
        self.agent.post(&format!("{}/{tail}", self.path), body).ok()
    }

    #[track_caller]
    pub fn get(&self, tail: &str) -> Value {
        self.agent.get(&format!("{}/{tail}", self.path)).ok()
    }

    pub fn decide(&self, decision: &str) -> Value {
        self.post("events", json!({ "event_type": "decision", "content": decision }));
        self.post("checkpoint", json!({}))
    }

    pub fn fork(&self) -> Self {
        Self::of(&self.agent, &self.post("fork", json!({})))
    }
}
