//! A session's page.

use serde_json::json;

use super::fixtures::{Tab, between};
use crate::support::{
    App,
    coding::Shop,
    sessions::{session_of, verify_text},
};

#[test]
fn a_session_is_managed_from_its_page() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let path = session_of(&alice, &[json!({ "event_type": "file_write", "data": { "path": "zorblat.rs" } })]);
    let tab = Tab::signed_in(&app, &alice.key);
    let page = path.replace("/v1", "");
    let profile = format!("/agents/{}", alice.id);
    tab.post("/settings", &[("do", "policy"), ("policy", "publish: {level: claims}")]);
    for action in ["end", "publish"] {
        tab.confirm(&page, &[("do", action), ("id", "failed")]);
    }
    assert!(alice.get(&format!("/v1{page}/events")).text.contains("\"failed\""));
    let proof = format!("{page}?view=proof");
    let shown = tab.get(&page).text + &tab.get(&proof).text;
    assert!(
        [">valid<", "does not prove", "zorblat.rs", "It is published"].iter().all(|it| shown.contains(it)),
        "{shown}"
    );
    assert!(tab.get(&profile).text.contains("cg:CanWrite:rust"));
    let bare = tab.post(&page, &[("do", "export"), ("format", "bundle"), ("bodies", "no")]).text;
    assert_eq!(verify_text(&bare)["withheld"], 2);
    assert!(tab.post(&page, &[("do", "erase"), ("id", "1")]).text.contains("1 publication will be withdrawn"));
    tab.confirm(&page, &[("do", "erase"), ("id", "1")]);
    let shown = tab.get(&page).text + &tab.get(&proof).text + &tab.get(&profile).text;
    assert!(shown.contains("1 erased"), "{shown}");
    assert!(!shown.contains("zorblat"), "{shown}");
    assert!(!shown.contains("CanWrite"), "{shown}");
}

/// A coding session of one turn, with the path of its page.
fn coding_session(app: &App) -> (Shop, String) {
    let shop = Shop::new(app);
    let Shop { home, root, .. } = &shop;
    home.prompt(root, "a", "Fix the refund test. From now on, never use floats for money.");
    home.pass(root, "a", "cargo test", &format!("{} the last line", "output ".repeat(50)));
    home.tool(root, "a", "Edit", json!({ "file_path": root.join("src/refund.rs") }));
    home.answer(root, "a", "The test passes now. It rounded **half a cent** the wrong way, in `refund`.");
    home.restored(root, "a");
    let id = shop.alice.get("/v1/sessions").ok()[0]["session_id"].as_str().unwrap().to_owned();
    (shop, format!("/sessions/{id}"))
}

#[test]
fn a_turn_shows_its_request_output_answer_and_outcome() {
    let app = App::hosted();
    let (shop, path) = coding_session(&app);
    let turn = between(&Tab::signed_in(&app, &shop.alice.key).get(&path).text, "<article", "</article>");
    for part in ["Fix the refund test", "the last line", "<strong>half a cent</strong>", "Outcome, kept as a memory"] {
        assert!(turn.contains(part), "{part}: {turn}");
    }
}

#[test]
fn the_page_shows_exactly_what_the_hook_gives() {
    let app = App::hosted();
    let (shop, path) = coding_session(&app);
    let given = shop.home.restored(&shop.root, "a");
    let page = Tab::signed_in(&app, &shop.alice.key).get(&format!("{path}?view=given")).text;
    let escapes = [("&#34;", "\""), ("&#39;", "'"), ("&#60;", "<"), ("&#62;", ">"), ("&#38;", "&")];
    let shown =
        escapes.iter().fold(between(&page, "id=\"given\">", "</pre>"), |text, (from, to)| text.replace(from, to));
    assert!(given.contains("floats"));
    assert_eq!(shown, given);
}

#[test]
fn the_question_before_a_deletion_counts_the_sessions_memories() {
    let app = App::hosted();
    let (shop, path) = coding_session(&app);
    let asked = Tab::signed_in(&app, &shop.alice.key).post(&path, &[("do", "delete")]).text;
    assert!(asked.contains(&format!("{} memories kept from it", shop.memories().len())), "{asked}");
}

#[test]
fn erasing_by_text_shows_the_events_first() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let events =
        ["Ask Ted first.", "We started and tested it."].map(|it| json!({ "event_type": "note", "content": it }));
    let path = session_of(&alice, &events).replace("/v1", "");
    let asked = Tab::signed_in(&app, &alice.key).post(&path, &[("do", "erase"), ("containing", "Ted")]).text;
    assert!(asked.contains("Ask Ted first.") && !asked.contains("We started"), "{asked}");
}

#[test]
fn an_unnamed_session_is_found_by_its_first_event() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for content in ["Move the ferry timetable.", "Paint the shed."] {
        session_of(&alice, &[json!({ "event_type": "note", "content": content })]);
    }
    let found = Tab::signed_in(&app, &alice.key).get("/sessions?q=ferry").text;
    assert!(found.contains("Move the ferry timetable.") && !found.contains("Paint the shed."), "{found}");
}

#[test]
fn a_deep_fork_names_its_own_parent_and_only_its_own_changes() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let mut path = session_of(&alice, &[json!({ "event_type": "decision", "content": "Use the inherited plan" })]);
    for generation in 1..=11 {
        alice.post(&format!("{path}/checkpoint"), json!({})).ok();
        let fork = alice.post(&format!("{path}/fork"), json!({ "title": format!("Generation {generation}") })).ok();
        path = format!("/v1/sessions/{}", fork["session_id"].as_str().unwrap());
        alice
            .post(&format!("{path}/events"), json!({ "event_type": "todo", "content": format!("Task {generation}") }))
            .ok();
    }
    alice.post(&format!("{path}/checkpoint"), json!({})).ok();
    let page = Tab::signed_in(&app, &alice.key).get(&format!("{}?view=checkpoints", path.replace("/v1", ""))).text;
    assert!(between(&page, "id=\"ancestors\"", "</li>").contains("Generation 10"));
    assert!(page.contains("+ Task 11") && !page.contains("inherited plan"), "{page}");
}
