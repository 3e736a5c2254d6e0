//! One change to many memories.

use serde_json::json;

use crate::support::{App, each, org_visible};

#[test]
fn a_refused_memory_does_not_stop_the_others() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let ids = [alice.store("Mine."), bob.store_with("Open.", org_visible()), bob.store("Closed.")];
    let outcome = alice.post("/v1/memories/bulk", json!({ "memory_ids": ids, "delete": true })).ok();
    assert_eq!(outcome["changed"], 1);
    assert_eq!(each(&outcome["refused"], "/code"), ["forbidden", "not_found"]);
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/content"), ["Open."]);
}

#[test]
fn a_request_takes_exactly_one_change() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let ids = [alice.store("Mine.")];
    for body in [json!({ "memory_ids": ids }), json!({ "memory_ids": ids, "delete": true, "access": {} })] {
        assert_eq!(alice.post("/v1/memories/bulk", body).status, 400);
    }
}

#[test]
fn a_request_takes_at_most_500_ids() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("Mine.");
    let send = |count| alice.post("/v1/memories/bulk", json!({ "memory_ids": vec![&id; count], "delete": true }));
    assert!(send(501).text.contains("500"));
    assert_eq!(send(500).ok()["changed"], 1);
}

#[test]
fn the_command_line_shares_all_from_a_scope() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store_with("Shared.", json!({ "scope": "shop" }));
    alice.store("Not shared.");
    app.shell(&alice).cg(&["memories", "access", "--scope", "shop", "--visibility", "org"]);
    assert_eq!(each(&bob.get("/v1/memories").ok(), "/content"), ["Shared."]);
}

#[test]
fn the_command_line_refuses_a_blank_filter() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    assert!(app.shell(&alice).run(&["memories", "archive", "--scope", ""]).err.contains("blank"));
}
