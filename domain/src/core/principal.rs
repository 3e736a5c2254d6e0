//! Who acts.

use super::ids::{AgentId, OrgId};

/// Who is asking.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Principal {
    pub org: OrgId,
    pub agent: AgentId,
}

impl Principal {
    /// The service's operator, as the audit trail of an org shows them.
    pub fn operator(org: &OrgId) -> Self {
        Self { org: org.clone(), agent: AgentId(uuid::Uuid::nil()) }
    }

    /// Whether an access list's entry means this caller.
    pub fn is_named_by(&self, grantee: &str) -> bool {
        grantee == self.org.as_str() || grantee.parse() == Ok(self.agent)
    }
}
