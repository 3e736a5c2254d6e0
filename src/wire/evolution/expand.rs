//! The whole text behind a shortened hit.

use cg_domain::{
    core::ids::MemoryId,
    memories::{
        attributes::Stage,
        item::{Item, ItemId},
        tiers::Detail,
    },
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct ExpandRequest {
    /// Up to 50 ids of memories or claims.
    #[serde(alias = "item_ids")]
    pub ids: Vec<String>,
}

/// Malformed ids are dropped, as unknown ones are.
pub fn item_ids(ids: &[String]) -> Vec<ItemId> {
    ids.iter().filter_map(|id| id.parse().ok()).collect()
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Expanded {
    pub item_id: ItemId,
    pub memory_id: MemoryId,
    pub stage: Stage,
    /// Priced, of another org, and not bought. It then has no text.
    pub locked: bool,
    /// The whole memory, also for a claim's id.
    pub content: String,
    pub r#abstract: String,
    pub source_uri: String,
    pub source_label: String,
    pub source_agent_name: String,
}

impl From<Item> for Expanded {
    fn from(item: Item) -> Self {
        let memory = &item.memory;
        Self {
            item_id: item.id(),
            memory_id: memory.id,
            stage: item.stage(),
            locked: memory.is_locked(),
            content: memory.content.clone(),
            r#abstract: memory.tier(Detail::Abstract),
            source_uri: memory.source_uri.clone(),
            source_label: memory.source_metadata.source_label.clone(),
            source_agent_name: memory.author_name.clone(),
        }
    }
}
