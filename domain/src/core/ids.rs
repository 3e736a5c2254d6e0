//! Typed ids. On the wire each is a prefix, `_` and 32 hex digits.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::limits;
use crate::{Code, Error, Result};

macro_rules! ids {
    ($($name:ident = $prefix:literal, $what:literal;)+) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
        #[serde(try_from = "String", into = "String")]
        #[schema(value_type = String)]
        pub struct $name(pub Uuid);

        impl $name {
            pub const PREFIX: &str = concat!($prefix, "_");

            pub fn not_found() -> Error {
                Error::not_found($what)
            }
        }

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{}{}", Self::PREFIX, self.0.simple())
            }
        }

        /// A malformed id gives the same error as an unknown one: not found.
        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let digits = text.strip_prefix(Self::PREFIX).filter(|digits| is_id(digits));
                digits.and_then(|digits| Uuid::try_parse(digits).ok()).map(Self).ok_or_else(Self::not_found)
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse().map_err(|_| format!("expected `{}` and 32 hex digits", Self::PREFIX))
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }
    )+};
}

/// Only lower case is accepted, because access lists are also compared as text.
fn is_id(digits: &str) -> bool {
    digits.len() == 32 && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

ids! {
    AgentId = "agt", "agent";
    MemoryId = "mem", "memory";
    ClaimId = "clm", "claim";
    EntityId = "ent", "entity";
    PackId = "cpk", "context pack";
    JobId = "job", "job";
    AuditId = "aud", "audit entry";
    KeyId = "key", "key";
    InvitationId = "inv", "invitation";
    SessionId = "ses", "session";
    EventId = "evt", "event";
    CheckpointId = "chk", "checkpoint";
    DeltaPackId = "dpk", "delta pack";
    SubscriptionId = "sub", "subscription";
    VerdictId = "vrd", "verdict";
    TaskId = "rev", "review task";
    WatchId = "qry", "watch";
    NotificationId = "ntf", "notification";
    LinkId = "lnk", "link";
    WorkflowId = "wfl", "workflow";
    PeerId = "fed", "peer";
    PurchaseId = "pur", "purchase";
    ProtocolTaskId = "tsk", "task or checkout";
}

/// An org's name. An org is a tenant, and its name is part of the key of each of its rows.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(value_type = String)]
pub struct OrgId(Arc<str>);

impl OrgId {
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        let name = limits::name(field, text)?;
        // Access lists mix org names with agent ids, and `_` is reserved for the service's own orgs.
        if name.starts_with('_') || name.to_ascii_lowercase().starts_with(AgentId::PREFIX) {
            return Err(Code::InvalidValue.at(field, "must not start with `_` or `agt_`"));
        }
        // A URL's path cannot hold these.
        if matches!(name, "." | "..") {
            return Err(Code::InvalidValue.at(field, "must not be `.` or `..`"));
        }
        if name.contains("://") {
            return Err(Code::InvalidValue.at(field, "must not hold `://`, which marks the orgs of other instances"));
        }
        Ok(Self(name.into()))
    }

    /// The local name for the org `name` of the instance at `origin`. No local org can have such a name.
    pub fn remote(origin: &str, name: &str) -> Self {
        Self(format!("{origin}/{name}").into())
    }

    pub fn is_remote(&self) -> bool {
        self.0.contains("://")
    }

    /// The URL of the instance that the org belongs to. Empty for a local org.
    pub fn origin(&self) -> &str {
        let end = self.0.match_indices('/').nth(2).filter(|_| self.is_remote());
        end.and_then(|(at, _)| self.0.get(..at)).unwrap_or_default()
    }

    /// Wraps a name from storage without validating it again.
    pub fn stored(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for OrgId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_round_trips_through_text() {
        let id = MemoryId(Uuid::from_u128(0xabc));
        assert_eq!(id.to_string(), "mem_00000000000000000000000000000abc");
        assert_eq!(id.to_string().parse(), Ok(id));
    }

    #[test]
    fn an_id_of_another_kind_is_not_found() {
        let id = MemoryId(Uuid::from_u128(0xabc));
        assert_eq!(id.to_string().parse::<ClaimId>(), Err(ClaimId::not_found()));
    }

    #[test]
    fn a_malformed_id_is_not_found() {
        assert_eq!("mem_000000000000".parse::<MemoryId>(), Err(MemoryId::not_found()));
    }

    #[test]
    fn a_reserved_or_malformed_org_name_is_refused() {
        for name in ["agt_1", " AGT_1", "_system", "", "a\nb"] {
            assert!(OrgId::parse("org_id", name).is_err(), "{name:?}");
        }
    }

    #[test]
    fn an_org_name_is_trimmed() {
        assert_eq!(OrgId::parse("org_id", " Acme Inc ").unwrap().as_str(), "Acme Inc");
    }
}
