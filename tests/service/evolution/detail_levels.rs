//! Shortened hits, expanding them, and the attributes that they are filtered by.

use serde_json::json;

use crate::support::{App, each};

#[test]
fn tiers_shorten_a_hit_while_all_of_its_text_is_found_and_filters_and_scopes_count_what_is_readable() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let long = (0..900).map(|it| format!("Bay {it} holds spare parts.")).collect::<Vec<_>>().join(" ")
        + " The zeppelin is last.";
    let id = alice.store_with(
        &long,
        json!({ "visibility": "org", "scope": "pay/api", "tags": ["Stock"], "source_type": "document" }),
    );
    alice.store_with("A private zeppelin.", json!({ "scope": "payments" }));
    let hit =
        |detail: &str| bob.post("/v1/memory/recall", json!({ "query": "zeppelin", "detail": detail })).ok()[0].clone();
    assert_eq!(["abstract", "summary", "full"].map(|it| hit(it)["shortened"].clone()), [true, true, false]);
    assert!(bob.call_tool("recall", json!({ "query": "zeppelin" })).contains("\"shortened\":true"));
    assert_eq!(
        bob.post("/v1/memory/expand", json!({ "ids": [hit("full")["claim"]["claim_id"], "nothing"] })).ok()[0]["content"],
        long
    );
    assert_eq!(
        bob.post("/v1/memory/expand", json!({ "ids": vec![&id; 51] })).problem(),
        "422 too_long: `ids` may have 50 items, got 51"
    );
    for filter in [json!({ "tags": ["stock"] }), json!({ "min_confidence": 0.8 }), json!({ "scope": "pay" })] {
        assert_eq!(alice.recall_with("zeppelin", filter), [id.as_str()]);
    }
    assert_eq!(
        (each(&bob.get("/v1/scopes").ok(), "/scope"), &bob.get("/v1/scopes?scope=pay").ok()[0]["stages"]["extracted"]),
        (vec!["pay/api".into()], &json!(901))
    );
}
