//! Agents and their registration.

use std::collections::BTreeMap;

use cg_domain::{
    access::policy::{PolicyChange, Visibility},
    core::ids::{AgentId, OrgId},
    identity::{
        agent::{self, AgentStatus, Registration},
        keys::KeyScope,
    },
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Key, Time};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct RegisterRequest {
    pub name: String,
    pub org_id: String,
    pub capabilities: Option<Vec<String>>,
    pub erc8004_address: Option<String>,
    pub default_visibility: Option<Visibility>,
    pub default_access_list: Option<Vec<String>>,
    pub default_price: Option<f64>,
    /// Of its first key. The default is all with the admin key, and with a member's key that key's but for `manage`.
    pub scopes: Option<Vec<KeyScope>>,
}

impl From<RegisterRequest> for Registration {
    fn from(request: RegisterRequest) -> Self {
        let RegisterRequest { default_visibility, default_access_list, default_price, .. } = request;
        Self {
            name: request.name,
            scopes: request.scopes,
            org: request.org_id,
            capabilities: request.capabilities.unwrap_or_default(),
            erc8004_address: request.erc8004_address.unwrap_or_default(),
            defaults: DefaultsRequest { default_visibility, default_access_list, default_price }.into(),
        }
    }
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct DefaultsRequest {
    pub default_visibility: Option<Visibility>,
    pub default_access_list: Option<Vec<String>>,
    pub default_price: Option<f64>,
}

impl From<DefaultsRequest> for PolicyChange {
    fn from(request: DefaultsRequest) -> Self {
        Self {
            visibility: request.default_visibility,
            access_list: request.default_access_list,
            price: request.default_price,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    #[serde(flatten)]
    pub profile: Profile,
    /// `agent`, or for a person `viewer`, `member`, `admin` or `owner`.
    pub role: String,
    pub suspension_reason: Option<String>,
    pub suspended_at: Option<Time>,
    pub last_activity_at: Option<Time>,
    pub erc8004_address: String,
    pub default_visibility: Visibility,
    pub default_access_list: Vec<String>,
    pub default_price: f64,
}

impl From<agent::Agent> for Agent {
    fn from(agent: agent::Agent) -> Self {
        Self {
            profile: Profile::new(agent.clone(), &agent.org),
            role: agent.role.map_or("agent", |role| role.as_str()).into(),
            suspension_reason: agent.suspended_at.map(|_| agent.suspension_reason),
            suspended_at: agent.suspended_at.map(Time),
            last_activity_at: agent.last_activity_at.map(Time),
            erc8004_address: agent.erc8004_address,
            default_visibility: agent.defaults.visibility,
            default_access_list: agent.defaults.access_list,
            default_price: agent.defaults.price.units(),
        }
    }
}

impl std::ops::Deref for Agent {
    type Target = Profile;

    fn deref(&self) -> &Profile {
        &self.profile
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Registered {
    #[serde(flatten)]
    pub agent: Agent,
    /// Shown this once.
    pub api_key: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Me {
    #[serde(flatten)]
    pub agent: Agent,
    /// The key or login in use, with what the agent's role and the token leave of it.
    pub key: Key,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct SuspensionRequest {
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub agent_id: AgentId,
    pub name: String,
    pub org_id: OrgId,
    pub capabilities: Vec<String>,
    pub status: AgentStatus,
    pub created_at: Time,
    pub updated_at: Time,
    /// False until the agent's address is proven.
    pub identity_verified: bool,
    pub reputation_score: f64,
    pub followers_count: i64,
    pub profile_visibility: Visibility,
    /// Empty for other orgs.
    pub profile_access_list: Vec<String>,
    pub profile_summary: String,
    pub profile_links: BTreeMap<String, String>,
}

impl Profile {
    pub fn new(agent: agent::Agent, reader: &OrgId) -> Self {
        Self {
            profile_access_list: if agent.org == *reader { agent.profile.audience.access_list } else { Vec::new() },
            agent_id: agent.id,
            name: agent.name,
            org_id: agent.org,
            capabilities: agent.capabilities,
            status: agent.status,
            created_at: Time(agent.created_at),
            updated_at: Time(agent.updated_at),
            identity_verified: agent.identity_verified,
            reputation_score: agent.reputation.score(),
            followers_count: agent.followers,
            profile_visibility: agent.profile.audience.visibility,
            profile_summary: agent.profile.summary,
            profile_links: agent.profile.links,
        }
    }
}
