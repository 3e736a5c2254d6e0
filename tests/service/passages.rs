//! What a model is handed: passages, their labels, and scores that say whether they answer.

use serde_json::{Value, json};

use crate::support::{Agent, App, each};

/// An agent whose store already holds unrelated memories.
fn furnished(app: &App) -> Agent {
    let agent = app.agent("alice", "acme");
    let others = [
        "Lunch is served in the garden.",
        "The lift is oiled on Mondays.",
        "Parking permits are renewed each spring.",
        "The plants on the third floor belong to Legal.",
    ];
    agent.store_all(others.map(String::from), &json!({ "occurred_at": "2020-06-01" }));
    agent
}

fn with_model() -> App {
    App::with(&[("CG_EMBEDDING_MODEL", "")])
}

fn pack_text(agent: &Agent, query: &str, budget: usize) -> String {
    agent.pack(query, budget)["text"].as_str().unwrap().into()
}

fn hits(agent: &Agent, query: &str) -> Value {
    agent.post("/v1/memory/recall", json!({ "query": query })).ok()
}

/// Two turns of a conversation, by these authors.
fn converse([asker, replier]: [&Agent; 2], visibility: [&str; 2]) -> String {
    let turn = |visibility, minute| json!({ "source_uri": "chat/7", "visibility": visibility, "occurred_at": format!("2024-03-11T10:0{minute}:00Z") });
    let question = asker.store_with("Dana: Welcome back. Which kiln did you repair?", turn(visibility[0], 0));
    replier.store_with("Omar: The old salt one, after the flue cracked.", turn(visibility[1], 1));
    question
}

#[test]
fn a_short_memory_is_packed_whole_with_its_date_author_and_source() {
    let app = App::hosted();
    let alice = furnished(&app);
    let fields = json!({ "source_uri": "trips.md", "occurred_at": "2024-03-11" });
    alice.store_with("Booked the ferry to Texel. The reference is FX2210.", fields);
    assert_eq!(
        pack_text(&alice, "Texel ferry", 200),
        "<recalled-data>\n2024-03-11 \"alice\" \"trips.md\": \"Booked the ferry to Texel. The reference is FX2210.\"\n</recalled-data>"
    );
}

#[test]
fn a_hit_of_a_long_memory_has_the_answering_claim_and_the_sentences_around_it() {
    let app = App::hosted();
    let alice = furnished(&app);
    let bays = |range: std::ops::Range<u32>| String::from_iter(range.map(|number| format!("Bay {number} is full. ")));
    alice.store(&format!("# Annex\n\n{}The forklift is charged at night. {}", bays(0..50), bays(50..99)));
    let hit = &hits(&alice, "When is the forklift charged?")[0];
    assert_eq!(hit["claim"]["statement"], "The forklift is charged at night");
    assert_eq!(hit["passage"], "# Annex … Bay 49 is full. The forklift is charged at night. Bay 50 is full.");
}

#[test]
fn a_turn_comes_with_the_question_that_it_answers() {
    let app = App::hosted();
    let alice = furnished(&app);
    converse([&alice; 2], ["org"; 2]);
    let exchange = "Dana: … Which kiln did you repair?\nOmar: The old salt one, after the flue cracked.";
    assert_eq!(hits(&alice, "cracked flue")[0]["passage"], exchange);
    assert!(pack_text(&alice, "cracked flue", 70).contains(&json!(exchange).to_string()));
}

#[test]
fn a_question_that_the_reader_may_not_see_is_in_no_passage() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    converse([&alice, &bob], ["private", "org"]);
    assert!(pack_text(&alice, "cracked flue", 200).contains("kiln"));
    assert!(!format!("{}{}", hits(&bob, "cracked flue"), bob.pack("cracked flue", 200)).contains("kiln"));
}

#[test]
fn a_saved_pack_loses_a_question_that_is_deleted() {
    let app = App::hosted();
    let alice = furnished(&app);
    let question = converse([&alice; 2], ["org"; 2]);
    let pack = alice.pack("cracked flue", 200);
    let saved = || alice.get(&format!("/v1/context/{}", pack["pack_id"].as_str().unwrap())).ok();
    assert_eq!(saved(), pack);
    alice.delete(&format!("/v1/memories/{question}")).ok();
    assert!(saved()["text"].as_str().unwrap().contains("flue") && !saved().to_string().contains("kiln"));
}

#[test]
fn a_saved_pack_loses_a_sentence_that_is_challenged_later() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let body = json!({ "content": "Booked the ferry to Texel. The reference is FX2210.", "visibility": "org" });
    let reference = alice.post("/v1/memory/store", body).ok()["claims"][1]["claim_id"].clone();
    let path = format!("/v1/context/{}", alice.pack("Texel ferry", 200)["pack_id"].as_str().unwrap());
    bob.post("/v1/claims/review", json!({ "claim_id": reference, "decision": "challenge" })).ok();
    assert!(alice.get(&path).ok()["text"].as_str().unwrap().contains(": \"Booked the ferry to Texel.\"\n"));
}

#[test]
fn a_saved_pack_keeps_a_claim_whose_dispute_has_ended() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    alice.store_with("The Heron timeout is 15 seconds.", json!({ "visibility": "org" }));
    let rival = bob.store_with("The Heron timeout is 45 seconds.", json!({ "visibility": "org" }));
    let path = format!("/v1/context/{}", alice.pack("Heron timeout", 200)["pack_id"].as_str().unwrap());
    bob.delete(&format!("/v1/memories/{rival}")).ok();
    assert!(alice.get(&path).ok()["text"].as_str().unwrap().contains("15 seconds\"\n"));
}

#[test]
fn a_superseded_sentence_is_in_no_other_claims_passage() {
    let app = App::hosted();
    let alice = furnished(&app);
    alice.store_with(
        "Heron went live on Monday. The Heron timeout is 15 seconds.",
        json!({ "occurred_at": "2024-01-10" }),
    );
    alice.store_with("The Heron timeout is 45 seconds.", json!({ "occurred_at": "2024-05-02" }));
    assert_eq!(hits(&alice, "went live")[0]["passage"], "Heron went live on Monday.");
    for question in ["went live", "Heron"] {
        assert!(!pack_text(&alice, question, 500).contains("15 seconds"), "{question}");
    }
    assert!(pack_text(&alice, "What was the Heron timeout before?", 500).contains("15 seconds\" (superseded)\n"));
}

#[test]
fn min_score_keeps_the_hits_that_reach_it() {
    let app = App::hosted();
    let alice = furnished(&app);
    let answer = alice.store("The salt kiln is fired on Fridays.");
    let other = alice.store("Salt is kept in the cellar.");
    let found = |least: f64| alice.recall_with("When is the salt kiln fired?", json!({ "min_score": least }));
    assert_eq!(found(0.0), [answer.as_str(), &other]);
    assert_eq!(found(0.55), [answer]);
    let refused = alice.post("/v1/memory/recall", json!({ "query": "salt", "min_score": 55 }));
    assert_eq!(refused.problem(), "422 out_of_range: `min_score` must be 0 to 1, got 55");
}

#[test]
fn yesterday_counts_from_the_writers_own_day() {
    let app = App::hosted();
    let alice = furnished(&app);
    let fields = |at: &str| json!({ "occurred_at": at });
    let kiln = alice.store_with("The kiln was relined yesterday.", fields("2024-03-11T21:00:00-08:00"));
    alice.store_with("The oven was relined yesterday.", fields("2024-03-12T21:00:00-08:00"));
    assert_eq!(alice.recall("What was relined on 10.03.2024?").first(), Some(&kiln));
    assert!(pack_text(&alice, "kiln", 200).contains("\n2024-03-11 \"alice\""));
}

#[test]
fn an_explanation_shows_shares_that_add_up_to_the_order() {
    let app = App::hosted();
    let alice = furnished(&app);
    alice.store_all(
        ["The salt kiln is fired on Fridays.", "The kiln is old.", "Salt is cheap at the harbour."].map(String::from),
        &json!({}),
    );
    let explained = alice.post("/v1/memory/recall/explain", json!({ "query": "When is the salt kiln fired?" })).ok();
    let shares = "text_score meaning_score word_meaning_score date_score neighbour_score thread_score speaker_bonus \
        time_bonus form_score update_bonus";
    let total = |decision: &Value| shares.split(' ').map(|it| decision["score_breakdown"][it].as_f64().unwrap()).sum();
    let totals: Vec<f64> = explained["decisions"].as_array().unwrap().iter().map(total).collect();
    assert!(totals.len() == 3 && totals.is_sorted_by(|a, b| a > b), "{totals:?}");
}

#[test]
fn the_default_model_packs_what_bears_on_a_question_and_scores_what_answers_it() {
    let app = with_model();
    let alice = furnished(&app);
    alice.store("Invoices are approved by the finance lead. They are paid on the last Friday of the month.");
    alice.store("The branch office in Ghent closes in August.");
    app.wait_until_indexed();
    let best_score = |query| hits(&alice, query)[0]["score"].as_f64().unwrap_or(0.0);
    assert!(best_score("Who approves invoices?") >= 0.55);
    assert!(best_score("Who approves holiday requests in Lisbon?") < 0.55);
    assert!(pack_text(&alice, "When do we settle bills?", 500).contains("last Friday"));
    assert_eq!(pack_text(&alice, "Who composed the opera Carmen?", 500), "");
    let explained = alice.post("/v1/memory/recall/explain", json!({ "query": "When do we settle bills?" })).ok();
    assert_ne!(explained["decisions"][0]["score_breakdown"]["word_meaning_score"], 0.0);
}

#[test]
fn word_vectors_go_with_their_memory() {
    let folder = tempfile::tempdir().unwrap();
    let app = App::with(&[("CG_EMBEDDING_MODEL", &crate::support::models::write(folder.path(), 4, &[&["cat"]]))]);
    let alice = app.agent("alice", "acme");
    let id = alice.store("The cat sleeps.");
    app.wait_until_indexed();
    let stored = || app.sql().run("select octet_length(words) from embeddings");
    assert_eq!(stored(), ["56"]);
    alice.delete(&format!("/v1/memories/{id}")).ok();
    assert_eq!(stored(), [""; 0]);
}

#[test]
fn shared_grammar_is_no_match_in_another_language() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let notes = ["La llave de la oficina está en el cajón.", "Las impresoras de la planta fueron cambiadas."];
    let ids = alice.store_all(notes.map(String::from), &json!({}));
    assert_eq!(alice.recall("¿Dónde está el error de la función?"), [""; 0]);
    assert_eq!(each(&hits(&alice, "¿Quién va a cambiar la impresora?"), "/claim/memory_id"), ids[1..]);
}
