//! A prompt, its decision, the memory made of that, and their local copies are deleted together.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Agent, App, Home, coding::all_text, each};

const PROMPT: &str = "Plan the quarter. We decided to dismiss Brandvold in March. Never change the error codes.";

/// A project in which the first of two sessions was given `PROMPT`.
struct Project {
    alice: Agent,
    home: Home,
    shop: PathBuf,
    first: String,
    second: String,
}

impl Project {
    fn new(app: &App) -> Self {
        let alice = app.agent("alice", "acme");
        let home = app.shell(&alice);
        let shop = home.repository("shop");
        home.prompt(&shop, "one", PROMPT);
        home.hook(&shop, "one", "SessionEnd", json!({}));
        home.restored(&shop, "two");
        home.prompt(&shop, "two", "Add paging to the list.");
        assert!(home.restored(&shop, "two").contains("Brandvold"));
        let [second, first] = each(&alice.get("/v1/sessions").ok(), "/session_id").try_into().unwrap();
        Self { alice, home, shop, first, second }
    }

    fn memory(&self) -> String {
        self.alice.recall("Brandvold").remove(0)
    }

    fn erase(&self, session: &str, params: Value) -> Value {
        self.alice.post(&format!("/v1/sessions/{session}/erase"), params).ok()
    }

    fn local_files(&self) -> String {
        all_text(&self.home.path("home")) + &all_text(&self.shop.join(".contextgraph"))
    }
}

#[test]
fn forgetting_a_captured_decision_removes_its_text_everywhere() {
    let app = App::hosted();
    let project = Project::new(&app);
    project.alice.post(&format!("/v1/sessions/{}/fork", project.first), json!({ "title": "Dismiss Brandvold" })).ok();
    project.home.cg(&["forget", &project.memory()]);
    assert_eq!(app.sql().tables_holding("Brandvold"), [""; 0]);
    assert!(!project.local_files().contains("Brandvold"));
}

#[test]
fn forgetting_a_decision_keeps_the_prompts_other_decisions() {
    let app = App::hosted();
    let project = Project::new(&app);
    project.home.cg(&["forget", &project.memory()]);
    assert!(fs::read_to_string(project.shop.join(".contextgraph/brief.md")).unwrap().contains("error codes"));
    assert_eq!(each(&project.alice.get("/v1/memories").ok(), "/content"), ["Never change the error codes."]);
}

#[test]
fn an_erasure_works_from_a_later_session() {
    let app = App::hosted();
    let project = Project::new(&app);
    let erased = project.erase(&project.second, json!({ "containing": "brandvold" }));
    assert_eq!(erased["sessions"], json!([project.first]));
    assert_eq!(app.sql().tables_holding("Brandvold"), [""; 0]);
}

#[test]
fn erasing_a_prompt_or_its_decision_by_sequence_erases_both() {
    for number in [1, 2] {
        let app = App::hosted();
        let project = Project::new(&app);
        project.erase(&project.first, json!({ "sequences": [number] }));
        assert_eq!(app.sql().tables_holding("Brandvold"), [""; 0], "event {number}");
    }
}

#[test]
fn the_next_session_resumes_the_latest_one_after_a_forget() {
    let app = App::hosted();
    let project = Project::new(&app);
    project.alice.delete(&format!("/v1/memories/{}", project.memory())).ok();
    assert!(project.home.restored(&project.shop, "three").contains("Add paging"));
}

#[test]
fn a_machine_drops_its_copies_at_its_next_contact() {
    let app = App::hosted();
    let project = Project::new(&app);
    project.alice.delete(&format!("/v1/memories/{}", project.memory())).ok();
    assert!(project.local_files().contains("Brandvold"));
    project.home.cg(&["memories"]);
    assert!(!project.local_files().contains("Brandvold"));
}

#[test]
fn a_machine_drops_its_copies_once_its_key_has_ended() {
    let app = App::hosted();
    let project = Project::new(&app);
    app.admin(reqwest::Method::DELETE, "orgs/acme", json!({})).ok();
    assert_eq!(project.home.hook(&project.shop, "two", "SessionStart", json!({})), "");
    assert!(!project.local_files().contains("Brandvold"));
}

#[test]
fn a_local_service_drops_the_copies_at_once() {
    let app = App::local(&[]);
    let shop = app.home.repository("shop");
    app.home.prompt(&shop, "one", PROMPT);
    app.home.hook(&shop, "one", "PreCompact", json!({}));
    app.home.restored(&shop, "one");
    let files = || all_text(&app.home.path("home")) + &all_text(&shop.join(".contextgraph"));
    assert!(files().contains("Brandvold"));
    let owner =
        Agent::new(&app.url, &serde_json::from_slice(&fs::read(app.home.path("data/owner.json")).unwrap()).unwrap());
    owner.delete(&format!("/v1/memories/{}", owner.recall("Brandvold")[0])).ok();
    assert!(!files().contains("Brandvold"));
}

#[test]
fn a_dry_run_only_shows_what_would_be_erased() {
    let app = App::hosted();
    let project = Project::new(&app);
    let shown =
        project.home.cg(&["session", "erase", "--session", &project.second, "--containing", "Brandvold", "--dry-run"]);
    assert!(shown.starts_with("Plan the quarter."), "{shown}");
    assert!(shown.ends_with("Would erase 2 events in 1 session, 1 memory, 1 title or label.\n"), "{shown}");
    assert!(project.home.restored(&project.shop, "two").contains("Brandvold"));
}

#[test]
fn an_erasure_of_a_part_of_a_word_says_that_nothing_matches() {
    let app = App::hosted();
    let project = Project::new(&app);
    let said = project.home.cg(&["session", "erase", "--session", &project.first, "--containing", "Brand"]);
    assert_eq!(said, "Nothing matches, so nothing was erased.\n");
}

#[test]
fn a_transcript_does_not_bring_back_a_forgotten_decision() {
    let app = App::hosted();
    let project = Project::new(&app);
    project.home.cg(&["forget", &project.memory()]);
    let turn = json!({ "type": "user", "sessionId": "one", "uuid": "1", "message": { "content": PROMPT } });
    assert_eq!(project.alice.post("/v1/import", json!({ "records": [turn] })).ok()["left_out"], 1);
}

#[test]
fn a_transcript_does_not_bring_back_a_deleted_sessions_prompt() {
    let app = App::hosted();
    let project = Project::new(&app);
    project.alice.delete(&format!("/v1/sessions/{}", project.second)).ok();
    let turn = json!({ "type": "user", "sessionId": "two", "message": { "content": "Add paging to the list." } });
    assert_eq!(project.alice.post("/v1/import", json!({ "records": [turn] })).ok()["left_out"], 1);
}

#[test]
fn a_forget_counts_the_events_that_it_erases() {
    let app = App::hosted();
    let project = Project::new(&app);
    let forget = |dry_run| json!({ "source_uri": format!("session:{}", project.first), "dry_run": dry_run });
    for dry_run in [true, false] {
        assert_eq!(project.alice.post("/v1/memories/forget", forget(dry_run)).ok()["erased_events"], 3);
    }
}
