//! Records that are one text each: rows, retrieval chunks, and the memories of Mem0 and PowerMem.

use super::{Fields, Format, ImportEntry, Options, scoped_id};
use crate::{Result, access::scope::Scope, memories::skill::slug, text};

pub(super) const IDS: &[&str] = &["id", "memory_id", "uuid"];

/// A scope segment for a user. A name that is not a valid segment gets a hash suffix, so two users never collide.
fn scope_of(user: &str) -> String {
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
    let it = &mut entry.submission;
    if let Some(title) = fields.text(&["title"]).filter(|title| !it.content.contains(title)) {
        it.content = format!("# {}\n\n{}", text::one_line(&title), it.content);
    }
    (it.occurred_at, it.attributes.tags) = (fields.date(options.date_order)?, fields.tags());
    let user = fields.text(&["user_id"]);
    let scope = fields.text(&["scope"]);
    let source = fields.text(&["source_uri", "source", "url"]);
    // These change with every export, and would make each record look new.
    let _ignored = [fields.take(&["hash"]), fields.take(&["updated_at"])];
    it.source_metadata.metadata = fields.into_metadata();
    let share = |text: &String| text.replace(',', ".").parse().ok().filter(|it| (0.0..=1.0).contains(it));
    let score = ["score", "confidence"]
        .into_iter()
        .find_map(|name| Some((name, share(it.source_metadata.metadata.get(name)?)?)));
    it.attributes.confidence = score.and_then(|(name, share)| it.source_metadata.metadata.remove(name).map(|_| share));
    it.source_uri = source.or_else(|| it.source_metadata.metadata.get("source").cloned()).unwrap_or_default();
    it.source_metadata.source_label.clone_from(&options.source);
    it.scope = scope.into_iter().chain(user.as_deref().map(scope_of)).collect::<Vec<_>>().join("/");
    it.source_metadata.metadata.extend(user.map(|user| ("user_id".into(), user)));
    Ok(entry)
}
