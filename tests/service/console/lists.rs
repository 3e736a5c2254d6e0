//! What every list does, and what the sidebar offers.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{Tab, owner_tab};
use crate::support::{ADMIN_KEY, App, populated_org::populate_org};

const LISTS: &str = "knowledge sources scopes skills sessions users review workflows notifications feed live watches \
    following team team/agents agents keys usage payments webhooks dead-letters audit";

#[test]
fn every_list_says_when_a_search_matches_nothing() {
    let app = App::hosted();
    let tab = Tab::signed_in(&app, &populate_org(&app).alice.key);
    for list in LISTS.split_whitespace() {
        assert!(tab.get(&format!("/{list}?q=xylophone")).text.contains("Nothing matches."), "{list}");
    }
}

#[test]
fn a_key_that_only_reads_is_offered_no_change() {
    let app = App::hosted();
    let acme = populate_org(&app);
    let tab = Tab::signed_in(&app, &acme.alice.with_key(json!({ "scopes": ["read"] })).key);
    let items = [
        ("memories", "memory"),
        ("claims", "claim"),
        ("sessions", "session"),
        ("runs", "session"),
        ("agents", "agent"),
    ];
    let items = items.map(|(page, id)| format!("{page}/{}", acme.id(id)));
    // Any key may revoke itself, and mark its notifications as read.
    let lists = LISTS.split_whitespace().filter(|list| !["keys", "notifications"].contains(list));
    for page in lists.chain(["knowledge?from=mine"]).chain(items.iter().map(String::as_str)) {
        assert_eq!(tab.get(&format!("/{page}")).text.matches("method=\"post\"").count(), 1, "{page} has only Sign out");
    }
}

#[test]
fn notifications_have_a_next_page_and_name_their_watch() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.post("/v1/watch", json!({ "query": "outage", "name": "Incidents" })).ok();
    alice.store_all((0..35).map(|number| format!("An outage hit rack {number}.")), &json!({}));
    let tab = Tab::signed_in(&app, &alice.key);
    let first = tab.get("/notifications").text;
    let cursor = first.split("?cursor=").nth(1).unwrap().split('"').next().unwrap();
    let second = tab.get(&format!("/notifications?cursor={cursor}")).text;
    assert_eq!([first.as_str(), &second].map(|page| page.matches("watch: Incidents").count()), [30, 5]);
}

#[test]
fn an_action_returns_to_the_same_place_in_its_list() {
    let app = App::hosted();
    let tab = Tab::signed_in(&app, &app.agent("alice", "acme").key);
    let sent = tab.post("/watches?q=out&cursor=30", &[("do", "watch"), ("query", "outage")]);
    assert!(sent.header("Location").unwrap().starts_with("/console/watches?q=out&cursor=30&done="));
}

#[test]
fn exactly_a_page_of_orgs_has_no_next_page() {
    let app = App::hosted();
    for number in 0..50 {
        app.admin(Method::POST, "orgs", json!({ "org_id": format!("org-{number}") })).ok();
    }
    assert!(!Tab::signed_in(&app, ADMIN_KEY).get("/orgs").text.contains("Next page"));
}

#[test]
fn following_shows_an_agents_name() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.post("/v1/follow", json!({ "target_type": "agent", "target_id": bob.id })).ok();
    assert!(Tab::signed_in(&app, &alice.key).get("/following").text.contains("<strong>bob</strong>"));
}

#[test]
fn usage_keeps_two_agents_of_one_name_apart() {
    let app = App::hosted();
    for twin in [(); 2].map(|()| app.agent("scout", "acme")) {
        twin.store("Seen.");
    }
    assert_eq!(owner_tab(&app).get("/usage").text.matches("<td>scout (").count(), 2);
}

#[test]
fn the_audit_trail_names_each_detail() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.patch("/v1/org", json!({ "include_other_orgs": false })).ok();
    assert!(Tab::signed_in(&app, &alice.key).get("/audit").text.contains("include other orgs: false"));
}

#[test]
fn what_is_switched_off_is_not_in_the_menu() {
    let app = App::hosted();
    let tab = Tab::signed_in(&app, &app.agent("alice", "acme").key);
    assert!(!tab.get("/settings").text.contains("/console/payments"));
    assert!(!Tab::signed_in(&app, ADMIN_KEY).get("/health").text.contains("/console/federation"));
}
