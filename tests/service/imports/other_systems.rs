//! Importing mem0 exports, transcripts and sessions.

use serde_json::{Value, json};

use super::fixtures::{contents, import};
use crate::support::{Home, each};

#[test]
fn a_mem0_export_is_imported_as_each_users_own() {
    let home = Home::with_database(&[]);
    let mem0 = |text: &str| {
        json!([{ "id": "0b6d9c2e-51f1-4c0e-9a57-3f1d7c9e8a10", "memory": text, "user_id": "ana", "metadata": null }])
            .to_string()
    };
    for (text, expected) in [("Likes tea", [1, 0, 0, 0]), ("Likes coffee", [0, 1, 0, 0])] {
        home.write(&format!("{text}.json"), mem0(text));
        assert_eq!(import(&home, &[&format!("{text}.json")]), expected);
        assert_eq!(each(&home.json(&["memories", "--user", "ana"]), "/content"), [text]);
        assert_eq!(home.json(&["memories"]), json!([]));
    }
}

fn import_mem0(records: Value) -> (Home, String) {
    let home = Home::with_database(&[]);
    home.write("mem0.json", records.to_string());
    let warnings = home.run(&["import", "mem0.json"]).err;
    (home, warnings)
}

#[test]
fn what_mem0_has_replaced_or_expired_is_not_recalled() {
    let (home, _) = import_mem0(json!([
        { "id": "1", "memory": "Lives in Berlin", "user_id": "Ana", "replaced_by": "2" },
        { "id": "2", "memory": "Lives in Lisbon", "user_id": "Ana", "replaced_by": null, "expiration_date": "2999-01-01" },
        { "id": "3", "memory": "Lives in a hotel", "user_id": "Ana", "expiration_date": "2024-01-01" },
    ]));
    assert_eq!(each(&home.json(&["recall", "lives", "--user", "Ana"]), "/claim/statement"), ["Lives in Lisbon"]);
}

#[test]
fn a_mem0_memory_is_dated_by_its_last_update() {
    let (home, _) = import_mem0(json!([
        { "id": "1", "memory": "Likes tea", "user_id": "a", "created_at": "2024-01-01T00:00:00Z", "updated_at": "2025-02-02T00:00:00Z" },
    ]));
    assert!(each(&home.json(&["memories", "--user", "a"]), "/occurred_at")[0].starts_with("2025-02-02"));
}

#[test]
fn one_page_of_a_longer_list_gets_a_warning() {
    let results = json!([{ "id": "1", "memory": "Likes tea", "user_id": "a" }]);
    let (_, warnings) = import_mem0(json!({ "count": 2, "next": "https://example.com/?page=2", "results": results }));
    assert!(warnings.contains("one page of a longer list"), "{warnings}");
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
