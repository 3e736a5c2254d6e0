//! Agents, and the caller that a key stands for.

use crate::{
    Code, Result,
    access::{Principal, Reach},
    ids::{AgentId, OrgId},
    keys::{Key, Power},
    limits::{self, LIST_ITEMS_MAX, NAME_CHARS_MAX},
    policy::{Policy, PolicyChange},
    scope::ScopeFilter,
    time::Timestamp,
};

#[derive(Debug, Clone)]
pub struct Agent {
    pub id: AgentId,
    pub org: OrgId,
    pub name: String,
    pub capabilities: Vec<String>,
    pub erc8004_address: String,
    /// The policy of a memory whose store sets none.
    pub defaults: Policy,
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
}

/// On whose word an agent joins an org.
#[derive(Debug, Clone)]
pub enum Sponsor {
    Admin,
    /// The new agent's key gets the powers of the member's, and no more.
    Member(Principal, Vec<Power>),
    /// Nobody's: enough to found an org on a local service, never to join one.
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
            defaults: Policy::default().changed(&registration.defaults, "default_")?,
            created_at: now,
            updated_at: now,
        })
    }

    pub fn principal(&self) -> Principal {
        Principal { org: self.org.clone(), agent: self.id }
    }
}

/// How far the logs had got at some moment.
#[derive(Debug, Clone, Copy, Default)]
pub struct LogHeads {
    pub changes: i64,
    pub exchange: i64,
}

/// An authenticated agent, as it stood when its request arrived.
#[derive(Debug, Clone)]
pub struct Caller {
    pub agent: Agent,
    pub key: Key,
    /// Whether its org's reads take in other orgs' memories when a request does not say.
    pub include_other_orgs: bool,
    /// A read must see every write up to these.
    pub heads: LogHeads,
}

impl Caller {
    pub fn principal(&self) -> Principal {
        self.agent.principal()
    }

    pub fn must_have(&self, power: Power) -> Result<()> {
        let deed = match power {
            _ if self.key.powers.contains(&power) => return Ok(()),
            Power::Publish => "publish or share outside its org",
            Power::Manage => "manage agents, keys or settings",
        };
        Err(Code::Forbidden.because(format!("this key may not {deed}")))
    }

    /// A request may name its acting agent, but only as the key's owner.
    pub fn must_be(&self, named: Option<&str>) -> Result<()> {
        match named {
            Some(named) if !named.is_empty() && named.parse() != Ok(self.agent.id) => {
                Err(Code::Forbidden.at("agent_id", "is not the agent that this key belongs to"))
            }
            _ => Ok(()),
        }
    }

    pub fn reach(&self, lens: &Lens, now: Timestamp) -> Reach {
        let other_orgs = lens.other_orgs.unwrap_or(self.include_other_orgs);
        Reach { reader: self.principal(), scopes: lens.scopes.clone(), other_orgs, now }
    }
}

/// How a request narrows what its caller may read.
#[derive(Debug, Clone, Default)]
pub struct Lens {
    pub scopes: ScopeFilter,
    pub other_orgs: Option<bool>,
}
