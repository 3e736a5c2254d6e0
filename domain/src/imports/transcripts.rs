//! Claude Code's transcripts. What the user and the assistant said is kept; tool calls and their results are not.

use serde_json::{Value, json};

use super::{ImportEntry, sections};
use crate::{memories::TRANSCRIPT_PREFIX, sessions::prompts, text};

const BOOKKEEPING: &[&str] = &["leafUuid", "messageId", "sessionId"];

pub fn is_line(record: &Value) -> bool {
    let is_transcript_type = |kind: &str| {
        let has_text = record.as_object().is_some_and(|fields| fields.keys().any(|name| super::is_content_field(name)));
        match kind {
            "system" | "queue-operation" | "call-started" => true,
            "user" | "assistant" if !record.get("message").is_some_and(Value::is_object) => false,
            _ => !has_text && record.get("input").is_none(),
        }
    };
    record.get("type").and_then(Value::as_str).is_some_and(is_transcript_type)
        && BOOKKEEPING.iter().any(|name| record.get(name).is_some())
}

/// The line's message, as the person typed it or the assistant wrote it. Empty for any other line.
pub fn said(record: &Value) -> String {
    let is_skipped = ["isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage"]
        .iter()
        .any(|it| record.get(it) == Some(&json!(true)));
    let texts = match queued_prompt(record).or(record.pointer("/message/content")).filter(|_| !is_skipped) {
        Some(Value::String(text)) => vec![text.as_str()],
        Some(Value::Array(blocks)) => blocks
            .iter()
            .filter(|it| it.get("type") == Some(&json!("text")))
            .filter_map(|it| it.get("text")?.as_str())
            .collect(),
        _ => Vec::new(),
    };
    let clean = |text: &str| match role(record) {
        "user" => prompts::typed(text),
        _ => text::without_frames(text.trim()).replace('\0', ""),
    };
    Vec::from_iter(texts.into_iter().map(clean).filter(|it| !it.is_empty())).join("\n\n").trim().into()
}

/// What the person typed while the agent was working.
fn queued_prompt(record: &Value) -> Option<&Value> {
    let attachment = record.get("attachment").filter(|it| it.get("type") == Some(&json!("queued_command")))?;
    attachment.get("prompt").filter(|_| attachment.get("commandMode").is_none_or(|mode| mode == "prompt"))
}

/// `user` or `assistant` for a message, and otherwise the line's type.
pub fn role(record: &Value) -> &str {
    if queued_prompt(record).is_some() {
        "user"
    } else {
        record.get("type").and_then(Value::as_str).unwrap_or_default()
    }
}

pub(super) fn slimmed(record: &Value) -> Value {
    let kept =
        ["uuid", "sessionId", "timestamp", "cwd"].map(|name| (name, record.get(name).cloned().unwrap_or(json!(""))));
    kept.into_iter().chain([("type", json!(role(record))), ("message", json!({ "content": said(record) }))]).collect()
}

/// The text after `User: ` or `Assistant: `, if `content` starts with either.
pub(super) fn without_speaker(content: &str) -> Option<&str> {
    content.strip_prefix("User: ").or_else(|| content.strip_prefix("Assistant: "))
}

pub(super) fn convert(record: &Value, file: &str) -> Vec<ImportEntry> {
    let field = |name: &str| record.get(name).and_then(Value::as_str).unwrap_or_default();
    let (speaker, source_type) = match role(record) {
        "user" => ("User", "human_input"),
        "assistant" => ("Assistant", "agent_inference"),
        _ => return Vec::new(),
    };
    let entry = |(number, piece): (usize, &str)| {
        let id = Some(field("uuid")).filter(|it| !it.is_empty()).map(|uuid| format!("{uuid}\n{number}"));
        let mut entry = ImportEntry::new(id.unwrap_or_default(), format!("{speaker}: {piece}"), source_type);
        let it = &mut entry.submission;
        (it.source_uri, it.occurred_at) = (
            format!("{TRANSCRIPT_PREFIX}{}", field("sessionId")),
            Some(field("timestamp")).filter(|it| !it.is_empty()).map(Into::into),
        );
        it.source_metadata.source_label = field("cwd").into();
        it.source_metadata.ingest_metadata.extend(file.starts_with('/').then(|| ("file".into(), file.into())));
        entry
    };
    sections::pieces(&said(record)).into_iter().enumerate().map(entry).collect()
}
