//! An item is a memory or a claim.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    VisibleMemory,
    attributes::Stage,
    claim::{Claim, VisibleClaim},
    usage::ItemUsage,
};
use crate::{
    Error, Result,
    core::ids::{ClaimId, MemoryId},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected the id of a memory or a claim")]
pub enum ItemId {
    Memory(MemoryId),
    Claim(ClaimId),
}

/// A derived schema would be `oneOf` two strings, which no value can satisfy.
impl utoipa::PartialSchema for ItemId {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        String::schema()
    }
}

impl utoipa::ToSchema for ItemId {}

impl ItemId {
    pub fn not_found() -> Error {
        Error::not_found("memory or claim")
    }

    pub fn uuid(self) -> Uuid {
        match self {
            Self::Memory(id) => id.0,
            Self::Claim(id) => id.0,
        }
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(id) => id.fmt(out),
            Self::Claim(id) => id.fmt(out),
        }
    }
}

impl FromStr for ItemId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self::Memory).or_else(|_| text.parse().map(Self::Claim)).map_err(|_| Self::not_found())
    }
}

/// An item's memory and, if the item is a claim, the claim's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemRef {
    pub memory: MemoryId,
    pub claim: Option<ClaimId>,
}

impl ItemRef {
    pub fn id(self) -> ItemId {
        self.claim.map_or(ItemId::Memory(self.memory), ItemId::Claim)
    }

    pub fn of_memory(memory: MemoryId) -> Self {
        Self { memory, claim: None }
    }
}

/// A memory or a claim that has passed the access rule.
#[derive(Debug, Clone)]
pub struct Item {
    pub memory: Arc<VisibleMemory>,
    position: Option<usize>,
}

impl Item {
    pub fn new(memory: &Arc<VisibleMemory>, claim: Option<ClaimId>) -> Option<Self> {
        let position = match claim {
            Some(id) => Some(memory.claims.iter().position(|claim| claim.id == id)?),
            None => None,
        };
        Some(Self { memory: Arc::clone(memory), position })
    }

    pub fn whole(memory: &Arc<VisibleMemory>) -> Self {
        Self { memory: Arc::clone(memory), position: None }
    }

    pub fn claim(&self) -> Option<&Claim> {
        self.memory.claims.get(self.position?)
    }

    pub fn place(&self) -> ItemRef {
        ItemRef { memory: self.memory.id, claim: self.claim().map(|claim| claim.id) }
    }

    pub fn id(&self) -> ItemId {
        self.place().id()
    }

    pub fn stage(&self) -> Stage {
        let attributes = &self.memory.attributes;
        self.claim().map_or(attributes.stage(), |claim| attributes.stage_of_claim(claim.promoted))
    }

    pub fn confidence(&self) -> f64 {
        self.claim().map_or(self.memory.confidence(), |claim| (f64::from(claim.confidence) * 1e4).round() / 1e4)
    }

    /// Feedback on a memory counts for each of its claims, and feedback on a claim counts for its memory.
    pub fn usage(&self) -> ItemUsage {
        match self.claim() {
            Some(claim) => self.memory.usage + claim.usage,
            None => self.memory.total_usage(),
        }
    }

    pub fn text(&self) -> String {
        self.claim().map_or_else(|| self.memory.content.clone(), Claim::in_full)
    }

    /// The claim, or the memory's first.
    pub fn lead(&self) -> Option<VisibleClaim> {
        VisibleClaim::at(&self.memory, self.position.unwrap_or(0))
    }
}

impl From<&VisibleClaim> for Item {
    fn from(claim: &VisibleClaim) -> Self {
        Self::new(&claim.memory, Some(claim.id)).expect("a claim is of its memory")
    }
}
