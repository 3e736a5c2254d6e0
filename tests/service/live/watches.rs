//! Watches and their notifications.

use serde_json::json;

use crate::support::{Agent, App, each, eventually, id_of, models};

fn messages(agent: &Agent) -> Vec<String> {
    each(&agent.get(&format!("/v1/notifications/{}", agent.id)).ok(), "/message")
}

#[test]
fn a_watch_notifies_once_of_each_later_claim_that_can_be_read() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let org = json!({ "visibility": "org" });
    alice.store_with("An earlier outage.", org.clone());
    let old = alice.store("Last year's outage.");
    app.sql().run("update memories set created_at = now() - interval '1 year' where content like 'Last%'");
    let watch = bob.post("/v1/watch", json!({ "query": "the outage", "filters": { "task_id": "7" } })).ok();
    let withdrawn = alice.store_with("The lunch is ready. An outage hit the plant.", org.clone());
    alice.store("A private outage.");
    eve.store_with("A stranger's outage.", json!({ "visibility": "published" }));
    let messages = || each(&bob.get(&format!("/v1/notifications/{}", bob.id)).ok(), "/message");
    assert_eq!(messages(), ["A stranger's outage", "An outage hit the plant"]);
    alice.patch(&format!("/v1/memories/{withdrawn}/access"), org.clone()).ok();
    assert_eq!(messages().len(), 2);
    app.sql().run("update watches set created_at = now() - interval '2 years'; update tenants set watch_version = watch_version + 1");
    alice.patch(&format!("/v1/memories/{old}/access"), org.clone()).ok();
    assert_eq!(messages()[0], "Last year's outage");
    for id in [old, withdrawn] {
        alice.delete(&format!("/v1/memories/{id}")).ok();
    }
    bob.post(&format!("/v1/watch/{}/deactivate", watch["query_id"].as_str().unwrap()), json!({})).ok();
    alice.store_with("A later outage.", org);
    assert_eq!(messages(), ["A stranger's outage"]);
    assert_eq!(alice.get(&format!("/v1/notifications/{}", bob.id)).status, 403);
}

#[test]
fn a_pattern_narrows_a_watch() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let pattern = json!({ "entities": ["norland  FREIGHT"], "source_org_ids": ["acme"], "entity_types": [], "min_confidence": 0.6 });
    assert_eq!(bob.post("/v1/watch", json!({ "pattern": pattern })).ok()["pattern"], pattern);
    eve.post("/v1/watch", json!({ "query": "", "filters": { "validation_status": "attested", "task": 7 } })).ok();
    let matching = "Norland Freight ships the copper on Mondays";
    eve.store_with(matching, json!({ "visibility": "published" }));
    let later = alice
        .post(
            "/v1/memory/store",
            json!({ "content": format!("Norland Freight? Varga Labs ships on Fridays. {matching}.") }),
        )
        .ok();
    assert_eq!(messages(&bob), [""; 0]);
    alice
        .patch(
            &format!("/v1/memories/{}/access", id_of(&later)),
            json!({ "visibility": "shared", "access_list": [bob.id, eve.id] }),
        )
        .ok();
    bob.post("/v1/claims/review", json!({ "claim_id": later["claims"][1]["claim_id"], "decision": "attest" })).ok();
    assert_eq!(messages(&bob).len(), 1);
    assert!(messages(&bob)[0].ends_with(matching));
    assert_eq!(messages(&eve).len(), 1);
    assert!(messages(&eve)[0].ends_with("Varga Labs ships on Fridays"));
}

#[test]
fn a_bad_pattern_is_refused_with_its_field() {
    let app = App::hosted();
    let [_, bob, _] = app.alice_bob_and_eve();
    for (body, problem) in [
        (
            json!({ "pattern": { "entites": ["a"] } }),
            "422 invalid_value: `pattern.entites` is unknown; there are entities,",
        ),
        (
            json!({ "filters": { "entities": [7] } }),
            "422 invalid_value: `filters.entities` must be a string or a list of strings",
        ),
        (
            json!({ "filters": { "pattern": { "min_confidence": 2 } } }),
            "422 out_of_range: `filters.pattern.min_confidence` must be 0 to 1",
        ),
        (
            json!({ "pattern": { "visibility_levels": ["all"] } }),
            "422 invalid_value: `pattern.visibility_levels` is unreadable: expected one of",
        ),
        (json!({ "pattern": "acme" }), "422 invalid_value: `pattern` is unreadable: expected an object"),
        (json!({ "query": "the" }), "400 broken_rule: `query` has no word that carries meaning"),
        (json!({ "query": "outage", "match": "meaning" }), "400 broken_rule: `match` cannot be `meaning`"),
    ] {
        let refusal = bob.post("/v1/watch", body).problem();
        assert!(refusal.starts_with(problem), "{refusal}");
    }
}

#[test]
fn a_watch_by_meaning_needs_no_shared_word() {
    let folder = tempfile::tempdir().unwrap();
    let app =
        App::with(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["outage", "blackout"], &["lunch"]]))]);
    let [alice, bob, eve] = app.alice_bob_and_eve();
    for watcher in [&bob, &eve] {
        watcher.post("/v1/watch", json!({ "query": "outage", "match": "meaning" })).ok();
    }
    alice.store("A private blackout.");
    alice.store_with("Lunch is ready.", json!({ "visibility": "published" }));
    alice.store_with("Lunch is late. A blackout hit us.", json!({ "visibility": "published" }));
    for watcher in [&bob, &eve] {
        assert_eq!(
            eventually("it notifies", || Some(messages(watcher)).filter(|it| !it.is_empty())),
            ["A blackout hit us"]
        );
    }
}
