//! Gates and their approvers.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::{Run, refusal, workflow};
use crate::support::{ADMIN_KEY, App, Home, each, send};

#[test]
fn with_no_approver_the_admin_key_decides_and_the_service_executes_nothing() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let run = Run::start(&app, &alice, &[]);
    run.record(&alice, "test", "completed").ok();
    let as_operator = |key: &str| {
        send(
            app.request(Method::POST, &run.path("/workflow/outcomes"))
                .header("X-Admin-Key", key)
                .json(&run.outcome("review", "failed")),
        )
    };
    assert_eq!([run.record(&alice, "review", "failed").status, as_operator("wrong").status], [403, 403]);
    assert_eq!(as_operator(ADMIN_KEY).ok()["evaluation"]["outcome"], "failed");

    workflow(&run.home, "pull release copy");
    let marker = app.home.path("ran");
    let action = run.home.path("copy/actions/test.yaml");
    fs::write(
        &action,
        fs::read_to_string(&action).unwrap().replace("make test", &format!("touch {}", marker.display())),
    )
    .unwrap();
    assert_eq!(refusal(&run.home, "-m copy push"), "conflict");
    for (wrong, code) in [("-m copy push --approver nobody", "invalid_value"), ("evaluate --bogus", "command-failed")] {
        assert_eq!(refusal(&run.home, wrong), code);
    }
    fs::write(
        run.home.path("copy/provider.yaml"),
        "{schema: agent-graph.provider.v1, id: release, version: 1.0.1, graphs: [graphs/release.yaml]}",
    )
    .unwrap();
    fs::write(run.home.path("copy/skills/fix/long ü#.md"), "word ".repeat(400_000)).unwrap();
    let id = workflow(&run.home, "-m copy push --visibility published")["workflow_id"].as_str().unwrap().to_owned();
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &eve.key)]);
    home.cg(&["session", "start"]);
    workflow(&home, &format!("run start --workflow {id}"));
    assert!(
        home.cg(&["workflow", "next"]).contains("touch ")
            && home.cg(&["workflow", "run", "record", "release/test", "completed"]).contains("waiting-user")
    );
    assert!(!marker.exists());
    assert_eq!(each(&bob.get("/v1/workflows").ok(), "/version"), ["1.0.1"]);
    let broken = alice.post("/v1/workflows", json!({ "files": { "provider.yaml": "{schema: x, graphs: [../a]}" } }));
    assert_eq!(
        (broken.status, serde_json::from_str::<Value>(&broken.text).unwrap()["diagnostics"].as_array().unwrap().len()),
        (422, 4)
    );
}

#[test]
fn a_gate_that_facts_can_skip_stays_once_they_have_called_for_it() {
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
fn an_approver_learns_nothing_of_the_agents_private_memories_nor_the_org_of_a_private_workflow() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    alice.store_with("A private plan.", json!({ "scope": "plans" }));
    let binding = |path: &str| json!({ "path": path, "pattern": { "scope": "plans" } });
    let graph = "{schema: agent-graph.graph.v1, id: g, entrypoints: {default: done}, edges: [],
        nodes: [{id: done, kind: terminal, terminalOutcome: completed}]}";
    let files = json!({ "provider.yaml": "{schema: agent-graph.provider.v1, id: p, version: 1.0.0, graphs: [g.yaml]}", "g.yaml": graph });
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

    let private =
        alice.post("/v1/workflows", json!({ "files": files })).ok()["workflow_id"].as_str().unwrap().to_owned();
    alice.delete(&format!("/v1/workflows/{private}")).ok();
    assert_eq!([&alice, &bob].map(|it| it.get("/v1/audit").text.matches(&private).count()), [2, 0]);
}
