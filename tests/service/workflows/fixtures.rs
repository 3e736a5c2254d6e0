//! Set-up that the tests of this folder share.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, Home, Reply, send};

pub const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/release");

#[track_caller]
pub fn workflow(home: &Home, line: &str) -> Value {
    home.json(&Vec::from_iter(["workflow"].into_iter().chain(line.split(' '))))
}

#[track_caller]
pub fn refusal(home: &Home, line: &str) -> String {
    let ran = home.run(&Vec::from_iter(["workflow", "--format", "json"].into_iter().chain(line.split(' '))));
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_eq!(ran.out, "", "{ran:?}");
    assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
    serde_json::from_str::<Value>(&ran.err).unwrap()["error"]["code"].as_str().unwrap().into()
}

/// A run of the example, whose approver is Bob.
pub struct Run {
    pub agent: Agent,
    pub home: Home,
    pub workflow_id: Value,
    pub session: String,
}

impl Run {
    pub fn start(app: &App, agent: &Agent, approvers: &[&str]) -> Self {
        let home = app.shell(agent);
        let approvers: String = approvers.iter().map(|it| format!(" --approver {it}")).collect();
        let workflow_id = workflow(&home, &format!("-m {RELEASE} push --bindings @{RELEASE}/bindings.json{approvers}"))
            ["workflow_id"]
            .clone();
        let session =
            agent.post("/v1/sessions", json!({ "scope": "shop", "workflow": { "workflow_id": workflow_id } })).ok();
        Self { agent: agent.clone(), home, workflow_id, session: session["session_id"].as_str().unwrap().into() }
    }

    pub fn path(&self, tail: &str) -> String {
        format!("/v1/sessions/{}{tail}", self.session)
    }

    pub fn evaluation(&self) -> Value {
        self.agent.get(&self.path("/workflow")).ok()["evaluation"].clone()
    }

    pub fn step(&self) -> Value {
        self.evaluation()["primaryRoute"]["node"].clone()
    }

    pub fn outcome(&self, node: &str, outcome: &str) -> Value {
        json!({ "key": format!("release/{node}"), "outcome": outcome, "revision": self.evaluation()["revision"] })
    }

    pub fn record(&self, by: &Agent, node: &str, outcome: &str) -> Reply {
        by.post(&self.path("/workflow/outcomes"), self.outcome(node, outcome))
    }

    pub fn put(&self, by: &Agent, what: &str, value: Value) -> Reply {
        send(by.request(Method::PUT, &self.path(&format!("/workflow/{what}"))).json(&json!({ what: value })))
    }
}
