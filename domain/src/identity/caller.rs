//! The authenticated caller of a request, and its permission checks.

use super::{
    agent::Agent,
    keys::{Key, KeyScope},
    people::Role,
};
use crate::{
    Code, Result,
    access::{ReadContext, scope::ScopeFilter},
    core::{
        principal::Principal,
        time::Timestamp,
        user::{UserId, Users},
    },
    orgs::{Org, OrgStatus},
};

/// The latest position of each log at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LogHeads {
    pub changes: i64,
    pub exchange: i64,
    pub notifications: i64,
}

/// An authenticated agent, as it was when its request arrived.
#[derive(Debug, Clone)]
pub struct Caller {
    pub agent: Agent,
    pub org: Org,
    /// The key, with its scopes and expiry narrowed by the agent's role and by the token, if one was used.
    pub key: Key,
    /// The user that the key is bound to, or else whomever the request names.
    pub users: Users,
    /// The id of the key that signed the token, if one was used.
    pub token_signer: Option<String>,
    /// A read must see every write up to these positions.
    pub heads: LogHeads,
    /// How many times text has been erased from the agent's sessions.
    pub erasures: i64,
    /// The request came from the console.
    pub is_in_console: bool,
}

impl Caller {
    pub fn principal(&self) -> Principal {
        Principal { is_end_user: self.key.user.is_some(), ..self.agent.principal().acting_for(self.users.clone()) }
    }

    /// The caller of a request that names `user`.
    pub fn for_user(&self, user: Option<UserId>) -> Result<Self> {
        Ok(Self { users: self.users.narrowed_to(user)?, ..self.clone() })
    }

    pub fn user(&self) -> Result<&UserId> {
        self.users.id().ok_or_else(|| Code::MissingField.at("user_id", "is required"))
    }

    /// Every operation on an org's data starts with this.
    pub fn must_have(&self, scope: KeyScope) -> Result<()> {
        self.must_be_active()?;
        match self.agent.role.filter(|role| self.key.is_login && !role.scopes().contains(&scope)) {
            Some(role) => {
                Err(Code::Forbidden.because(format!("your role, {role}, may not {}", scope.action_description())))
            }
            None => self.key.must_have(scope),
        }
    }

    /// For a write whose reply includes stored data.
    pub fn must_read_and(&self, scope: KeyScope) -> Result<()> {
        self.must_have(scope).and_then(|()| self.must_have(KeyScope::Read))
    }

    pub fn must_be_active(&self) -> Result<()> {
        if self.org.status == OrgStatus::Active { Ok(()) } else { Err(self.org.status.refusal()) }
    }

    pub fn manages(&self) -> bool {
        self.key.scopes.contains(&KeyScope::Manage)
    }

    /// An owner's key without the `manage` scope, such as a coding tool's, does not have owner rights.
    pub fn is_owner(&self) -> bool {
        self.agent.role == Some(Role::Owner) && self.manages()
    }

    /// Whether a person makes the request, and not a program with their key. A coding tool's key can open the console
    /// too, but it does not manage.
    pub fn is_person(&self) -> bool {
        self.key.is_login || (self.is_in_console && self.agent.role.is_some() && self.manages())
    }

    pub fn must_be_owner(&self) -> Result<()> {
        if self.is_owner() { Ok(()) } else { Err(Code::Forbidden.because("only an owner of the org may do this")) }
    }

    /// Checks that the caller may manage an agent that has this role.
    pub fn must_outrank(&self, role: Option<Role>) -> Result<()> {
        self.must_have(KeyScope::Manage)?;
        if role == Some(Role::Owner) { self.must_be_owner() } else { Ok(()) }
    }

    /// A role grants its scopes permanently, so the caller's key must have those scopes and must not expire.
    pub fn must_be_able_to_give(&self, role: Role) -> Result<()> {
        self.must_outrank(Some(role))?;
        role.scopes().iter().try_for_each(|scope| self.must_have(*scope))?;
        match self.key.max_child_expiry() {
            Some(_) => Err(Code::Forbidden.because("this key may not give anyone a role, because it expires")),
            None => Ok(()),
        }
    }

    /// If a request names an `agent_id`, it must be the agent that owns the key.
    pub fn must_be(&self, named: Option<&str>) -> Result<()> {
        match named {
            Some(named) if !named.is_empty() && named.parse() != Ok(self.agent.id) => {
                Err(Code::Forbidden.at("agent_id", "is not the agent that this key belongs to"))
            }
            _ => Ok(()),
        }
    }

    pub fn read_context(&self, read_options: &ReadOptions, now: Timestamp) -> ReadContext {
        // What strangers publish must not reach an application's prompts unless it asks for that.
        let other_orgs = read_options.other_orgs.unwrap_or(self.org.include_other_orgs && self.users.id().is_none());
        ReadContext { reader: self.principal(), scopes: read_options.scopes.clone(), other_orgs, now }
    }
}

/// How a request narrows what its caller may read.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub scopes: ScopeFilter,
    pub other_orgs: Option<bool>,
}

impl ReadOptions {
    pub fn of_every_org() -> Self {
        Self { other_orgs: Some(true), ..Self::default() }
    }
}
