//! The identity that access checks and audit entries refer to.

use super::ids::{AgentId, OrgId};

/// An agent and its org.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Principal {
    pub org: OrgId,
    pub agent: AgentId,
}

impl Principal {
    /// The service's operator, as recorded in an org's audit trail.
    pub fn operator(org: &OrgId) -> Self {
        Self { org: org.clone(), agent: AgentId(uuid::Uuid::nil()) }
    }

    /// Whether an access list's entry is this agent or its org.
    pub fn is_named_by(&self, grantee: &str) -> bool {
        grantee == self.org.as_str() || grantee.parse() == Ok(self.agent)
    }
}
