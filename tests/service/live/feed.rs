//! Follows and the feed.

use serde_json::json;

use crate::support::{Agent, App, each};

#[test]
fn the_feed_is_ranked_by_trust_then_by_time() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let carol = app.agent("carol", "acme");
    let org = json!({ "visibility": "org" });
    let old = alice.store_with("Copper prices rose.", org.clone());
    alice.store_all((0..200).map(|number| format!("Filler {number}.")), &org);
    let [doubted, plain] = ["Copper is scarce.", "Copper ships today."].map(|text| bob.store_with(text, org.clone()));
    let locked = alice.store_with("Kestrel Corp favours copper.", json!({ "visibility": "published", "price": 1 }));
    let follow =
        |agent: &Agent, kind, id: &str| agent.post("/v1/follow", json!({ "target_type": kind, "target_id": id }));
    let feed = |agent: &Agent, query| each(&agent.get(&format!("/v1/feed?{query}")).ok(), "/memory_id");
    follow(&carol, "topic", "copper").ok();
    assert_eq!(feed(&carol, ""), [&*locked, &plain, &doubted, &old]);
    for (memory, decision) in [(&old, "attest"), (&plain, "challenge")] {
        let claim = app.sql().run(&format!(
            "select replace('clm_' || claim_id, '-', '') from claims where memory_id = '{}'",
            memory.replace("mem_", "")
        ));
        carol.post("/v1/claims/review", json!({ "claim_id": claim[0], "decision": decision })).ok();
    }
    assert_eq!(feed(&carol, "limit=3"), [locked.clone(), old, doubted]);
    assert_eq!(feed(&carol, "offset=3"), [plain]);
}

#[test]
fn the_feed_tells_nothing_of_locked_text() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let org = json!({ "visibility": "org" });
    alice.store_with("Copper prices rose.", org.clone());
    let locked = alice.store_with("Kestrel Corp favours copper.", json!({ "visibility": "published", "price": 1 }));
    let follow =
        |agent: &Agent, kind, id: &str| agent.post("/v1/follow", json!({ "target_type": kind, "target_id": id }));
    let feed = |agent: &Agent, query| each(&agent.get(&format!("/v1/feed?{query}")).ok(), "/memory_id");
    follow(&eve, "topic", "copper").ok();
    follow(&eve, "entity", "Kestrel Corp").ok();
    assert_eq!(feed(&eve, ""), [""; 0]);
    follow(&eve, "agent", &alice.id).ok();
    assert_eq!(feed(&eve, ""), [locked]);
    assert!(!eve.get("/v1/feed").text.contains("Kestrel"));
    assert_eq!(
        [follow(&eve, "entity", "kestrel corp"), follow(&eve, "org", "nobody"), follow(&eve, "topic", "the")]
            .map(|it| it.status),
        [400, 404, 400]
    );
    assert_eq!(alice.get("/v1/agents/me").ok()["followers_count"], 1);
}
