//! Reads a project's Claude Code transcripts as if the hooks had been there.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cg_domain::{
    core::limits::{BATCH_ITEMS_MAX, BODY_BYTES_MAX},
    imports::transcripts,
    orgs::content_policy::Rules,
    sessions::event::{EventRequest, OCCURRED_AT},
    text,
};
use serde_json::{Value, json};

use super::{
    adapters::{Input, Tool},
    project::{Project, git_folder},
    redaction,
};
use crate::{
    client::{Client, variable},
    local::files::entries,
    wire::{CAPTURE_SESSION, CaptureRequest},
};

/// Claude Code cuts a folder's name here, and adds a hash.
const FOLDER_CHARS_MAX: usize = 200;
/// A transcript says where it ran within this many lines.
const OPENING_LINES_MAX: usize = 50;

fn lines(path: &Path) -> Result<impl Iterator<Item = Value>> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
    Ok(lines.filter_map(|line| serde_json::from_str(text::trim(&String::from_utf8_lossy(&line))).ok()))
}

/// The transcripts of sessions that began in the working tree, oldest first.
pub fn find(project: &Project) -> Vec<PathBuf> {
    let home = variable("CLAUDE_CONFIG_DIR")
        .map_or_else(|| std::env::home_dir().unwrap_or_default().join(".claude"), PathBuf::from);
    let spelled = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let prefix = String::from_iter(project.root.to_string_lossy().encode_utf16().take(FOLDER_CHARS_MAX).map(spelled));
    let folders = entries(&home.join("projects"))
        .filter(|it| it.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)));
    // `shop-admin` and `shop/admin` have one folder, so only the transcript can tell. A submodule is another project.
    let is_ours = |path: &PathBuf| {
        let folder = lines(path)
            .into_iter()
            .flatten()
            .take(OPENING_LINES_MAX)
            .find_map(|it| Some(PathBuf::from(it.get("cwd")?.as_str()?)));
        folder.is_some_and(|it| {
            it.starts_with(&project.root)
                && it.ancestors().find_map(git_folder) == project.root.ancestors().find_map(git_folder)
        })
    };
    let files = folders.flat_map(|it| entries(&it)).filter(|it| it.extension().is_some_and(|it| it == "jsonl"));
    let mut files = Vec::from_iter(files.filter(is_ours));
    files.sort_by_cached_key(|path| path.metadata().and_then(|it| it.modified()).ok());
    files
}

/// Returns how many memories it gave. What has been recorded or forgotten before gives none.
pub fn replay(project: &Project, client: &Client, path: &Path) -> Result<usize> {
    let session = path.file_stem().unwrap_or_default().to_string_lossy();
    let blank = CaptureRequest { replay: true, ..project.capture_request(Tool::Claude.source(), &session) };
    let rules = redaction::saved(project)?;
    let mut reader = TurnReader {
        project,
        rules: &rules,
        session: &session,
        calls: HashMap::new(),
        events: Vec::new(),
        answer: None,
    };
    let mut kept = 0;
    let mut send = |events: Vec<EventRequest>| {
        if !events.is_empty() {
            let request = CaptureRequest { events: within_limits(events), ..blank.clone() };
            kept += client.call(CAPTURE_SESSION).json(&request).send()?.parse()?.kept.len();
        }
        anyhow::Ok(())
    };
    for (number, line) in lines(path)?.enumerate() {
        send(reader.read(number, &line))?;
    }
    send(reader.end_turn())?;
    Ok(kept)
}

/// The service checks a turn as a whole, so a very long one loses its earliest steps that left no trace in its outcome.
fn within_limits(mut events: Vec<EventRequest>) -> Vec<EventRequest> {
    let size = |event: &EventRequest| json!(event).to_string().len();
    let mut bytes: usize = events.iter().map(size).sum();
    let mut count = events.len();
    let is_telling = |event: &EventRequest| {
        event.event_type == "file_write"
            || event.metadata.iter().flatten().any(|(key, _)| key != "output" && key != OCCURRED_AT)
    };
    for spares_telling in [true, false] {
        events.retain(|event| {
            let is_said = ["user_prompt", "turn_end", "decision", "constraint"].contains(&event.event_type.as_str());
            let must_go = (count > BATCH_ITEMS_MAX || bytes > BODY_BYTES_MAX * 3 / 4)
                && !is_said
                && !(spares_telling && is_telling(event));
            if must_go {
                count -= 1;
                bytes -= size(event);
            }
            !must_go
        });
    }
    events
}

/// Turns a transcript's lines into the events of whole turns.
struct TurnReader<'a> {
    project: &'a Project,
    rules: &'a Rules,
    session: &'a str,
    /// The tool calls that await their results, by id.
    calls: HashMap<String, Value>,
    events: Vec<EventRequest>,
    /// The agent's text since its last tool call, with the key and the time of its last line.
    answer: Option<(String, String, String)>,
}

impl TurnReader<'_> {
    /// Returns the turn that the line ends, or nothing.
    fn read(&mut self, number: usize, line: &Value) -> Vec<EventRequest> {
        let input = Input(line);
        if line.get("isSidechain") == Some(&Value::Bool(true)) {
            return Vec::new();
        }
        let key = Some(input.text("/uuid"))
            .filter(|it| !it.is_empty())
            .map_or_else(|| number.to_string(), |it| text::first_chars(it, 64).into());
        let at = input.text("/timestamp");
        let said = transcripts::said(line);
        let blocks = line.pointer("/message/content").and_then(Value::as_array).into_iter().flatten();
        let mut ended = Vec::new();
        match transcripts::role(line) {
            "assistant" => {
                if !said.is_empty() {
                    let before = self.answer.take().map(|(text, ..)| text + "\n\n").unwrap_or_default();
                    self.answer = Some((before + &said, key, at.into()));
                }
                for call in blocks.filter(|it| Input(it).text("/type") == "tool_use") {
                    self.answer = None;
                    self.calls.insert(Input(call).text("/id").into(), call.clone());
                }
            }
            "user" => {
                let results = Vec::from_iter(blocks.filter(|it| Input(it).text("/type") == "tool_result"));
                // A notice, such as that a background task has ended, also starts a turn.
                if results.is_empty() && self.answer.is_some() {
                    ended = self.end_turn();
                }
                for (place, result) in results.into_iter().enumerate() {
                    if let Some(call) = self.calls.remove(Input(result).text("/tool_use_id")) {
                        self.add(tool_input(&call, result, line), &format!("{key}-{place}"), at);
                    }
                }
                self.add(json!({ "hook_event_name": "UserPromptSubmit", "prompt": said }), &key, at);
            }
            _ => {}
        }
        ended
    }

    fn end_turn(&mut self) -> Vec<EventRequest> {
        if let Some((answer, key, at)) = self.answer.take() {
            self.add(json!({ "hook_event_name": "Stop", "last_assistant_message": answer }), &key, &at);
        }
        std::mem::take(&mut self.events)
    }

    fn add(&mut self, mut hook_input: Value, key: &str, at: &str) {
        hook_input.as_object_mut().map(|it| it.insert("session_id".into(), self.session.into()));
        redaction::mask_input(&mut hook_input, self.rules);
        let activity = Tool::Claude.activity(Input(&hook_input));
        let events =
            activity.into_iter().flat_map(|it| it.events(&self.project.root)).filter(|it| it.event_type != "file_read");
        for (number, mut event) in events.enumerate() {
            event.key = Some(format!("transcript.{key}.{number}"));
            event.metadata.get_or_insert_default().insert(OCCURRED_AT.into(), text::first_chars(at, 40).into());
            self.events.push(redaction::redacted(event, self.rules));
        }
    }
}

/// What the hook would have been handed after the call.
fn tool_input(call: &Value, result: &Value, line: &Value) -> Value {
    let output = Input(result).any_text(&["/content", "/content/0/text"]);
    let has_failed = result.get("is_error") == Some(&Value::Bool(true));
    json!({
        "hook_event_name": if has_failed { "PostToolUseFailure" } else { "PostToolUse" },
        "tool_name": call.get("name"),
        "tool_input": call.get("input"),
        "tool_response": line.get("toolUseResult").filter(|it| it.is_object()).unwrap_or(&output.into()),
        "error": output,
        // A call that was refused or interrupted never ran to its end.
        "is_interrupt": !output.starts_with("Exit code "),
    })
}
