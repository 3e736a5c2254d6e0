//! Publishing a session's provenance graph.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{
    Agent, App, each, eventually,
    sessions::{set_policy, verify_text},
    stub,
};

const FULL: &str = "publish: {level: full, extra_names: [deployer]}";

/// Alice, and the path of an ended session of hers with the word `marker` wherever it can stand.
fn marked_session(app: &App) -> (Agent, String) {
    let alice = Agent::new(&app.url, &app.register("alice", "acme", &[]).ok());
    let marked = |kind: &str, data: Value| json!({ "event_type": kind, "status": "succeeded", "content": "marker", "metadata": { "marker": "marker" }, "data": data });
    let events = [
        marked("file_write", json!({ "path": "marker/marker.rs" })),
        marked("file_write", json!({ "path": "a.marker", "path_extension": "marker" })),
        marked("shell_command", json!({ "command": "marker --go", "program": "marker" })),
        marked("shell_command", json!({ "command": "deployer marker" })),
        marked("test_run", json!({ "framework": "marker", "passed": 2 })),
        marked("tool_call", json!({ "tool": "marker" })),
        marked("marker", json!({})),
    ];
    let opening =
        json!({ "title": "marker", "source": "marker", "scope": "marker", "metadata": { "marker": "marker" } });
    let path = format!("/v1/sessions/{}", alice.post("/v1/sessions", opening).ok()["session_id"].as_str().unwrap());
    events.iter().for_each(|event| drop(alice.post(&format!("{path}/events"), event.clone()).ok()));
    alice.post(&format!("{path}/end"), json!({ "reason": "marker" })).ok();
    (alice, path)
}

#[test]
fn the_default_policy_allows_no_publishing() {
    let app = App::local(&[]);
    let (alice, path) = marked_session(&app);
    let publish = |body| alice.post(&format!("{path}/publish"), body);
    assert!(publish(json!({})).problem().contains("policy allows no publishing"));
}

#[test]
fn no_level_of_a_published_graph_holds_the_sessions_text() {
    let app = App::local(&[]);
    let (alice, path) = marked_session(&app);
    let publish = |body| alice.post(&format!("{path}/publish"), body);
    set_policy(&alice, FULL).ok();
    let shows = |level: &str| {
        let reply = publish(json!({ "level": level }));
        assert!(!reply.text.contains("marker"), "{}", reply.text);
        assert_eq!(verify_text(&reply.text)["valid"], true, "{}", reply.text);
        ["checkpoint", "claims", "metrics"].map(|part| reply.ok()["graph"].get(part).is_some())
    };
    assert_eq!(["commitment", "claims", "full"].map(shows), [[true, false, false], [true, true, false], [true; 3]]);
}

#[test]
fn a_published_graph_is_sent_to_the_policys_target() {
    let received = Arc::new(Mutex::new(Vec::new()));
    let inbox = Arc::clone(&received);
    let target = stub::serve(move |_, body| {
        inbox.lock().unwrap().push(body.to_owned());
        (200, "text/plain", String::new())
    });
    let app = App::local(&[]);
    let (alice, path) = marked_session(&app);
    let policy = format!("publish: {{level: full, extra_names: [deployer], target: '{target}'}}");
    set_policy(&alice, &policy).ok();
    alice.post(&format!("{path}/publish"), json!({ "level": "full" })).ok();
    let sent = eventually("the target hears", || {
        received.lock().unwrap().iter().find(|it| it.contains("action_count")).cloned()
    });
    assert_eq!(verify_text(&sent)["valid"], true);
}

#[test]
fn a_publication_shows_in_the_profile_while_the_policy_allows_it() {
    let app = App::local(&[]);
    let (alice, path) = marked_session(&app);
    let eve = Agent::new(&app.url, &app.register("eve", "rival", &[]).ok());
    let publish = |body| alice.post(&format!("{path}/publish"), body);
    set_policy(&alice, FULL).ok();
    publish(json!({ "level": "full" })).ok();
    let seen = || eve.get(&format!("/v1/agents/{}/capabilities", alice.id));
    let profile = |visibility| {
        alice.patch(&format!("/v1/agents/{}/profile", alice.id), json!({ "profile_visibility": visibility })).ok()
    };
    profile("org");
    assert_eq!(seen().status, 404);
    profile("published");
    let claims = ["cg:IntegrityValid", "cg:CanCompleteSession", "cg:CanUseTool:deployer", "cg:CanWrite:rust"];
    assert_eq!(each(&seen().ok()["capabilities"], "/claim_type"), claims);
    for stricter in ["publish: {level: claims, extra_names: [deployer]}", "publish: {level: full}"] {
        set_policy(&alice, stricter).ok();
        assert_eq!(seen().ok()["publications"], json!([]), "{stricter}");
        set_policy(&alice, FULL).ok();
        publish(json!({})).ok();
    }
    assert_eq!([(); 2].map(|()| alice.delete(&format!("{path}/publish")).status), [204, 404]);
}
