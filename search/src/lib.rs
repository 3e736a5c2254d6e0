//! Embeddings, the memory index and Meilisearch. This crate proposes memories; it does not decide who may read what.

pub mod breaker;
pub mod download;
pub mod embedding;
pub mod index;
pub mod meili;

use cg_domain::core::ids::OrgId;

/// Whose log an index follows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum LogSource {
    Tenant(OrgId),
    /// The memories that cross orgs.
    Exchange,
}

impl LogSource {
    pub fn org(&self) -> Option<&OrgId> {
        match self {
            Self::Tenant(org) => Some(org),
            Self::Exchange => None,
        }
    }
}
