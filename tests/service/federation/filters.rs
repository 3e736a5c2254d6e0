//! Filters, pauses and quotas of a peer.

use serde_json::json;

use crate::support::{eventually, instance::Instance};

#[test]
fn filters_pauses_and_quotas_take_effect_on_what_was_sent_before() {
    let [a, b] = [Instance::start(&[]), Instance::start(&[])];
    let eve = a.app.agent("eve", "rival");
    a.cg(&["opt-in", "rival"]);
    let [ships, trains, rival] = ["Cargo ships sail.", "Cargo trains run.", "Rival ships carry cargo."];
    let first = a.publish(ships);
    a.publish(trains);
    eve.store_with(rival, json!({ "visibility": "published" }));
    a.cg(&["add", &b.url, "--yes", "--org", "acme"]);
    b.cg(&["add", &a.url, "--yes"]);
    b.comes_to_hold(&a.url, &[ships, trains]);
    assert!(a.cg(&["filter", &b.url, "--topic", "cargo ship"]).contains("orgs acme; topics cargo ship"));
    b.comes_to_hold(&a.url, &[ships]);
    assert!(!a.wire().contains("rival") && eve.get("/v1/org/federation").ok()["recipients"] == json!([]));
    a.cg(&["filter", &b.url, "--clear"]);
    b.comes_to_hold(&a.url, &[ships, trains, rival]);
    b.cg(&["filter", &a.url, "--accept-org", "acme"]);
    b.comes_to_hold(&a.url, &[ships, trains]);

    a.cg(&["pause", &b.url]);
    let held = b.comes_to_fail(&a.url, "refused")["bytes"].to_string();
    let late = "Late cargo waits a long while.";
    a.publish(late);
    b.cg(&["limit", &a.url, &held]);
    assert!(!a.wire().contains(late));
    a.cg(&["resume", &b.url]);
    eventually("it is over its quota", || (b.peer(&a.url)["status"] == "over_quota").then_some(()));
    a.alice.delete(&format!("/v1/memories/{first}")).ok();
    b.comes_to_hold(&a.url, &[trains]);
    assert!(b.cg(&["status"]).contains("1 memory; raise the quota"));
    b.cg(&["limit", &a.url, "1MB"]);
    b.comes_to_hold(&a.url, &[trains, late]);
}

#[test]
fn a_new_filter_makes_room_in_a_quota_and_what_comes_to_miss_it_is_taken_back() {
    let [a, b] = Instance::pair();
    let [ferry, paris] = ["The ferry is late.", "Paris is far."];
    a.cg(&["filter", &b.url, "--topic", "ferry"]);
    b.cg(&["limit", &a.url, "3000"]);
    let [_, second] = [ferry, paris].map(|text| a.publish(text));
    b.comes_to_hold(&a.url, &[ferry]);
    a.cg(&["filter", &b.url, "--topic", "Paris"]);
    b.comes_to_hold(&a.url, &[paris]);
    let priced = json!({ "visibility": "published", "price": 5, "description": "A distance" });
    a.alice.patch(&format!("/v1/memories/{second}/access"), priced).ok();
    eventually("the free copy is gone", || b.app.sql().tables_holding("is far").is_empty().then_some(()));
}
