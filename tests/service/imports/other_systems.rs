//! Importing mem0 exports, transcripts and sessions.

use serde_json::{Value, json};

use super::fixtures::{contents, import};
use crate::support::Home;

#[test]
fn a_mem0_export_is_imported_into_each_users_scope() {
    let home = Home::with_database(&[]);
    let mem0 = |text: &str| {
        json!([{ "id": "0b6d9c2e-51f1-4c0e-9a57-3f1d7c9e8a10", "memory": text, "user_id": "ana", "metadata": null }])
            .to_string()
    };
    for (text, expected) in [("Likes tea", [1, 0, 0, 0]), ("Likes coffee", [0, 1, 0, 0])] {
        home.write(&format!("{text}.json"), mem0(text));
        assert_eq!(import(&home, &[&format!("{text}.json")]), expected);
        assert_eq!(contents(&home, "ana"), [text]);
    }
}

#[test]
fn a_transcript_is_imported_with_secrets_masked() {
    let home = Home::with_database(&[]);
    let turn = |kind: &str, id: &str, content: Value| json!({ "type": kind, "uuid": id, "sessionId": "s", "timestamp": "2026-01-01T10:00:00Z", "message": { "content": content } });
    let lines = [
        json!({ "type": "summary", "leafUuid": "a" }),
        turn("user", "a", json!("Use postgres://app:hunter22@db/shop")),
        turn("assistant", "b", json!([{ "type": "text", "text": "Done." }, { "type": "tool_use", "input": {} }])),
        turn("user", "c", json!([{ "type": "tool_result", "content": "noise" }])),
    ];
    home.write("projects/shop/s.jsonl", lines.map(|it| it.to_string()).join("\n"));
    import(&home, &["projects", "--scope", "talk"]);
    assert_eq!(
        contents(&home, "talk"),
        ["Assistant: Done.", "User: Use postgres://app:[REDACTED:url_password]@db/shop"]
    );
}

#[test]
fn an_imported_session_loses_what_is_erased_from_its_events() {
    let home = Home::with_database(&[]);
    let session =
        home.json(&["session", "start", "--title", "Fix the zeppelin"])["session_id"].as_str().unwrap().to_owned();
    home.cg(&["session", "event", "decision", "Patch it with canvas"]);
    assert_eq!(import(&home, &[&session]), [1, 0, 0, 0]);
    assert_eq!(import(&home, &[&session]), [0, 0, 1, 0]);
    assert!(contents(&home, "").contains(&"Task: Fix the zeppelin\n\nDecision: Patch it with canvas".into()));
    home.cg(&["session", "erase", "--containing", "canvas"]);
    assert!(!contents(&home, "").concat().contains("canvas"));
}
