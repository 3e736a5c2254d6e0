//! One change to many memories.

use cg_domain::{
    Code, Result,
    core::{ids::MemoryId, user::UserId},
};
use cg_service::memories::{self, BulkChange};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AccessRequest, CurationRequest};

/// Takes just one of `access`, `curation` and `delete`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkRequest {
    /// Up to 500.
    pub memory_ids: Vec<MemoryId>,
    /// The end user that they belong to.
    #[schema(value_type = Option<String>)]
    pub user_id: Option<UserId>,
    pub access: Option<AccessRequest>,
    pub curation: Option<CurationRequest>,
    pub delete: Option<bool>,
}

impl BulkRequest {
    pub fn parse(self) -> Result<(Vec<MemoryId>, BulkChange)> {
        let change = match (self.access, self.curation, self.delete.unwrap_or(false)) {
            (Some(access), None, false) => BulkChange::Access(access.into()),
            (None, Some(it), false) => BulkChange::Curation(it.curation_status, it.reason.unwrap_or_default()),
            (None, None, true) => BulkChange::Delete,
            _ => {
                return Err(
                    Code::BrokenRule.because("say what to do, by just one of `access`, `curation` and `delete`")
                );
            }
        };
        Ok((self.memory_ids, change))
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct BulkOutcome {
    pub changed: usize,
    /// Those that were left as they are.
    pub refused: Vec<RefusedMemory>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RefusedMemory {
    pub memory_id: MemoryId,
    pub code: String,
    pub message: String,
}

impl From<memories::BulkOutcome> for BulkOutcome {
    fn from(memories::BulkOutcome { changed, refused }: memories::BulkOutcome) -> Self {
        let refused = refused.into_iter().map(|(memory_id, error)| RefusedMemory {
            memory_id,
            code: error.code.name().into(),
            message: error.message,
        });
        Self { changed, refused: refused.collect() }
    }
}
