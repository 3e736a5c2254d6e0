//! Turns records of other systems into store requests, so that masking, extraction and access apply as usual.

mod fields;
mod messages;
mod notes;
mod properties;
pub mod sections;
pub mod tombstone;
mod tools;
pub mod traces;
pub mod transcripts;

use fields::Fields;
pub use fields::{DateOrder, field_name, is_content_field, slimmed};
use serde_json::{Value, json};

use crate::{
    Code, Result,
    access::policy::PolicyChange,
    core::{limits, sha256, time::Timestamp, user::Users},
    identity::agent::Agent,
    memories::{
        SourceMetadata,
        attributes::{Attributes, ImportMark},
        draft::{Draft, Submission},
    },
    named_enum,
    orgs::content_policy::Rules,
};

pub const RECORDS_MAX: usize = 1_000;
/// The most memories that one request may produce.
pub const MEMORIES_MAX: usize = 5_000;
const MEMORY_BYTES_MAX: usize = 32 << 20;
/// A shorter id, such as a row number, is assumed to be unique only within its source.
const UNIQUE_ID_CHARS_MIN: usize = 16;

named_enum! {
    #[schema(as = ImportFormat)]
    Format {
        /// Any of the others that are JSON, told apart by each record's fields.
        Records = "records",
        Rag = "rag",
        Memories = "memories",
        Traces = "traces",
        Skills = "skills",
        McpTools = "mcp-tools",
        OpenaiTools = "openai-tools",
        Files = "files",
        Transcripts = "transcripts",
        /// Of chats and commits: `id`, `thread`, `speaker`, `text`, and optionally `label` and `date`.
        Messages = "messages",
        Session = "session",
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The file or system that the records are from.
    pub source: String,
    pub scope: String,
    pub tags: Vec<String>,
    pub date_order: Option<DateOrder>,
}

/// One memory that a record produces.
#[derive(Debug, Clone)]
pub struct ImportEntry {
    /// Stable across imports of the record. Empty if the record has no id and is identified by its content.
    pub id: String,
    pub part: u32,
    pub extent: Extent,
    /// The record's tags, without those that the import adds.
    own_tags: Vec<String>,
    /// The only date is the file's modification time, which changes with every checkout.
    pub is_undated: bool,
    pub submission: Submission,
}

/// What an entry's id identifies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Record,
    Section,
    /// A long section, whose pieces are told apart by their text.
    Pieces,
    /// One of several sections with the same headings. They are told apart by text, since their order can change.
    DuplicateHeading,
}

impl ImportEntry {
    fn new(id: String, content: String, source_type: &str) -> Self {
        let source_metadata =
            SourceMetadata { license: "internal".into(), source_type: source_type.into(), ..SourceMetadata::default() };
        let submission = Submission { content, source_metadata, ..Submission::default() };
        Self { id, part: 0, extent: Extent::Record, own_tags: Vec::new(), is_undated: false, submission }
    }

    /// Adds an `ImportMark`, so that a later import recognises it. Digests are of masked text, so they leak no secret.
    pub fn into_draft(self, policy: &PolicyChange, importer: &Agent, rules: &Rules, now: Timestamp) -> Result<Draft> {
        let Self { id, part, extent, own_tags, is_undated, submission } = self;
        let is_dated = submission.occurred_at.is_some() && !is_undated;
        let mut draft = Draft::new(Submission { policy: policy.clone(), ..submission }, importer, rules, now)?;
        let namespace = match (&draft.user, draft.source_metadata.metadata.get("user_id")) {
            (Some(user), Some(own)) if user.as_str() == own => {
                format!("{}/{}", draft.scope.as_str(), notes::key_segment(own)).trim_start_matches('/').into()
            }
            (user, _) => Users::from(user.clone()).qualify(draft.scope.as_str().into()),
        };
        let key_of = |identity: &str| short_digest(&format!("{}\n{namespace}\n{identity}", importer.id));
        let content = draft.content.replace("\r\n", "\n");
        let time = is_dated.then_some(draft.occurred_at);
        let content_digest = |attributes: &Attributes| {
            short_digest(&json!([content, draft.source_metadata.metadata, attributes, time]).to_string())
        };
        let key = match extent {
            Extent::Pieces | Extent::DuplicateHeading => key_of(&format!("{id}\n{content}")),
            _ if id.is_empty() => {
                let tags = own_tags.iter().map(|tag| rules.masked(tag)).collect();
                key_of(&format!(
                    "{}\n{}",
                    content_digest(&Attributes { tags, ..draft.attributes.clone() }),
                    draft.source_uri
                ))
            }
            _ => key_of(&id),
        };
        let section = match extent {
            Extent::Record => None,
            Extent::Pieces => Some(key_of(&id)),
            Extent::Section | Extent::DuplicateHeading => Some(key.clone()),
        };
        draft.attributes.imported = Some(ImportMark { key, digest: content_digest(&draft.attributes), part, section });
        Ok(draft)
    }
}

/// A key or digest of an `ImportMark`.
pub(crate) fn short_digest(text: &str) -> String {
    hex::encode(sha256::digest(text).get(..16).unwrap_or_default())
}

/// Counts the memories and bytes that a request has produced. Each section repeats its file's path, headings and front
/// matter, so the total can be thousands of times the size of the request.
#[derive(Debug, Default)]
pub struct ImportBudget {
    memories: usize,
    bytes: usize,
}

impl ImportBudget {
    pub fn add(&mut self, ImportEntry { id, submission: it, .. }: &ImportEntry) -> Result<()> {
        let dated = it.occurred_at.as_ref().map_or(0, String::len);
        self.memories += 1;
        self.bytes +=
            id.len() + dated + it.source_metadata.bytes_with(&it.content, &it.source_uri) + it.attributes.bytes();
        if self.memories > MEMORIES_MAX || self.bytes > MEMORY_BYTES_MAX { Err(too_much()) } else { Ok(()) }
    }
}

fn too_much() -> crate::Error {
    Code::TooLong.at("records", format!("may lead to {MEMORIES_MAX} memories and {MEMORY_BYTES_MAX} bytes"))
}

/// Call this before the tags are copied to every memory.
pub fn check_tags(tags: &[String]) -> Result<()> {
    limits::at_most_items("tags", tags.len(), limits::LIST_ITEMS_MAX)?;
    tags.iter().try_for_each(|tag| limits::at_most_chars("tags", tag.trim(), limits::NAME_CHARS_MAX))
}

/// Detects a record's format from its fields.
pub fn detect(record: &Value) -> Option<Format> {
    let fields = Fields::of(record.clone()).ok()?;
    let has = |name| fields.has(name);
    Some(match () {
        () if transcripts::is_line(record) => Format::Transcripts,
        () if has("inputschema") || has("input_schema") => Format::McpTools,
        () if !fields.has_content() && (has("function") || (has("name") && has("parameters"))) => Format::OpenaiTools,
        () if has("page_content") => Format::Rag,
        () if has("memory") || (has("user_id") && fields.has_content()) => Format::Memories,
        () if fields.has_content() => Format::Records,
        () if has("input") && (has("output") || has("tool_calls") || has("task_id")) => Format::Traces,
        () => return None,
    })
}

/// The record's own id, qualified by its `user_id`.
pub fn own_id(record: &Value) -> Option<String> {
    let is_note = matches!(detect(record)?, Format::Records | Format::Rag | Format::Memories);
    let mut fields = Fields::of(record.clone()).ok().filter(|_| is_note)?;
    Some(format!("{}\n{}", fields.text(notes::IDS)?, fields.text(&["user_id"]).unwrap_or_default()))
}

/// Returns no entries for a record with nothing worth keeping, such as a transcript's bookkeeping.
pub fn convert(format: Format, record: Value, options: &Options) -> Result<Vec<ImportEntry>> {
    let format = if format == Format::Records { detect(&record).unwrap_or(format) } else { format };
    let mut entries = match format {
        Format::Transcripts => transcripts::convert(&record, &options.source),
        Format::Records | Format::Rag | Format::Memories => vec![notes::convert(Fields::of(record)?, format, options)?],
        Format::Traces => vec![traces::convert(Fields::of(record)?, options)?],
        Format::McpTools | Format::OpenaiTools => vec![tools::convert(Fields::of(record)?, format, options)?],
        Format::Skills => vec![tools::skill_file(Fields::of(record)?)?],
        Format::Files => sections::convert(Fields::of(record)?, options)?,
        Format::Messages => messages::convert(Fields::of(record)?, options)?,
        Format::Session => return Err(Code::InvalidValue.because("a session is read by the service")),
    };
    for ImportEntry { submission, own_tags, .. } in &mut entries {
        own_tags.clone_from(&submission.attributes.tags);
        submission.scope = format!("{}/{}", options.scope.trim().trim_end_matches('/'), submission.scope);
        submission.attributes.tags.extend(options.tags.iter().cloned());
    }
    Ok(entries)
}

pub fn repeated_id() -> crate::Error {
    Code::InvalidValue.at("id", "is that of an earlier record, which says something else")
}

fn scoped_id(id: Option<String>, options: &Options) -> String {
    match id {
        Some(id) if id.len() < UNIQUE_ID_CHARS_MIN || !id.contains(|c: char| c.is_ascii_digit()) => {
            format!("{}\n{id}", options.source)
        }
        id => id.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[track_caller]
    pub fn one(record: Value) -> Submission {
        convert(Format::Records, record, &Options::default()).unwrap().remove(0).submission
    }

    #[test]
    fn a_mem0_record_is_imported() {
        let mem0 =
            one(json!({ "id": 1, "memory": "Likes tea", "user_id": "Ana@x.org", "metadata": { "n": 2, "none": null },
            "created_at": "2024-07-20T01:02:03.5-07:00", "embedding": [0.1], "categories": ["Food"] }));
        assert_eq!(mem0.user.map(String::from).as_deref(), Some("Ana@x.org"));
        assert_eq!(mem0.content, "Likes tea");
        assert_eq!(mem0.occurred_at.as_deref(), Some("2024-07-20T01:02:03.500-07:00"));
        assert_eq!(mem0.attributes.tags, ["Food"]);
        assert_eq!(json!(mem0.source_metadata.metadata), json!({ "n": "2", "user_id": "Ana@x.org" }));
    }

    #[test]
    fn a_mem0_record_of_a_run_alone_serves_no_other_user() {
        let mem0 = one(json!({ "memory": "Wants a refund", "run_id": "ticket-7" }));
        assert_eq!(mem0.user.map(String::from).as_deref(), Some("run:ticket-7"));
    }

    #[test]
    fn a_retrieval_chunk_is_imported() {
        let rag = one(
            json!({ "Page Content": "A chunk", "metadata": "{\"source\": \"a.pdf\"}", "score": 0.9, "tags": "a; b" }),
        );
        assert_eq!(rag.source_uri, "a.pdf");
        assert_eq!(rag.attributes.confidence, Some(0.9));
        assert_eq!(rag.attributes.tags, ["a", "b"]);
    }

    #[test]
    fn a_trace_is_imported() {
        let trace = one(
            json!({ "input": "Deploy\nit", "tool_calls": [{ "tool": "helm", "result": { "error": "timeout" } }], "status": "Error" }),
        );
        assert_eq!(trace.content, "Task: Deploy it\n\nTool helm: {\"error\":\"timeout\"}");
        assert_eq!(trace.source_metadata.metadata["status"], "failed");
    }

    #[test]
    fn an_openai_tool_is_imported_as_a_skill() {
        let tool = one(
            json!({ "type": "function", "function": { "name": "get_Weather", "parameters": { "type": "object" } } }),
        );
        assert_eq!(tool.attributes.skill.unwrap().name, "get_Weather");
    }

    fn day(date: Value, date_order: Option<DateOrder>) -> Option<String> {
        let options = Options { date_order, ..Options::default() };
        let entries = convert(Format::Records, json!({ "text": "A", "date": date }), &options);
        Some(entries.ok()?.remove(0).submission.occurred_at?.get(..10)?.to_owned())
    }

    #[test]
    fn an_unambiguous_date_is_read_in_any_format() {
        for same in [
            json!(1_711_324_800),
            json!("1711324800000"),
            json!("25/03/2024"),
            json!("3/25/2024 2:05 PM"),
            json!("25.3.2024"),
            json!("20240325"),
        ] {
            assert_eq!(day(same.clone(), None).as_deref(), Some("2024-03-25"), "{same}");
        }
    }

    #[test]
    fn an_ambiguous_date_needs_a_date_order() {
        assert_eq!(
            [None, Some(DateOrder::DayFirst)].map(|order| day(json!("01/02/2024"), order)),
            [None, Some("2024-02-01".into())]
        );
    }

    #[test]
    fn a_small_number_is_not_a_date() {
        assert_eq!(day(json!(45_000), None), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_record_panics(format in prop::sample::select(Format::ALL), fields in prop::collection::vec((
            "content|path|name|input|date|tags|metadata|message|type|function|tool_calls|user_id",
            "(---\n|#|é|\n|user|a: |[0-9/.:]|```| |\\{){0,12}",
        ), 0..6)) {
            let _either_way = convert(format, Value::from_iter(fields), &Options::default());
        }
    }
}
