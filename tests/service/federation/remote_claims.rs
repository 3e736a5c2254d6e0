//! How a peer's claims are shown and reviewed.

use reqwest::Method;
use serde_json::json;

use crate::support::{each, eventually, instance::Instance};

#[test]
fn a_remote_claim_shows_its_origin_and_never_passes_for_a_local_one_or_crowds_it_out() {
    for view_memory in ["512", "0"] {
        let [a, b] = [Instance::start(&[]), Instance::start(&[("CG_VIEW_MEMORY_MB", view_memory)])];
        a.befriend(&b);
        let own =
            b.alice.store_with("The Heron port is 80.", json!({ "visibility": "org", "occurred_at": "2024-01-01" }));
        let neighbours = b
            .app
            .agent("eve", "rival")
            .store_with("Heron has a port of some kind.", json!({ "visibility": "published" }));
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
        assert_eq!(
            [&claim["origin"], &claim["source_org_id"], &hit["source_agent_name"]],
            [&a.url, &org, &format!("alice@{host}")]
        );
        assert!(
            claim["memory_id"] != theirs
                && !hit.to_string().contains(&a.alice.id)
                && !hit.to_string().contains(":acme")
        );
        assert_eq!(b.app.register("alice", &org, &[("X-Admin-Key", crate::support::ADMIN_KEY)]).status, 422);
        assert_eq!(each(&b.app.admin(Method::GET, "orgs", json!({})).ok(), "/org_id"), ["acme", "rival"]);

        let hits = b.alice.post("/v1/memory/recall", json!({ "query": "Heron port", "limit": 4 })).ok();
        let found = each(&hits, "/claim/memory_id");
        assert!(found.len() == 4 && found.contains(&own) && found.contains(&neighbours), "{hits}");
        assert_eq!(each(&hits, "/superseded_by"), [""; 4]);
        assert_eq!(b.alice.recall_with("Heron port", json!({ "author": "alice" })), [&*own]);
        assert_eq!(b.alice.recall_with("Heron port", json!({ "include_other_orgs": false })), [own]);
        let pack = b.alice.pack("lighthouse", 200);
        assert!(pack["text"].as_str().unwrap().contains(&org) && pack["included_claims"][0]["origin"] == a.url);
        b.alice.post("/v1/follow", json!({ "target_type": "org", "target_id": org })).ok();
        assert_eq!(each(&b.alice.get("/v1/feed?limit=1").ok(), "/origin"), [&*a.url]);
        let notified = || b.alice.get(&format!("/v1/notifications/{}", b.alice.id)).ok().get(0).cloned();
        assert_eq!(eventually("the watch fires", notified)["claim_id"], claim["claim_id"]);
        let path = format!("/v1/memories/{}", claim["memory_id"].as_str().unwrap());
        assert_eq!(b.alice.delete(&path).status, 403);
        assert_eq!(b.alice.patch(&format!("{path}/curation"), json!({ "curation_status": "hidden" })).status, 403);
    }
}

#[test]
fn each_org_reviews_a_remote_claim_for_itself_and_no_trust_travels() {
    let [a, b] = Instance::pair();
    let access = format!("/v1/memories/{}/access", a.publish("The lighthouse is red."));
    let at_home = a.alice.get("/v1/claims").ok()[0]["claim_id"].clone();
    a.app.agent("bob", "acme").post("/v1/claims/review", json!({ "claim_id": at_home, "decision": "attest" })).ok();
    b.comes_to_hold(&a.url, &["The lighthouse is red."]);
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

    b.publish("Bword is ours.");
    a.comes_to_hold(&b.url, &["Bword is ours."]);
    assert_eq!(b.cg(&["remove", &a.url]), format!("Removed {} and its 1 memory.\n", a.url));
    assert_eq!(["is red", "Doubtword"].map(|word| b.app.sql().tables_holding(word)), [[""; 0]; 2]);
    a.comes_to_fail(&b.url, "not_a_peer");
    assert_eq!(a.app.sql().tables_holding("Bword"), [""; 0], "a former peer drops what it held");
}
