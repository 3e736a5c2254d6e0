//! What is left out of a recall.

use serde_json::json;

use crate::support::{
    App, each,
    memories::{store_dated, with_and_without_index},
    recall::agent_with_unrelated_memories,
};

#[test]
fn other_orgs_memories_cannot_crowd_out_an_own_match() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let own = alice.store("Our deployment needs a manual cache flush after every release.");
    eve.store_all((0..60).map(|number| format!("Kestrel deployment {number}")), &json!({ "visibility": "published" }));
    assert!(alice.recall("kestrel deployment").contains(&own));
    assert_eq!(alice.recall("kestrel deployment").len(), 10);
}

#[test]
fn other_orgs_memories_can_be_left_out_by_request_or_by_org_setting() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let own = alice.store("Our deployment needs a manual cache flush after every release.");
    eve.store_all((0..60).map(|number| format!("Kestrel deployment {number}")), &json!({ "visibility": "published" }));
    assert_eq!(alice.recall_with("deployment", json!({ "include_other_orgs": false })), [own.as_str()]);
    alice.patch("/v1/org", json!({ "include_other_orgs": false })).ok();
    assert_eq!(alice.recall("deployment"), [own.as_str()]);
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/memory_id"), [own]);
    assert_eq!(alice.recall_with("deployment", json!({ "include_other_orgs": true })).len(), 10);
}

#[test]
fn a_filter_narrows_both_recall_and_packs() {
    with_and_without_index(|app| {
        let [alice, bob, _] = app.alice_bob_and_eve();
        let old = store_dated(&alice, "The Heron admin port is 7010.", "2024-01-10T09:00:00Z");
        let new = store_dated(&alice, "The Heron admin port is 7443.", "2024-05-01");
        let fields = json!({ "visibility": "org", "source_uri": "wiki://heron", "metadata": { "team": "ops" } });
        let note = bob.store_with("Heron runs on two hosts.", fields);
        for (filter, expected) in [
            (json!({ "as_of": "10 January 2024" }), vec![&old]),
            (json!({ "as_of": "2024-01-10T08:00:00Z" }), vec![]),
            (json!({ "since": "2024-02-01", "until": "2024-06-01" }), vec![&new]),
            (json!({ "until": "2024-05-01" }), vec![&old]),
            (json!({ "author": "BOB" }), vec![&note]),
            (json!({ "author": alice.id }), vec![&new, &old]),
            (json!({ "source_uri": "wiki://heron" }), vec![&note]),
            (json!({ "metadata": { "team": "ops" } }), vec![&note]),
            (json!({ "metadata": { "team": "ops", "site": "east" } }), vec![]),
        ] {
            assert_eq!(Vec::from_iter(&alice.recall_with("Heron", filter.clone())), expected, "{filter}");
            let mut body = filter.clone();
            body["query"] = "Heron".into();
            let pack = each(&alice.post("/v1/context/compile", body).ok()["included_claims"], "/source_memory_id");
            assert_eq!(pack.first(), expected.first().copied(), "{filter}");
            assert!(pack.iter().all(|it| expected.contains(&it)), "{filter}");
        }
        let then = alice.post("/v1/memory/recall", json!({ "query": "Heron", "as_of": "2024-02-01" })).ok();
        assert_eq!(then[0]["superseded_by"], "");
    });
}

#[test]
fn an_unreadable_filter_is_refused_with_the_accepted_forms() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for path in ["/v1/memory/recall", "/v1/context/compile"] {
        for field in ["as_of", "since", "until"] {
            let problem = alice.post(path, json!({ "query": "a", field: "01/02/2024" })).problem();
            assert!(problem.starts_with("422"), "{problem}");
            assert!(problem.contains(&format!("`{field}` must be a date such as")), "{problem}");
        }
        let problem = alice.post(path, json!({ "query": "a", "metadata": ["team"] })).problem();
        assert!(problem.starts_with("422"), "{problem}");
        assert!(problem.contains("metadata"), "{problem}");
    }
}

#[test]
fn duplicates_are_folded_only_within_a_scope() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let store = |scope| alice.store_with("The cache is warmed at boot.", json!({ "scope": scope }));
    let [none, _, shop, api, other] = ["", "shop", "shop", "shop/api", "shopping"].map(store);
    let found = |fields| alice.recall_with("cache", fields);
    assert_eq!(found(json!({})), [&other, &api, &shop, &none].map(String::clone));
    assert_eq!(found(json!({ "scope": "shop" })), [api.as_str(), &shop]);
    assert_eq!(found(json!({ "scope": "shop/api", "include_unscoped": true })), [api.as_str(), &none]);
    assert_eq!(each(&alice.get("/v1/memories?scope=shop/api").ok(), "/memory_id"), [api]);
}

#[test]
fn an_expired_memory_is_listed_for_its_author_but_not_recalled() {
    let mut app = App::with(&[("CG_VIEW_MEMORY_MB", "0")]);
    let [alice, _, eve] = app.alice_bob_and_eve();
    let id = alice.store_with("The offer stands.", json!({ "expires_in_days": 1, "visibility": "published" }));
    assert_eq!(eve.recall("offer"), [id.as_str()]);
    app.sql().run("update memories set expires_at = now() - interval '1 second'");
    assert!(alice.recall("offer").is_empty());
    assert!(!eve.everything_about("offer", "other").contains(&id));
    app.restart(&[]);
    assert_eq!(each(&alice.get("/v1/claims?validation_status=expired").ok(), "/memory_id"), [id]);
}
