//! Text that is not in English.

use serde_json::json;

use crate::support::{App, Home, eventually};

const NOTES: [&str; 4] = [
    "Die Rechnungen werden immer am letzten Freitag des Monats bezahlt.",
    "Мой автомобиль сегодня утром не завёлся, и я поехал на автобусе.",
    "Le serveur de la base de données est redémarré chaque nuit à trois heures.",
    "我们的猫喜欢在厨房的窗台上睡觉。",
];

/// Downloads the multilingual model, once.
#[test]
fn the_multilingual_model_answers_in_one_language_from_another() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "multilingual")]);
    let alice = app.agent("alice", "acme");
    let ids = alice.store_all(NOTES.map(String::from), &json!({}));
    app.wait_until_indexed();
    let questions =
        ["When do we settle bills?", "car trouble", "データベースはいつ再起動しますか", "고양이는 어디에서 자나요?"];
    assert_eq!(questions.map(|question| alice.recall(question).remove(0)).to_vec(), ids);
}

fn status_with(notes: &[&str]) -> String {
    let home = Home::with_database(&[("CG_EMBEDDING_MODEL", "")]);
    notes.iter().for_each(|note| drop(home.cg(&["store", note])));
    eventually("the model is ready", || (home.json(&["status"])["embedding"]["state"] == "ready").then_some(()));
    home.cg(&["status"])
}

#[test]
fn status_names_the_model_for_text_that_is_not_english() {
    let status = status_with(&NOTES);
    assert!(status.contains("CG_EMBEDDING_MODEL=multilingual"), "{status}");
}

#[test]
fn status_gives_no_advice_on_english_or_code() {
    let notes = ["Invoices are paid on Fridays.", "fn de_la_ser(x: u8) -> Vec<u8>", "kubectl -n prod get po", "E0502"];
    assert!(!status_with(&notes).contains("multilingual"));
}
