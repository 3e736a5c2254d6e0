//! Listing, exporting and erasing users.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{application, listed};
use crate::support::{
    App, each,
    populated_org::{MARKER, USER, USERS_MARKER, populate_org, populate_user},
};

#[test]
fn users_are_listed_in_pages() {
    let (_app, agent) = application();
    for user in ["bo", "Ana", "李", "ana", "bo"] {
        agent.store_with("Hello.", json!({ "user_id": user }));
    }
    agent.post("/v1/sessions", json!({ "user_id": "cy" })).ok();
    assert_eq!(agent.all_pages("/v1/users?limit=2", "/user_id"), ["Ana", "ana", "bo", "cy", "李"]);
}

#[test]
fn users_are_found_by_the_start_of_their_id() {
    let (_app, agent) = application();
    for user in ["a", "an", "ana", "bo"] {
        agent.for_user(user).store("Hello.");
    }
    assert_eq!(each(&agent.get("/v1/users?prefix=an").ok(), "/user_id"), ["an", "ana"]);
}

#[test]
fn a_users_export_holds_each_of_their_records_and_nobody_elses() {
    let app = App::hosted();
    let acme = populate_user(populate_org(&app));
    acme.alice.for_user("another").store(&format!("Another user's {MARKER}."));
    let export = acme.owner.for_user(USER).get("/v1/users/export").text;
    let kind = |line| serde_json::from_str::<Value>(line).unwrap()["type"].as_str().map(String::from);
    let kinds = Vec::from_iter(BTreeSet::from_iter(export.lines().filter_map(kind))).join(" ");
    let all = "boost checkpoint claim end event event_body feedback job link memory notification pack session tombstone watch";
    assert_eq!(kinds, all);
    assert!(export.contains("Bob's note") && !export.contains(&format!("{MARKER}.")));
}

#[test]
fn a_manager_who_is_no_owner_exports_what_they_may_read() {
    let app = App::hosted();
    populate_user(populate_org(&app));
    let export = app.person("admin", "acme").for_user(USER).get("/v1/users/export").text;
    assert!(export.contains("\"partial\":true") && export.contains("allergic") && !export.contains("Bob's note"));
}

#[test]
fn erasing_a_user_leaves_neither_their_text_nor_their_id() {
    let app = App::hosted();
    let acme = populate_user(populate_org(&app));
    let erased = acme.owner.post("/v1/users/erase", json!({ "user_id": USER })).ok();
    assert_eq!(erased, json!({ "memories": 5, "sessions": 2, "packs": 1, "jobs": 1, "watches": 1, "keys": 1 }));
    for text in [USERS_MARKER, USER] {
        assert_eq!(app.sql().tables_holding(text), [""; 0]);
        assert!(!app.log().contains(text));
    }
}

#[test]
fn erasing_a_user_leaves_the_others() {
    let (_app, agent) = application();
    agent.store("Everyone's.");
    for user in ["ana", "Ana"] {
        agent.for_user(user).store(user);
    }
    agent.post("/v1/users/erase", json!({ "user_id": "ana" })).ok();
    assert_eq!(listed(&agent.for_user("Ana")), ["Ana", "Everyone's."]);
}

#[test]
fn a_dry_run_counts_and_erases_nothing() {
    let (_app, agent) = application();
    agent.for_user("ana").store("Hello.");
    assert_eq!(agent.post("/v1/users/erase", json!({ "user_id": "ana", "dry_run": true })).ok()["memories"], 1);
    assert_eq!(listed(&agent.for_user("ana")), ["Hello."]);
}

#[test]
fn an_erasure_that_names_nobody_is_refused() {
    let (_app, agent) = application();
    assert!(agent.post("/v1/users/erase", json!({})).problem().contains("`user_id` is required"));
}

#[test]
fn an_owners_export_restores_each_user_with_their_profile() {
    let app = App::hosted();
    let agent = app.agent("assistant", "shop");
    agent.for_user("ana").store("I'm allergic to peanuts.");
    let other = App::hosted();
    other.import_org(app.person("owner", "shop").get("/v1/export").text, "").ok();
    let agent = agent.at(&other.url);
    assert_eq!(listed(&agent), [""; 0]);
    assert_eq!(each(&agent.for_user("ana").pack("dinner", 500)["profile"], "/text"), ["I'm allergic to peanuts"]);
}

#[test]
fn an_erasure_ends_the_users_earlier_tokens() {
    let (_app, agent) = application();
    let token = |user| agent.token(json!({ "user_id": user }));
    let [earlier, others] = ["ana", "bo"].map(token);
    agent.post("/v1/users/erase", json!({ "user_id": "ana" })).ok();
    assert_eq!([earlier, others, token("ana")].map(|it| it.get("/v1/memories").status), [401, 200, 200]);
}
