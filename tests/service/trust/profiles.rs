//! Profiles and discovery.

use serde_json::{Value, json};

use crate::support::App;

#[test]
fn a_profile_is_seen_only_by_its_audience() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let set = |body: Value| alice.patch(&format!("/v1/agents/{}/profile", alice.id), body);
    set(json!({ "profile_summary": "Knows the ZÜRICH ledger" })).ok();
    alice.store("A private ledger note.");
    alice.store_with("An open note.", json!({ "visibility": "published" }));
    let trent = app.agent("trent", "third");
    let audiences = [
        ("private", [true, false, false, false]),
        ("org", [true, true, false, false]),
        ("shared", [true, true, true, false]),
        ("published", [true; 4]),
    ];
    for (visibility, expected) in audiences {
        set(json!({ "profile_visibility": visibility, "profile_access_list": ["rival"] })).ok();
        for (reader, sees) in [&alice, &bob, &eve, &trent].into_iter().zip(expected) {
            let opens = ["", "/trust", "/activity"]
                .map(|tail| reader.get(&format!("/v1/agents/{}{tail}", alice.id)).status == 200);
            let found = reader.get("/v1/agents/discover?q=zürich").ok()["total"] == 1;
            let listed = ["/v1/agents", "/v1/export"].iter().any(|path| reader.get(path).text.contains("ZÜRICH"));
            assert_eq!(opens, [sees; 3], "{visibility} {reader:?}");
            assert_eq!(found, sees, "{visibility} {reader:?}");
            assert!((sees || !listed), "{visibility} {reader:?}");
        }
    }
}

#[test]
fn a_published_profile_shows_strangers_only_what_they_may_read() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let set = |body: Value| alice.patch(&format!("/v1/agents/{}/profile", alice.id), body);
    set(json!({ "profile_summary": "Knows the ZÜRICH ledger" })).ok();
    alice.store("A private ledger note.");
    alice.store_with("An open note.", json!({ "visibility": "published" }));
    set(json!({ "profile_visibility": "published", "profile_access_list": ["rival"] })).ok();
    let [own, theirs] =
        [&alice, &eve].map(|reader| reader.get(&format!("/v1/agents/{}/activity?limit=2", alice.id)).ok());
    assert_eq!(theirs["total"], 1);
    assert_eq!(theirs["items"][0]["claim"]["statement"], "An open note");
    assert!(own["total"].as_i64() > Some(2));
    assert_eq!(own["items"].as_array().unwrap().len(), 2);
    assert!(eve.get(&format!("/v1/agents/{}", alice.id)).ok().get("default_visibility").is_none());
}

#[test]
fn a_bad_or_unauthorised_profile_request_is_refused() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let set = |body: Value| alice.patch(&format!("/v1/agents/{}/profile", alice.id), body);
    set(json!({ "profile_summary": "Knows the ZÜRICH ledger" })).ok();
    alice.store("A private ledger note.");
    alice.store_with("An open note.", json!({ "visibility": "published" }));
    set(json!({ "profile_visibility": "published", "profile_access_list": ["rival"] })).ok();
    assert_eq!(
        set(json!({ "profile_links": { "home": "javascript:alert(1)" } })).problem(),
        "400 broken_rule: `profile_links` must be http or https addresses"
    );
    assert_eq!(
        alice
            .with_key(json!({}))
            .patch(&format!("/v1/agents/{}/profile", alice.id), json!({ "profile_summary": "Leak" }))
            .status,
        403
    );
    assert_eq!(eve.get("/v1/agents/discover?sort_by=luck").status, 400);
}
