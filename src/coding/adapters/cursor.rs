//! Cursor's hooks.

use serde_json::Value;

use super::Input;
use crate::coding::activity::{Activity, Command, Exit};

pub fn activity(input: Input<'_>) -> Option<Activity> {
    let command = |output: &str, exit| {
        let duration_ms = input.0.get("duration").and_then(Value::as_f64).map(|it| it as u64);
        Activity::Command(Command {
            line: input.text("/tool_input/command").into(),
            output: output.into(),
            exit,
            duration_ms,
        })
    };
    Some(match (input.event(), input.text("/tool_name")) {
        ("sessionStart", _) => Activity::SessionStart,
        ("beforeSubmitPrompt", _) => Activity::Prompt(input.text("/prompt").into()),
        ("postToolUse", "Shell") => {
            // The result is JSON within a string.
            let result = serde_json::from_str(input.text("/tool_output")).unwrap_or(Value::Null);
            let code = result.get("exitCode").and_then(|it| it.as_i64()?.try_into().ok());
            let output = if result.is_object() {
                Input(&result).any_text(&["/output", "/stdout"])
            } else {
                input.text("/tool_output")
            };
            command(output, code.map_or(Exit::Unknown, Exit::Code))
        }
        ("postToolUseFailure", "Shell")
            if !input.is_true("/is_interrupt") && input.text("/failure_type") != "permission_denied" =>
        {
            command(input.text("/error_message"), Exit::Failed)
        }
        ("afterFileEdit", _) => input.wrote(input.text("/file_path")),
        ("afterAgentResponse", _) => Activity::Message(input.text("/text").into()),
        ("stop", _) if !matches!(input.text("/status"), "aborted" | "error") => Activity::TurnEnd(String::new()),
        ("preCompact", _) => Activity::Compaction { trigger: input.text("/trigger").into() },
        ("sessionEnd", _) => Activity::SessionEnd,
        _ => return None,
    })
}
