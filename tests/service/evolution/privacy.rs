//! Compact and dream reveal nothing private or priced.

use serde_json::json;

use super::fixtures::{PARAPHRASES, link, report_uses, store_dream_material};
use crate::support::{
    App, each,
    evolution::{compact, evolve},
    org_visible,
};

#[test]
fn a_private_memory_leaves_no_trace_in_a_teammates_compact() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let shared = json!({ "visibility": "shared", "access_list": [bob.id] });
    let source = alice.store_with("The Kestrel port is 8080.", shared);
    link(&bob, &bob.store("Open that port."), "derived_from", &source, 1.0).ok();
    let report = || evolve(&bob, "compact", json!({ "dry_run": true }));
    let before = report();
    alice.store("The Kestrel port is 9090.");
    assert_eq!(report(), before);

    let source = alice.store_with("The Heron port is 1000.", org_visible());
    link(&alice, &alice.store("Mine alone."), "derived_from", &source, 1.0).ok();
    alice.store_with("The Heron port is 2000.", org_visible());
    assert_eq!(report()["conflicts"], 0);
    assert_eq!(compact(&alice)["conflicts"], 1);
}

#[test]
fn private_memories_change_neither_a_teammates_dream_nor_review_queue() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let source = alice.store_with("The Heron port is 1000.", org_visible());
    store_dream_material(&bob);
    bob.post("/v1/feedback", json!({ "item_id": source, "score": -1 })).ok();
    let dream = || evolve(&bob, "dream", json!({ "dry_run": true }))["scanned"].clone();
    let before = dream();
    alice.store_all((0..500).map(|it| format!("Crate {it}.")), &json!({ "scope": "crates" }));
    app.sql().run(
        "insert into flags select org_id, claim_id, 'negative_feedback', memory_id, null, null, now()
        from claims join memories using (org_id, memory_id) where scope = 'crates'",
    );
    assert!(each(&bob.get("/v1/review-queue").ok(), "/review/reason").contains(&"negative_feedback".into()));
    assert_eq!(dream(), before);
}

#[test]
fn what_compact_makes_of_priced_text_is_not_offered() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let notes = ["Chip makers wait longer.", "Board makers wait less."].map(|it| format!("{it} {}", PARAPHRASES[0]));
    let ids = alice.store_all(notes, &json!({ "visibility": "published", "price": 1 }));
    ids.iter().for_each(|id| report_uses(&alice, id, 1));
    assert_eq!(compact(&alice)["converged"], 1);
    assert_eq!(eve.get("/v1/offers").ok().as_array().unwrap().len(), 2);
    assert_eq!(
        ["chip", "Kestrel"].map(|it| eve.get(&format!("/v1/offers?query={it}")).text.contains("mem_")),
        [true, false]
    );
}
