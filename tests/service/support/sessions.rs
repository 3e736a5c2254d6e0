//! Recording and verifying sessions.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Agent, Home, Reply, send};

pub fn set_policy(admin: &Agent, yaml: &str) -> Reply {
    send(admin.request(Method::PUT, "/v1/policy").body(yaml.to_owned()))
}

/// Starts a session with these events, and returns its path.
pub fn session_of(agent: &Agent, events: &[Value]) -> String {
    let path = format!("/v1/sessions/{}", agent.post("/v1/sessions", json!({})).ok()["session_id"].as_str().unwrap());
    events.iter().for_each(|event| drop(agent.post(&format!("{path}/events"), event.clone()).ok()));
    path
}

/// The exit code and the report.
pub fn verify(home: &Home, args: &[&str]) -> (i32, Value) {
    let ran = home.run(&[&["verify"], args].concat());
    (ran.code, serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err)))
}

pub fn verify_text(text: &str) -> Value {
    let home = Home::new(&[]);
    fs::write(home.path("bundle.json"), text).unwrap();
    verify(&home, &[home.path("bundle.json").to_str().unwrap()]).1
}
