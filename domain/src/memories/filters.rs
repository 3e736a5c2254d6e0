//! The filters that lists and `forget` share.

use super::VisibleMemory;
use crate::{
    Result,
    access::policy::Visibility,
    core::{ids::AgentId, time::Timestamp},
};

/// Selects a subset of the memories that a reader can see.
#[derive(Debug, Clone, Copy)]
pub enum BrowseFilter {
    By(AgentId),
    SharedWithMe,
    Federated,
    Locked,
    /// Hidden or archived.
    Withdrawn,
    Expired,
}

impl BrowseFilter {
    pub fn holds(self, memory: &VisibleMemory, reader: AgentId) -> bool {
        let owner = &memory.access_attrs.owner;
        let visibility = memory.access_attrs.policy.visibility;
        match self {
            Self::By(author) => owner.agent == author,
            Self::SharedWithMe => visibility == Visibility::Shared && owner.agent != reader,
            Self::Federated => owner.org.is_remote(),
            Self::Locked => memory.is_locked(),
            Self::Withdrawn => memory.is_withdrawn(),
            Self::Expired => memory.is_expired(memory.now()),
        }
    }
}

/// Narrows memories by where and when they came from.
#[derive(Debug, Clone, Default)]
pub struct OriginFilter {
    pub source_uri: Option<String>,
    /// Occurred at or after.
    pub since: Option<Timestamp>,
    /// Occurred before.
    pub until: Option<Timestamp>,
}

impl OriginFilter {
    pub fn parse(source_uri: Option<String>, since: Option<&str>, until: Option<&str>) -> Result<Self> {
        Ok(Self {
            source_uri: source_uri.filter(|source| !source.is_empty()),
            since: crate::core::time::parse_optional("since", since)?,
            until: crate::core::time::parse_optional("until", until)?,
        })
    }

    pub fn source_key(&self) -> Option<String> {
        self.source_uri.as_deref().map(crate::core::source_filter::key)
    }

    pub fn is_empty(&self) -> bool {
        self.source_uri.is_none() && self.since.is_none() && self.until.is_none()
    }
}
