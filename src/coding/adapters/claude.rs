//! Claude Code's hooks. Codex and our plugin for OpenCode use the same events, with their own tools.

use super::Input;
use crate::coding::activity::{Activity, Command, Exit};

pub fn activity(input: Input<'_>) -> Option<Activity> {
    match (input.event(), input.text("/tool_name")) {
        ("PostToolUseFailure", "Bash") if !input.is_true("/is_interrupt") => {
            let error = input.text("/error");
            let code = error.strip_prefix("Exit code ").and_then(|rest| rest.split_whitespace().next()?.parse().ok());
            Some(command(input, error.into(), code.map_or(Exit::Failed, Exit::Code)))
        }
        ("PostToolUse", tool) => tool_use(input, tool),
        _ => of_session(input),
    }
}

/// The events that are not about a tool call.
pub fn of_session(input: Input<'_>) -> Option<Activity> {
    Some(match input.event() {
        "SessionStart" => Activity::SessionStart,
        "UserPromptSubmit" => Activity::Prompt(input.text("/prompt").into()),
        "Stop" => Activity::TurnEnd(input.text("/last_assistant_message").into()),
        "PreCompact" => Activity::Compaction { trigger: input.text("/trigger").into() },
        "SessionEnd" => Activity::SessionEnd,
        _ => return None,
    })
}

fn command(input: Input<'_>, output: String, exit: Exit) -> Activity {
    let duration_ms = input.0.get("duration_ms").and_then(serde_json::Value::as_u64);
    Activity::Command(Command { line: input.text("/tool_input/command").into(), output, exit, duration_ms })
}

fn tool_use(input: Input<'_>, tool: &str) -> Option<Activity> {
    let path = input.any_text(&["/tool_input/file_path", "/tool_input/notebook_path"]);
    let task = |pointer| {
        let id = input.text(pointer);
        if id.is_empty() { String::new() } else { format!("{} {id}", input.session()) }
    };
    let subject = input.text("/tool_input/subject").to_owned();
    Some(match tool {
        "Bash" => {
            let streams = ["/tool_response/stderr", "/tool_response/stdout", "/tool_response"].map(|it| input.text(it));
            let is_running = input.is_true("/tool_input/run_in_background")
                || !input.text("/tool_response/backgroundTaskId").is_empty();
            let exit = match () {
                () if is_running => Exit::Running,
                () if input.is_true("/tool_response/interrupted") => Exit::Unknown,
                // A failure has an event of its own.
                () => Exit::Code(0),
            };
            command(input, streams.join("\n").trim().into(), exit)
        }
        "Read" => Activity::Read { path: input.path(path), bytes: input.bytes("/tool_response/file/content") },
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => input.wrote(path),
        "TodoWrite" => input.task_list("/tool_input/todos", "content")?,
        "TaskCreate" => Activity::Task { id: task("/tool_response/task/id"), subject },
        "TaskUpdate" => match input.text("/tool_input/status") {
            "completed" => Activity::TaskDone { id: task("/tool_input/taskId") },
            "deleted" => Activity::Task { id: task("/tool_input/taskId"), subject: String::new() },
            _ if subject.is_empty() => return None,
            _ => Activity::Task { id: task("/tool_input/taskId"), subject },
        },
        _ => return None,
    })
}
