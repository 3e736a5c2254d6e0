//! The text that comes with a hit.

use serde_json::json;

use super::fixtures::{pack_text, store_conversation};
use crate::support::{
    App,
    recall::{agent_with_unrelated_memories, hits},
};

#[test]
fn a_passage_of_a_long_memory_is_the_answer_with_its_neighbouring_sentences() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let bays = |range: std::ops::Range<u32>| String::from_iter(range.map(|number| format!("Bay {number} is full. ")));
    alice.store(&format!("# Annex\n\n{}The forklift is charged at night. {}", bays(0..50), bays(50..99)));
    let hit = &hits(&alice, "When is the forklift charged?")[0];
    assert_eq!(hit["claim"]["statement"], "The forklift is charged at night");
    assert_eq!(hit["passage"], "# Annex … Bay 49 is full. The forklift is charged at night. Bay 50 is full.");
}

#[test]
fn a_turn_comes_with_the_question_that_it_answers() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    store_conversation([&alice; 2], ["org"; 2]);
    let exchange = "Dana: … Which kiln did you repair?\nOmar: The old salt one, after the flue cracked.";
    assert_eq!(hits(&alice, "cracked flue")[0]["passage"], exchange);
    let pack = pack_text(&alice, "cracked flue", 70);
    assert!(pack.contains(&json!(exchange).to_string()), "{pack}");
}

#[test]
fn a_question_that_the_reader_may_not_see_is_in_no_passage() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    store_conversation([&alice, &bob], ["private", "org"]);
    assert!(pack_text(&alice, "cracked flue", 200).contains("kiln"));
    assert!(!format!("{}{}", hits(&bob, "cracked flue"), bob.pack("cracked flue", 200)).contains("kiln"));
}

#[test]
fn a_superseded_sentence_is_in_no_other_claims_passage() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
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
