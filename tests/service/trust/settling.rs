//! Reviews that settle a conflict, and whose votes count.

use serde_json::{Value, json};

use super::fixtures::{review, store};
use crate::support::{Agent, App, Reply, each, evolution::compact, recall::hits};

const QUESTION: &str = "What is the Heron port?";

/// Three authors who each give another port, and a teammate who has said nothing.
struct Conflict {
    authors: [Agent; 3],
    claims: [String; 3],
    judge: Agent,
}

fn conflict(app: &App) -> Conflict {
    let authors = ["alice", "bob", "carol"].map(|name| app.agent(name, "acme"));
    let claims = [0, 1, 2].map(|at| store(&authors[at], &format!("The Heron port is 700{at}."), "org"));
    Conflict { authors, claims, judge: app.agent("dana", "acme") }
}

fn settle(agent: &Agent, claim: &str) -> Reply {
    agent.post("/v1/claims/settle", json!({ "claim_id": claim }))
}

fn claim(agent: &Agent, id: &str) -> Value {
    agent.get(&format!("/v1/claims/{id}")).ok()
}

fn statuses(Conflict { claims, judge, .. }: &Conflict) -> [Value; 3] {
    claims.each_ref().map(|id| claim(judge, id)["validation_status"].clone())
}

fn edit(author: &Agent, claim_id: &str, content: &str) -> Value {
    let memory = claim(author, claim_id)["memory_id"].as_str().unwrap().to_owned();
    let edited = author.post(&format!("/v1/memories/{memory}/edit"), json!({ "content": content })).ok();
    each(&edited["claims"], "/claim_id").iter().map(|id| claim(author, id)).collect()
}

#[test]
fn settling_attests_one_side_and_challenges_all_the_others() {
    let app = App::hosted();
    let conflict = conflict(&app);
    settle(&conflict.judge, &conflict.claims[0]).ok();
    assert_eq!(statuses(&conflict), ["attested", "challenged", "challenged"]);
}

#[test]
fn the_winner_of_plain_reviews_leads_a_pack_undisputed() {
    let app = App::hosted();
    let Conflict { claims, judge, .. } = conflict(&app);
    for (claim, decision) in claims.iter().zip(["attest", "challenge", "challenge"]) {
        review(&judge, claim, decision);
    }
    let pack = judge.pack(QUESTION, 400);
    let first_line = pack["text"].as_str().unwrap().lines().nth(1).unwrap();
    assert!(first_line.ends_with("7000\" (attested)"), "{first_line}");
}

#[test]
fn the_winner_leads_even_when_the_question_quotes_a_loser() {
    let app = App::hosted();
    let Conflict { claims, judge, .. } = conflict(&app);
    settle(&judge, &claims[0]).ok();
    assert_eq!(each(&hits(&judge, "Heron port 7002"), "/claim/claim_id")[0], claims[0]);
}

#[test]
fn compact_does_not_refute_the_winner() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let doubted = json!({ "content": "The Heron port is 7000.", "visibility": "org", "confidence": 0.3 });
    let winner = each(&alice.post("/v1/memory/store", doubted).ok()["claims"], "/claim_id").remove(0);
    let loser = store(&bob, "The Heron port is 7001.", "org");
    settle(&app.agent("dana", "acme"), &winner).ok();
    compact(&alice);
    let refuted = app.sql().run("select claim_id::text from links where relation = 'refuted_by'");
    assert_eq!(Vec::from_iter(refuted.iter().map(|id| format!("clm_{}", id.replace('-', "")))), [loser]);
}

#[test]
fn a_party_cannot_settle() {
    let app = App::hosted();
    let conflict = conflict(&app);
    for party in &conflict.authors {
        assert_eq!(settle(party, &conflict.claims[0]).status, 403);
    }
    assert_eq!(statuses(&conflict), ["unreviewed"; 3]);
}

#[test]
fn a_side_that_another_reviewer_challenges_cannot_win() {
    let app = App::hosted();
    let conflict = conflict(&app);
    review(&conflict.authors[1], &conflict.claims[0], "challenge");
    assert!(settle(&conflict.judge, &conflict.claims[0]).text.contains("challenged by another reviewer"));
    assert_eq!(statuses(&conflict), ["challenged", "unreviewed", "unreviewed"]);
}

#[test]
fn a_claim_in_no_conflict_cannot_be_settled() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    assert!(settle(&bob, &store(&alice, "The Heron port is 7000.", "org")).text.contains("is in no conflict"));
}

#[test]
fn the_command_line_settles() {
    let app = App::hosted();
    let conflict = conflict(&app);
    app.shell(&conflict.judge).cg(&["claims", "settle", &conflict.claims[1]]);
    assert_eq!(statuses(&conflict), ["challenged", "attested", "challenged"]);
}

#[test]
fn a_model_settles_through_its_tool() {
    let app = App::hosted();
    let conflict = conflict(&app);
    conflict.judge.call_tool("settle", json!({ "claim_id": conflict.claims[2] }));
    assert_eq!(statuses(&conflict), ["challenged", "challenged", "attested"]);
}

#[test]
fn an_edit_keeps_the_reviews_of_the_claims_that_it_leaves_alone() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let first = store(&alice, "Backups run at dawn. Restores take an hour. Tapes go to the cellar.", "org");
    let claims = each(&alice.get("/v1/claims").ok(), "/claim_id");
    for id in &claims {
        let is_about_restores = claim(&alice, id)["statement"] == "Restores take an hour";
        review(&bob, id, if is_about_restores { "challenge" } else { "attest" });
    }
    let edited = edit(&alice, &first, "Backups run at dawn. Restores take an hour. Tapes go to the attic.");
    assert_eq!(each(&edited, "/validation_status"), ["attested", "challenged", "unreviewed"]);
}

#[test]
fn a_new_heading_does_not_shed_a_challenge() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let challenged = store(&alice, "Restores take an hour.", "org");
    review(&bob, &challenged, "challenge");
    let edited = edit(&alice, &challenged, "# Backups\n\nRestores take an hour.");
    assert_eq!(each(&edited, "/validation_status").last().unwrap(), "challenged");
}

/// A person, an API key of theirs, and a claim that was stored with that key.
fn person_with_a_claim(app: &App) -> (Agent, Agent, String) {
    app.agent("founder", "acme");
    let person = app.person("owner", "acme");
    let key = person.with_key(json!({ "scopes": ["read", "write", "review"] }));
    let claim = store(&key, "Backups run at dawn.", "org");
    (person, key, claim)
}

#[test]
fn a_vote_that_does_not_count_says_why() {
    let app = App::hosted();
    let (_, key, claim) = person_with_a_claim(&app);
    let reviewed = review(&key, &claim, "attest");
    assert_eq!((&reviewed["vote_counted"], &reviewed["attestation_count"]), (&json!(false), &json!(0)));
    assert!(reviewed["uncounted_reason"].as_str().unwrap().contains("API key"));
}

#[test]
fn a_persons_login_attests_their_own_agents_claim() {
    let app = App::hosted();
    let (person, _, claim) = person_with_a_claim(&app);
    assert_eq!(review(&person, &claim, "attest")["validation_status"], "attested");
}

#[test]
fn an_api_key_cannot_withdraw_its_persons_challenge() {
    let app = App::hosted();
    let (person, key, claim) = person_with_a_claim(&app);
    review(&person, &claim, "challenge");
    assert_eq!(review(&key, &claim, "attest")["validation_status"], "challenged");
}
