//! Records that are one text each: rows, retrieval chunks, and the memories of Mem0 and PowerMem.

use chrono::TimeDelta;

use super::{Fields, Format, ImportEntry, Options, scoped_id};
use crate::{
    Result,
    access::scope::Scope,
    core::{
        time::{self, Timestamp},
        user::UserId,
    },
    memories::{draft::Submission, skill::slug},
    text,
};

pub(super) const IDS: &[&str] = &["id", "memory_id", "uuid"];

/// How a record's user stands in its import key, which is stored. A name that is no valid scope segment gets a hash
/// suffix, so two users never collide.
pub(super) fn key_segment(user: &str) -> String {
    match Scope::parse(user) {
        Ok(scope) if scope.as_str() == user && !user.contains('/') && user.len() <= 64 => user.into(),
        _ => {
            format!("{}-{:012x}", text::first_chars(&slug(user), 40), xxhash_rust::xxh3::xxh3_64(user.as_bytes()) >> 16)
        }
    }
}

pub(super) fn convert(mut fields: Fields, format: Format, options: &Options) -> Result<ImportEntry> {
    let source_type = if format == Format::Memories { "agent_inference" } else { "document" };
    let mut entry = ImportEntry::new(scoped_id(fields.text(IDS), options), fields.content()?, source_type);
    // Mem0 rewrites a memory in place, so its text is as of its last update.
    let updated_at = fields.take(&["updated_at"]).filter(|_| format == Format::Memories && !entry.id.is_empty());
    updated_at.into_iter().for_each(|date| fields.replace("created_at", date));
    let it = &mut entry.submission;
    if let Some(title) = fields.text(&["title"]).filter(|title| !it.content.contains(title)) {
        it.content = format!("# {}\n\n{}", text::one_line(&title), it.content);
    }
    (it.occurred_at, it.attributes.tags) = (fields.date(options.date_order)?, fields.tags());
    let user = fields.text(&["user_id"]);
    let scope = fields.text(&["scope"]);
    let source = fields.text(&["source_uri", "source", "url"]);
    // It may change with every export, and would make each record look new.
    fields.take(&["hash"]);
    it.source_metadata.metadata = fields.into_metadata();
    let share = |text: &String| text.replace(',', ".").parse().ok().filter(|it| (0.0..=1.0).contains(it));
    let score = ["score", "confidence"]
        .into_iter()
        .find_map(|name| Some((name, share(it.source_metadata.metadata.get(name)?)?)));
    it.attributes.confidence = score.and_then(|(name, share)| it.source_metadata.metadata.remove(name).map(|_| share));
    it.source_uri = source.or_else(|| it.source_metadata.metadata.get("source").cloned()).unwrap_or_default();
    it.source_metadata.source_label.clone_from(&options.source);
    it.scope = scope.unwrap_or_default();
    // Mem0 shows a run's memories to that run alone. With no user, they would serve every user.
    let run = it.source_metadata.metadata.get("run_id").filter(|_| format == Format::Memories);
    it.user = UserId::parse_optional(user.clone().or(run.map(|run| format!("run:{run}"))).as_deref())?;
    if format == Format::Memories {
        it.expires_at = expiry(it)?;
    }
    it.source_metadata.metadata.extend(user.map(|user| ("user_id".into(), user)));
    Ok(entry)
}

/// When a memory of Mem0's stops being recalled: at once if another has replaced it, or else after its last day.
fn expiry(memory: &Submission) -> Result<Option<Timestamp>> {
    let metadata = &memory.source_metadata.metadata;
    if metadata.contains_key("replaced_by") {
        return Ok(Some(time::parse_optional("created_at", memory.occurred_at.as_deref())?.unwrap_or_default()));
    }
    let Some(last) = metadata.get("expiration_date") else { return Ok(None) };
    let rest_of_day = if last.contains(':') { TimeDelta::zero() } else { TimeDelta::days(1) };
    Ok(Some(time::parse("expiration_date", last)? + rest_of_day))
}
