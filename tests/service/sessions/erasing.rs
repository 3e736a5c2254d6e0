//! Erasing events of a session.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Agent, App, Home,
    servers::Valkey,
    sessions::{session_of, set_policy, verify, verify_text},
    tools::free_port,
};

/// Captures events as a coding tool does. Returns the path of the session that took them.
fn capture(agent: &Agent, tool_session: &str, events: Value) -> String {
    let request = json!({ "tool_session": tool_session, "session": { "scope": "shop" }, "events": events });
    let captured = agent.post("/v1/sessions/capture", request).ok();
    format!("/v1/sessions/{}", captured["session"]["session_id"].as_str().unwrap())
}

fn event(kind: &str, content: &str) -> Value {
    json!({ "event_type": kind, "content": content, "auto_checkpoint": true })
}

/// An ended and published session, whose second and third events name Zorblat.
struct Published {
    alice: Agent,
    path: String,
    /// Its fork, and the fork of that.
    descendants: [String; 2],
    last_checkpoint_hash: Value,
}

fn publish_a_session(app: &App) -> Published {
    let alice = app.agent("alice", "acme");
    let owner = app.person("owner", "acme");
    set_policy(&owner, "publish: {level: claims}").ok();
    let path = capture(&alice, "one", json!([event("decision", "Keep the lanterns.")]));
    capture(
        &alice,
        "one",
        json!([event("decision", "Hire zorblat."), event("todo", "Call ZORBLAT"), event("todo", "Sweep")]),
    );
    let kept = alice.recall("zorblat").remove(0);
    alice.post(&format!("/v1/memories/{kept}/edit"), json!({ "content": "Hire zorblat soon." })).ok();
    let fork_of = |parent: &str, note| {
        let fork = alice.post(&format!("{parent}/fork"), json!({ "title": "Another way" })).ok();
        let fork = format!("/v1/sessions/{}", fork["session_id"].as_str().unwrap());
        alice.post(&format!("{fork}/events"), event("note", note)).ok();
        fork
    };
    let fork = fork_of(&path, "Forked.");
    let grandchild = fork_of(&fork, "Again.");
    let last_checkpoint_hash =
        alice.post(&format!("{path}/end"), json!({})).ok()["checkpoint"]["checkpoint_hash"].take();
    alice.post(&format!("{path}/publish"), json!({})).ok();
    assert!(alice.get(&format!("{grandchild}/resume")).text.contains("zorblat"));
    Published { alice, path, descendants: [fork, grandchild], last_checkpoint_hash }
}

#[test]
fn an_erasure_removes_its_text_from_every_copy() {
    let redis = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &redis.url)]);
    let Published { alice, path, descendants: [fork, grandchild], .. } = publish_a_session(&app);
    let erase = |body| alice.post(&format!("{path}/erase"), body);
    let erased = erase(json!({ "containing": "Zorblat" })).ok();
    assert_eq!(erased["sequences"], json!([2, 3]));
    assert_eq!(erased["deleted_memories"], 2);
    assert_eq!(app.sql().tables_holding("zorblat"), [""; 0]);
    assert_eq!(alice.recall("zorblat"), [""; 0]);
    assert!(!redis.contents().to_lowercase().contains("zorblat"));
    for session in [&path, &fork, &grandchild] {
        let tails = ["resume", "events", "checkpoints", "diff", "export", "export?format=ttl", "export?format=jsonld"];
        let said = tails.map(|tail| alice.get(&format!("{session}/{tail}")).text).concat();
        assert!(!said.to_lowercase().contains("zorblat"));
        assert!(said.contains("Keep the lanterns"));
        assert!(said.contains("Sweep"));
        assert_eq!(alice.get(&format!("{session}/verify")).ok()["valid"], true);
    }
    assert_eq!(alice.get(&format!("/v1/agents/{}/capabilities", alice.id)).ok()["publications"], json!([]));
}

#[test]
fn an_erased_session_still_verifies_against_an_earlier_checkpoint() {
    let app = App::hosted();
    let Published { alice, path, last_checkpoint_hash: before, .. } = publish_a_session(&app);
    alice.post(&format!("{path}/erase"), json!({ "containing": "Zorblat" })).ok();
    assert_eq!(verify_text(&alice.post(&format!("{path}/publish"), json!({})).text)["erased"], 2);

    let home = Home::new(&[]);
    for (bodies, withheld) in [(true, 0), (false, 3)] {
        fs::write(home.path("it.json"), alice.get(&format!("{path}/export?bodies={bodies}")).text).unwrap();
        let (code, report) =
            verify(&home, &[home.path("it.json").to_str().unwrap(), "--checkpoint", before.as_str().unwrap()]);
        assert_eq!(code, 0);
        assert_eq!(report["erased"], 2);
        assert_eq!(report["withheld"], json!(withheld));
    }
}

#[test]
fn an_erasure_takes_only_events_that_still_have_text() {
    let app = App::hosted();
    let Published { alice, path, .. } = publish_a_session(&app);
    let erase = |body| alice.post(&format!("{path}/erase"), body);
    assert_eq!(
        [json!({}), json!({ "sequences": [] }), json!({ "sequences": [2, 9] })].map(|it| erase(it).status),
        [400, 400, 422]
    );
    erase(json!({ "containing": "Zorblat" })).ok();
    assert!(erase(json!({ "sequences": [6] })).problem().contains("the notice of an erasure"));
    assert_eq!(erase(json!({ "sequences": [2] })).ok()["checkpoint"], Value::Null);
    assert_eq!(erase(json!({ "all": true })).ok()["sequences"], json!([1, 4, 5]));
    assert_eq!(app.sql().tables_holding("lanterns"), [""; 0]);
    assert_ne!(
        capture(&alice, "one", json!([event("note", "Resumed.")])),
        path,
        "a tool goes on in a fork of its ended session"
    );
}

#[test]
fn a_failed_erasure_leaves_no_stale_state_in_the_cache() {
    let valkey = Valkey::start(free_port());
    let mut app = App::with(&[("CG_REDIS_URL", &valkey.url)]);
    let alice = app.agent("alice", "acme");
    let path = session_of(
        &alice,
        &["Keep the quince", "Drop the zeppelin"].map(|it| json!({ "event_type": "decision", "content": it })),
    );
    alice.post(&format!("{path}/checkpoint"), json!({})).ok();
    let erase = |sequence: u64| alice.post(&format!("{path}/erase"), json!({ "sequences": [sequence] })).status;
    app.sql().run("alter table audit add constraint broken check (action <> 'erase_events')");
    assert_eq!(erase(1), 500);
    app.sql().run("alter table audit drop constraint broken");
    assert_eq!(erase(2), 200);
    let resumed = alice.get(&format!("{path}/resume")).text;
    assert!(resumed.contains("quince"), "{resumed}");
    assert!(!resumed.contains("zeppelin"), "{resumed}");
    app.restart(&[]);
}
