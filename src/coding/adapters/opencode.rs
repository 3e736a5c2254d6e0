//! The events that `setup/opencode.js` sends from within OpenCode.

use super::{Input, claude};
use crate::coding::activity::{Activity, Command, Exit};

pub fn activity(input: Input<'_>) -> Option<Activity> {
    let path = input.text("/tool_input/filePath");
    match (input.event(), input.text("/tool_name")) {
        ("PostToolUse", "bash") => {
            let code = input.0.pointer("/tool_response/metadata/exit").and_then(|it| it.as_i64()?.try_into().ok());
            Some(Activity::Command(Command {
                line: input.text("/tool_input/command").into(),
                output: input.text("/tool_response/output").into(),
                exit: code.map_or(Exit::Unknown, Exit::Code),
                duration_ms: None,
            }))
        }
        ("PostToolUse", "read") => Some(Activity::Read { path: input.path(path), bytes: None }),
        ("PostToolUse", "write" | "edit" | "multiedit") => Some(input.wrote(path)),
        ("PostToolUse", "apply_patch") => Some(input.patched(input.text("/tool_input/patchText"))),
        ("PostToolUse", "todowrite") => input.task_list("/tool_input/todos", "content"),
        ("UserPromptSubmit", _) => {
            // `opencode run` puts quotes around an argument that has spaces.
            let prompt = input.text("/prompt").trim();
            let unquoted = prompt
                .strip_prefix('"')
                .and_then(|it| it.strip_suffix('"'))
                .filter(|it| !it.replace("\\\"", "").contains('"'));
            Some(Activity::Prompt(unquoted.map_or_else(|| prompt.into(), |it| it.replace("\\\"", "\""))))
        }
        _ => claude::of_session(input),
    }
}
