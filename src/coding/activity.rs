//! What happens in a coding tool, whichever it is, and the session events that record it.

use std::path::Path;

use cg_domain::{
    orgs::content_policy::event_types::EventStatus,
    sessions::{
        checks::{CAUSE, CHECKS, RESULT},
        errors,
        event::{EventRequest, LASTING, OF_PREVIOUS},
        lifetime::Lifetime,
        prompts,
        provenance::names,
        stated,
        turn::COMMITS,
    },
    text,
};
use serde_json::{Value, json};

use super::{
    excerpt::{WINDOW_BYTES, excerpt},
    shell::{self, CheckResult, Reading},
};

const PROMPT_CHARS_MAX: usize = 8_000;
const ANSWER_CHARS_MAX: usize = 50_000;
const COMMAND_CHARS_MAX: usize = 2_000;
const OUTPUT_CHARS_MAX: usize = 2_000;
/// How much of a failed command's output is searched for its cause.
const SEARCHED_CHARS_MAX: usize = 16_000;
const FAILURE_CHARS_MAX: usize = 500;
const TASK_CHARS_MAX: usize = 500;
const PATHS_MAX: usize = 100;
/// For these programs, exit code 1 means "no match" and not a failure.
const SEARCHERS: &[&str] = &["grep", "rg", "diff", "cmp", "test", "[", "which", "pgrep"];

/// Nothing in it is masked or cut yet.
#[derive(Debug)]
pub enum Activity {
    SessionStart,
    Prompt(String),
    Command(Command),
    Read {
        path: String,
        bytes: Option<usize>,
    },
    Wrote {
        paths: Vec<String>,
        bytes: Option<usize>,
    },
    /// All the tasks of one list, each with whether it is done.
    TaskList {
        list: String,
        tasks: Vec<(String, bool)>,
    },
    /// With no subject, the task is dropped.
    Task {
        id: String,
        subject: String,
    },
    TaskDone {
        id: String,
    },
    /// A message of the agent's, where the tool does not repeat the last one at the turn's end.
    Message(String),
    Compaction {
        trigger: String,
    },
    /// With the agent's final answer.
    TurnEnd(String),
    SessionEnd,
}

#[derive(Debug, Default)]
pub struct Command {
    pub line: String,
    /// With standard output last, since test runners print their summary there.
    pub output: String,
    pub exit: Exit,
    pub duration_ms: Option<u64>,
}

/// How a command ended, as far as the tool says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// It failed with no exit code, as on a timeout.
    Failed,
    #[default]
    Unknown,
    Running,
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

impl Activity {
    /// `root` is the top of the working tree.
    pub fn events(&self, root: &Path) -> Vec<EventRequest> {
        let task = |subject: &str| text::one_line(&excerpt(subject, TASK_CHARS_MAX));
        match self {
            Self::SessionStart | Self::Message(_) => Vec::new(),
            Self::Prompt(message) => prompt_events(message),
            Self::Command(command) => command.events(),
            Self::Read { path, bytes } => Vec::from_iter(file("file_read", ("bytes_read", *bytes), path, root)),
            Self::Wrote { paths, bytes } => paths
                .iter()
                .take(PATHS_MAX)
                .filter_map(|it| file("file_write", ("bytes_written", *bytes), it, root))
                .collect(),
            Self::TaskList { list, tasks } => {
                let lines = |done: bool| {
                    let lines = Vec::from_iter(tasks.iter().filter(|it| it.1 == done).map(|it| task(&it.0)));
                    text::first_chars(&lines.join("\n"), if done { 7_000 } else { 100_000 }).to_owned()
                };
                vec![event("task_list", lines(false), &[("list", &excerpt(list, 200)), ("done", &lines(true))])]
            }
            Self::Task { id, subject } => vec![event("todo", task(subject), &[("task_id", &excerpt(id, 200))])],
            Self::TaskDone { id } => vec![event("resolved", String::new(), &[("task_id", &excerpt(id, 200))])],
            Self::Compaction { trigger } => {
                vec![event("context_pressure", String::new(), &[("trigger", &excerpt(trigger, 64))])]
            }
            Self::TurnEnd(answer) => vec![event("turn_end", excerpt(answer, ANSWER_CHARS_MAX), &[])],
            Self::SessionEnd => vec![EventRequest {
                checkpoint_reason: Some("session_end".into()),
                ..event("checkpoint", String::new(), &[])
            }],
        }
    }
}

/// The prompt, then each decision and constraint in it. Nothing for a notice of the tool's own.
fn prompt_events(message: &str) -> Vec<EventRequest> {
    let prompt = excerpt(&prompts::typed(message), PROMPT_CHARS_MAX);
    if prompt.is_empty() {
        return Vec::new();
    }
    let statements = stated::in_prompt(&prompt).into_iter().filter(|it| it.lifetime != Lifetime::Moment).map(|it| {
        let lasting = if it.lifetime == Lifetime::Project { "" } else { "false" };
        // A sentence that was wrapped must stay one item.
        event(it.event_type, text::one_line(&it.text), &[(LASTING, lasting)])
    });
    [event("user_prompt", prompt, &[])].into_iter().chain(statements).collect()
}

/// An event for a file that was read or written. It records the path and the size, never the text.
fn file(event_type: &str, (size, bytes): (&str, Option<usize>), path: &str, root: &Path) -> Option<EventRequest> {
    let given = Path::new(Some(path).filter(|it| !it.is_empty())?);
    let real = given.canonicalize().unwrap_or_else(|_| given.into());
    let path = real.strip_prefix(root).unwrap_or(given).to_string_lossy();
    let path = text::one_line(&excerpt(&path, COMMAND_CHARS_MAX));
    let data = json!({ "path": path, "path_extension": names::extension(&path), size: bytes });
    Some(typed(event(event_type, String::new(), &[]), Some(EventStatus::Succeeded), data))
}

impl Command {
    /// The command's event, and one for each run or commit in it.
    fn events(&self) -> Vec<EventRequest> {
        let line = excerpt(&self.line, COMMAND_CHARS_MAX);
        let last_program = line.rsplit(['|', '&', ';']).next().and_then(|last| last.split_whitespace().next());
        let has_no_match = self.exit == Exit::Code(1) && last_program.is_some_and(|it| SEARCHERS.contains(&it));
        let (code, failed) = match self.exit {
            Exit::Code(code) if !has_no_match => (Some(code), Some(code != 0)),
            Exit::Failed => (None, Some(true)),
            _ => (None, None),
        };
        let output = if self.exit == Exit::Running { "" } else { &self.output };
        let end =
            output.get(output.floor_char_boundary(output.len().saturating_sub(WINDOW_BYTES))..).unwrap_or_default();
        let Reading { program, findings, checks, result, commits } =
            shell::read(&line, &text::without_escapes(end), failed);
        let result = if self.exit == Exit::Running && result.is_some() { Some(CheckResult::Unknown) } else { result };
        let is_failure = result.map_or(failed == Some(true), |it| it == CheckResult::Failed);
        let quoted = || format!("`{}` failed: {}", text::shorten(&line, 200), excerpt(output, FAILURE_CHARS_MAX));
        let cause = || errors::cause(&excerpt(output, SEARCHED_CHARS_MAX));
        let metadata = [
            ("output", excerpt(&self.output, OUTPUT_CHARS_MAX)),
            ("error", is_failure.then(quoted).unwrap_or_default()),
            (CAUSE, is_failure.then(cause).unwrap_or_default()),
            (CHECKS, checks.join("\n")),
            (RESULT, result.map_or("", CheckResult::as_str).into()),
            (COMMITS, excerpt(&commits.join("\n"), 1_000)),
        ];
        let metadata = metadata.each_ref().map(|(key, value)| (*key, value.as_str()));
        let duration = self.duration_ms.filter(|it| *it < 1 << 40);
        let data = json!({ "program": program, "exit_code": code, "duration_ms": duration });
        let own = typed(event("shell_command", line, &metadata), failed.map(EventStatus::of_failure), data);
        let found = findings.into_iter().map(|it| {
            let mut found = typed(event(it.event_type, String::new(), &[]), it.status, it.data);
            found.data.get_or_insert_default().insert(OF_PREVIOUS.into(), true.into());
            found
        });
        [own].into_iter().chain(found).collect()
    }
}
