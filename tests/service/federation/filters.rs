//! Filters, pauses and quotas of a peer.

use serde_json::json;

use crate::support::{eventually, instance::Instance};

#[test]
fn a_changed_filter_applies_to_what_was_sent_before() {
    let [a, b] = [Instance::start(&[]), Instance::start(&[])];
    let eve = a.app.agent("eve", "rival");
    a.cg(&["opt-in", "rival"]);
    let [ships, trains, rival] = ["Cargo ships sail.", "Cargo trains run.", "Rival ships carry cargo."];
    a.publish(ships);
    a.publish(trains);
    eve.store_with(rival, json!({ "visibility": "published" }));
    a.cg(&["add", &b.url, "--yes", "--org", "acme"]);
    b.cg(&["add", &a.url, "--yes"]);
    b.wait_for_copies(&a.url, &[ships, trains]);
    assert!(a.cg(&["filter", &b.url, "--topic", "cargo ship"]).contains("orgs acme; topics cargo ship"));
    b.wait_for_copies(&a.url, &[ships]);
    assert!(!a.wire().contains("rival"));
    assert_eq!(eve.get("/v1/org/federation").ok()["recipients"], json!([]));
    a.cg(&["filter", &b.url, "--clear"]);
    b.wait_for_copies(&a.url, &[ships, trains, rival]);
    b.cg(&["filter", &a.url, "--accept-org", "acme"]);
    b.wait_for_copies(&a.url, &[ships, trains]);
}

#[test]
fn a_paused_or_over_quota_peer_catches_up_later() {
    let [a, b] = Instance::pair();
    let [ships, trains] = ["Cargo ships sail.", "Cargo trains run."];
    let first = a.publish(ships);
    a.publish(trains);
    b.wait_for_copies(&a.url, &[ships, trains]);
    a.cg(&["pause", &b.url]);
    let held = b.wait_for_peer_error(&a.url, "refused")["bytes"].to_string();
    let late = "Late cargo waits a long while.";
    a.publish(late);
    b.cg(&["limit", &a.url, &held]);
    assert!(!a.wire().contains(late));
    a.cg(&["resume", &b.url]);
    eventually("it is over its quota", || (b.peer(&a.url)["status"] == "over_quota").then_some(()));
    a.alice.delete(&format!("/v1/memories/{first}")).ok();
    b.wait_for_copies(&a.url, &[trains]);
    assert!(b.cg(&["status"]).contains("1 memory; raise the quota"));
    b.cg(&["limit", &a.url, "1MB"]);
    b.wait_for_copies(&a.url, &[trains, late]);
}

#[test]
fn a_new_filter_makes_room_in_a_quota() {
    let [a, b] = Instance::pair();
    let [ferry, paris] = ["The ferry is late.", "Paris is far."];
    a.cg(&["filter", &b.url, "--topic", "ferry"]);
    b.cg(&["limit", &a.url, "3000"]);
    for text in [ferry, paris] {
        a.publish(text);
    }
    b.wait_for_copies(&a.url, &[ferry]);
    a.cg(&["filter", &b.url, "--topic", "Paris"]);
    b.wait_for_copies(&a.url, &[paris]);
}

#[test]
fn a_memory_that_stops_matching_the_filter_is_retracted() {
    let [a, b] = Instance::pair();
    let [ferry, paris] = ["The ferry is late.", "Paris is far."];
    a.cg(&["filter", &b.url, "--topic", "Paris"]);
    let [_, second] = [ferry, paris].map(|text| a.publish(text));
    b.wait_for_copies(&a.url, &[paris]);
    let priced = json!({ "visibility": "published", "price": 5, "description": "A distance" });
    a.alice.patch(&format!("/v1/memories/{second}/access"), priced).ok();
    eventually("the free copy is gone", || b.app.sql().tables_holding("is far").is_empty().then_some(()));
}
