//! Claude Code's transcripts. What the user and the assistant said is kept; tool calls and their results are not.

use serde_json::{Value, json};

use super::{ImportEntry, sections};
use crate::{memories::TRANSCRIPT_PREFIX, text};

const BOOKKEEPING: &[&str] = &["leafUuid", "messageId", "sessionId"];

pub(super) fn is_line(record: &Value) -> bool {
    let is_transcript_type = |kind: &str| {
        let has_text = record.as_object().is_some_and(|fields| fields.keys().any(|name| super::is_content_field(name)));
        match kind {
            "system" | "queue-operation" => true,
            "user" | "assistant" if !record.get("message").is_some_and(Value::is_object) => false,
            _ => !has_text && record.get("input").is_none(),
        }
    };
    record.get("type").and_then(Value::as_str).is_some_and(is_transcript_type)
        && BOOKKEEPING.iter().any(|name| record.get(name).is_some())
}

/// Whether Claude Code itself inserted this text into a user message.
fn is_notice(said: &str) -> bool {
    let notices = [
        "<command-",
        "<local-command-",
        "<task-notification",
        "<system-reminder",
        "<bash-",
        "<ide_",
        "[Request interrupted",
    ];
    notices.iter().any(|notice| said.starts_with(notice))
}

fn said(record: &Value) -> String {
    let is_skipped = ["isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage"]
        .iter()
        .any(|it| record.get(it) == Some(&json!(true)));
    let texts = match record.pointer("/message/content").filter(|_| !is_skipped) {
        Some(Value::String(text)) => vec![text.as_str()],
        Some(Value::Array(blocks)) => blocks
            .iter()
            .filter(|it| it.get("type") == Some(&json!("text")))
            .filter_map(|it| it.get("text")?.as_str())
            .collect(),
        _ => Vec::new(),
    };
    let texts = texts.into_iter().map(str::trim).filter(|it| !is_notice(it)).map(text::without_frames);
    texts.collect::<Vec<_>>().join("\n\n").replace('\0', "").trim().into()
}

pub(super) fn slimmed(record: &Value) -> Value {
    let kept = ["type", "uuid", "sessionId", "timestamp", "cwd"]
        .map(|name| (name, record.get(name).cloned().unwrap_or(json!(""))));
    kept.into_iter().chain([("message", json!({ "content": said(record) }))]).collect()
}

/// The text after `User: ` or `Assistant: `, if `content` starts with either.
pub(super) fn without_speaker(content: &str) -> Option<&str> {
    content.strip_prefix("User: ").or_else(|| content.strip_prefix("Assistant: "))
}

pub(super) fn convert(record: &Value, file: &str) -> Vec<ImportEntry> {
    let field = |name: &str| record.get(name).and_then(Value::as_str).unwrap_or_default();
    let (speaker, source_type) = match field("type") {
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
