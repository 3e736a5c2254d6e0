//! Reviews and reputation.

use serde_json::json;

use super::fixtures::{review, store};
use crate::support::{Agent, App, each};

/// Bob, Carol, and three equal claims of Alice's, oldest first.
fn three_claims(app: &App) -> ([Agent; 3], [String; 3]) {
    let [alice, bob, _] = app.alice_bob_and_eve();
    let carol = app.agent("carol", "acme");
    let claims =
        ["red", "blue", "green"].map(|colour| store(&alice, &format!("Crates travel in {colour} trucks."), "org"));
    ([alice, bob, carol], claims)
}

#[test]
fn each_teammate_but_the_author_has_one_vote() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let carol = app.agent("carol", "acme");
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
    assert_eq!(review(&eve, "challenge").status, 403);
    assert!(!eve.get("/v1/claims").text.contains("checked"));
}

#[test]
fn agents_that_one_agent_registered_vote_as_that_agent() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let child = |of: &Agent| {
        let body = json!({ "name": "child", "org_id": "acme", "scopes": ["read", "write", "review", "manage"] });
        Agent::new(&app.url, &of.post("/v1/agents/register", body).ok())
    };
    let claim = store(&alice, "The backup ends at dawn.", "org");
    let reputation = || bob.get(&format!("/v1/agents/{}/trust", alice.id)).ok()["reputation_score"].clone();
    assert_eq!(review(&child(&child(&alice)), &claim, "attest")["attestation_count"], 0);
    assert_eq!(reputation(), json!(0.0));
    for reviewer in [&child(&bob), &bob, &child(&child(&bob))] {
        assert_eq!(review(reviewer, &claim, "attest")["attestation_count"], 1);
        assert_eq!(reputation(), json!(0.71));
    }
    let challenged = review(&bob, &claim, "challenge");
    assert_eq!(
        each(&challenged["provenance"], "/action"),
        ["created", "attested", "attested", "attested", "challenged"]
    );
    alice.delete(&format!("/v1/memories/{}", challenged["memory_id"].as_str().unwrap())).ok();
    assert_eq!(reputation(), 0.01, "deleting a claim does not remove its challenge");
}

#[test]
fn reviews_change_the_ranking() {
    let app = App::hosted();
    let ([alice, bob, carol], [sound, plain, doubted]) = three_claims(&app);
    let ranked = || each(&bob.post("/v1/memory/recall", json!({ "query": "crates trucks" })).ok(), "/claim/claim_id");
    assert_eq!(ranked(), [&*doubted, &plain, &sound]);
    review(&bob, &doubted, "challenge");
    for reviewer in [&bob, &carol] {
        assert_eq!(review(reviewer, &sound, "attest")["validation_status"], "attested");
    }
    store(&alice, "Crates travel in green trucks.", "org");
    assert_eq!(ranked(), [&*sound, &plain, &doubted], "storing a claim again does not remove its challenge");
}

#[test]
fn an_attested_claim_becomes_trusted_after_a_week() {
    let app = App::hosted();
    let ([alice, bob, carol], [sound, _, doubted]) = three_claims(&app);
    review(&bob, &doubted, "challenge");
    for reviewer in [&bob, &carol] {
        assert_eq!(review(reviewer, &sound, "attest")["validation_status"], "attested");
    }
    store(&alice, "Crates travel in green trucks.", "org");

    assert_eq!(app.sql().run("select trusted_from - created_at from claims join memories using (memory_id) where trusted_from is not null"), ["7 days"]);
    app.sql().run("update claims set trusted_from = trusted_from - interval '7 days'; update memories set occurred_at = '2020-01-01'");
    assert_eq!(each(&bob.get("/v1/claims?validation_status=trusted").ok(), "/claim_id"), [&*sound]);
    let pack = bob.pack("crates trucks", 500);
    let marks: Vec<_> =
        pack["text"].as_str().unwrap().lines().filter_map(|line| line.rsplit_once('"')).map(|it| it.1).collect();
    assert_eq!(marks, [" (trusted)", "", " (challenged)"]);
    assert_eq!(pack["stale_claim_count"], 2);
    assert_eq!(review(&carol, &sound, "challenge")["validation_status"], "challenged");
}
