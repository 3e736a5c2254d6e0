//! Importing documents and records.

use cg_domain::{
    access::policy::{PolicyChange, Visibility},
    imports::{DateOrder, Format, Options},
};
use cg_service::imports::{self, ImportRecordsParams};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Endpoint;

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
    /// Those that were moved into `scope`. They also count as updated or unchanged.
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
            errors: errors.into_iter().map(bad).collect(),
        }
    }
}
