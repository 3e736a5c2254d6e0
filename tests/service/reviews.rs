use serde_json::json;

use crate::support::{Agent, App, each};

#[test]
fn each_reviewer_has_one_vote_and_an_author_cannot_vouch_for_itself() {
    let app = App::hosted();
    let ([alice, bob, eve], carol) = (app.cast(), app.agent("carol", "acme"));
    alice.store_with("Kestrel Corp pays Heron Labs.", json!({ "visibility": "published" }));
    let claim = each(&alice.get("/v1/claims").ok(), "/claim_id").remove(0);
    let review = |agent: &Agent, decision| {
        agent.post("/v1/claims/review", json!({ "claim_id": claim, "decision": decision, "reason": "checked" }))
    };
    for (agent, decision, status) in [
        (&alice, "attest", "unreviewed"),
        (&bob, "attest", "unreviewed"),
        (&bob, "attested", "unreviewed"),
        (&carol, "challenge", "challenged"),
        (&alice, "attest", "challenged"),
        (&carol, "attest", "attested"),
    ] {
        assert_eq!(review(agent, decision).ok()["validation_status"], status);
        assert_eq!(
            each(&eve.get(&format!("/v1/claims?validation_status={status}")).ok(), "/claim_id"),
            [claim.as_str()]
        );
    }
    assert!(review(&eve, "challenge").status == 403 && !eve.get("/v1/claims").text.contains("checked"));
}

#[test]
fn a_watch_notifies_once_of_each_later_claim_that_can_be_read() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let org = json!({ "visibility": "org" });
    alice.store_with("An earlier outage.", org.clone());
    let watch = bob.post("/v1/watch", json!({ "query": "the outage", "filters": { "task_id": "7" } })).ok();
    let withdrawn = alice.store_with("The lunch is ready. An outage hit the plant.", org.clone());
    alice.store("A private outage.");
    eve.store_with("A stranger's outage.", json!({ "visibility": "published" }));
    let messages = || each(&bob.get(&format!("/v1/notifications/{}", bob.id)).ok(), "/message");
    assert_eq!(messages(), ["A stranger's outage", "An outage hit the plant"]);
    alice.patch(&format!("/v1/memories/{withdrawn}/access"), org.clone()).ok();
    assert_eq!(messages().len(), 2);
    alice.delete(&format!("/v1/memories/{withdrawn}")).ok();
    bob.post(&format!("/v1/watch/{}/deactivate", watch["query_id"].as_str().unwrap()), json!({})).ok();
    alice.store_with("A later outage.", org);
    assert_eq!(messages(), ["A stranger's outage"]);
    assert_eq!(alice.get(&format!("/v1/notifications/{}", bob.id)).status, 403);
}
