//! Reviews, gates and dead letters: a control is offered only if it works, and a message says what it did.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{Tab, field, run_at_its_last_gate};
use crate::{
    support::{Agent, App, eventually, stub},
    workflows::fixtures::Run,
};

#[test]
fn an_attestation_that_cannot_count_is_neither_offered_nor_reported_as_done() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let registered = alice.post("/v1/agents/register", json!({ "name": "helper", "org_id": "acme" })).ok();
    let note = json!({ "content": "Dana owns billing.", "visibility": "org" });
    let stored = Agent::new(&app.url, &registered).post("/v1/memory/store", note).ok();
    let claim = stored["claims"][0]["claim_id"].as_str().unwrap();
    let tab = Tab::signed_in(&app, &alice.key);
    let page = format!("/claims/{claim}");
    assert!(!tab.get(&page).text.contains(">Attest<"));
    assert!(tab.post(&page, &[("do", "attest"), ("id", claim)]).text.contains("The vote was not counted"));
}

#[test]
fn a_gate_that_waits_for_a_fact_says_so_and_takes_no_approval() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let run = Run::start(&app, &alice, &[&bob.id]);
    run.record(&alice, "test", "completed").ok();
    let tab = Tab::signed_in(&app, &bob.key);
    let path = format!("/runs/{}", run.session);
    let page = tab.get(&path).text;
    assert!(page.contains("review.validation_status must be") && !page.contains(">Approve<"), "{page}");
    let revision = field(&page, "revision");
    assert_eq!(tab.post(&path, &[("do", "approve"), ("id", "release/review"), ("revision", &revision)]).status, 400);
}

#[test]
fn a_refusal_is_asked_about_and_then_shown_with_its_author() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let path = format!("/runs/{}", run_at_its_last_gate(&app, &alice, &bob).session);
    let tab = Tab::signed_in(&app, &bob.key);
    let revision = field(&tab.get(&path).text, "revision");
    let form = [("do", "refuse"), ("id", "release/approve"), ("revision", &revision), ("reason", "Not on a Friday")];
    assert!(tab.post(&path, &form).text.contains("This ends the run."));
    let page = tab.confirm(&path, &form);
    assert!(page.contains("The run has ended as failed."));
    assert!(page.contains("“Not on a Friday”</p><p class=\"facts\"><span>bob</span>"), "{page}");
}

#[test]
fn the_overview_names_a_run_that_waits_for_this_approver() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    run_at_its_last_gate(&app, &alice, &bob);
    let waits = |agent: &Agent| Tab::signed_in(&app, &agent.key).get("").text.contains("A run by alice waits for you");
    assert_eq!([&alice, &bob].map(waits), [false, true]);
}

#[test]
fn a_card_of_negative_feedback_quotes_the_complaint() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let id = alice.store_with("Restart the ferry to fix it.", json!({ "visibility": "org" }));
    for critic in [&bob, &app.agent("carol", "acme"), &app.agent("dave", "acme")] {
        critic.post("/v1/feedback", json!({ "item_id": id, "score": -1, "reason": "It made things worse" })).ok();
    }
    assert!(Tab::signed_in(&app, &bob.key).get("/review").text.contains("It made things worse"));
}

#[test]
fn the_overview_says_when_a_quota_is_used_up() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("The only one.");
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "memories": 1 })).ok();
    assert!(Tab::signed_in(&app, &alice.key).get("").text.contains("The quota on memories is used up"));
}

#[test]
fn a_dead_letter_of_an_ended_webhook_is_described_and_not_replayed() {
    let app = App::local(&[("CG_DELIVERY_MAX_ATTEMPTS", "1")]);
    let alice = Agent::new(&app.url, &app.register("alice", "acme", &[]).ok());
    let url = stub::serve(|_, _| (500, "text/plain", String::new()));
    let hook = json!({ "query": "outage", "delivery_mode": "webhook", "filters": { "webhook_url": url } });
    let watch = alice.post("/v1/watch", hook).ok()["query_id"].clone();
    alice.store("An outage hit the bakery.");
    eventually("the delivery fails", || alice.get("/v1/jobs?status=dead_lettered").ok().get(0).cloned());
    alice.post(&format!("/v1/watch/{}/deactivate", watch.as_str().unwrap()), json!({})).ok();
    let refused = Tab::signed_in(&app, &alice.key).post("/dead-letters", &[("do", "replay")]);
    assert_eq!(refused.status, 400);
    for expected in ["Its webhook has ended", "An outage hit the bakery", &url] {
        assert!(refused.text.contains(expected), "{expected}");
    }
}
