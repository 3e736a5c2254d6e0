//! Scores and their explanation.

use serde_json::{Value, json};

use crate::support::{App, recall::agent_with_unrelated_memories};

#[test]
fn min_score_keeps_the_hits_that_reach_it() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let answer = alice.store("The salt kiln is fired on Fridays.");
    let other = alice.store("Salt is kept in the cellar.");
    let found = |least: f64| alice.recall_with("When is the salt kiln fired?", json!({ "min_score": least }));
    assert_eq!(found(0.0), [answer.as_str(), &other]);
    assert_eq!(found(0.55), [answer]);
    let refused = alice.post("/v1/memory/recall", json!({ "query": "salt", "min_score": 55 }));
    assert_eq!(refused.problem(), "422 out_of_range: `min_score` must be 0 to 1, got 55");
}

#[test]
fn an_explanations_score_parts_add_up_to_the_ranking() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    alice.store_all(
        ["The salt kiln is fired on Fridays.", "The kiln is old.", "Salt is cheap at the harbour."].map(String::from),
        &json!({}),
    );
    let explained = alice.post("/v1/memory/recall/explain", json!({ "query": "When is the salt kiln fired?" })).ok();
    let shares = "text_score meaning_score word_meaning_score date_score neighbour_score thread_score speaker_bonus \
        time_bonus form_score update_bonus";
    let total = |decision: &Value| shares.split(' ').map(|it| decision["score_breakdown"][it].as_f64().unwrap()).sum();
    let totals: Vec<f64> = explained["decisions"].as_array().unwrap().iter().map(total).collect();
    assert_eq!(totals.len(), 3, "{totals:?}");
    assert!(totals.is_sorted_by(|a, b| a > b), "{totals:?}");
}
