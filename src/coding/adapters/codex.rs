//! Codex's hooks.

use super::{Input, claude};
use crate::coding::activity::{Activity, Command, Exit};

pub fn activity(input: Input<'_>) -> Option<Activity> {
    let given = input.text("/tool_input/command");
    match (input.event(), input.text("/tool_name")) {
        ("PostToolUse", "Bash") => Some(Activity::Command(Command {
            line: given.into(),
            output: input.text("/tool_response").into(),
            exit: exit_code(input).map_or(Exit::Unknown, Exit::Code),
            duration_ms: None,
        })),
        ("PostToolUse", "apply_patch") => Some(input.patched(given)),
        ("PostToolUse", "update_plan") => input.task_list("/tool_input/plan", "step"),
        _ => claude::of_session(input),
    }
}

/// The hook's input has none, but Codex has written it to the transcript by then.
fn exit_code(input: Input<'_>) -> Option<i32> {
    let call = Some(input.text("/tool_use_id")).filter(|it| !it.is_empty())?;
    input.in_transcript(call, |line| {
        let code = line.0.pointer("/payload/item/exit_code").filter(|_| line.text("/payload/item/id") == call)?;
        code.as_i64()?.try_into().ok()
    })
}
