//! The brief that a new session starts with.

use serde_json::json;

use crate::support::{App, coding::Shop, each};

#[test]
fn a_new_session_gets_rules_open_work_and_the_last_sessions() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    let Shop { home, root, .. } = &shop;
    home.prompt(root, "one", "Add paging to the orders list. Never change the error codes.");
    home.fail(root, "one", "mypy .", "list.py:3: error: Missing return");
    home.fail(root, "one", "ls nope", "No such file");
    home.answer(root, "one", "The list now takes a keyset cursor. The docs still need an example.");
    let day = chrono::Utc::now().date_naive();
    let expected = format!(
        r#"Standing rules and decisions, newest first:
- {day} "Never change the error codes."
Open work:
- To do: "The docs still need an example."
- Failing since {day}: "`mypy .` failed: Exit code 1 list.py:3: error: Missing return"
Last sessions, newest first:
- {day} "Add paging to the orders list. Never change the error codes."
  - "The list now takes a keyset cursor. The docs still need an example."
"#
    );
    let brief = home.restored(root, "two");
    assert!(brief.contains(&expected), "{brief}");
    assert_eq!(shop.cg(&["session", "brief"]).trim(), brief);
}

#[test]
fn a_rule_from_either_of_two_terminals_reaches_the_next_session() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    home.restored(&root, "two");
    home.prompt(&root, "one", "Never touch the prod database.");
    home.prompt(&root, "two", "Always run the formatter.");
    let brief = home.restored(&root, "three");
    assert!(brief.contains("prod database") && brief.contains("the formatter"), "{brief}");
}

#[test]
fn a_compacted_session_keeps_the_projects_rules_beside_its_own_work() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    home.prompt(&root, "one", "Never touch the prod database.");
    home.prompt(&root, "two", "Add paging. Don't touch the error codes.");
    let expected = "Constraints:\n- \"Never touch the prod database.\"\n- \"Don't touch the error codes.\"\n";
    assert!(home.restored(&root, "two").contains(expected), "{}", home.restored(&root, "two"));
}

#[test]
fn a_condition_of_one_task_is_no_rule_of_the_project() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.home.turn(&shop.root, "one", "Add paging. Don't touch the error codes.", "Done.");
    assert_eq!(shop.home.restored(&shop.root, "two"), "");
}

#[test]
fn a_reversed_decision_is_neither_briefed_nor_recalled() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    home.turn(&root, "one", "We decided to use Celery for the background jobs.", "Noted.");
    home.turn(&root, "two", "Use RQ instead of Celery for the background jobs.", "Noted.");
    for told in [home.restored(&root, "three"), home.prompt(&root, "three", "What runs the background jobs?")] {
        assert!(told.contains("Use RQ") && !told.contains("decided to use Celery"), "{told}");
    }
}

#[test]
fn an_archived_rule_leaves_the_brief() {
    let app = App::hosted();
    let Shop { home, root, alice } = Shop::new(&app);
    home.turn(&root, "one", "Never touch the prod database.", "Noted.");
    let rule = format!("/v1/memories/{}/curation", alice.recall("prod database")[0]);
    alice.patch(&rule, json!({ "curation_status": "archived" })).ok();
    assert_eq!(home.restored(&root, "two"), "");
}

#[test]
fn a_failure_ends_when_its_check_passes_in_another_session() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    home.pass(&root, "one", "cargo test list 2>&1 | tail", "test result: FAILED. 1 passed; 2 failed");
    assert!(home.restored(&root, "two").contains("2 failed"));
    home.pass(&root, "two", "cargo test --workspace -q", "test result: ok. 9 passed; 0 failed");
    assert_eq!(home.restored(&root, "three"), "");
}

#[test]
fn sessions_are_named_after_their_first_request_and_fork_nothing() {
    let app = App::hosted();
    let Shop { home, root, alice } = Shop::new(&app);
    home.prompt(&root, "one", "hi");
    home.prompt(&root, "one", "Add paging to the orders list");
    home.prompt(&root, "two", "Fix the footer typo");
    let sessions = alice.get("/v1/sessions").ok();
    assert_eq!(each(&sessions, "/title"), ["Fix the footer typo", "Add paging to the orders list"]);
    assert_eq!(each(&sessions, "/parent_session_id"), ["", ""]);
}

#[test]
fn resuming_passes_over_a_session_that_has_only_been_opened() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.home.prompt(&shop.root, "one", "Add paging to the orders list");
    shop.home.restored(&shop.root, "two");
    assert!(shop.cg(&["resume"]).contains("Add paging"));
}

#[test]
fn a_failure_that_passed_elsewhere_is_not_restored_after_a_compaction() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    home.fail(&root, "one", "pytest -q", "2 failed in 1s");
    home.pass(&root, "two", "pytest", "9 passed in 1s");
    assert!(!home.restored(&root, "one").contains("2 failed"));
}

#[test]
fn opening_and_closing_the_tool_pushes_no_work_out() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    home.turn(&root, "one", "Add paging to the orders list", "The list has paging. The docs still need an example.");
    for session in ["a", "b", "c"] {
        home.hook(&root, session, "SessionEnd", json!({}));
    }
    assert!(home.restored(&root, "two").contains("To do: \"The docs still need"));
}
