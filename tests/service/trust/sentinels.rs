//! Sentinels and their verdicts.

use serde_json::json;

use super::fixtures::{store, wait_for_sentinels};
use crate::support::{Agent, App, each, eventually};

#[test]
fn a_memory_that_the_sentinels_keep_failing_on_is_set_aside() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    app.sql().run("alter table verdicts add constraint broken check (position = 0)");
    alice.store_all(["Dana owns billing. Eli owns the till.".into(), "Dana likes quinces.".into()], &json!({}));
    eventually("it is counted", || (app.health()["set_aside"] == 1).then_some(()));
    eventually("the next has its verdict", || (app.sql().run("select count(*) from verdicts") == ["1"]).then_some(()));
    app.restart(&[]);
}

#[test]
fn a_verdict_is_seen_only_by_those_who_can_read_each_claim_that_it_names() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    store(&alice, "The Norland ferry is safe to board on Friday.", "private");
    let repeat = store(&alice, "The Norland ferry is safe to board on Friday.", "published");
    let hidden = store(&bob, "The Varga depot is open on Sunday.", "org");
    wait_for_sentinels(&alice);
    let against = store(&alice, "The Varga depot is not open on Sunday.", "org");
    wait_for_sentinels(&alice);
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
    assert_eq!(bob.all_pages("/v1/audit/verdicts?limit=2", "/verdict_id"), all);
    assert_eq!(bob.get("/v1/sentinel/health").ok()["total_verdicts"], 9);
    assert_eq!(
        each(&alice.get("/v1/claims").ok(), "/validation_status"),
        ["unreviewed"; 3],
        "a verdict changes nothing"
    );
}

#[test]
fn the_canary_passes_only_while_the_sentinels_work() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let canary = || eventually("it has run", || alice.get("/v1/sentinel/health").ok()["last_canary_passed"].as_bool());
    assert!(canary());
    assert!(app.sql().tables_holding("canary").is_empty());
    app.sql().run("create policy blind on claims as restrictive for select using (statement not like '%is safe%' or current_query() not like '%unnest($9%')");
    app.restart(&[]);
    assert!(!canary());
}
