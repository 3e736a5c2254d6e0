//! Recall by meaning, with a local model or an endpoint.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use serde_json::{Value, json};

use super::fixtures::pack_text;
use crate::support::{
    App, eventually, models,
    recall::{agent_with_unrelated_memories, hits},
    stub,
};

fn with_model() -> App {
    App::with(&[("CG_EMBEDDING_MODEL", "")])
}

/// The questions are model-written, and each names the page that answers it.
#[test]
fn our_own_manual_answers_nine_of_ten_questions_in_its_first_three_hits() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let home = app.shell(&app.agent("alice", "acme"));
    let root = env!("CARGO_MANIFEST_DIR");
    home.cg(&["import", &format!("{root}/docs")]);
    app.wait_until_indexed();
    home.cg(&["eval", "recall", &format!("{root}/tests/data/manual-questions.csv"), "-k", "3", "--at-least", "0.9"]);
}

/// Downloads the default model, once.
#[test]
fn the_default_model_finds_a_paraphrase_but_nothing_unrelated() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let alice = app.agent("alice", "acme");
    let notes = ["My automobile would not start this morning.", "Invoices are paid on Fridays.", "Сервер перезапущен."];
    let ids = alice.store_all(notes.map(String::from), &json!({}));
    app.wait_until_indexed();
    assert_eq!(app.health()["embedding"]["state"], "ready");
    assert_eq!(alice.recall("car trouble"), ids[..1]);
    for unrelated in ["Which planet has rings?", "погода завтра"] {
        assert_eq!(alice.recall(unrelated), [""; 0], "{unrelated}");
    }
}

#[test]
fn a_changed_model_embeds_anew_while_keyword_recall_goes_on() {
    let folders = tempfile::tempdir().unwrap();
    let model = |name: &str, width, groups| models::write(&folders.path().join(name), width, groups);
    let mut app = App::with(&[("CG_EMBEDDING_MODEL", &model("first", 4, &[&["pet", "cat"], &["dog"], &["owl"]]))]);
    let alice = app.agent("alice", "acme");
    let ids = alice.store_all(["cat", "dog", "owl"].map(String::from), &json!({}));
    alice.store_all((3..100).map(|number| format!("note {number}")), &json!({}));
    app.wait_until_indexed();
    assert_eq!(alice.recall("pet"), ids[..1]);

    // In both, `pet` lies on the axis that was the cat's, so comparing with old vectors would find the cat.
    let same_width = model("second", 4, &[&["pet", "dog"], &["cat"], &["owl"]]);
    let wider = model("third", 9, &[&["pet", "owl"], &["cat"], &["dog"]]);
    for (model, expected) in [(same_width, &ids[1]), (wider, &ids[2])] {
        let blocker = app.sql();
        blocker.run("begin; lock table embeddings in share mode");
        let changed = app.second_node(&[("CG_EMBEDDING_MODEL", &model)]);
        let alice = alice.at(&changed.url);
        assert_eq!(changed.health()["indexing"], true);
        assert_eq!(alice.recall("pet"), [""; 0]);
        assert_eq!(alice.recall("cat"), ids[..1].to_vec());
        blocker.run("commit");
        changed.wait_until_indexed();
        assert_eq!(alice.recall("pet"), [expected.as_str()]);
    }
    assert_eq!(app.sql().run("select count(*) from embeddings group by model"), ["100"; 3]);
    app.restart(&[("CG_EMBEDDING_MODEL", &folders.path().join("third").to_string_lossy())]);
    assert_eq!(alice.recall("pet"), ids[2..]);
}

#[test]
fn an_outage_of_an_embedding_endpoint_loses_nothing() {
    let is_down = Arc::new(AtomicBool::new(false));
    let url = stub::serve({
        let is_down = Arc::clone(&is_down);
        move |path, body| {
            let request: Value = serde_json::from_str(body).unwrap();
            assert_eq!(path, "/v1/embeddings");
            assert_eq!(request["model"], "tiny");
            let vector = |text: &Value| {
                let has = |words: &[&str]| words.iter().any(|word| text.as_str().unwrap().contains(word));
                let axes = [has(&["cat", "feline"]), has(&["dog", "canine"])];
                json!({ "embedding": ([axes[0], axes[1], axes == [false; 2]].map(f32::from)) })
            };
            let data: Vec<_> = request["input"].as_array().unwrap().iter().map(vector).collect();
            (if is_down.load(Relaxed) { 503 } else { 200 }, "application/json", json!({ "data": data }).to_string())
        }
    });
    let app = App::with(&[("CG_EMBEDDING_URL", &format!("{url}/v1")), ("CG_EMBEDDING_MODEL", "tiny")]);
    let alice = app.agent("alice", "acme");
    let cat = alice.store("Lunch is at noon. The cat sleeps upstairs.");
    alice.store("Invoices are paid on Fridays.");
    app.wait_until_indexed();
    assert_eq!(alice.recall("feline"), [cat]);

    is_down.store(true, Relaxed);
    let dog = alice.store("The dog barks.");
    assert_eq!(alice.recall("dog"), [dog.as_str()]);
    is_down.store(false, Relaxed);
    eventually("the new memory has a vector", || (alice.recall("canine") == [dog.as_str()]).then_some(()));
}

#[test]
fn the_default_model_scores_an_answer_above_a_near_miss() {
    let app = with_model();
    let alice = agent_with_unrelated_memories(&app);
    alice.store("Invoices are approved by the finance lead. They are paid on the last Friday of the month.");
    alice.store("The branch office in Ghent closes in August.");
    app.wait_until_indexed();
    let best_score = |query| hits(&alice, query)[0]["score"].as_f64().unwrap_or(0.0);
    assert!(best_score("Who approves invoices?") >= 0.55);
    assert!(best_score("Who approves holiday requests in Lisbon?") < 0.55);
    let explained = alice.post("/v1/memory/recall/explain", json!({ "query": "When do we settle bills?" })).ok();
    assert_ne!(explained["decisions"][0]["score_breakdown"]["word_meaning_score"], 0.0);
}

#[test]
fn the_default_model_packs_only_what_is_relevant() {
    let app = with_model();
    let alice = agent_with_unrelated_memories(&app);
    alice.store("Invoices are approved by the finance lead. They are paid on the last Friday of the month.");
    alice.store("The branch office in Ghent closes in August.");
    app.wait_until_indexed();
    assert!(pack_text(&alice, "When do we settle bills?", 500).contains("last Friday"));
    assert_eq!(pack_text(&alice, "Who composed the opera Carmen?", 500), "");
}

#[test]
fn word_vectors_are_deleted_with_their_memory() {
    let folder = tempfile::tempdir().unwrap();
    let app = App::with(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["cat"]]))]);
    let alice = app.agent("alice", "acme");
    let id = alice.store("The cat sleeps.");
    app.wait_until_indexed();
    let stored = || app.sql().run("select octet_length(words) from embeddings");
    assert_eq!(stored(), ["56"]);
    alice.delete(&format!("/v1/memories/{id}")).ok();
    assert_eq!(stored(), [""; 0]);
}
