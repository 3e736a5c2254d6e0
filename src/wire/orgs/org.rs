//! Orgs, their settings and their quotas.

use cg_domain::{
    Result,
    core::{ids::OrgId, limits},
    orgs::{OrgStatus, QuotaChange},
};
use cg_service::orgs;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Invited, Time};

/// Exact in JSON, and far from overflow.
const QUOTA_MAX: i64 = 1 << 53;
pub const UNLIMITED: i64 = -1;

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrgRequest {
    pub include_other_orgs: Option<bool>,
    pub use_llm: Option<bool>,
}

impl From<OrgRequest> for orgs::OrgSettings {
    fn from(OrgRequest { include_other_orgs, use_llm }: OrgRequest) -> Self {
        Self { include_other_orgs, use_llm }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ErasureRequest {
    /// The caller's own org, to confirm.
    pub org_id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Org {
    pub org_id: OrgId,
    pub status: OrgStatus,
    /// Whether reads take in what other orgs publish or share, when a request does not say.
    pub include_other_orgs: bool,
    /// Whether its text may be sent to the operator's LLM.
    pub use_llm: bool,
    pub quotas: Quotas,
    /// Without the scope `manage`, only the memories that the caller may see, and the bytes of their text.
    pub holdings: Holdings,
    pub created_at: Time,
}

/// -1 is no limit.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Quotas {
    pub memories: i64,
    pub bytes: i64,
    pub agents: i64,
    pub requests_per_minute: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Holdings {
    pub memories: i64,
    /// Of memories and sessions.
    pub bytes: i64,
    /// People count too, and deleted agents do not.
    pub agents: i64,
}

impl From<(cg_domain::orgs::Org, cg_domain::orgs::StorageUsage)> for Org {
    fn from(
        (org, cg_domain::orgs::StorageUsage { memories, bytes, agents }): (
            cg_domain::orgs::Org,
            cg_domain::orgs::StorageUsage,
        ),
    ) -> Self {
        let quotas = Quotas {
            memories: org.quotas.memories.unwrap_or(UNLIMITED),
            bytes: org.quotas.bytes.unwrap_or(UNLIMITED),
            agents: org.quotas.agents.unwrap_or(UNLIMITED),
            requests_per_minute: org.quotas.requests_per_minute.unwrap_or(UNLIMITED),
        };
        Self {
            org_id: org.id,
            status: org.status,
            include_other_orgs: org.include_other_orgs,
            use_llm: org.use_llm,
            quotas,
            holdings: Holdings { memories, bytes, agents },
            created_at: Time(org.created_at),
        }
    }
}

/// -1 lifts a limit. What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct QuotaRequest {
    pub memories: Option<i64>,
    pub bytes: Option<i64>,
    pub agents: Option<i64>,
    pub requests_per_minute: Option<i64>,
}

impl QuotaRequest {
    pub fn parse(self) -> Result<QuotaChange> {
        let read = |field, given, least| match given {
            None => Ok(None),
            Some(UNLIMITED) => Ok(Some(None)),
            Some(quota) => limits::within(field, quota, least..=QUOTA_MAX).map(|quota| Some(Some(quota))),
        };
        Ok(QuotaChange {
            memories: read("memories", self.memories, 0)?,
            bytes: read("bytes", self.bytes, 0)?,
            agents: read("agents", self.agents, 0)?,
            // With a rate of 0, the org could not even export its data.
            requests_per_minute: read("requests_per_minute", self.requests_per_minute, 1)?,
        })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrgRequest {
    pub org_id: String,
    pub owner_email: Option<String>,
    pub quotas: Option<QuotaRequest>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedOrg {
    #[serde(flatten)]
    pub org: Org,
    pub invited: Option<Invited>,
}

/// Reads a quota as people write it, such as `100k`, `2GiB` or `none`.
pub fn parse_amount(text: &str) -> Result<i64, &'static str> {
    let text = text.trim().to_lowercase().replace('_', "");
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let factor: i64 = match unit.trim() {
        "none" | "unlimited" if digits.is_empty() => return Ok(UNLIMITED),
        "" | "b" => 1,
        "k" | "kb" => 1_000,
        "m" | "mb" => 1_000_000,
        "g" | "gb" => 1_000_000_000,
        "kib" => 1 << 10,
        "mib" => 1 << 20,
        "gib" => 1 << 30,
        _ => return Err("expected a whole number such as 5000, 500MB or 2GiB, or `none`"),
    };
    digits.parse().ok().and_then(|count| factor.checked_mul(count)).ok_or("expected a whole number")
}

#[cfg(test)]
mod tests {
    use super::parse_amount;

    #[test]
    fn amounts_take_units() {
        assert_eq!(
            ["5000", "50k", "500 MB", "2GiB", "None"].map(parse_amount),
            [5_000, 50_000, 500_000_000, 2 << 30, -1].map(Ok)
        );
    }

    #[test]
    fn malformed_amounts_are_refused() {
        assert!(["1,500", "1.5GB", "-1", "GB", "", "99999999999GB"].iter().all(|text| parse_amount(text).is_err()));
    }
}
