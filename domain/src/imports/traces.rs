//! Task traces: the request, the tool results and the outcome. Each part becomes one claim.

use serde_json::Value;

use super::{Fields, ImportEntry, Options, fields::as_text};
use crate::{
    Code, Result,
    core::limits::CLAIM_CHARS_MAX,
    memories::attributes::TRACE,
    sessions::{
        self, Session,
        fold::{Bucket, Fold},
    },
    text,
};

const CALLS_MAX: usize = 40;

fn part(label: &str, value: &str) -> String {
    text::shorten(&text::one_line(&format!("{label}: {value}")), CLAIM_CHARS_MAX)
}

fn status(value: &str) -> String {
    match value.to_lowercase().as_str() {
        "failed" | "failure" | "fail" | "error" | "timeout" | "false" => "failed".into(),
        "succeeded" | "success" | "successful" | "ok" | "completed" | "passed" | "done" | "true" => "succeeded".into(),
        other => other.into(),
    }
}

pub(super) fn convert(mut fields: Fields, options: &Options) -> Result<ImportEntry> {
    let mut parts = vec![part("Task", &fields.required("input")?)];
    let mut tools = Vec::new();
    let calls = match fields.json(&["tool_calls"]).unwrap_or(Value::Array(Vec::new())) {
        Value::Array(calls) => calls,
        _ => return Err(Code::InvalidValue.at("tool_calls", "must be a list")),
    };
    // Keep the last calls, since they show how the task ended.
    for call in calls.iter().skip(calls.len().saturating_sub(CALLS_MAX)) {
        let mut call = Fields::of(call.clone()).map_err(|error| error.within("tool_calls"))?;
        let tool = text::shorten(&call.text(&["tool", "name"]).unwrap_or("unknown".into()), 40);
        parts.push(part(&format!("Tool {tool}"), &call.text(&["result", "output", "error"]).unwrap_or_default()));
        tools.extend(Some(tool).filter(|tool| !tools.contains(tool)));
    }
    let error = fields.text(&["error"]);
    let rest = [
        ("Error", error.clone()),
        ("Outcome", fields.text(&["output"])),
        ("Feedback", fields.take(&["feedback"]).as_ref().map(as_text)),
    ];
    parts.extend(rest.into_iter().filter_map(|(label, value)| Some(part(label, &value?))));
    // One task may have several attempts, so `task_id` does not identify a trace.
    let mut entry =
        ImportEntry::new(super::scoped_id(fields.text(&["id", "trace_id"]), options), parts.join("\n\n"), TRACE);
    let it = &mut entry.submission;
    let ended = fields.text(&["status"]).as_deref().map(status);
    (it.occurred_at, it.attributes.tags, it.source_metadata.source_label) =
        (fields.date(options.date_order)?, fields.tags(), options.source.clone());
    it.source_metadata.metadata = fields.into_metadata();
    let labels =
        [("status", ended), ("error", error.map(|it| text::shorten(&it, 300))), ("tools", Some(tools.join(", ")))];
    it.source_metadata
        .metadata
        .extend(labels.into_iter().filter_map(|(name, value)| Some((name.into(), value.filter(|it| !it.is_empty())?))));
    Ok(entry)
}

/// A session's trace. It has the session's scope, so that erasing the session finds it.
pub fn of_session(session: &Session, fold: &Fold, programs: &[String], failed: Option<bool>) -> ImportEntry {
    let texts = |bucket| fold.items(bucket).iter().map(|item| item.text.as_str());
    let task = texts(Bucket::Requests).next().unwrap_or(&session.title);
    let kinds = [
        ("Decision", Bucket::Decisions),
        ("Constraint", Bucket::Constraints),
        ("Error", Bucket::Failures),
        ("Resolved", Bucket::ResolvedItems),
    ];
    let parts = kinds
        .into_iter()
        .flat_map(|(label, bucket)| texts(bucket).rev().take(10).rev().map(move |value| part(label, value)));
    let files = Some(texts(Bucket::ChangedFiles).collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
    let parts: Vec<_> =
        [part("Task", task)].into_iter().chain(files.map(|it| part("Changed", &it))).chain(parts).collect();
    let mut entry = ImportEntry::new(session.id.to_string(), parts.join("\n\n"), TRACE);
    let it = &mut entry.submission;
    let error = texts(Bucket::Failures).next_back();
    (it.scope, it.source_uri) = (session.scope.as_str().into(), sessions::source_uri(session.id));
    it.occurred_at = Some(session.created_at.to_rfc3339());
    let ended = if failed.unwrap_or(error.is_some()) { "failed" } else { "succeeded" };
    it.source_metadata.metadata = [("status".into(), ended.into()), ("tools".into(), programs.join(", "))].into();
    it.source_metadata.metadata.extend(error.map(|error| ("error".into(), text::shorten(error, 300))));
    entry
}
