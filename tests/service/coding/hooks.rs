//! What the hook captures and gives back.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    App, Home,
    coding::{all_text, git},
    each, eventually,
};

#[test]
fn captured_work_is_restored_until_its_session_is_deleted() {
    let home = Home::new(&[]);
    let shop = home.repository("shop");
    // The hook itself starts the service.
    assert_eq!(home.restored(&shop, "one"), "");
    home.prompt(&shop, "one", "Add paging. We decided to use keyset cursors. Never change the error codes.");
    let todos = json!([{ "content": "Write the query", "status": "completed" }, { "content": "Document it", "status": "pending" }]);
    home.tool(&shop, "one", "TodoWrite", json!({ "todos": todos }));
    home.tool(&shop, "one", "Edit", json!({ "file_path": shop.join("src/list.rs") }));
    home.tool(&shop, "one", "mcp__contextgraph__contextgraph_recall", json!({ "query": "ignored" }));
    for (command, error) in
        [("cargo test", "Exit code 101\nlist::pages failed"), ("make lint", "Exit code 2"), ("grep x f", "Exit code 1")]
    {
        home.hook(
            &shop,
            "one",
            "PostToolUseFailure",
            json!({ "tool_name": "Bash", "tool_input": { "command": command }, "error": error }),
        );
    }
    home.tool(&shop, "one", "Bash", json!({ "command": "make lint" }));
    assert_eq!(home.hook(&shop, "one", "PreCompact", json!({ "trigger": "auto" })), "");
    let work = r#"Latest requests, newest last:
- "Add paging. We decided to use keyset cursors. Never change the error codes."
Open tasks:
- "Document it"
Constraints:
- "Never change the error codes."
Decisions:
- "We decided to use keyset cursors."
Unresolved failures:
- "`cargo test` failed: Exit code 101\nlist::pages failed"
Edited files:
- "src/list.rs"
"#;
    assert!(home.restored(&shop, "one").contains(work), "{}", home.restored(&shop, "one"));
    assert!(fs::read_to_string(shop.join(".contextgraph/open_tasks.md")).unwrap().contains("- Document it"));
    home.cg(&["stop"]);
    assert!(home.restored(&shop, "two").contains("error codes"));
    assert!(
        home.prompt(&shop, "two", "Which cursors does paging use, keyset ones?")
            .contains("We decided to use keyset cursors")
    );
    assert_eq!(home.prompt(&shop, "two", "Rename the README's title"), "");

    let first = each(&home.json(&["session", "list"]), "/session_id").pop().unwrap();
    home.cg(&["session", "delete", &first]);
    assert!(!home.restored(&shop, "two").contains("error codes"));
    assert_eq!(home.json(&["memories"]), json!([]));
    home.prompt(&shop, "one", "Carry on with it");
    assert!(home.restored(&shop, "one").contains("Carry on"), "a lost session is replaced");
}

#[test]
fn injected_context_is_never_captured_again() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    let shop = home.repository("shop");
    home.cg(&["store", "Tests must have the sandbox flag."]);
    let pack = home.cg(&["pack", "sandbox flag"]);
    let mut injected = String::new();
    for _ in 0..20 {
        let context = home.restored(&shop, "one");
        injected = eventually("memories come", || {
            Some(home.prompt(&shop, "one", &format!("{injected}{context}\nDo tests take a flag?")))
                .filter(|it| !it.is_empty())
        });
        assert_eq!(format!("{injected}\n"), pack);
        home.hook(
            &shop,
            "one",
            "PostToolUse",
            json!({ "tool_name": "Bash", "tool_input": { "command": "cg pack" }, "tool_response": { "stdout": pack } }),
        );
    }
    assert_eq!(home.cg(&["pack", "sandbox flag"]), pack);
    assert_eq!(app.sql().tables_holding("have the sandbox"), ["claims", "memories"]);
    assert_eq!(app.sql().run("select count(*) from memories"), ["1"]);
}

#[test]
fn a_project_is_identified_by_its_repository_not_its_folder_name() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    let shop = home.repository("shop");
    let namesake = home.repository("elsewhere/shop");
    fs::create_dir(shop.join("src")).unwrap();
    git(&shop, &["worktree", "add", "-q", "../shop-hotfix"]);
    home.prompt(&shop, "one", "We decided to round prices down.");
    home.restored(&shop, "one");
    git(&shop, &["remote", "add", "origin", "https://example.com/acme/shop.git"]);
    for (folder, shares) in [(shop.join("src"), true), (home.path("shop-hotfix"), true), (namesake, false)] {
        let session = folder.to_str().unwrap();
        assert_eq!(home.restored(&folder, session).contains("round prices"), shares, "{session}");
        assert_eq!(home.prompt(&folder, session, "How do we round prices?").contains("down"), shares, "{session}");
    }
}

#[test]
fn an_ordinary_coding_session_yields_a_summary() {
    let home = Home::with_database(&[]);
    let work = home.repository("work");
    home.restored(&work, "s");
    let bash = |command: &str, output: &str| {
        let fields =
            json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": { "stdout": output } });
        home.hook(&work, "s", "PostToolUse", fields);
    };
    home.tool(&work, "s", "Read", json!({ "file_path": work.join("app.py") }));
    let failure = json!({ "tool_name": "Bash", "tool_input": { "command": "pytest" }, "error": "Exit code 1\n1 failed, 2 passed in 0.1s" });
    home.hook(&work, "s", "PostToolUseFailure", failure);
    assert_eq!(home.restored(&work, "s").matches("pytest").count(), 1, "one failure is listed once");
    home.tool(&work, "s", "Write", json!({ "file_path": work.join("app.py"), "content": "body_of_the_file" }));
    bash("python -m pytest | tail -1", "3 passed in 0.1s");
    bash("git commit -am Fix", "[main 1a2b3c4] Fix\n 1 file changed, 1 insertion(+)");
    home.restored(&work, "s");
    let ask =
        |what: &str| serde_json::from_str::<Value>(&home.run_in(&work, &["session", what, "--json"], b"").out).unwrap();
    let types = "file_read shell_command test_run file_write shell_command test_run shell_command git_commit";
    assert_eq!(each(&ask("events"), "/event_type").join(" "), types);
    assert!(!(ask("events").to_string() + &all_text(&work)).contains("body_of_the_file"));
    let summary = ask("summarize");
    assert_eq!(summary["metrics"]["error_count"], 1);
    assert_eq!(summary["metrics"]["tests_pass_rate"], json!(5.0 / 6.0));
    let claims = "cg:CanFixTests cg:CanUseFramework:pytest cg:CanUseTool:git cg:CanWrite:python cg:IntegrityValid";
    assert_eq!(each(&summary["claims"], "/claim_type").join(" "), claims);
}
