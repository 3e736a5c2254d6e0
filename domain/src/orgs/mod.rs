//! Orgs, with their quotas, storage usage and request counts.

pub mod audit;
pub mod content_policy;
pub mod export;

use chrono::NaiveDate;

use crate::{
    Code, Error, Result,
    core::{
        ids::{KeyId, OrgId},
        principal::Principal,
        time::Timestamp,
    },
    named_enum,
};

named_enum! {
    OrgStatus {
        Active = "active",
        Suspended = "suspended",
        Erasing = "erasing",
        Erased = "erased",
    }
}

impl OrgStatus {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Erasing | Self::Erased)
    }

    pub fn refusal(self) -> Error {
        Code::Suspended.because(format!("this org is {self}; ask the service's operator"))
    }
}

#[derive(Debug, Clone)]
pub struct Org {
    pub id: OrgId,
    pub status: OrgStatus,
    /// Whether reads include other orgs' memories by default.
    pub include_other_orgs: bool,
    /// Whether its text may be sent to the operator's LLM.
    pub use_llm: bool,
    pub quotas: Quotas,
    /// The hash of the org's content policy, if it has set one.
    pub policy_hash: Option<crate::core::sha256::Hash>,
    pub created_at: Timestamp,
}

/// `None` is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quotas {
    pub memories: Option<i64>,
    pub bytes: Option<i64>,
    pub agents: Option<i64>,
    pub requests_per_minute: Option<i64>,
}

/// A partial update: quotas that are `None` keep their value.
#[derive(Debug, Clone, Copy, Default)]
pub struct QuotaChange {
    pub memories: Option<Option<i64>>,
    pub bytes: Option<Option<i64>>,
    pub agents: Option<Option<i64>>,
    pub requests_per_minute: Option<Option<i64>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StorageUsage {
    pub memories: i64,
    pub bytes: i64,
    pub agents: i64,
}

impl StorageUsage {
    pub const AGENT: Self = Self { memories: 0, bytes: 0, agents: 1 };

    pub fn of_memories(memories: usize, bytes: usize) -> Self {
        Self { memories: memories as i64, bytes: bytes as i64, agents: 0 }
    }
}

impl std::ops::Add for StorageUsage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            memories: self.memories + more.memories,
            bytes: self.bytes + more.bytes,
            agents: self.agents + more.agents,
        }
    }
}

impl Quotas {
    pub fn changed(self, change: QuotaChange) -> Self {
        Self {
            memories: change.memories.unwrap_or(self.memories),
            bytes: change.bytes.unwrap_or(self.bytes),
            agents: change.agents.unwrap_or(self.agents),
            requests_per_minute: change.requests_per_minute.unwrap_or(self.requests_per_minute),
        }
    }

    /// The name, limit, current usage and increase of each quota that `added` counts against.
    fn affected(self, held: StorageUsage, added: StorageUsage) -> impl Iterator<Item = (&'static str, i64, i64, i64)> {
        let all = [
            ("memories", self.memories, held.memories, added.memories),
            ("bytes", self.bytes, held.bytes, added.bytes),
            ("agents", self.agents, held.agents, added.agents),
        ];
        all.into_iter().filter_map(|(name, quota, held, added)| Some((name, quota.filter(|_| added > 0)?, held, added)))
    }

    pub fn apply_to(self, added: StorageUsage) -> bool {
        self.affected(StorageUsage::default(), added).next().is_some()
    }

    /// Checks the total that an org would store after an import.
    pub fn must_cover(self, total: StorageUsage) -> Result<()> {
        match self.affected(StorageUsage::default(), total).find(|(_, quota, _, total)| total > quota) {
            Some((name, quota, _, total)) => {
                Err(Code::QuotaExceeded
                    .because(format!("the org's quota of {name} is {quota}, and it would hold {total}")))
            }
            None => Ok(()),
        }
    }

    pub fn must_allow(self, held: StorageUsage, added: StorageUsage) -> Result<()> {
        match self.affected(held, added).find(|(_, quota, held, added)| held + added > *quota) {
            // The message omits current usage, which would tell a member about others' private memories.
            Some((name, quota, _, added)) => Err(Code::QuotaExceeded.because(format!(
                "the org's quota of {name} is {quota}, and has no room for {added} more; delete some, or ask the operator for more"
            ))),
            None => Ok(()),
        }
    }
}

/// Usage counters for one key.
#[derive(Debug, Clone, Copy, Default)]
pub struct RequestCounts {
    pub requests: i64,
    /// Requests that a rate limit refused. They are not among `requests`.
    pub throttled: i64,
    /// Recalls, explanations and packs.
    pub recalls: i64,
    pub memories: i64,
    pub events: i64,
    /// The size of the content of those memories and events.
    pub bytes: i64,
}

impl std::ops::AddAssign for RequestCounts {
    fn add_assign(&mut self, more: Self) {
        self.requests += more.requests;
        self.throttled += more.throttled;
        self.recalls += more.recalls;
        self.memories += more.memories;
        self.events += more.events;
        self.bytes += more.bytes;
    }
}

/// One key's use on one day, in UTC.
#[derive(Debug, Clone)]
pub struct KeyUsage {
    pub day: NaiveDate,
    pub user: Principal,
    /// A person's logins count together, under the id of their agent.
    pub key: KeyId,
    pub key_name: String,
    pub counts: RequestCounts,
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUOTAS: Quotas = Quotas { memories: Some(3), bytes: None, agents: Some(1), requests_per_minute: None };
    const HELD: StorageUsage = StorageUsage { memories: 2, bytes: 900, agents: 5 };

    #[test]
    fn a_quota_can_be_reached_but_not_exceeded() {
        assert_eq!(QUOTAS.must_allow(HELD, StorageUsage::of_memories(1, 10)), Ok(()));
        assert_eq!(QUOTAS.must_allow(HELD, StorageUsage::of_memories(2, 10)).unwrap_err().code, Code::QuotaExceeded);
    }

    #[test]
    fn an_org_over_its_quota_of_agents_cannot_add_one() {
        assert!(QUOTAS.must_allow(HELD, StorageUsage::AGENT).is_err());
    }

    #[test]
    fn quotas_do_not_apply_to_what_they_do_not_count() {
        assert!(!QUOTAS.apply_to(StorageUsage::of_memories(0, 10)));
    }
}
