//! Scores and reports of use.

use serde_json::json;

use super::fixtures::memory;
use crate::support::{App, each};

#[test]
fn feedback_changes_the_ranking_for_its_own_org_only() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    alice.store_all(
        ["The ferry leaves from pier Alder.", "The ferry leaves from pier Birch."].map(String::from),
        &json!({ "visibility": "published" }),
    );
    let question = "ferry timetable";
    let before = eve.recall("ferry timetable");
    let vote =
        |id: &str, score: f64| bob.post("/v1/feedback", json!({ "item_id": id, "score": score })).ok()["boost"].clone();
    assert_eq!(vote(&before[1], 1.0), 2.0);
    assert_eq!(vote(&before[1], 0.5), 1.5);
    assert_eq!(vote(&before[0], -0.6), 0.4);
    assert_eq!(alice.recall(question)[0], before[1]);
    assert_eq!(eve.recall(question), before.clone());
    let explained = alice.post("/v1/memory/recall/explain", json!({ "query": question })).ok();
    assert_eq!(explained["decisions"][0]["score_breakdown"]["feedback_factor"], 1.0245);
    assert!(each(&alice.get("/v1/review-queue").ok(), "/review/reason").contains(&"negative_feedback".into()));
}

#[test]
fn a_usage_report_counts_once() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let ids = alice.store_all(
        ["The ferry leaves from pier Alder.", "The ferry leaves from pier Birch."].map(String::from),
        &json!({ "visibility": "published" }),
    );
    let report = || {
        eve.post("/v1/feedback/usage", json!({ "retrieved_ids": ids, "used_ids": [ids[0]], "request_id": "r" })).ok()["updated"].clone()
    };
    assert_eq!(report(), 2);
    assert_eq!(report(), 0);
    assert_eq!(Vec::from_iter(ids.iter().map(|id| memory(&eve, id)["boost"].clone())), [1.3, 0.9]);
}
