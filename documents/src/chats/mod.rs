//! Exports from Slack, ChatGPT and Claude.ai.

mod archive;
mod chatgpt;
mod claude;
mod conversations;
mod slack;
mod slack_text;

use std::io;
use std::path::Path;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use archive::Archive;

#[derive(Debug, Serialize, Deserialize)]
pub struct Message {
    /// Unique, and the same in every export that holds the message.
    pub id: String,
    /// `slack:<channel>/<thread or day>`, `chatgpt:<id>` or `claude-ai:<uuid>`.
    pub thread: String,
    /// Of a private channel or a direct message, which the rest of its workspace cannot read.
    pub is_private: bool,
    /// `#channel`, or the conversation's title.
    pub label: String,
    /// A real name, `User` or `Assistant`.
    pub speaker: String,
    pub text: String,
    /// RFC 3339.
    pub sent_at: Option<String>,
}

/// Receives each message, or the name of a bad file with its cause.
type Take<'a> = dyn FnMut(Result<Message, (String, String)>) -> io::Result<()> + 'a;

/// Whether the path is a Slack export (folder or zip), or a ChatGPT or Claude.ai export (zip or `conversations*.json`).
pub fn is_export(path: &Path) -> bool {
    let could_be = if path.is_dir() {
        slack::CHANNEL_LISTS.iter().any(|list| path.join(list).is_file())
    } else {
        archive::is_zip(path) || conversations::has_usual_name(&path.to_string_lossy())
    };
    could_be
        && Archive::open(path)
            .is_ok_and(|mut archive| slack::root(&archive).is_some() || !conversations::files(&mut archive).is_empty())
}

/// Passes on the messages of an export, those of each thread in order. Holds one conversation or one day at a time.
///
/// Returns how many messages had no text or were notices. A bad file is passed to `take`, and the rest proceed.
pub fn read(path: &Path, take: &mut Take<'_>) -> io::Result<usize> {
    let mut archive = Archive::open(path)?;
    let mut sink = Sink { take, skipped: 0 };
    if let Some(root) = slack::root(&archive) {
        slack::read(&mut archive, &root, &mut sink)?;
    } else {
        let files = conversations::files(&mut archive);
        if files.is_empty() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not a Slack, ChatGPT or Claude.ai export"));
        }
        for file in files {
            conversations::read(&mut archive, &file, &mut sink)?;
        }
    }
    Ok(sink.skipped)
}

struct Sink<'a, 'b> {
    take: &'a mut Take<'b>,
    skipped: usize,
}

impl Sink<'_, '_> {
    fn message(&mut self, mut message: Message) -> io::Result<()> {
        message.text = message.text.trim().to_owned();
        if message.text.is_empty() {
            self.skipped += 1;
            return Ok(());
        }
        (self.take)(Ok(message))
    }

    fn bad_file(&mut self, file: &str, cause: String) -> io::Result<()> {
        (self.take)(Err((file.to_owned(), cause)))
    }
}

/// The text at a JSON pointer, unless it is empty. No export has a published schema, so any field may be missing.
fn string<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
}

fn list<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn time_of_seconds(seconds: f64) -> Option<String> {
    DateTime::from_timestamp_micros((seconds * 1e6).round() as i64).map(rfc3339)
}

fn rfc3339(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}
