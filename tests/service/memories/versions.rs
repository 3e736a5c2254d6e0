//! Edits, and the earlier versions that they leave.

use serde_json::json;

use crate::support::{Agent, App, Reply, id_of};

const OLD: &str = "Omar earns 91,000 and the offsite is in May.";

/// The ids of an org's memory and of its correction.
fn edited(author: &Agent) -> (String, String) {
    let old = author.store_with(OLD, json!({ "visibility": "org" }));
    let new = author.post(&format!("/v1/memories/{old}/edit"), json!({ "content": "The offsite is in May." })).ok();
    (old, id_of(&new))
}

fn curate(agent: &Agent, id: &str, status: &str) -> Reply {
    agent.patch(&format!("/v1/memories/{id}/curation"), json!({ "curation_status": status }))
}

#[test]
fn an_edit_replaces_a_memory_with_a_new_version() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let old = alice
        .store_with("The port is 8008.", json!({ "visibility": "org", "scope": "shop", "occurred_at": "2024-03-11" }));
    let edit = || alice.post(&format!("/v1/memories/{old}/edit"), json!({ "content": "The port is 8080." }));
    let new = edit().ok();
    let kept = ["replaces", "scope", "occurred_at"].map(|field| new["memory"][field].as_str().unwrap());
    assert_eq!(kept, [old.as_str(), "shop", "2024-03-11T00:00:00.000000Z"]);
    assert_eq!(bob.recall("port"), [id_of(&new)]);
    let archived = alice.get(&format!("/v1/memories/{old}")).ok();
    assert_eq!(archived["content"], "The port is 8008.");
    assert_eq!(archived["curation_status"], "archived");
    assert!(edit().problem().starts_with("400 broken_rule: this memory is archived"));
}

#[test]
fn an_earlier_version_is_private_to_its_author() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (old, _) = edited(&alice);
    assert_eq!(alice.get(&format!("/v1/memories/{old}")).ok()["content"], OLD);
    assert_eq!(curate(&bob, &old, "active").status, 404);
    assert!(!(bob.everything_about("offsite", "Omar") + &bob.get("/v1/export").text).contains("91,000"));
}

#[test]
fn an_earlier_version_is_neither_restored_nor_shared_while_its_correction_stands() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let (old, new) = edited(&alice);
    let refusal = format!("409 conflict: this is an earlier version of {new}; edit that one, or archive it first");
    assert_eq!(curate(&alice, &old, "active").problem(), refusal);
    assert_eq!(alice.patch(&format!("/v1/memories/{old}/access"), json!({ "visibility": "org" })).problem(), refusal);
}

#[test]
fn a_delete_takes_the_earlier_versions() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let (_, second) = edited(&alice);
    let third = id_of(&alice.post(&format!("/v1/memories/{second}/edit"), json!({ "content": "It is off." })).ok());
    alice.delete(&format!("/v1/memories/{third}")).ok();
    assert_eq!(app.sql().run("select count(*) from memories"), ["0"]);
}

#[test]
fn deleting_an_earlier_version_leaves_its_correction() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let (old, new) = edited(&alice);
    alice.delete(&format!("/v1/memories/{old}")).ok();
    assert_eq!(alice.recall("offsite"), [new]);
}

#[test]
fn a_version_that_was_restored_outlives_its_withdrawn_correction() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let (old, new) = edited(&alice);
    curate(&alice, &new, "archived").ok();
    curate(&alice, &old, "active").ok();
    alice.delete(&format!("/v1/memories/{new}")).ok();
    assert_eq!(alice.recall("offsite"), [old]);
}

#[test]
fn an_edit_does_not_outlive_a_forget_on_another_node() {
    let app = App::hosted();
    let other = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    for round in 0..30 {
        let scope = format!("race{round}");
        let old = alice.store_with("The old text.", json!({ "scope": scope }));
        let editor = alice.at(if round % 2 == 0 { &app.url } else { &other.url });
        std::thread::scope(|threads| {
            threads.spawn(|| editor.post(&format!("/v1/memories/{old}/edit"), json!({ "content": "The new text." })));
            alice.post("/v1/memories/forget", json!({ "scope": scope })).ok();
        });
    }
    assert_eq!(app.sql().run("select count(*) from memories"), ["0"]);
}

#[test]
fn what_was_derived_from_an_earlier_version_can_be_restored_and_shared_again() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [source, derived] = ["The port is 8008.", "Open the firewall for the shop."]
        .map(|content| alice.store_with(content, json!({ "visibility": "org" })));
    alice.post("/v1/links", json!({ "from": derived, "relation": "derived_from", "to": source })).ok();
    alice.post(&format!("/v1/memories/{source}/edit"), json!({ "content": "The port is 8080." })).ok();
    curate(&alice, &derived, "active").ok();
    alice.patch(&format!("/v1/memories/{derived}/access"), json!({ "visibility": "org" })).ok();
}
