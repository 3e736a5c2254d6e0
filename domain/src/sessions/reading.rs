//! What an event says: its kind, its items, and the paths and links in it.

use super::event::{Body, Event, OCCURRED_AT, OF_PREVIOUS};
use crate::{
    core::time::{self, Timestamp},
    orgs::content_policy::event_types::EventStatus,
    text::{self, sentences},
};

const ITEM_KEYS: [&str; 8] = ["item", "items", "decision", "constraint", "task", "artifact", "command", "note"];
const PATH_KEYS: [&str; 5] = ["path", "file", "files", "changed_file", "changed_files"];
const LINK_KEYS: [&str; 4] = ["url", "uri", "source_uri", "reference_url"];
/// Only these are lists. "Use A, not B" is one decision.
const LIST_KEYS: [&str; 3] = ["items", "files", "changed_files"];
const TRUSTED_CONFIDENCE: f64 = 0.6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Request,
    /// The end of a turn, with the agent's final answer.
    TurnEnd,
    Decision,
    Constraint,
    Task,
    /// The complete list of open tasks, which replaces the previous version of that list.
    TaskList,
    Failure,
    Resolved,
    Artifact,
    Link,
    FileChange,
    Command,
    /// A run of tests or a build, which matters only while it fails.
    Run,
    Pressure,
    Note,
}

impl Kind {
    pub fn of(event_type: &str) -> Self {
        match event_type {
            "user_prompt" => Self::Request,
            "turn_end" => Self::TurnEnd,
            "decision" | "decisions" => Self::Decision,
            "constraint" | "constraints" | "instruction" | "instructions" => Self::Constraint,
            "todo" | "task" | "open_task" | "plan_item" | "plan_change" => Self::Task,
            "task_list" => Self::TaskList,
            "failure" | "blocker" | "error" => Self::Failure,
            "resolved" | "resolution" | "fix" | "done" | "resolved_item" => Self::Resolved,
            "artifact" | "reference" | "memory_hit" | "document" => Self::Artifact,
            "external_reference" => Self::Link,
            "file_change" | "file_edit" | "diff" | "path" | "file_write" => Self::FileChange,
            "command" | "tool" | "bash" | "shell_command" => Self::Command,
            "test_run" | "build_run" => Self::Run,
            "context_pressure" | "compact" | "checkpoint" => Self::Pressure,
            _ => Self::Note,
        }
    }

    pub fn is_important(self) -> bool {
        matches!(self, Self::Decision | Self::Constraint | Self::Task | Self::TaskList | Self::Failure | Self::Resolved)
    }
}

impl Body {
    /// A field of the metadata, or else a string of the data. Blank counts as absent.
    pub fn field(&self, key: &str) -> Option<&str> {
        let value = self.metadata.get(key).map(String::as_str).or_else(|| self.data.get(key)?.as_str());
        value.map(str::trim).filter(|value| !value.is_empty())
    }

    /// Whether the event failed, by its status or exit code. `None` if it has neither.
    pub fn failed(&self, status: Option<EventStatus>) -> Option<bool> {
        let by_code = || self.field("exit_code").map(|code| code != "0");
        let by_data = || self.data.get("exit_code").map(|code| code != 0);
        status.map(EventStatus::is_failure).or_else(by_code).or_else(by_data)
    }

    pub fn occurred_at(&self) -> Option<Timestamp> {
        time::parse(OCCURRED_AT, self.field(OCCURRED_AT)?).ok()
    }

    pub fn is_of_previous(&self) -> bool {
        self.data.get(OF_PREVIOUS).is_some_and(|it| it == true)
    }
}

impl Event {
    pub(super) fn field(&self, key: &str) -> Option<&str> {
        self.body.field(key)
    }

    fn list(&self, key: &str) -> Vec<&str> {
        match self.field(key) {
            Some(value) if LIST_KEYS.contains(&key) && !value.contains('\n') => non_blank(value.split(',')),
            value => lines(value.unwrap_or_default()),
        }
    }

    pub(super) fn items(&self) -> Vec<&str> {
        let listed = ITEM_KEYS.iter().map(|key| self.list(key)).find(|items| !items.is_empty());
        listed.unwrap_or_else(|| lines(&self.body.content))
    }

    /// A script of several lines is one command.
    pub(super) fn command(&self) -> &str {
        let said = Some(self.body.content.as_str()).filter(|content| !content.is_empty());
        self.field("command").or(said).or(self.field("program")).unwrap_or_default()
    }

    /// The path fields, or else the clear paths in the content: a line of one token, or a token with a slash or
    /// extension.
    pub(super) fn paths(&self) -> Vec<&str> {
        let named: Vec<_> = PATH_KEYS.iter().flat_map(|key| self.list(key)).collect();
        if !named.is_empty() {
            return named;
        }
        let looks_like_path = |token: &&str| {
            let has_extension = token
                .rsplit_once('.')
                .is_some_and(|(name, end)| !matches!(name, "" | "e" | "i") && end.starts_with(char::is_lowercase));
            (token.contains('/') || has_extension) && !token.contains("://")
        };
        let of_line = |line| match non_blank(str::split(line, [' ', '\t', ','])) {
            alone if alone.len() == 1 => alone,
            tokens => tokens.into_iter().map(without_punctuation).filter(looks_like_path).collect(),
        };
        lines(&self.body.content).into_iter().flat_map(of_line).collect()
    }

    pub(super) fn links(&self) -> Vec<&str> {
        let tokens = self
            .body
            .content
            .split(|c: char| c.is_whitespace() || "<>\"'`".contains(c) || !c.is_ascii() && !c.is_alphanumeric());
        let in_content =
            tokens.filter_map(|token| token.get(token.find("https://").or_else(|| token.find("http://"))?..));
        in_content.map(without_punctuation).chain(LINK_KEYS.iter().filter_map(|key| self.field(key))).collect()
    }

    pub(super) fn is_untrusted(&self) -> bool {
        self.field("trusted").is_some_and(|it| ["false", "0", "no"].iter().any(|no| it.eq_ignore_ascii_case(no)))
            || self.field("confidence").and_then(|it| it.parse().ok()).is_some_and(|it: f64| it < TRUSTED_CONFIDENCE)
    }

    pub fn failed(&self) -> Option<bool> {
        self.body.failed(self.header.status)
    }
}

fn non_blank<'a>(parts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    parts.map(text::trim).filter(|part| !part.is_empty()).collect()
}

/// The non-blank lines. If there are several, their bullets and numbers are stripped.
pub(super) fn lines(text: &str) -> Vec<&str> {
    let lines = non_blank(text.lines());
    if lines.len() > 1 { lines.into_iter().map(sentences::without_marker).collect() } else { lines }
}

fn without_punctuation(token: &str) -> &str {
    let token = token
        .trim_start_matches(['(', '`', '"', '\''])
        .trim_end_matches(['.', ',', ';', ':', '!', '?', '`', '"', '\'']);
    if token.contains('(') { token } else { token.trim_end_matches([')', ']']) }
}
