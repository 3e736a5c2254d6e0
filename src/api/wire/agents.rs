//! Agents and orgs on the wire.

use cg_domain::{
    agent::{self, Caller, Registration},
    ids::{AgentId, KeyId, OrgId},
    keys::{self, Power},
    memory::Map,
    policy::{PolicyChange, Visibility},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Time;

#[derive(Debug, Deserialize, ToSchema)]
pub struct RegisterRequest {
    name: String,
    org_id: String,
    capabilities: Option<Vec<String>>,
    erc8004_address: Option<String>,
    default_visibility: Option<Visibility>,
    default_access_list: Option<Vec<String>>,
    default_price: Option<f64>,
}

impl From<RegisterRequest> for Registration {
    fn from(request: RegisterRequest) -> Self {
        let RegisterRequest { default_visibility, default_access_list, default_price, .. } = request;
        Self {
            name: request.name,
            org: request.org_id,
            capabilities: request.capabilities.unwrap_or_default(),
            erc8004_address: request.erc8004_address.unwrap_or_default(),
            defaults: DefaultsRequest { default_visibility, default_access_list, default_price }.into(),
        }
    }
}

/// What is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
pub struct DefaultsRequest {
    default_visibility: Option<Visibility>,
    default_access_list: Option<Vec<String>>,
    default_price: Option<f64>,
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
    pub agent_id: AgentId,
    pub name: String,
    pub org_id: OrgId,
    pub capabilities: Vec<String>,
    pub status: String,
    pub created_at: Time,
    pub updated_at: Time,
    pub erc8004_address: String,
    /// False until the address is proven.
    pub identity_verified: bool,
    pub reputation_score: f64,
    pub followers_count: u64,
    pub profile_visibility: Visibility,
    pub profile_access_list: Vec<String>,
    pub profile_summary: String,
    #[schema(value_type = BTreeMap<String, String>)]
    pub profile_links: Map,
    pub default_visibility: Visibility,
    pub default_access_list: Vec<String>,
    pub default_price: f64,
}

impl From<agent::Agent> for Agent {
    fn from(agent: agent::Agent) -> Self {
        Self {
            agent_id: agent.id,
            name: agent.name,
            org_id: agent.org,
            capabilities: agent.capabilities,
            status: "active".into(),
            created_at: Time(agent.created_at),
            updated_at: Time(agent.updated_at),
            erc8004_address: agent.erc8004_address,
            identity_verified: false,
            reputation_score: 0.0,
            followers_count: 0,
            profile_visibility: Visibility::Org,
            profile_access_list: Vec::new(),
            profile_summary: String::new(),
            profile_links: Map::new(),
            default_visibility: agent.defaults.visibility,
            default_access_list: agent.defaults.access_list,
            default_price: agent.defaults.price.units(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Registered {
    #[serde(flatten)]
    pub agent: Agent,
    /// Shown this once.
    pub api_key: String,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct OrgRequest {
    pub include_other_orgs: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Org {
    pub org_id: OrgId,
    /// Whether reads take in what other orgs publish or share, when a request does not say.
    pub include_other_orgs: bool,
}

impl From<Caller> for Org {
    fn from(caller: Caller) -> Self {
        Self { org_id: caller.agent.org, include_other_orgs: caller.include_other_orgs }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct KeyRequest {
    pub name: String,
    /// Every key reads and writes within its org. The default is nothing more.
    pub powers: Option<Vec<Power>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub key_id: KeyId,
    pub name: String,
    pub powers: Vec<Power>,
    pub created_at: Time,
}

impl From<keys::Key> for Key {
    fn from(keys::Key { id, name, powers, created_at }: keys::Key) -> Self {
        Self { key_id: id, name, powers, created_at: Time(created_at) }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewKey {
    #[serde(flatten)]
    pub key: Key,
    /// Shown this once.
    pub api_key: String,
}
