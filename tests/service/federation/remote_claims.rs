//! How a peer's claims are shown and reviewed.

use reqwest::Method;
use serde_json::json;

use crate::support::{ADMIN_KEY, each, eventually, instance::Instance};

/// A remote claim shows its origin, never passes for a local one, and crowds none out.
fn check_remote_claims(view_memory: &str) {
    let [a, b] = [Instance::start(&[]), Instance::start(&[("CG_VIEW_MEMORY_MB", view_memory)])];
    a.peer_with(&b);
    let own = b.alice.store_with("The Heron port is 80.", json!({ "visibility": "org", "occurred_at": "2024-01-01" }));
    let neighbours =
        b.app.agent("eve", "rival").store_with("Heron has a port of some kind.", json!({ "visibility": "published" }));
    b.alice.post("/v1/watch", json!({ "query": "lighthouse" })).ok();
    a.alice.store_all((81..181).map(|port| format!("Heron port {port}.")), &json!({ "visibility": "published" }));
    a.publish("The Heron port is 81.");
    let theirs = a.publish("The Varga lighthouse is red.");
    let hit = eventually("it is recalled", || {
        b.alice.post("/v1/memory/recall", json!({ "query": "lighthouse" })).ok().get(0).cloned()
    });
    let claim = &hit["claim"];
    let org = format!("{}/acme", a.url);
    let host = a.url.trim_start_matches("http://");
    assert_eq!(claim["origin"], a.url);
    assert_eq!(claim["source_org_id"], org);
    assert_eq!(hit["source_agent_name"], format!("alice@{host}"));
    assert_ne!(claim["memory_id"], theirs);
    assert!(!hit.to_string().contains(&a.alice.id));
    assert!(!hit.to_string().contains(":acme"));
    assert_eq!(b.app.register("alice", &org, &[("X-Admin-Key", ADMIN_KEY)]).status, 422);
    assert_eq!(each(&b.app.admin(Method::GET, "orgs", json!({})).ok(), "/org_id"), ["acme", "rival"]);

    let hits = b.alice.post("/v1/memory/recall", json!({ "query": "Heron port", "limit": 4 })).ok();
    let found = each(&hits, "/claim/memory_id");
    assert_eq!(found.len(), 4, "{hits}");
    assert!(found.contains(&own), "{hits}");
    assert!(found.contains(&neighbours), "{hits}");
    assert_eq!(each(&hits, "/superseded_by"), [""; 4]);
    assert_eq!(b.alice.recall_with("Heron port", json!({ "author": "alice" })), [&*own]);
    assert_eq!(b.alice.recall_with("Heron port", json!({ "include_other_orgs": false })), [own]);
    let pack = b.alice.pack("lighthouse", 200);
    assert!(pack["text"].as_str().unwrap().contains(&org));
    assert_eq!(pack["included_claims"][0]["origin"], a.url);
    b.alice.post("/v1/follow", json!({ "target_type": "org", "target_id": org })).ok();
    assert_eq!(each(&b.alice.get("/v1/feed?limit=1").ok(), "/origin"), [&*a.url]);
    let notified = || b.alice.get(&format!("/v1/notifications/{}", b.alice.id)).ok().get(0).cloned();
    assert_eq!(eventually("the watch fires", notified)["claim_id"], claim["claim_id"]);
    let path = format!("/v1/memories/{}", claim["memory_id"].as_str().unwrap());
    assert_eq!(b.alice.delete(&path).status, 403);
    assert_eq!(b.alice.patch(&format!("{path}/curation"), json!({ "curation_status": "hidden" })).status, 403);
}

#[test]
fn a_remote_claim_stays_marked_as_remote_with_an_index_in_memory() {
    check_remote_claims("512");
}

#[test]
fn a_remote_claim_stays_marked_as_remote_without_an_index_in_memory() {
    check_remote_claims("0");
}

#[test]
fn each_org_reviews_a_remote_claim_for_itself_until_the_peer_is_removed() {
    let [a, b] = Instance::pair();
    let access = format!("/v1/memories/{}/access", a.publish("The lighthouse is red."));
    let at_home = a.alice.get("/v1/claims").ok()[0]["claim_id"].clone();
    a.app.agent("bob", "acme").post("/v1/claims/review", json!({ "claim_id": at_home, "decision": "attest" })).ok();
    b.wait_for_copies(&a.url, &["The lighthouse is red."]);
    let claim = b.alice.get("/v1/claims").ok()[0].clone();
    let bob = b.app.agent("bob", "acme");
    let eve = b.app.agent("eve", "rival");
    assert_eq!(claim["validation_status"], "unreviewed");
    let review = json!({ "claim_id": claim["claim_id"], "decision": "challenge", "reason": "Doubtword" });
    assert_eq!(b.alice.post("/v1/claims/review", review).ok()["provenance"][1]["agent_id"], b.alice.id);
    b.cg(&["resync", &a.url]);
    eventually("it has read the log again", || (b.peer(&a.url)["status"] == "in_sync").then_some(()));
    a.alice.patch(&access, json!({ "visibility": "published", "description": "A note" })).ok();
    eventually("it has the description", || (!b.app.sql().tables_holding("A note").is_empty()).then_some(()));
    assert!(bob.pack("lighthouse", 200)["text"].as_str().unwrap().contains("(challenged)"));
    let challenged = |agent: &crate::support::Agent| {
        each(&agent.get("/v1/claims?validation_status=challenged").ok(), "/claim_id").len()
    };
    assert_eq!([&bob, &eve, &a.alice].map(challenged), [1, 0, 0]);
    assert!(!eve.everything_about("lighthouse", "red").contains("challenged"));
    assert_eq!(b.cg(&["remove", &a.url]), format!("Removed {} and its 1 memory.\n", a.url));
    assert_eq!(["is red", "Doubtword"].map(|word| b.app.sql().tables_holding(word)), [[""; 0]; 2]);
}
