//! Embeddings, the memory index and Meilisearch. This crate proposes memories; it does not decide who may read what.

pub mod api_url;
pub mod breaker;
pub mod download;
pub mod embedding;
pub mod index;
pub mod meili;

use cg_domain::core::{ids::OrgId, user::Users};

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

/// The memories that one index holds. Each end user has an index of their own, so that a search costs what that user has
/// stored and not what the org has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Partition {
    pub source: LogSource,
    pub users: Users,
}

impl Partition {
    pub const EXCHANGE: Self = Self { source: LogSource::Exchange, users: Users::None };

    pub fn of(org: &OrgId, users: &Users) -> Self {
        Self { source: LogSource::Tenant(org.clone()), users: users.clone() }
    }
}
