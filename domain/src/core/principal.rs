//! The identity that access checks and audit entries refer to.

use super::{
    ids::{AgentId, OrgId},
    user::Users,
};

/// An agent, its org, and the end users that it acts for. One agent that acts for two users is two principals.
#[derive(Debug, Clone, Eq)]
pub struct Principal {
    pub org: OrgId,
    pub agent: AgentId,
    pub users: Users,
    /// The user holds the key, and so is not trusted with what only the agent may read. It is no part of the identity.
    pub is_end_user: bool,
}

impl PartialEq for Principal {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_agent(other) && self.users == other.users
    }
}

impl std::hash::Hash for Principal {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.org, self.agent, &self.users).hash(state);
    }
}

impl Principal {
    /// An agent that acts for no user.
    pub fn new(org: OrgId, agent: AgentId) -> Self {
        Self { org, agent, users: Users::None, is_end_user: false }
    }

    /// The service's operator, as recorded in an org's audit trail.
    pub fn operator(org: &OrgId) -> Self {
        Self::new(org.clone(), AgentId(uuid::Uuid::nil()))
    }

    pub fn acting_for(self, users: Users) -> Self {
        Self { users, ..self }
    }

    /// Whether the two are one agent, whomever each acts for.
    pub fn is_same_agent(&self, other: &Self) -> bool {
        self.agent == other.agent && self.org == other.org
    }

    /// The entries of an access list that would name it. The org comes first.
    pub fn names(&self) -> Vec<String> {
        [self.org.to_string()].into_iter().chain((!self.is_end_user).then(|| self.agent.to_string())).collect()
    }

    /// Whether an access list's entry is this agent or its org.
    pub fn is_named_by(&self, grantee: &str) -> bool {
        grantee == self.org.as_str() || (!self.is_end_user && grantee.parse() == Ok(self.agent))
    }
}
