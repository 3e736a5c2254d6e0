//! The record of who did what. It holds ids and settings, never content or query text.

use crate::{
    access::{AccessAttributes, policy::Visibility},
    core::{
        ids::{AgentId, AuditId},
        json::StringMap,
        principal::Principal,
        time::Timestamp,
    },
};

#[derive(Debug, Clone)]
pub struct AuditEntry {
    pub id: AuditId,
    /// The operation's name, such as `store_memory`.
    pub action: String,
    pub actor: AgentId,
    pub target: Option<AgentId>,
    pub details: StringMap,
    /// Shown to the actor alone, because it names something that the rest of the org cannot read.
    pub actor_only: bool,
    pub at: Timestamp,
}

impl AuditEntry {
    pub fn new(id: AuditId, action: &str, actor: &Principal, at: Timestamp) -> Self {
        Self {
            id,
            action: action.into(),
            actor: actor.agent,
            target: None,
            details: StringMap::new(),
            actor_only: false,
            at,
        }
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.details.insert(key.to_owned(), value.to_string());
        self
    }

    /// Marks the entry as being about a memory with these access attributes.
    pub fn about(self, access_attrs: &AccessAttributes) -> Self {
        self.naming(access_attrs.policy.visibility)
    }

    /// Makes the entry `actor_only` unless the whole org can read a memory with this visibility.
    pub fn naming(self, visibility: Visibility) -> Self {
        Self { actor_only: self.actor_only || !is_open_to_its_org(visibility), ..self }
    }
}

pub fn is_open_to_its_org(visibility: Visibility) -> bool {
    matches!(visibility, Visibility::Org | Visibility::Published)
}
