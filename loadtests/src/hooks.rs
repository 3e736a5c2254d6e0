//! What each hook costs, as a whole process, in a project with many sessions.

use std::{io::Write, process::Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    median_ms,
    service::{Service, text},
    timed,
};

const SESSIONS: usize = 1_000;
/// One session in so many states a rule.
const SESSIONS_PER_RULE: usize = 25;
const SAMPLES: usize = 60;
const PARTS: [&str; 8] = ["invoice", "refund", "search", "login", "export", "webhook", "basket", "report"];
const FAULTS: [&str; 5] =
    ["times out", "returns duplicates", "drops the last row", "leaks connections", "ignores the locale"];

/// A turn's hook inputs, each with its name in the report.
fn turn(number: usize) -> Vec<(&'static str, Value)> {
    let part = PARTS.get(number % PARTS.len()).copied().unwrap_or_default();
    let fault = FAULTS.get(number % FAULTS.len()).copied().unwrap_or_default();
    let rule = if number.is_multiple_of(SESSIONS_PER_RULE) {
        format!(" Never log the {part} field {number}.")
    } else {
        String::new()
    };
    let check = json!({ "command": format!("cargo test {part}") });
    let answer = format!(
        "The {part} job {fault} because its query for account {number} had no order. I added one, and a test for it.\n\n\
        - `src/{part}.rs` now sorts by id before it pages.\n- The retry loop closes its connection on each attempt.\n\n\
        All 12 tests pass. The change does not touch the public API."
    );
    let event = |name: &'static str, mut fields: Value| {
        if let Some(fields) = fields.as_object_mut() {
            fields.extend([("hook_event_name".into(), name.into()), ("session_id".into(), number.to_string().into())]);
        }
        (name, fields)
    };
    vec![
        event("SessionStart", json!({ "source": "startup" })),
        event(
            "UserPromptSubmit",
            json!({ "prompt": format!("The {part} job {fault} for account {number}. Find out why.{rule}") }),
        ),
        event(
            "PostToolUseFailure",
            json!({ "tool_name": "Bash", "tool_input": check, "error": format!("Exit code 101\nerror: the {part} job {fault}") }),
        ),
        event("PostToolUse", json!({ "tool_name": "Edit", "tool_input": { "file_path": format!("src/{part}.rs") } })),
        event(
            "PostToolUse",
            json!({ "tool_name": "Bash", "tool_input": check, "tool_response": { "stdout": "test result: ok. 12 passed" } }),
        ),
        event("Stop", json!({ "last_assistant_message": answer })),
        event("PreCompact", json!({ "trigger": "auto" })),
        event("SessionStart", json!({ "source": "compact" })),
        event("SessionEnd", json!({})),
    ]
}

/// Returns what the hook prints.
pub fn send(service: &Service, input: &Value) -> Result<String> {
    let mut hook = service.cg(&["hook"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    write!(hook.stdin.take().context("no input")?, "{input}")?;
    let output = hook.wait_with_output()?;
    ensure!(output.status.success(), "the hook failed");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn run() -> Result<()> {
    let service = &Service::start()?;
    for number in 0..SESSIONS {
        turn(number).iter().skip(1).take(5).try_for_each(|(_, input)| send(service, input).map(drop))?;
    }
    service.wait_until_indexed()?;
    let floor =
        median_ms((0..SAMPLES).map(|_| timed(|| Ok(service.cg(&["--version"]).status()?))).collect::<Result<_>>()?);
    let mut times = vec![Vec::new(); turn(0).len()];
    for number in SESSIONS..SESSIONS + SAMPLES {
        for ((_, input), times) in turn(number).iter().zip(&mut times) {
            times.push(timed(|| send(service, input))?);
            // A model takes seconds between two hooks, in which the last outcome is embedded.
            service.wait_until_indexed()?;
        }
    }
    for ((name, input), times) in turn(0).iter().zip(times) {
        let detail = text(input, "tool_name").or_else(|_| text(input, "source")).unwrap_or_default();
        let time = median_ms(times);
        println!("hook {name} {detail}: {time:.1} ms, {:.1} times `cg --version`", time / floor);
    }
    Ok(())
}
