//! Gemini CLI's hooks. Its `PreCompress` comes before every request to the model, so it tells nothing of a compaction.

use super::Input;
use crate::coding::activity::{Activity, Command, Exit};

pub fn activity(input: Input<'_>) -> Option<Activity> {
    let path = input.text("/tool_input/file_path");
    let has_failed = input.0.pointer("/tool_response/error").is_some_and(|it| !it.is_null());
    Some(match (input.event(), input.text("/tool_name")) {
        ("SessionStart", _) => Activity::SessionStart,
        ("BeforeAgent", _) => Activity::Prompt(input.text("/prompt").into()),
        ("AfterAgent", _) => Activity::TurnEnd(final_answer(input)),
        ("SessionEnd", _) => Activity::SessionEnd,
        ("AfterTool", "run_shell_command") => Activity::Command(command(input, has_failed)),
        _ if has_failed => return None,
        ("AfterTool", "read_file") => Activity::Read { path: input.path(path), bytes: None },
        ("AfterTool", "write_file" | "replace") => input.wrote(path),
        ("AfterTool", "write_todos") => input.task_list("/tool_input/todos", "description")?,
        _ => return None,
    })
}

/// `prompt_response` also has the narration between the tool calls.
fn final_answer(input: Input<'_>) -> String {
    let all = input.text("/prompt_response").trim();
    let last = input.in_transcript("\"gemini\"", |line| {
        (line.text("/type") == "gemini").then(|| line.text("/content").trim().to_owned())
    });
    last.filter(|it| !it.is_empty() && all.ends_with(it)).unwrap_or_else(|| all.into())
}

/// The report ends in labelled lines. It has `Exit Code` only if that is not 0.
fn command(input: Input<'_>, has_failed: bool) -> Command {
    let report = input.text("/tool_response/llmContent").trim();
    let report = report.trim_start_matches("<untrusted_context>").trim_end_matches("</untrusted_context>").trim();
    let labels = ["Exit Code: ", "Signal: ", "Error: ", "Background PIDs: ", "Process Group PGID: "];
    let trailer = Vec::from_iter(report.lines().rev().take_while(|line| labels.iter().any(|it| line.starts_with(it))));
    let field = |label: &str| trailer.iter().find_map(|line| line.strip_prefix(label));
    let exit = match field("Exit Code: ").and_then(|it| it.trim().parse().ok()) {
        _ if input.is_true("/tool_input/is_background") => Exit::Running,
        Some(code) => Exit::Code(code),
        None if has_failed || field("Signal: ").is_some() => Exit::Failed,
        None if field("Process Group PGID: ").is_some() => Exit::Code(0),
        None => Exit::Unknown,
    };
    let output = report.strip_prefix("Output: ").unwrap_or(report);
    let output = output.rsplit_once("\nProcess Group PGID: ").map_or(output, |(before, _)| before);
    Command { line: input.text("/tool_input/command").into(), output: output.into(), exit, duration_ms: None }
}
