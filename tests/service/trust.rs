//! Reviews, reputation, sentinels and the review queue.

use serde_json::{Value, json};

use crate::support::{Agent, App, each, eventually};

#[test]
fn each_reviewer_has_one_vote_and_an_author_cannot_vouch_for_itself() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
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
    assert!(review(&eve, "challenge").status == 403 && !eve.get("/v1/claims").text.contains("checked"));
}

fn store(agent: &Agent, content: &str, visibility: &str) -> String {
    let stored = agent.post("/v1/memory/store", json!({ "content": content, "visibility": visibility })).ok();
    each(&stored["claims"], "/claim_id").remove(0)
}

fn review(agent: &Agent, claim: &str, decision: &str) -> Value {
    agent.post("/v1/claims/review", json!({ "claim_id": claim, "decision": decision, "reason": decision })).ok()
}

fn judged(agent: &Agent) {
    eventually("the sentinels catch up", || (agent.get("/v1/sentinel/health").ok()["behind"] == false).then_some(()));
}

#[test]
fn agents_that_one_agent_registered_vote_as_that_agent() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let child = |of: &Agent| {
        let body = json!({ "name": "child", "org_id": "acme", "scopes": ["read", "write", "review", "manage"] });
        Agent::new(&app.url, &of.post("/v1/agents/register", body).ok())
    };
    let claim = store(&alice, "The backup ends at dawn.", "org");
    let reputation = || bob.get(&format!("/v1/agents/{}/trust", alice.id)).ok()["reputation_score"].clone();
    assert_eq!(
        (&review(&child(&child(&alice)), &claim, "attest")["attestation_count"], reputation()),
        (&json!(0), json!(0.0))
    );
    for reviewer in [&child(&bob), &bob, &child(&child(&bob))] {
        assert_eq!((&review(reviewer, &claim, "attest")["attestation_count"], reputation()), (&json!(1), json!(0.71)));
    }
    let challenged = review(&bob, &claim, "challenge");
    assert_eq!(
        each(&challenged["provenance"], "/action"),
        ["created", "attested", "attested", "attested", "challenged"]
    );
    alice.delete(&format!("/v1/memories/{}", challenged["memory_id"].as_str().unwrap())).ok();
    assert_eq!(reputation(), 0.01, "deleting a claim sheds no challenge");
}

#[test]
fn trust_grows_with_time_counts_in_ranking_and_shows_in_packs() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let carol = app.agent("carol", "acme");
    let [sound, plain, doubted] =
        ["red", "blue", "green"].map(|colour| store(&alice, &format!("Crates travel in {colour} trucks."), "org"));
    let ranked = || each(&bob.post("/v1/memory/recall", json!({ "query": "crates trucks" })).ok(), "/claim/claim_id");
    assert_eq!(ranked(), [&*doubted, &plain, &sound]);
    review(&bob, &doubted, "challenge");
    for reviewer in [&bob, &carol] {
        assert_eq!(review(reviewer, &sound, "attest")["validation_status"], "attested");
    }
    store(&alice, "Crates travel in green trucks.", "org");
    assert_eq!(ranked(), [&*sound, &plain, &doubted], "storing a claim again sheds no challenge");

    assert_eq!(app.sql().run("select trusted_from - created_at from claims join memories using (memory_id) where trusted_from is not null"), ["7 days"]);
    app.sql().run("update claims set trusted_from = trusted_from - interval '7 days'; update memories set occurred_at = '2020-01-01'");
    assert_eq!(each(&bob.get("/v1/claims?validation_status=trusted").ok(), "/claim_id"), [&*sound]);
    let pack = bob.pack("crates trucks", 500);
    let marks: Vec<_> =
        pack["text"].as_str().unwrap().lines().filter_map(|line| line.rsplit_once('"')).map(|it| it.1).collect();
    assert_eq!((marks, &pack["stale_claim_count"]), (vec![" (trusted)", "", " (challenged)"], &json!(2)));
    assert_eq!(review(&carol, &sound, "challenge")["validation_status"], "challenged");
}

#[test]
fn a_verdict_is_seen_only_by_those_who_can_read_each_claim_that_it_names() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    store(&alice, "The Norland ferry is safe to board on Friday.", "private");
    let repeat = store(&alice, "The Norland ferry is safe to board on Friday.", "published");
    let hidden = store(&bob, "The Varga depot is open on Sunday.", "org");
    let against = store(&alice, "The Varga depot is not open on Sunday.", "org");
    judged(&alice);
    let verdicts = |agent: &Agent, claim: &str| {
        each(&agent.get(&format!("/v1/audit/verdicts?claim_id={claim}")).ok(), "/decision").join(" ")
    };
    assert_eq!(
        [&alice, &bob, &eve].map(|agent| verdicts(agent, &repeat)),
        ["block pass validate", "pass pass validate", ""]
    );
    assert_eq!(each(&alice.get("/v1/audit/verdicts?decision=dispute").ok(), "/conflicting_claim_id"), [&*hidden]);
    let memory = bob.get(&format!("/v1/claims/{hidden}")).ok()["memory_id"].as_str().unwrap().to_owned();
    bob.patch(&format!("/v1/memories/{memory}/access"), json!({ "visibility": "private" })).ok();
    assert_eq!([&alice, &bob].map(|agent| verdicts(agent, &against)), ["pass pass validate", "pass dispute validate"]);

    let all = each(&bob.get("/v1/audit/verdicts").ok(), "/verdict_id");
    assert_eq!(
        (
            bob.all_pages("/v1/audit/verdicts?limit=2", "/verdict_id"),
            &bob.get("/v1/sentinel/health").ok()["total_verdicts"]
        ),
        (all, &json!(9))
    );
    assert_eq!(
        each(&alice.get("/v1/claims").ok(), "/validation_status"),
        ["unreviewed"; 3],
        "a verdict changes nothing"
    );
}

#[test]
fn the_canary_passes_leaves_nothing_and_fails_when_a_sentinel_is_broken() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let canary = || eventually("it has run", || alice.get("/v1/sentinel/health").ok()["last_canary_passed"].as_bool());
    assert!(canary() && app.sql().tables_holding("canary").is_empty());
    app.sql().run("create policy blind on claims as restrictive for select using (statement not like '%is safe%' or current_query() not like '%unnest($8%')");
    app.restart(&[]);
    assert!(!canary());
}

#[test]
fn the_queue_is_short_puts_conflicts_first_and_empties_as_it_is_worked() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let carol = app.agent("carol", "acme");
    store(&alice, "The billing port is 8080.", "org");
    let outdated = store(&bob, "The billing port is 9090.", "org");
    store(&alice, "The Varga depot is open on Sunday.", "org");
    let disputed = store(&bob, "The Varga depot is not open on Sunday.", "org");
    let weighty = store(&alice, "Kestrel Corp pays Heron Labs.", "published");
    let hedged = store(&alice, "The lease probably ends in May.", "org");
    store(&alice, "Maybe this one is private.", "private");
    alice.store_all((0..100).map(|number| format!("note {number}")), &json!({ "visibility": "org" }));
    let queue = |agent: &Agent| {
        judged(agent);
        each(&agent.get("/v1/review-queue").ok(), "/claim/claim_id")
    };
    assert_eq!(queue(&carol), [&*disputed, &outdated, &weighty, &hedged]);
    assert!(!queue(&alice).contains(&weighty), "its author's attestation would not count");
    assert_eq!(each(&carol.get("/v1/reviews?limit=3").ok(), "/reason"), ["conflict", "conflict", "high_impact"]);

    store(&bob, "The billing port is 8080.", "org");
    let rival = carol.get("/v1/review-queue").ok()[0]["conflicting_claim"]["claim_id"].as_str().unwrap().to_owned();
    for (claim, decision) in [(&rival, "challenge"), (&weighty, "attest"), (&hedged, "attest")] {
        review(&carol, claim, decision);
    }
    assert_eq!((queue(&carol), queue(&bob)), (vec![], vec![weighty]), "it takes a second attestation");
    assert_eq!(each(&bob.get("/v1/reviews").ok(), "/status"), ["resolved", "open", "resolved"]);

    let long = alice.post("/v1/memory/store", json!({ "content": (0..9).map(|n| format!("Maybe bay {n} is full. ")).collect::<String>(), "visibility": "org" })).ok();
    assert_eq!((each(&long["review_tasks"], "/claim_id").len(), queue(&carol).len()), (3, 3));
}
