//! Feedback on memories and claims.

use cg_domain::memories::{item::ItemId, usage::ItemUsage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::rounded;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct FeedbackRequest {
    /// A memory's or a claim's.
    #[schemars(description = "A memory's or a claim's id.")]
    pub item_id: String,
    /// -1 to 1. It replaces the caller's earlier score.
    #[schemars(description = "From -1, wrong or useless, to 1, just what was needed.")]
    pub score: f64,
    #[schemars(description = "Why.")]
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Boost {
    pub item_id: ItemId,
    /// 0.1 to 5, for the caller's org.
    pub boost: f64,
    pub uses: i32,
}

impl Boost {
    pub fn new(item_id: ItemId, usage: ItemUsage) -> Self {
        Self { item_id, boost: rounded(usage.boost), uses: usage.uses }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct UsageReport {
    /// Up to 500.
    #[serde(default)]
    pub retrieved_ids: Vec<String>,
    #[serde(default)]
    pub used_ids: Vec<String>,
    /// A report that repeats one is ignored.
    pub request_id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UsageApplied {
    /// How many items it moved.
    pub updated: usize,
}
