//! Stores that name what they replace, or ask what they may replace.

use serde_json::{Value, json};

use crate::support::{Agent, App, Reply, each, eventually, recall::hits};

const OLD: &str = "Parcels go to the Elm Road depot.";
const NEW: &str = "Send parcels to the harbour depot.";

fn store(agent: &Agent, content: &str, mut fields: Value) -> Reply {
    fields["content"] = content.into();
    agent.post("/v1/memory/store", fields)
}

fn claim(agent: &Agent, content: &str, fields: Value) -> String {
    each(&store(agent, content, fields).ok()["claims"], "/claim_id").remove(0)
}

fn offered(agent: &Agent, mut fields: Value) -> Vec<String> {
    fields["check_changes"] = true.into();
    each(&store(agent, NEW, fields).ok()["may_replace"], "/claim_id")
}

#[test]
fn a_store_supersedes_the_claim_that_it_names() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = claim(&alice, OLD, json!({}));
    let stored = store(&alice, &format!("Lunch is at noon. {NEW}"), json!({ "replaces": [old] })).ok();
    let history = alice.get(&format!("/v1/claims/{old}/history")).ok();
    assert_eq!(history[0]["superseded_by"], stored["claims"][1]["claim_id"]);
}

#[test]
fn a_refused_replacement_stores_nothing() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let own = claim(&alice, OLD, json!({}));
    for (refused, status) in [
        (claim(&bob, OLD, json!({ "visibility": "private" })), 404),
        (claim(&bob, OLD, json!({ "visibility": "org" })), 403),
        (claim(&eve, OLD, json!({ "visibility": "published" })), 403),
        (claim(&alice, OLD, json!({ "occurred_at": "2999-01-01" })), 400),
        (claim(&alice, OLD, json!({ "scope": "shop" })), 400),
        (claim(&alice, OLD, json!({ "metadata": { "user_id": "u1" } })), 400),
    ] {
        let reply = store(&alice, NEW, json!({ "replaces": [own, refused] }));
        assert_eq!((reply.status, reply.text.contains("replaces[1]")), (status, true), "{}", reply.text);
    }
    assert!(!alice.get("/v1/memories").text.contains("harbour"));
}

#[test]
fn a_queued_store_refuses_what_it_cannot_do() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for (field, value) in [("replaces", json!([claim(&alice, OLD, json!({}))])), ("check_changes", json!(true))] {
        let reply = alice.post("/v1/memory/store-async", json!({ "content": NEW, field: value }));
        assert!(reply.status >= 400 && reply.text.contains(field), "{}", reply.text);
    }
}

#[test]
fn only_readable_earlier_claims_of_the_same_scope_and_user_are_offered() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let old = claim(&alice, OLD, json!({}));
    claim(&alice, "Lunch is at noon.", json!({}));
    claim(&bob, "Parcels go to the north depot.", json!({ "visibility": "private" }));
    claim(&eve, "Parcels go to the south depot.", json!({ "visibility": "published" }));
    claim(&alice, "Parcels go to the east depot.", json!({ "scope": "shop" }));
    claim(&alice, "Parcels go to the west depot.", json!({ "metadata": { "user_id": "u1" } }));
    claim(&alice, "Parcels go to the moon depot.", json!({ "occurred_at": "2999-01-01" }));
    assert_eq!(offered(&alice, json!({})), [old]);
}

#[test]
fn a_claim_that_is_already_replaced_is_not_offered() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = claim(&alice, OLD, json!({}));
    assert_eq!(offered(&alice, json!({ "replaces": [old] })), [""; 0]);
}

#[test]
fn checking_for_changes_needs_the_read_scope() {
    let app = App::hosted();
    let writer = app.agent("alice", "acme").with_key(json!({ "scopes": ["write"] }));
    assert_eq!(store(&writer, NEW, json!({ "check_changes": true })).status, 403);
}

#[test]
fn a_model_is_told_what_it_may_replace_without_asking() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = claim(&alice, OLD, json!({}));
    let reply = alice.call_tool("store", json!({ "content": NEW }));
    assert!(reply.contains(&old) && reply.contains("call supersede"), "{reply}");
}

#[test]
fn the_command_line_gives_the_command_that_confirms() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = claim(&alice, OLD, json!({}));
    let said = app.shell(&alice).cg(&["store", NEW, "--check-changes"]);
    assert!(said.contains(&format!("cg claims supersede {old} clm_")), "{said}");
}

#[test]
fn a_fact_that_is_dated_in_the_future_supersedes_only_from_then() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = claim(&alice, "The rent is 900 euros.", json!({}));
    claim(&alice, "The rent is 950 euros.", json!({ "occurred_at": "2999-01-01" }));
    assert_eq!(each(&hits(&alice, "rent"), "/superseded_by"), ["", ""]);
    let then = alice.post("/v1/memory/recall", json!({ "query": "rent", "as_of": "2999-02-01" })).ok();
    assert_eq!(
        (&then[1]["claim"]["claim_id"], &then[1]["superseded_by"]),
        (&json!(old), &then[0]["claim"]["claim_id"])
    );
}

#[test]
fn one_users_fact_does_not_supersede_anothers() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for (user, editor) in [("u1", "Vim"), ("u2", "Helix")] {
        claim(&alice, &format!("My favourite editor is {editor}."), json!({ "metadata": { "user_id": user } }));
    }
    assert_eq!(each(&hits(&alice, "favourite editor"), "/superseded_by"), ["", ""]);
}

/// Stores a statement and then a change to it, and waits for their link. Returns the earlier and the later claim.
fn announced_change(agent: &Agent) -> [String; 2] {
    let claims = ["Our tests run on Mocha.", "We ditched Mocha last sprint."].map(|it| claim(agent, it, json!({})));
    let is_linked = || agent.get(&format!("/v1/claims/{}/history", claims[0])).ok()[0]["superseded_by"] == *claims[1];
    eventually("the change is linked", || is_linked().then_some(()));
    claims
}

#[test]
fn a_statement_of_change_leads_what_it_ends() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [earlier, later] = announced_change(&alice);
    assert_eq!(each(&hits(&alice, "What do our tests run on?"), "/claim/claim_id"), [later, earlier]);
}

#[test]
fn archiving_a_statement_of_change_makes_the_earlier_claim_current_again() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [_, later] = announced_change(&alice);
    let memory = alice.get(&format!("/v1/claims/{later}")).ok()["memory_id"].as_str().unwrap().to_owned();
    alice.patch(&format!("/v1/memories/{memory}/curation"), json!({ "curation_status": "archived" })).ok();
    assert_eq!(each(&hits(&alice, "Mocha"), "/superseded_by"), [""]);
}
