//! The real Claude Code program, with a stub in place of the model.

use std::{
    process::Command,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::support::{Finished, Home, stub, tools};

fn stream(block: Value, delta: Value, stop_reason: &str) -> String {
    let usage = json!({ "input_tokens": 10, "output_tokens": 10 });
    let events = [
        json!({ "type": "message_start", "message": { "id": "m", "type": "message", "role": "assistant", "model": "stub", "content": [], "usage": usage } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

#[test]
fn claude_code_gets_its_work_back_after_a_compaction() {
    let mut home = Home::new(&[
        ("ANTHROPIC_API_KEY", "stub"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"),
    ]);
    let shop = home.repository("shop");
    let steps = Mutex::new(vec![
        ("mcp__contextgraph__contextgraph_store", json!({ "content": "Prices are kept in cents." })),
        ("Bash", json!({ "command": "ls no-such-file" })),
        ("TaskUpdate", json!({ "taskId": "1", "status": "completed" })),
        ("TaskCreate", json!({ "subject": "Document the rounding", "description": "Later" })),
        ("TaskCreate", json!({ "subject": "Write the module", "description": "Now" })),
        ("Write", json!({ "file_path": shop.join("prices.rs"), "content": "// cents\n" })),
    ]);
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&requests);
    let model = stub::serve(move |path, body| {
        if path.split('?').next() != Some("/v1/messages") {
            return (404, "application/json", "{}".into());
        }
        seen.lock().unwrap().push(body.to_owned());
        let step = body.contains("\"name\":\"Write\"").then(|| steps.lock().unwrap().pop()).flatten();
        let reply = match step {
            Some((name, input)) => {
                let block =
                    json!({ "type": "tool_use", "id": format!("toolu_{}", body.len()), "name": name, "input": {} });
                stream(block, json!({ "type": "input_json_delta", "partial_json": input.to_string() }), "tool_use")
            }
            None => stream(
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": "<summary>Some work.</summary>" }),
                "end_turn",
            ),
        };
        (200, "text/event-stream", reply)
    });
    home.set(&[("ANTHROPIC_BASE_URL", &model)]);
    assert_eq!(home.run_in(&shop, &["init"], b"").code, 0);
    let claude = |args: &[&str]| {
        let mut command = Command::new(tools::claude_code());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(home.env.iter().cloned());
        command.current_dir(&shop).arg("-p").args(args);
        let ran = Finished::of(command, b"");
        assert_eq!(ran.code, 0, "{ran:?}");
    };
    let allowed = "Write,Bash,mcp__contextgraph__contextgraph_store";
    claude(&["Add prices. Never use floats for money.", "--permission-mode", "default", "--allowedTools", allowed]);
    claude(&["/compact", "--continue"]);
    claude(&["again", "--continue"]);

    let last = requests.lock().unwrap().pop().unwrap().replace('\\', "");
    let expected = [
        "Some work.",
        "Constraints:n- \"Never use floats for money.\"",
        "Edited files:n- \"prices.rs\"",
        "`ls no-such-file` failed",
        "Open tasks:n- \"Document the rounding\"nConstraints",
    ];
    let restored = last.split_once("<recalled-data>").map(|(_, rest)| cg_domain::text::first_chars(rest, 1_000));
    assert!(expected.iter().all(|part| last.contains(part)), "{restored:?}");
    assert!(home.cg(&["recall", "cents"]).contains("project/shop-"));
}
