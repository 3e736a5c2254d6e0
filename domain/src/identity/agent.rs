//! Agents and their registration.

use super::{
    keys::{Key, KeyScope},
    people::Role,
    profile::Profile,
    reputation::Reputation,
};
use crate::{
    Result,
    access::policy::{Policy, PolicyChange},
    core::{
        ids::{AgentId, OrgId},
        limits::{self, LIST_ITEMS_MAX, NAME_CHARS_MAX},
        principal::Principal,
        time::Timestamp,
    },
    named_enum,
};

named_enum! {
    AgentStatus {
        Active = "active",
        Suspended = "suspended",
        Deleted = "deleted",
    }
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub id: AgentId,
    pub org: OrgId,
    pub name: String,
    pub capabilities: Vec<String>,
    pub erc8004_address: String,
    /// Whether the agent has proven control of that address, and the address still holds its ERC-8004 token.
    pub identity_verified: bool,
    /// The policy for memories that are stored without one.
    pub defaults: Policy,
    /// Only a person's agent has a role.
    pub role: Option<Role>,
    pub status: AgentStatus,
    pub profile: Profile,
    pub reputation: Reputation,
    /// Not loaded, and so 0, for the agent of a `Caller`.
    pub followers: i64,
    pub suspension_reason: String,
    pub suspended_at: Option<Timestamp>,
    pub last_activity_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default)]
pub struct Registration {
    pub name: String,
    pub org: String,
    pub capabilities: Vec<String>,
    pub erc8004_address: String,
    pub defaults: PolicyChange,
    /// The scopes of the agent's first key.
    pub scopes: Option<Vec<KeyScope>>,
}

/// Who authorises an agent to join an org.
#[derive(Debug, Clone)]
pub enum Sponsor {
    Admin,
    /// A member and its key. The new agent's key cannot exceed that key.
    Member(Principal, Key),
    /// Holds the inviter, or `None` for the operator.
    Invitation(Option<AgentId>),
    /// No sponsor. This can create an org on a local service, but never join an existing one.
    Founder,
}

impl Agent {
    pub fn new(registration: Registration, id: AgentId, now: Timestamp) -> Result<Self> {
        limits::at_most_items("capabilities", registration.capabilities.len(), LIST_ITEMS_MAX)?;
        limits::at_most_chars("erc8004_address", &registration.erc8004_address, NAME_CHARS_MAX)?;
        let capabilities = registration.capabilities.iter().map(|it| limits::name("capabilities", it).map(Into::into));
        Ok(Self {
            id,
            name: limits::name("name", &registration.name)?.to_owned(),
            org: OrgId::parse("org_id", &registration.org)?,
            capabilities: capabilities.collect::<Result<_>>()?,
            erc8004_address: registration.erc8004_address,
            identity_verified: false,
            defaults: Policy::default().changed(&registration.defaults, "default_")?,
            role: None,
            profile: Profile::default(),
            reputation: Reputation::default(),
            followers: 0,
            status: AgentStatus::Active,
            suspension_reason: String::new(),
            suspended_at: None,
            last_activity_at: None,
            created_at: now,
            updated_at: now,
        })
    }

    pub fn principal(&self) -> Principal {
        Principal::new(self.org.clone(), self.id)
    }
}
