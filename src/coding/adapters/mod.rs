//! Each coding tool's hook input, read as an `Activity`, and the output that gives it context.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod opencode;

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::activity::Activity;

/// How much of the end of a transcript is searched for what a hook's input lacks.
const TRANSCRIPT_END_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Tool {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    #[value(name = "opencode")]
    OpenCode,
    Cursor,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
            Self::Cursor => "Cursor",
        }
    }

    /// The `source` of its sessions, which `cg hook --tool` also takes.
    pub fn source(self) -> &'static str {
        match self {
            Self::Claude => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini-cli",
            Self::OpenCode => "opencode",
            Self::Cursor => "cursor",
        }
    }

    /// For a hook that was wired without `--tool`, or that Cursor has loaded from Claude Code's settings.
    pub fn of(input: Input<'_>) -> Self {
        let transcript = input.text("/transcript_path");
        match () {
            () if input.0.get("cursor_version").is_some() => Self::Cursor,
            () if input.0.get("turn_id").is_some() || transcript.contains("/rollout-") => Self::Codex,
            () if transcript.contains("/chats/session-") => Self::Gemini,
            () => Self::Claude,
        }
    }

    /// `None` for an event that is not recorded.
    pub fn activity(self, input: Input<'_>) -> Option<Activity> {
        match self {
            Self::Claude => claude::activity(input),
            Self::Codex => codex::activity(input),
            Self::Gemini => gemini::activity(input),
            Self::OpenCode => opencode::activity(input),
            Self::Cursor => cursor::activity(input),
        }
    }

    /// What the hook prints to put `context` before the model.
    pub fn output(self, input: Input<'_>, context: &str) -> String {
        match self {
            _ if context.is_empty() => String::new(),
            Self::Cursor => format!("{}\n", json!({ "additional_context": context })),
            _ => format!(
                "{}\n",
                json!({ "hookSpecificOutput": { "hookEventName": input.event(), "additionalContext": context } })
            ),
        }
    }
}

/// What a tool hands to its hook.
#[derive(Debug, Clone, Copy)]
pub struct Input<'a>(pub &'a Value);

impl<'a> Input<'a> {
    pub fn text(self, pointer: &str) -> &'a str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// The first of these that is not empty.
    pub fn any_text(self, pointers: &[&str]) -> &'a str {
        pointers.iter().map(|it| self.text(it)).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn event(self) -> &'a str {
        self.text("/hook_event_name")
    }

    pub fn session(self) -> &'a str {
        self.any_text(&["/conversation_id", "/session_id"])
    }

    fn is_true(self, pointer: &str) -> bool {
        self.0.pointer(pointer) == Some(&Value::Bool(true))
    }

    fn bytes(self, pointer: &str) -> Option<usize> {
        self.0.pointer(pointer).and_then(Value::as_str).map(str::len)
    }

    /// A path that the tool gives relative to its own folder, which may be below the project's.
    fn path(self, given: &str) -> String {
        let is_relative = !given.is_empty() && !given.starts_with('/') && !self.text("/cwd").is_empty();
        if is_relative { format!("{}/{given}", self.text("/cwd")) } else { given.into() }
    }

    fn wrote(self, path: &str) -> Activity {
        Activity::Wrote { paths: vec![self.path(path)], bytes: self.bytes("/tool_input/content") }
    }

    /// The files of a patch in OpenAI's format.
    fn patched(self, patch: &str) -> Activity {
        let named = |line: &str| {
            let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
            ["Add File", "Update File", "Delete File", "Move to"].contains(&verb).then(|| self.path(path.trim()))
        };
        Activity::Wrote { paths: patch.lines().filter_map(named).collect(), bytes: None }
    }

    /// `field` holds each task's text.
    fn task_list(self, pointer: &str, field: &str) -> Option<Activity> {
        let task = |task: &Value| {
            let status = task.get("status").and_then(Value::as_str);
            Some((task.get(field)?.as_str()?.into(), status == Some("completed")))
                .filter(|_| status != Some("cancelled"))
        };
        // A subagent's list must not replace the main one's.
        let list = format!("{} {}", self.session(), self.text("/agent_id"));
        Some(Activity::TaskList { list, tasks: self.0.pointer(pointer)?.as_array()?.iter().filter_map(task).collect() })
    }

    /// What `pick` finds in the last line of the transcript that holds `needle` and that it accepts.
    fn in_transcript<T>(self, needle: &str, pick: impl Fn(Input<'_>) -> Option<T>) -> Option<T> {
        let mut file = File::open(self.text("/transcript_path")).ok()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_END_BYTES))).ok()?;
        let mut end = Vec::new();
        file.take(TRANSCRIPT_END_BYTES).read_to_end(&mut end).ok()?;
        let end = String::from_utf8_lossy(&end);
        end.lines()
            .rev()
            .filter(|line| line.contains(needle))
            .find_map(|line| pick(Input(&serde_json::from_str(line).ok()?)))
    }
}

#[cfg(test)]
mod tests {
    use cg_domain::{orgs::content_policy::Rules, sessions::event::EventDraft};
    use proptest::prelude::*;

    use super::*;

    const COMMAND: &str =
        "(cargo test|pytest|git commit|git diff|make|timeout|python -m|<<|A=|é|\0|[ \n;&|()'\"\\\\$#>/-]| ){0,12}";
    const OUTPUT: &str = "(Exit code |test result: |-?[0-9]{1,20} |٣ |passed|failed| files changed|\\[a 1234567\\]|error|\x1b\\[|token=|Never |é|\0|[ ,\n]){0,12}";

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn whatever_a_hook_is_handed_the_service_takes_its_events(
            hook in "UserPromptSubmit|PostToolUse|PostToolUseFailure|PreCompact|Stop|AfterTool|postToolUse",
            tool in "Bash|Bash|Write|TodoWrite|TaskCreate|TaskUpdate|apply_patch|bash|run_shell_command|Shell",
            command in COMMAND,
            output in OUTPUT,
            duration: u64,
        ) {
            let value = json!({
                "hook_event_name": hook, "tool_name": tool, "prompt": output, "error": output, "trigger": output, "last_assistant_message": output,
                "session_id": command, "duration_ms": duration >> (duration % 64), "tool_response": { "stdout": output },
                "tool_input": { "command": command, "file_path": command, "subject": output, "taskId": command, "todos": [{ "content": output }] },
            });
            let activities = Tool::value_variants().iter().filter_map(|tool| tool.activity(Input(&value)));
            for event in activities.flat_map(|it| it.events("/project".as_ref())) {
                prop_assert!(!json!(event).to_string().replace("\\\\", "").contains("\\u0000"));
                prop_assert_eq!(EventDraft::new(event, &Rules::standard()).err(), None);
            }
        }
    }
}
