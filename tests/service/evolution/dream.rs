//! The dream pass: patterns, pitfalls and hypotheses.

use serde_json::{Value, json};

use super::fixtures::{PARAPHRASES, advance_clock, store_dream_material};
use crate::support::{Agent, App, evolution::evolve, org_visible};

fn dream_once(agent: &Agent) {
    store_dream_material(agent);
    agent.store_all(PARAPHRASES.map(String::from), &org_visible());
    for pass in ["compact", "dream"] {
        evolve(agent, pass, json!({ "force": true }));
    }
}

#[test]
fn a_dream_needs_enough_memories() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], "too_few_items");
}

#[test]
fn repeated_passes_on_two_nodes_add_nothing() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let node = app.second_node(&[]);
    store_dream_material(&alice);
    alice.store_all(PARAPHRASES.map(String::from), &org_visible());
    let on_both = |pass: &str| {
        let run = |agent: Agent| evolve(&agent, pass, json!({ "force": true }));
        std::thread::scope(|scope| {
            [&app.url, &node.url].map(|url| scope.spawn(|| run(alice.at(url)))).map(|it| it.join().unwrap())
        })
    };
    let made = || {
        app.sql().run("select traits ->> 'made_by' || count(*) from memories where traits ? 'made_by' group by traits ->> 'made_by' order by 1")
    };
    let _reports = ["compact", "dream"].map(on_both);
    let first = made();
    assert_eq!(first, ["hypothesis3", "merge1", "pattern1", "pitfall1"]);
    let _reports = ["compact", "dream"].map(on_both);
    assert_eq!(made(), first);
    assert_eq!(evolve(&alice.at(&node.url), "dream", json!({}))["skipped"], "cooldown");
}

#[test]
fn a_dream_waits_out_its_cooldown() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    store_dream_material(&alice);
    evolve(&alice, "dream", json!({}));
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], "cooldown");
    advance_clock(&app, 7);
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], Value::Null);
}

#[test]
fn a_dream_turns_repeated_failures_into_a_pitfall() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    dream_once(&alice);
    let pitfall =
        alice.post("/v1/memory/recall", json!({ "query": "helm", "tags": ["pitfall"] })).ok()[0]["memory_content"]
            .clone();
    assert_eq!(
        pitfall,
        "Failed 2 times, with helm. Task: Deploy the shop. What worked later: Tool helm: deployed with --wait."
    );
}

#[test]
fn hypotheses_are_recalled_only_on_request() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    dream_once(&alice);
    let guesses = |wanted: bool| {
        alice.recall_with("Kestrel", json!({ "tags": ["hypothesis"], "include_hypotheses": wanted })).len()
    };
    assert_eq!([false, true].map(guesses), [0, 3]);
}
