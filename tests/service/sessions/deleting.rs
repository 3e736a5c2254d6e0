//! Deleting whole sessions.

use serde_json::{Value, json};

use super::fixtures::Session;
use crate::support::{App, each, eventually, servers::Valkey, tools::free_port};

#[test]
fn spooled_events_of_a_deleted_session_are_dropped() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let spooled = |content: &str| {
        let event =
            json!({ "event_type": "note", "content": content, "key": format!("{}.0", uuid::Uuid::now_v7().simple()) });
        json!({ "tool_session": "one", "session": {}, "events": [event] })
    };
    let session = alice.post("/v1/sessions/capture", spooled("First.")).ok()["session"]["session_id"].clone();
    let waiting = spooled("Dismiss Brandvold.");
    alice.delete(&format!("/v1/sessions/{}", session.as_str().unwrap())).ok();
    alice.post("/v1/sessions/capture", waiting).ok();
    assert_eq!(app.sql().tables_holding("Brandvold"), [""; 0]);
    assert_eq!(alice.post("/v1/sessions/capture", spooled("Later.")).ok()["session"]["event_count"], 1);
}

#[test]
fn a_fork_loses_the_title_that_it_had_from_a_deleted_session() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let session = alice.post("/v1/sessions", json!({ "title": "Dismiss Brandvold" })).ok();
    let path = format!("/v1/sessions/{}", session["session_id"].as_str().unwrap());
    for step in ["checkpoint", "fork"] {
        alice.post(&format!("{path}/{step}"), json!({})).ok();
    }
    alice.delete(&path).ok();
    assert_eq!(each(&alice.get("/v1/sessions").ok(), "/title"), ["alice session"]);
}

#[test]
fn a_capture_that_races_its_sessions_deletion_leaves_no_memory_of_it() {
    let app = App::hosted();
    let other = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    for round in 0..20 {
        let capture = |events: Value| {
            let body = json!({ "tool_session": round.to_string(), "session": {}, "events": events });
            alice.at(&other.url).post("/v1/sessions/capture", body)
        };
        let path = format!("/v1/sessions/{}", capture(json!([])).ok()["session"]["session_id"].as_str().unwrap());
        std::thread::scope(|threads| {
            threads.spawn(|| capture(json!([{ "event_type": "decision", "content": "Dismiss Brandvold." }])));
            alice.delete(&path).ok();
        });
    }
    let orphans = "select count(*) from memories
        where source_uri not in (select 'session:ses_' || replace(session_id::text, '-', '') from sessions)";
    assert_eq!(app.sql().run(orphans), ["0"]);
}

#[test]
fn deleting_a_session_removes_its_text_from_its_forks_and_the_cache() {
    let server = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &server.url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &server.url)]);
    let alice = app.agent("alice", "acme");
    let parent = Session::start(&alice);
    parent.decide("Hire Casimir");
    eventually("the cache holds the decision", || {
        parent.at(&node).fork().decide("Try a queue");
        server.contents().contains("Casimir").then_some(())
    });
    let child = parent.fork();
    child.decide("Keep the queue");
    let grandchild = child.at(&node).fork();
    assert_eq!(grandchild.decide("Ship")["decisions"].as_array().unwrap().len(), 3);
    assert_eq!(alice.delete(&parent.path).status, 204);
    assert_eq!(grandchild.get("resume")["delta_pack"]["decisions"], json!(["Keep the queue", "Ship"]));
    assert_eq!(grandchild.decide("Rest")["decisions"], json!(["Keep the queue", "Ship", "Rest"]));
    assert_eq!(alice.get(&parent.path).status, 404);
    assert_eq!(app.sql().tables_holding("Casimir"), [""; 0]);
    assert!(!server.contents().contains("Casimir"));
}

#[test]
fn idle_sessions_are_deleted_only_with_a_retention_period() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = Session::start(&alice);
    old.decide("Old");
    app.sql().run("update sessions set updated_at = now() - interval '31 days'");
    let recent = old.fork();
    recent.decide("Recent");
    app.restart(&[]);
    assert_eq!(recent.get("resume")["delta_pack"]["decisions"], json!(["Old", "Recent"]));
    app.restart(&[("CG_SESSION_RETENTION_DAYS", "30")]);
    eventually("the sweep has run", || (alice.get(&old.path).status == 404).then_some(()));
    assert_eq!(recent.get("resume")["delta_pack"]["decisions"], json!(["Recent"]));
}
