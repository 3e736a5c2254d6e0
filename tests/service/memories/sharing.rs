//! Sharing reaches only the agents and orgs that were meant.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, eventually, send};

fn shared_with(grantee: &str) -> Value {
    json!({ "content": "The safe is behind the map.", "visibility": "shared", "access_list": [grantee] })
}

fn erase(app: &App, org: &str) {
    let path = format!("orgs/{org}");
    app.admin(Method::DELETE, &path, json!({})).ok();
    eventually("it is erased", || (app.admin(Method::GET, &path, json!({})).ok()["status"] == "erased").then_some(()));
}

fn recreate_org(app: &App, org: &str) -> Agent {
    erase(app, org);
    app.admin(Method::POST, "orgs", json!({ "org_id": org })).ok();
    app.agent("newcomer", org)
}

#[test]
fn a_grantee_that_does_not_exist_is_refused_on_every_route() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let stored = alice.post("/v1/memory/store", json!({ "content": "A note." })).ok();
    let access = json!({ "visibility": "shared", "access_list": ["bobb"] });
    let defaults =
        json!({ "name": "new", "org_id": "acme", "default_visibility": "shared", "default_access_list": ["bobb"] });
    let files = cg_domain::workflows::scaffold::starter("release");
    let replies = [
        alice.post("/v1/memory/store", shared_with("bobb")),
        alice.post("/v1/memory/store-async", shared_with("bobb")),
        alice.post("/v1/memory/store-batch", json!({ "memories": [shared_with("bob"), shared_with("bobb")] })),
        alice
            .patch(&format!("/v1/memories/{}/access", stored["memory"]["memory_id"].as_str().unwrap()), access.clone()),
        alice.patch(&format!("/v1/claims/{}", stored["claims"][0]["claim_id"].as_str().unwrap()), access),
        alice.post(
            "/v1/import",
            json!({ "records": [{ "text": "A" }], "visibility": "shared", "access_list": ["bobb"] }),
        ),
        alice.patch(&format!("/v1/agents/{}/defaults", alice.id), defaults.clone()),
        alice.post("/v1/agents/register", defaults),
        alice.patch(
            &format!("/v1/agents/{}/profile", alice.id),
            json!({ "profile_visibility": "shared", "profile_access_list": ["bobb"] }),
        ),
        alice.post("/v1/workflows", json!({ "files": files, "visibility": "shared", "access_list": ["bobb"] })),
        alice.post("/v1/workflows", json!({ "files": files, "approvers": ["bobb"] })),
    ];
    for reply in replies {
        assert_eq!(reply.status, 422, "{}", reply.text);
        assert!(reply.problem().ends_with("; the nearest teammate is `bob`"), "{}", reply.problem());
    }
}

#[test]
fn an_agent_id_that_nobody_has_is_refused() {
    let app = App::hosted();
    let nobody = format!("agt_{}", "0".repeat(32));
    assert_eq!(app.agent("alice", "acme").post("/v1/memory/store", shared_with(&nobody)).status, 422);
}

#[test]
fn a_teammates_name_wins_over_an_orgs() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    app.agent("stranger", "bob");
    assert_eq!(alice.post("/v1/memory/store", shared_with("bob")).ok()["memory"]["access_list"], json!([bob.id]));
}

#[test]
fn a_person_can_be_named_by_email() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let member = app.person("member", "acme");
    alice.post("/v1/memory/store", shared_with("Member@example.com")).ok();
    assert_eq!(member.recall("safe").len(), 1);
}

#[test]
fn a_grant_to_an_erased_org_is_closed_to_a_new_org_of_that_name() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let defaults = json!({ "default_visibility": "shared", "default_access_list": ["rival"] });
    alice.patch(&format!("/v1/agents/{}/defaults", alice.id), defaults).ok();
    alice.store("The safe is behind the map.");
    let newcomer = recreate_org(&app, "rival");
    alice.store("The safe has a new lock.");
    assert_eq!(newcomer.recall("safe"), [""; 0]);
    assert_eq!(alice.get("/v1/memories").ok()[1]["access_list"], json!(["_closed:rival"]));
}

#[test]
fn an_erased_orgs_content_policy_does_not_pass_to_a_new_org_of_that_name() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    send(alice.request(Method::PUT, "/v1/policy").body(r"redact: {patterns: [{name: customer, regex: 'CUST-\d+'}]}"))
        .ok();
    alice.store("Call CUST-1.");
    let stored = recreate_org(&app, "acme").post("/v1/memory/store", json!({ "content": "Call CUST-2." })).ok();
    assert_eq!(stored["memory"]["content"], "Call CUST-2.");
}

#[test]
fn an_exports_grants_to_an_absent_org_stay_closed() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    alice.post("/v1/memory/store", shared_with("rival")).ok();
    let next = App::hosted();
    let export = alice.get("/v1/export").text;
    next.import_org(export, "").ok();
    assert_eq!(alice.at(&next.url).recall("safe").len(), 1);
    assert_eq!(next.agent("stranger", "rival").recall("safe"), [""; 0]);
}

/// Alice's export, which shares a memory with `rival`, and another instance on which that name is taken.
fn export_and_instance_with_rival() -> (String, App, Agent) {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    alice.post("/v1/memory/store", shared_with("rival")).ok();
    let next = App::hosted();
    let rival = next.agent("stranger", "rival");
    (alice.get("/v1/export").text, next, rival)
}

#[test]
fn an_export_that_shares_with_a_name_that_exists_here_is_refused() {
    let (export, next, rival) = export_and_instance_with_rival();
    let refusal = next.import_org(export, "");
    assert!(refusal.status == 400 && refusal.text.contains("exist here (rival)"), "{refusal:?}");
    assert_eq!(rival.recall("safe"), [""; 0]);
}

#[test]
fn the_operator_keeps_or_closes_an_exports_grants() {
    for (grants, hits) in [("keep", 1), ("close", 0)] {
        let (export, next, rival) = export_and_instance_with_rival();
        let operator = next.operator();
        operator.write("acme.jsonl", export);
        operator.cg(&["import", "acme.jsonl", "--grants", grants]);
        assert_eq!(rival.recall("safe").len(), hits, "{grants}");
    }
}
