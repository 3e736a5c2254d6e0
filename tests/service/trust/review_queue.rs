//! The review queue.

use serde_json::json;

use super::fixtures::{review, store, wait_for_sentinels};
use crate::support::{Agent, App, each};

#[test]
fn the_queue_lists_conflicts_first_until_they_are_settled() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let carol = app.agent("carol", "acme");
    let queue = |agent: &Agent| {
        wait_for_sentinels(agent);
        each(&agent.get("/v1/review-queue").ok(), "/claim/claim_id")
    };
    store(&alice, "The billing port is 8080.", "org");
    let outdated = store(&bob, "The billing port is 9090.", "org");
    store(&alice, "The Varga depot is open on Sunday.", "org");
    let disputed = store(&bob, "The Varga depot is not open on Sunday.", "org");
    let weighty = store(&alice, "Kestrel Corp pays Heron Labs.", "published");
    let hedged = store(&alice, "The lease probably ends in May.", "org");
    store(&alice, "Maybe this one is private.", "private");
    alice.store_all((0..100).map(|number| format!("note {number}")), &json!({ "visibility": "org" }));
    assert_eq!(queue(&carol), [&*disputed, &outdated, &weighty, &hedged]);
    assert!(!queue(&alice).contains(&weighty), "its author's attestation would not count");
    assert_eq!(each(&carol.get("/v1/reviews?limit=3").ok(), "/reason"), ["conflict", "conflict", "high_impact"]);

    store(&bob, "The billing port is 8080.", "org");
    let rival = carol.get("/v1/review-queue").ok()[0]["conflicting_claim"]["claim_id"].as_str().unwrap().to_owned();
    for (claim, decision) in [(&rival, "challenge"), (&weighty, "attest"), (&hedged, "attest")] {
        review(&carol, claim, decision);
    }
    assert_eq!(queue(&carol), [""; 0], "it takes a second attestation");
    assert_eq!(queue(&bob), [weighty], "it takes a second attestation");
    assert_eq!(each(&bob.get("/v1/reviews").ok(), "/status"), ["resolved", "open", "resolved"]);
}

#[test]
fn one_memory_adds_at_most_three_items_to_the_queue() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let carol = app.agent("carol", "acme");
    let queue = |agent: &Agent| {
        wait_for_sentinels(agent);
        each(&agent.get("/v1/review-queue").ok(), "/claim/claim_id")
    };
    let long = alice.post("/v1/memory/store", json!({ "content": (0..9).map(|n| format!("Maybe bay {n} is full. ")).collect::<String>(), "visibility": "org" })).ok();
    assert_eq!(each(&long["review_tasks"], "/claim_id").len(), 3);
    assert_eq!(queue(&carol).len(), 3);
}
