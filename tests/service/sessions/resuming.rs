//! Resuming from checkpoints and from the cache.

use serde_json::json;

use super::fixtures::Session;
use crate::support::{App, eventually, servers::Valkey, tools};

#[test]
fn resume_includes_the_events_after_the_checkpoint() {
    let app = App::hosted();
    let parent = Session::start(&app.agent("alice", "acme"));
    parent.decide("One");
    parent.post("events", json!({ "event_type": "decision", "content": "Two" }));
    assert_eq!(parent.get("resume")["delta_pack"]["decisions"], json!(["One", "Two"]));
}

#[test]
fn unreadable_checkpoint_state_is_rebuilt_from_the_events() {
    let mut app = App::hosted();
    let parent = Session::start(&app.agent("alice", "acme"));
    parent.decide("One");
    parent.post("events", json!({ "event_type": "decision", "content": "Two" }));
    let child = parent.fork();
    child.decide("Three");
    let grandchild = child.fork();
    app.sql().run("update checkpoints set state = 'junk'");
    app.restart(&[]);
    let pack = grandchild.decide("Four");
    let facts =
        ["decisions", "cache_status", "invalidated_reasons", "recomputed_event_count"].map(|name| pack[name].clone());
    assert_eq!(json!(facts), json!([["One", "Three", "Four"], "fallback_recompute", ["saved_state_unreadable"], 3]));
    assert_eq!(grandchild.decide("Five")["reused_event_count"], 3);
}

#[test]
fn the_redis_cache_changes_no_answer() {
    let port = tools::free_port();
    let start = || Valkey::start(port);
    let url = format!("redis://127.0.0.1:{port}");
    let server = start();
    let redis = || redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
    let app = App::with(&[("CG_REDIS_URL", &url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &url)]);
    let alice = app.agent("alice", "acme");
    let parent = Session::start(&alice);
    parent.decide("Hire Casimir");
    let forked = || {
        let pack = parent.at(&node).fork().decide("Try a queue");
        json!([pack["decisions"], pack["cache_status"], pack["reused_event_count"]])
    };
    let expected = json!([["Hire Casimir", "Try a queue"], "prefix_hit", 1]);
    let saved = app.sql().run("select state from checkpoints").remove(0);
    app.sql().run("update checkpoints set state = ''");
    assert_eq!(forked(), expected, "the other node had it from Redis");
    app.sql().run(&format!("update checkpoints set state = '{saved}' where state = ''"));
    redis::cmd("FLUSHALL").exec(&mut redis()).unwrap();
    assert_eq!(forked(), expected);
    drop(server);
    assert_eq!(forked(), expected);
    let server = start();
    eventually("the cache is used again", || {
        (forked() == expected && server.contents().contains("Casimir")).then_some(())
    });
}
