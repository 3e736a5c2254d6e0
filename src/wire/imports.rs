//! Importing documents and records.

use cg_domain::{
    access::policy::{PolicyChange, Visibility},
    imports::{DateOrder, Format, Options},
};
use cg_service::imports::{self, ImportRecordsParams};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::{Endpoint, PageParams, Time};

pub const LIST_SOURCES: Endpoint<(), (SourceParams, PageParams), (), Vec<ImportedSource>> =
    Endpoint::get("/v1/sources").for_users();
pub const IMPORT_RECORDS: Endpoint<(), (), ImportRequest, Intake> = Endpoint::post("/v1/import").for_users();

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ImportRequest {
    /// The default is `records`, which tells each record's format by its fields.
    pub format: Option<Format>,
    /// Up to 1,000.
    #[schema(value_type = Vec<Object>)]
    pub records: Vec<Value>,
    /// The file or system that they are from. A short id counts only within it.
    pub source: Option<String>,
    /// Put before each record's own scope.
    pub scope: Option<String>,
    /// `scope` is only for records that have none of their own. What the caller imported of those with no scope moves
    /// into it.
    pub scope_is_default: Option<bool>,
    pub tags: Option<Vec<String>>,
    pub date_order: Option<DateOrder>,
    /// The default is `private`, whatever the agent's is. What was imported before keeps its readers.
    pub visibility: Option<Visibility>,
    pub access_list: Option<Vec<String>>,
    pub price: Option<f64>,
    /// Also what the caller has deleted. By default that stays out.
    pub restore_deleted: Option<bool>,
    pub dry_run: Option<bool>,
}

impl From<ImportRequest> for ImportRecordsParams {
    fn from(it: ImportRequest) -> Self {
        Self {
            format: it.format.unwrap_or(Format::Records),
            records: it.records,
            options: Options {
                source: it.source.unwrap_or_default(),
                scope: it.scope.unwrap_or_default(),
                tags: it.tags.unwrap_or_default(),
                date_order: it.date_order,
            },
            policy: PolicyChange { visibility: it.visibility, access_list: it.access_list, price: it.price },
            scope_is_default: it.scope_is_default == Some(true),
            restore_deleted: it.restore_deleted == Some(true),
            dry_run: it.dry_run == Some(true),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BadRecord {
    pub index: usize,
    pub code: String,
    pub message: String,
}

/// Counts of memories.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Intake {
    pub added: usize,
    /// Those that replace an earlier import's, or have new readers.
    pub updated: usize,
    pub unchanged: usize,
    /// Those that were moved into `scope`, or to their file's new name. They also count as updated or unchanged.
    #[serde(default)]
    pub moved: usize,
    /// Sections that their file no longer has.
    pub archived: usize,
    /// Left out, because the caller deleted them.
    pub left_out: usize,
    /// Where the first 20 of those are from.
    pub left_out_sources: Vec<String>,
    /// Secrets.
    pub masked: u32,
    /// The indexes of the files that hold no text.
    #[serde(default)]
    pub without_text: Vec<usize>,
    pub errors: Vec<BadRecord>,
}

impl From<imports::ImportCounts> for Intake {
    fn from(counts: imports::ImportCounts) -> Self {
        let imports::ImportCounts {
            added,
            updated,
            unchanged,
            moved,
            archived,
            left_out,
            left_out_sources,
            masked,
            without_text,
            errors,
        } = counts;
        let bad = |(index, error): (usize, cg_domain::Error)| BadRecord {
            index,
            code: error.code.name().into(),
            message: error.message,
        };
        Self {
            added,
            updated,
            unchanged,
            moved,
            archived,
            left_out,
            left_out_sources,
            masked,
            without_text,
            errors: errors.into_iter().map(bad).collect(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SourceParams {
    /// Only the sources that start with this, such as a folder and a slash.
    pub prefix: Option<String>,
}

/// A file or a system that the caller has imported into one scope.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ImportedSource {
    pub source: String,
    pub scope: String,
    /// `document`, `messages` or `records`.
    pub kind: String,
    /// Those that are in recall.
    pub memory_count: i64,
    /// How many of them have no vectors, and are found by their words alone.
    pub without_vectors: i64,
    /// When an import last added or changed one.
    pub imported_at: Time,
}

impl From<imports::ImportedSource> for ImportedSource {
    fn from(source: imports::ImportedSource) -> Self {
        let imports::ImportedSource { source, scope, kind, memories, without_vectors, imported_at } = source;
        Self { source, scope, kind, memory_count: memories, without_vectors, imported_at: Time(imported_at) }
    }
}
