//! Hook inputs that no program here can send: Cursor's, and Codex's where its transcript is missing.

use serde_json::{Value, json};

use crate::support::{App, coding::Shop, each};

/// Returns what the hook prints.
fn cursor(shop: &Shop, args: &[&str], conversation: &str, name: &str, mut fields: Value) -> String {
    (fields["hook_event_name"], fields["conversation_id"]) = (json!(name), json!(conversation));
    (fields["cursor_version"], fields["workspace_roots"]) = (json!("3.9.16"), json!([shop.root]));
    shop.home.run_in(shop.root.parent().unwrap(), args, format!("\u{feff}{fields}").as_bytes()).out
}

fn events(shop: &Shop) -> Value {
    serde_json::from_str(&shop.cg(&["--json", "session", "events"])).unwrap()
}

#[test]
fn a_cursor_turn_reaches_the_next_conversation() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    let send = |conversation, name, fields| cursor(&shop, &["hook", "--tool", "cursor"], conversation, name, fields);
    send("one", "beforeSubmitPrompt", json!({ "prompt": "Add paging to the orders list" }));
    send("one", "afterAgentResponse", json!({ "text": "I found the list in one module." }));
    send("one", "afterFileEdit", json!({ "file_path": shop.root.join("list.rs") }));
    send("one", "afterAgentResponse", json!({ "text": "The list now takes a keyset cursor." }));
    assert_eq!(send("one", "stop", json!({ "status": "completed" })), "");
    assert_eq!(
        shop.memories(),
        ["Request: Add paging to the orders list\n\nThe list now takes a keyset cursor.\n\nChanged files: list.rs"]
    );
    let output: Value = serde_json::from_str(&send("two", "sessionStart", json!({}))).unwrap();
    assert!(output["additional_context"].as_str().unwrap().contains("keyset cursor"));
}

#[test]
fn cursor_records_once_though_it_also_runs_claude_codes_hooks() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.cg(&["init"]);
    for args in [&["hook"][..], &["hook", "--tool", "cursor"]] {
        cursor(&shop, args, "one", "beforeSubmitPrompt", json!({ "prompt": "Add paging" }));
    }
    assert_eq!(each(&events(&shop), "/content"), ["Add paging"]);
}

#[test]
fn a_codex_command_with_no_known_exit_code_has_no_status() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    let call = json!({ "turn_id": "1", "tool_name": "Bash", "tool_input": { "command": "./deploy" }, "tool_response": "oops" });
    shop.home.hook(&shop.root, "one", "PostToolUse", call);
    let event = &events(&shop)[0];
    assert_eq!([&event["status"], &event["data"]["exit_code"]], [&Value::Null; 2]);
    assert_eq!(each(&shop.alice.get("/v1/sessions").ok(), "/source"), ["codex"]);
}
