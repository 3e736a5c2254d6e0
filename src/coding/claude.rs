//! Reads what Claude Code hands to a hook, as session events. Secrets are masked before any text is cut.

use std::path::Path;

use cg_domain::{
    orgs::content_policy::event_types::EventStatus,
    sessions::{
        event::{EventRequest, OF_PREVIOUS},
        provenance::names,
        stated,
    },
    text::{self, secrets},
};
use serde_json::{Value, json};

use super::shell;

/// The hooks that `cg init` installs, each with the tools that it is for.
pub const HOOKS: [(&str, &str); 6] = [
    ("SessionStart", ""),
    ("UserPromptSubmit", ""),
    ("PostToolUse", "Read|Write|Edit|MultiEdit|NotebookEdit|Bash|TodoWrite|TaskCreate|TaskUpdate"),
    ("PostToolUseFailure", "Bash"),
    ("PreCompact", ""),
    ("SessionEnd", ""),
];

const PROMPT_CHARS_MAX: usize = 8_000;
const COMMAND_CHARS_MAX: usize = 2_000;
const OUTPUT_CHARS_MAX: usize = 2_000;
const FAILURE_CHARS_MAX: usize = 500;
const TASK_CHARS_MAX: usize = 500;
/// How much is masked at each end of a long text: far more than is kept, so that no secret is cut in two.
const WINDOW_BYTES: usize = 64 << 10;
/// For these programs, exit code 1 means "no match" and not a failure.
const SEARCHERS: &[&str] = &["grep", "rg", "diff", "cmp", "test", "[", "which", "pgrep"];

pub struct Input<'a> {
    pub value: &'a Value,
    pub root: &'a Path,
}

fn event(event_type: &str, content: String, metadata: &[(&str, &str)]) -> EventRequest {
    let metadata =
        metadata.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.to_string(), value.to_string()));
    EventRequest {
        event_type: event_type.into(),
        content: Some(content),
        metadata: Some(metadata.collect()),
        ..Default::default()
    }
}

/// Sets the event's status and data, without the null fields.
fn typed(event: EventRequest, status: Option<EventStatus>, data: Value) -> EventRequest {
    let known = data.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    EventRequest { status, data: Some(known.map(|(name, value)| (name.clone(), value.clone())).collect()), ..event }
}

/// The start and the end of a text, with no secret, no NUL and none of our own context in it.
pub fn excerpt(whole: &str, chars: usize) -> String {
    let clean = |part: &str| {
        secrets::masked(&text::without_frames(&text::without_escapes(part)).replace('\0', "")).trim().to_owned()
    };
    let (head, tail) = match whole.split_at_checked(whole.floor_char_boundary(WINDOW_BYTES)) {
        Some((head, rest)) if rest.len() > WINDOW_BYTES => {
            (clean(head), clean(rest.get(rest.floor_char_boundary(rest.len() - WINDOW_BYTES)..).unwrap_or_default()))
        }
        _ => match clean(whole) {
            all if all.chars().count() <= chars => return all,
            all => (all.clone(), all),
        },
    };
    let last = tail.char_indices().rev().nth(chars / 2).and_then(|(at, _)| tail.get(at..)).unwrap_or(&tail);
    format!("{} … {last}", text::first_chars(&head, chars / 2))
}

impl Input<'_> {
    pub fn text(&self, pointer: &str) -> &str {
        self.value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// The prompt, unless it is a command or a notice of the tool's own.
    pub fn prompt(&self) -> String {
        let prompt = excerpt(self.text("/prompt"), PROMPT_CHARS_MAX);
        let is_command = prompt.starts_with('/') && !prompt.contains(char::is_whitespace);
        let is_notice = ["<command-", "<local-command-", "<task-notification", "<system-reminder"]
            .iter()
            .any(|it| prompt.starts_with(it));
        if is_command || is_notice { String::new() } else { prompt }
    }

    pub fn events(&self) -> Vec<EventRequest> {
        match self.text("/hook_event_name") {
            "UserPromptSubmit" => {
                let prompt = Some(self.prompt()).filter(|prompt| !prompt.is_empty());
                let statements = prompt.iter().flat_map(|prompt| stated::in_prompt(prompt));
                // A sentence that was wrapped must stay one item.
                let statements: Vec<_> =
                    statements.map(|(kind, sentence)| event(kind, text::one_line(&sentence), &[])).collect();
                prompt.map(|prompt| event("user_prompt", prompt, &[])).into_iter().chain(statements).collect()
            }
            "PostToolUse" if self.text("/tool_name") == "Bash" => self.finished_command(),
            "PostToolUse" => self.tool_use().into_iter().collect(),
            "PostToolUseFailure"
                if self.text("/tool_name") == "Bash" && self.value.get("is_interrupt") != Some(&Value::Bool(true)) =>
            {
                self.failed_command()
            }
            "PreCompact" => {
                vec![event("context_pressure", String::new(), &[("trigger", &excerpt(self.text("/trigger"), 64))])]
            }
            "SessionEnd" => vec![EventRequest {
                checkpoint_reason: Some("session_end".into()),
                ..event("checkpoint", String::new(), &[])
            }],
            _ => Vec::new(),
        }
    }

    fn tool_use(&self) -> Option<EventRequest> {
        // A subagent's list must not replace the main one's.
        let list = excerpt(&format!("{} {}", self.text("/session_id"), self.text("/agent_id")), 200);
        let task =
            |pointer| Some(format!("{} {}", excerpt(self.text("/session_id"), 100), excerpt(self.text(pointer), 64)));
        let subject = text::one_line(&excerpt(self.text("/tool_input/subject"), TASK_CHARS_MAX));
        Some(match self.text("/tool_name") {
            "Read" => self.file("file_read", "bytes_read", "/tool_response/file/content")?,
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
                self.file("file_write", "bytes_written", "/tool_input/content")?
            }
            "TodoWrite" => {
                let todos = self.value.pointer("/tool_input/todos")?.as_array()?;
                let lines = |done: bool| {
                    let chosen = todos
                        .iter()
                        .filter(|todo| todo.get("status").is_some_and(|status| status == "completed") == done);
                    let tasks = chosen.filter_map(|todo| todo.get("content")?.as_str());
                    let lines: Vec<_> = tasks.map(|task| text::one_line(&excerpt(task, TASK_CHARS_MAX))).collect();
                    text::first_chars(&lines.join("\n"), if done { 7_000 } else { 100_000 }).to_owned()
                };
                event("task_list", lines(false), &[("list", &list), ("done", &lines(true))])
            }
            "TaskCreate" => {
                let id = task("/tool_response/task/id").filter(|_| !self.text("/tool_response/task/id").is_empty());
                event("todo", subject, &[("task_id", &id.unwrap_or_default())])
            }
            "TaskUpdate" => match self.text("/tool_input/status") {
                "completed" => event("resolved", String::new(), &[("task_id", &task("/tool_input/taskId")?)]),
                "deleted" => event("todo", String::new(), &[("task_id", &task("/tool_input/taskId")?)]),
                _ if subject.is_empty() => return None,
                _ => event("todo", subject, &[("task_id", &task("/tool_input/taskId")?)]),
            },
            _ => return None,
        })
    }

    fn command(&self) -> String {
        excerpt(self.text("/tool_input/command"), COMMAND_CHARS_MAX)
    }

    /// An event for a file that was read or written. It records the path and the size, never the text.
    fn file(&self, event_type: &str, size: &str, text: &str) -> Option<EventRequest> {
        let path = ["/tool_input/file_path", "/tool_input/notebook_path"]
            .map(|it| self.text(it))
            .into_iter()
            .find(|it| !it.is_empty())?;
        let real = Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
        let path = real.strip_prefix(self.root).unwrap_or(Path::new(path)).to_string_lossy();
        let path = text::one_line(&excerpt(&path, COMMAND_CHARS_MAX));
        let bytes = self.value.pointer(text).and_then(Value::as_str).map(str::len);
        let data = json!({ "path": path, "path_extension": names::extension(&path), size: bytes });
        Some(typed(event(event_type, String::new(), &[]), Some(EventStatus::Succeeded), data))
    }

    /// The command's event, and one for each run or commit in it.
    fn command_events(&self, code: Option<i32>, output: &str, metadata: &[(&str, &str)]) -> Vec<EventRequest> {
        let command = self.command();
        let failed = code.map(|code| code != 0);
        let end =
            output.get(output.floor_char_boundary(output.len().saturating_sub(WINDOW_BYTES))..).unwrap_or_default();
        let (program, findings) = shell::read(&command, &text::without_escapes(end), failed);
        let duration = self.value.get("duration_ms").and_then(Value::as_u64).filter(|it| *it < 1 << 40);
        let data = json!({ "program": program, "exit_code": code, "duration_ms": duration });
        let own = typed(event("shell_command", command, metadata), failed.map(EventStatus::of_failure), data);
        let found = findings.into_iter().map(|it| {
            let mut found = typed(event(it.event_type, String::new(), &[]), it.status, it.data);
            found.data.get_or_insert_default().insert(OF_PREVIOUS.into(), true.into());
            found
        });
        [own].into_iter().chain(found).collect()
    }

    fn finished_command(&self) -> Vec<EventRequest> {
        let streams =
            ["/tool_response/stdout", "/tool_response/stderr", "/tool_response"].map(|stream| self.text(stream));
        let kept = streams.map(|stream| excerpt(stream, OUTPUT_CHARS_MAX)).join("\n");
        let is_running = self.value.pointer("/tool_input/run_in_background") == Some(&Value::Bool(true))
            || !self.text("/tool_response/backgroundTaskId").is_empty();
        // Test runners print their summary on standard output, so that goes last, where the end of the text is read.
        let [out, err, whole] = streams;
        self.command_events((!is_running).then_some(0), [err, out, whole].join("\n").trim(), &[("output", kept.trim())])
    }

    fn failed_command(&self) -> Vec<EventRequest> {
        let command = self.command();
        let error = self.text("/error");
        let code =
            error.strip_prefix("Exit code ").and_then(|rest| rest.split_whitespace().next()?.parse::<i32>().ok());
        let program =
            command.rsplit(['|', '&', ';']).next().and_then(|last| last.split_whitespace().next()).unwrap_or_default();
        if code == Some(1) && SEARCHERS.contains(&program) {
            return self.command_events(None, "", &[]);
        }
        let failure = format!("`{}` failed: {}", text::shorten(&command, 200), excerpt(error, FAILURE_CHARS_MAX));
        self.command_events(
            code.or(Some(1)),
            error,
            &[("error", &failure), ("output", &excerpt(error, OUTPUT_CHARS_MAX))],
        )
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
            hook in "UserPromptSubmit|PostToolUse|PostToolUseFailure|PreCompact",
            tool in "Bash|Bash|Write|TodoWrite|TaskCreate|TaskUpdate",
            command in COMMAND,
            output in OUTPUT,
            duration: u64,
        ) {
            let value = json!({
                "hook_event_name": hook, "tool_name": tool, "prompt": output, "error": output, "trigger": output,
                "session_id": command, "duration_ms": duration >> (duration % 64), "tool_response": { "stdout": output },
                "tool_input": { "command": command, "file_path": command, "subject": output, "taskId": command, "todos": [{ "content": output }] },
            });
            for event in (Input { value: &value, root: Path::new("/project") }).events() {
                prop_assert!(!json!(event).to_string().replace("\\\\", "").contains("\\u0000"));
                prop_assert_eq!(EventDraft::new(event, &Rules::standard()).err(), None);
            }
        }
    }
}
