//! Gates and their approvers.

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::Run;
use crate::support::{ADMIN_KEY, Agent, App, each, send};

/// A run of the example that waits at its review. Bob is the approver.
fn run_at_review(app: &App, runner: &Agent) -> Run {
    let run = Run::start(app, runner, &["bob"]);
    run.record(runner, "test", "completed").ok();
    run
}

#[test]
fn only_an_approver_passes_a_gate_or_changes_what_it_depends_on() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let run = run_at_review(&app, &alice);
    let carol = app.agent("carol", "acme");
    let attested = json!({ "review": { "validation_status": "attested" } });
    let elsewhere = json!([{ "path": "review", "pattern": { "scope": "mine" } }]);
    let start = |more: &str, value: &Value| {
        alice.post("/v1/sessions", json!({ "workflow": { "workflow_id": run.workflow_id, more: value } }))
    };
    let tried = [
        run.record(&alice, "review", "completed"),
        run.put(&alice, "authorities", json!(["release"])),
        run.put(&alice, "bindings", elsewhere.clone()),
        run.put(&alice, "bindings", json!([])),
        start("bindings", &elsewhere),
        start("facts", &attested),
        alice.patch(&run.path("/workflow/facts"), json!({ "facts": attested })),
        alice.post(&run.path("/events"), json!({ "event_type": "workflow_outcome" })),
        carol.get(&run.path("/workflow")),
        eve.get(&run.path("/workflow")),
        bob.get(&run.path("/events")),
    ];
    assert_eq!(tried.map(|it| it.status), [403, 403, 403, 403, 403, 400, 400, 400, 404, 404, 404]);
    assert_eq!(alice.get("/v1/sessions").ok().as_array().unwrap().len(), 1);
    run.put(&bob, "bindings", json!([])).ok();
    assert_eq!(
        [&alice, &bob].map(|by| by.patch(&run.path("/workflow/facts"), json!({ "facts": attested })).status),
        [403, 200]
    );
    assert_eq!(alice.patch(&run.path("/workflow/facts"), json!({ "facts": {}, "replace": true })).status, 403);
}

#[test]
fn an_approvers_authority_lets_the_run_pass_but_not_its_fork() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let run = run_at_review(&app, &alice);
    let attested = json!({ "review": { "validation_status": "attested" } });
    run.put(&bob, "bindings", json!([])).ok();
    bob.patch(&run.path("/workflow/facts"), json!({ "facts": attested })).ok();
    run.put(&bob, "authorities", json!(["release"])).ok();
    alice.post(&run.path("/checkpoint"), json!({})).ok();
    let fork = alice.post(&run.path("/fork"), json!({})).ok();
    let forked = alice.get(&format!("/v1/sessions/{}/workflow", fork["session_id"].as_str().unwrap())).ok();
    assert_eq!(forked["authorities"], json!([]));
    assert_eq!(forked["evaluation"]["statusCode"], "waiting-user");
    assert_eq!(forked["facts"], attested);
    let next: Value =
        serde_json::from_str(&alice.call_tool("workflow_next", json!({ "session_id": run.session }))).unwrap();
    let record = json!({ "session_id": run.session, "key": next["route"]["afterAction"]["recordNode"], "outcome": "completed", "revision": next["route"]["revision"] });
    let after = alice.call_tool("workflow_record", record);
    assert!(after.contains("git push --follow-tags"), "{after}");
    assert_eq!(
        each(&alice.get(&run.path("/events")).ok(), "/data/by")[2..],
        [&bob, &bob, &bob, &alice].map(|it| it.id.clone())
    );
    assert_eq!(
        bob.get(&format!("/v1/workflows/{}/runs", run.workflow_id.as_str().unwrap())).ok().as_array().unwrap().len(),
        2
    );
}

#[test]
fn with_no_approver_the_admin_key_decides() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let run = Run::start(&app, &alice, &[]);
    run.record(&alice, "test", "completed").ok();
    let as_operator = |key: &str| {
        send(
            app.request(Method::POST, &run.path("/workflow/outcomes"))
                .header("X-Admin-Key", key)
                .json(&run.outcome("review", "failed")),
        )
    };
    assert_eq!(run.record(&alice, "review", "failed").status, 403);
    assert_eq!(as_operator("wrong").status, 403);
    assert_eq!(as_operator(ADMIN_KEY).ok()["evaluation"]["outcome"], "failed");
}

#[test]
fn facts_cannot_skip_a_gate_that_they_have_called_for() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let graph = "{schema: agent-graph.graph.v1, id: g, entrypoints: {default: ask}, nodes: [
        {id: ask, kind: gate, reasonCode: route.ask, gate: {id: ask, prompt: Go}, requiresFacts: [{path: risky, equals: true}]},
        {id: done, kind: terminal, terminalOutcome: completed}], edges: [{from: ask, to: done, outcomes: [completed, blocked]}]}";
    let files = json!({ "provider.yaml": "{schema: agent-graph.provider.v1, id: p, version: 1.0.0, graphs: [g.yaml]}", "g.yaml": graph });
    let id = alice.post("/v1/workflows", json!({ "files": files })).ok()["workflow_id"].clone();
    let session =
        alice.post("/v1/sessions", json!({ "workflow": { "workflow_id": id, "facts": { "risky": true } } })).ok();
    let path = format!("/v1/sessions/{}/workflow/facts", session["session_id"].as_str().unwrap());
    assert_eq!(["risky", "other"].map(|it| alice.patch(&path, json!({ "facts": { it: false } })).status), [403, 200]);
}

#[test]
fn an_approver_learns_nothing_of_the_agents_private_memories() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let graph = "{schema: agent-graph.graph.v1, id: g, entrypoints: {default: done}, edges: [],
        nodes: [{id: done, kind: terminal, terminalOutcome: completed}]}";
    let files = json!({ "provider.yaml": "{schema: agent-graph.provider.v1, id: p, version: 1.0.0, graphs: [g.yaml]}", "g.yaml": graph });
    alice.store_with("A private plan.", json!({ "scope": "plans" }));
    let binding = |path: &str| json!({ "path": path, "pattern": { "scope": "plans" } });
    let push = json!({ "files": files, "visibility": "org", "approvers": [bob.id], "bindings": [binding("pushed")] });
    let start =
        json!({ "workflow_id": bob.post("/v1/workflows", push).ok()["workflow_id"], "bindings": [binding("own")] });
    let session = alice.post("/v1/sessions", json!({ "workflow": start })).ok();
    let path = format!("/v1/sessions/{}/workflow", session["session_id"].as_str().unwrap());
    let names = ["pushed", "own", "put"];
    for by in [&bob, &alice] {
        send(by.request(Method::PUT, &format!("{path}/bindings")).json(&json!({ "bindings": names.map(binding) })))
            .ok();
        let facts = &bob.get(&path).ok()["facts"];
        assert_eq!(names.map(|it| facts[it]["count"].clone()), [0, 1, 0]);
    }
}
