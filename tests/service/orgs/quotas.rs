//! Quotas of memories, bytes and agents.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{held, limit};
use crate::support::{App, eventually, id_of, send};

#[test]
fn a_members_usage_figures_leave_out_others_private_memories() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let member = app.person("member", "acme");
    alice.store_with("An open note.", json!({ "visibility": "org" }));
    alice.store("A private note.");
    assert_eq!(member.get("/v1/org").ok()["holdings"], json!({ "memories": 1, "bytes": 13, "agents": 2 }));
}

#[test]
fn past_a_quota_only_writes_are_refused() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let note = json!({ "content": "The bakery opens at six." });
    let once = || send(alice.request(Method::POST, "/v1/memory/store").header("Idempotency-Key", "once").json(&note));
    let id = id_of(&once().ok());
    let session =
        format!("/v1/sessions/{}", alice.post("/v1/sessions", json!({})).ok()["session_id"].as_str().unwrap());
    alice.post(&format!("{session}/events"), json!({ "event_type": "checkpoint", "content": "So far." })).ok();
    let before = held(&alice);
    limit(&app, json!({ "memories": 1, "agents": 2 }));
    limit(&app, json!({ "bytes": before["bytes"] }));

    let refusal = "403 quota_exceeded: the org's quota of memories is 1, and has no room for 1 more; delete some, or ask the operator for more";
    assert_eq!(alice.post("/v1/memory/store", note.clone()).problem(), refusal);
    let event = json!({ "event_type": "note", "content": "More." });
    let invited = alice.post("/v1/invitations", json!({ "email": "member@example.com" })).ok();
    for reply in [
        alice.post("/v1/memory/store-async", note.clone()),
        alice.post("/v1/memory/store-batch", json!({ "memories": [note] })),
        alice.post(&format!("/v1/memories/{id}/edit"), note.clone()),
        alice.post("/v1/sessions", json!({})),
        alice.post(&format!("{session}/events"), event.clone()),
        alice.post(&format!("{session}/checkpoint"), json!({})),
        alice.post(&format!("{session}/fork"), json!({})),
        alice.post("/v1/sessions/capture", json!({ "tool_session": "a", "session": {}, "events": [event] })),
        alice.post(
            "/v1/auth/join",
            json!({ "invitation": invited["invitation"], "password": "a long enough password" }),
        ),
        app.register("carol", "acme", &[("X-Agent-Key", &alice.key)]),
    ] {
        assert!(reply.problem().starts_with("403 quota_exceeded"), "{}", reply.text);
    }
    assert_eq!(id_of(&once().ok()), id.clone(), "a retry and a read");
    assert_eq!(alice.recall("bakery"), [id.as_str()], "a retry and a read");
    assert!(alice.pack("bakery", 100).to_string().contains(&id));
    assert!(alice.get("/v1/export").text.contains(&id));
    eve.store("Other orgs are not limited.");
}

#[test]
fn deleting_makes_room_in_a_quota() {
    let mut app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let note = json!({ "content": "The bakery opens at six." });
    let id = id_of(&alice.post("/v1/memory/store", note).ok());
    let session =
        format!("/v1/sessions/{}", alice.post("/v1/sessions", json!({})).ok()["session_id"].as_str().unwrap());
    alice.post(&format!("{session}/events"), json!({ "event_type": "checkpoint", "content": "So far." })).ok();
    let before = held(&alice);
    limit(&app, json!({ "memories": 1, "agents": 2 }));
    limit(&app, json!({ "bytes": before["bytes"] }));

    // The sweep at start-up merges the usage counters.
    app.restart(&[]);
    eventually("the counters are merged", || (app.sql().run("select max(slot) from holdings") == ["0"]).then_some(()));
    assert_eq!(held(&alice), before);
    alice.delete(&format!("/v1/memories/{id}")).ok();
    alice.delete(&session).ok();
    assert_eq!(held(&alice), json!({ "memories": 0, "bytes": 0, "agents": 2 }));
    alice.store("There is room again.");
    limit(&app, json!({ "memories": -1, "bytes": -1 }));
    alice.store("And no limit.");
}

#[test]
fn two_nodes_fill_a_quota_exactly() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    limit(&app, json!({ "memories": 37 }));
    let stored: usize = std::thread::scope(|scope| {
        let writer = |number: usize| {
            let alice = alice.at([&app.url, &node.url][number % 2]);
            scope.spawn(move || {
                (0..10)
                    .filter(|_| alice.post("/v1/memory/store", json!({ "content": "One more." })).status == 200)
                    .count()
            })
        };
        (0..12).map(writer).collect::<Vec<_>>().into_iter().map(|writer| writer.join().unwrap()).sum()
    });
    assert_eq!(stored, 37);
    assert_eq!(held(&alice)["memories"], 37);
}
