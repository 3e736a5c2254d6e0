//! Shortened hits, expanding them, and the attributes that they are filtered by.

use serde_json::json;

use crate::support::{Agent, App, each};

/// Stores a long memory for the org and a short private one. Returns the long one's id and text.
fn store_zeppelins(alice: &Agent) -> (String, String) {
    let long = (0..900).map(|it| format!("Bay {it} holds spare parts.")).collect::<Vec<_>>().join(" ")
        + " The zeppelin is last.";
    let id = alice.store_with(
        &long,
        json!({ "visibility": "org", "scope": "pay/api", "tags": ["Stock"], "source_type": "document" }),
    );
    alice.store_with("A private zeppelin.", json!({ "scope": "payments" }));
    (id, long)
}

#[test]
fn a_shortened_hit_can_be_expanded() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (id, long) = store_zeppelins(&alice);
    let hit =
        |detail: &str| bob.post("/v1/memory/recall", json!({ "query": "zeppelin", "detail": detail })).ok()[0].clone();
    assert_eq!(["abstract", "summary", "full"].map(|it| hit(it)["shortened"].clone()), [true, true, false]);
    assert!(
        bob.call_tool("recall", json!({ "query": "zeppelin", "detail": "summary" })).contains("\"shortened\":true")
    );
    assert_eq!(
        bob.post("/v1/memory/expand", json!({ "ids": [hit("full")["claim"]["claim_id"], "nothing"] })).ok()[0]["content"],
        long
    );
    assert_eq!(
        bob.post("/v1/memory/expand", json!({ "ids": vec![&id; 51] })).problem(),
        "422 too_long: `ids` may have 50 items, got 51"
    );
}

#[test]
fn recall_filters_by_tag_confidence_or_scope() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let (id, _) = store_zeppelins(&alice);
    for filter in [json!({ "tags": ["stock"] }), json!({ "min_confidence": 0.8 }), json!({ "scope": "pay" })] {
        assert_eq!(alice.recall_with("zeppelin", filter), [id.as_str()]);
    }
}

#[test]
fn the_list_of_scopes_counts_only_what_the_caller_may_read() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    store_zeppelins(&alice);
    assert_eq!(each(&bob.get("/v1/scopes").ok(), "/scope"), ["pay/api"]);
    assert_eq!(bob.get("/v1/scopes?scope=pay").ok()[0]["stages"]["extracted"], 901);
}
