//! `cg init --transcripts`, which reads past sessions as the hooks would have.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{App, coding::Shop, each};

const REQUEST: &str = "Find out why the invoice export is slow.";
const ANSWER: &str = "The export lacked the Quillon index, so I added it.";

/// Writes a transcript of two turns, as Claude Code does for a session that ran in `folder`.
fn write_transcript(shop: &Shop, folder: &Path, session: &str) {
    let user = |content: Value| json!({ "type": "user", "message": { "content": content } });
    let assistant = |block: Value| json!({ "type": "assistant", "message": { "content": [block] } });
    let says = |text: &str| assistant(json!({ "type": "text", "text": text }));
    let edit = json!({ "file_path": folder.join("schema.sql") });
    let lines = [
        user(json!(REQUEST)),
        says("Let me look at the schema."),
        assistant(json!({ "type": "tool_use", "id": "a", "name": "Edit", "input": edit })),
        json!({ "type": "call-started", "name": "Edit", "input": edit }),
        json!({ "type": "a-kind-of-the-future", "input": "anything" }),
        user(json!([{ "type": "tool_result", "tool_use_id": "a", "content": "Done" }])),
        says(ANSWER),
        user(json!("Never edit an applied migration.")),
        says("Understood."),
    ];
    let line = |(number, mut line): (usize, Value)| {
        (line["sessionId"], line["uuid"], line["cwd"]) =
            (json!(session), json!(format!("{session}-{number}")), json!(folder));
        line["timestamp"] = json!(format!("2026-01-05T10:00:0{number}Z"));
        format!("{line}\r\n")
    };
    let name = folder.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = shop.home.path(&format!("home/.claude/projects/{name}/{session}.jsonl"));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, String::from_iter(lines.into_iter().enumerate().map(line))).unwrap();
}

fn shop_with_a_transcript(app: &App) -> Shop {
    let shop = Shop::new(app);
    write_transcript(&shop, &shop.root, "one");
    shop
}

#[test]
fn a_transcript_gives_its_outcomes_and_rules_once() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    for _ in 0..2 {
        shop.cg(&["init", "--transcripts"]);
        let outcome = format!("Request: {REQUEST}\n\n{ANSWER}\n\nChanged files: schema.sql");
        assert_eq!(shop.memories(), ["Never edit an applied migration.", &outcome]);
    }
}

#[test]
fn its_memories_have_the_transcripts_dates() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    shop.cg(&["init", "--transcripts"]);
    assert!(each(&shop.alice.get("/v1/memories").ok(), "/occurred_at").iter().all(|it| it.starts_with("2026-01-05")));
}

#[test]
fn without_a_terminal_init_only_offers_it() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    assert!(shop.home.run_in(&shop.root, &["init"], b"y\n").err.contains("1 transcript of this project"));
    assert_eq!(shop.memories(), [""; 0]);
}

#[test]
fn a_project_with_a_longer_name_is_another_project() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    write_transcript(&shop, &shop.home.repository("shop-admin"), "one");
    shop.cg(&["init", "--transcripts"]);
    assert_eq!(shop.memories(), [""; 0]);
}

#[test]
fn a_session_that_the_hooks_recorded_is_not_doubled() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    shop.home.turn(&shop.root, "one", REQUEST, ANSWER);
    shop.cg(&["init", "--transcripts"]);
    assert_eq!(shop.memories().len(), 1);
}

#[test]
fn no_transcript_brings_back_a_forgotten_outcome() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    shop.cg(&["init", "--transcripts"]);
    shop.cg(&["forget", &shop.alice.recall("Quillon")[0]]);
    write_transcript(&shop, &shop.root, "a-copy");
    shop.cg(&["init", "--transcripts"]);
    shop.cg(&["import", shop.home.path("home/.claude/projects").to_str().unwrap()]);
    assert_eq!(app.sql().tables_holding("Quillon"), [""; 0]);
}

#[test]
fn no_transcript_brings_back_a_deleted_session() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    shop.cg(&["init", "--transcripts"]);
    shop.cg(&["session", "delete", &each(&shop.alice.get("/v1/sessions").ok(), "/session_id")[0]]);
    shop.cg(&["init", "--transcripts"]);
    assert_eq!(shop.memories(), [""; 0]);
}

#[test]
fn two_transcripts_that_share_their_turns_give_them_once() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    write_transcript(&shop, &shop.root, "a-fork");
    shop.cg(&["init", "--transcripts"]);
    assert_eq!(shop.memories().len(), 2);
}

#[test]
fn old_transcripts_do_not_pass_for_the_latest_session() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    shop.home.prompt(&shop.root, "today", "Add paging to the orders list");
    shop.cg(&["init", "--transcripts"]);
    assert_eq!(each(&shop.alice.get("/v1/sessions").ok(), "/title"), ["Add paging to the orders list", REQUEST]);
}

#[test]
fn a_deleted_sessions_stock_answer_keeps_no_document_out() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.home.turn(&shop.root, "one", "yes", "All the tests pass.");
    shop.cg(&["session", "delete", &each(&shop.alice.get("/v1/sessions").ok(), "/session_id")[0]]);
    fs::write(shop.root.join("release.md"), "# Release\n\nAll the tests pass. Then tag it.\n").unwrap();
    assert_eq!(shop.cg(&["import", "release.md"]), "1 memory added.\n");
}

#[test]
fn a_submodules_transcript_is_not_the_projects() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    let vendor = shop.root.join("vendor");
    fs::create_dir(&vendor).unwrap();
    fs::write(vendor.join(".git"), format!("gitdir: {}", shop.home.repository("library").join(".git").display()))
        .unwrap();
    write_transcript(&shop, &vendor, "one");
    shop.cg(&["init", "--transcripts"]);
    assert_eq!(shop.memories(), [""; 0]);
}

#[test]
fn an_import_skips_a_transcripts_unknown_lines() {
    let app = App::hosted();
    let shop = shop_with_a_transcript(&app);
    assert_eq!(shop.cg(&["import", shop.home.path("home/.claude/projects").to_str().unwrap()]), "5 memories added.\n");
}
