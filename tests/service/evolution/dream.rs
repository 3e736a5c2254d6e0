//! The dream pass: patterns, pitfalls and hypotheses.

use serde_json::{Value, json};

use super::fixtures::{KEYS, let_pass, org, stock_for_dreams};
use crate::support::{Agent, App, evolution::evolve};

#[test]
fn passes_add_nothing_when_run_again_or_on_two_nodes_and_a_dream_keeps_its_pause() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], "too_few_items");
    stock_for_dreams(&alice);
    alice.store_all(KEYS.map(String::from), &org());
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
    assert_eq!((made(), &evolve(&alice.at(&node.url), "dream", json!({}))["skipped"]), (first, &json!("cooldown")));
    let_pass(&app, 7);
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], Value::Null);

    let pitfall =
        alice.post("/v1/memory/recall", json!({ "query": "helm", "tags": ["pitfall"] })).ok()[0]["memory_content"]
            .clone();
    assert_eq!(
        pitfall,
        "Failed 2 times, with helm. Task: Deploy the shop. What worked later: Tool helm: deployed with --wait."
    );
    let guesses = |wanted: bool| {
        alice.recall_with("Kestrel", json!({ "tags": ["hypothesis"], "include_hypotheses": wanted })).len()
    };
    assert_eq!([false, true].map(guesses), [0, 3]);
}
