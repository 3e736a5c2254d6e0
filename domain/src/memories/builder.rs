//! Builds memories for tests.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    Memory, VisibleMemory,
    attributes::{DerivationRule, Stability},
    votes::{Verdict, Vote},
};
use crate::{
    access::{policy::Visibility, scope::Scope},
    core::{
        ids::{AgentId, OrgId},
        principal::Principal,
        time::Timestamp,
    },
};

pub const HOME_ORG: &str = "acme";

#[derive(Debug, Clone)]
pub struct MemoryBuilder(Memory);

/// A memory by author 1 that is open to all of `HOME_ORG`, stored at the Unix epoch.
pub fn memory(content: &str) -> MemoryBuilder {
    let mut memory = Memory::clone(&super::draft::tests::visible_memory(content));
    memory.access_attrs.owner.org = OrgId::stored(HOME_ORG);
    memory.created_at = Timestamp::UNIX_EPOCH;
    memory.occurred_at = Timestamp::UNIX_EPOCH;
    MemoryBuilder(memory).author(1).visibility(Visibility::Org)
}

/// The number that `MemoryBuilder::build` was given.
pub fn number_of(memory: &Memory) -> usize {
    memory.id.0.as_u128() as usize
}

impl MemoryBuilder {
    pub fn with(mut self, change: impl FnOnce(&mut Memory)) -> Self {
        change(&mut self.0);
        self
    }

    pub fn author(self, number: u128) -> Self {
        self.with(|memory| memory.access_attrs.owner.agent = AgentId(Uuid::from_u128(number)))
    }

    pub fn published_by(self, org: &str) -> Self {
        self.with(|memory| memory.access_attrs.owner.org = OrgId::stored(org)).visibility(Visibility::Published)
    }

    pub fn visibility(self, visibility: Visibility) -> Self {
        self.with(|memory| memory.access_attrs.policy.visibility = visibility)
    }

    pub fn scope(self, path: &str) -> Self {
        self.with(|memory| memory.access_attrs.scope = Scope::stored(path.into()))
    }

    pub fn stability(self, stability: Stability) -> Self {
        self.with(|memory| memory.attributes.stability = stability)
    }

    pub fn made_by(self, rule: DerivationRule) -> Self {
        self.with(|memory| memory.attributes.made_by = Some(rule))
    }

    pub fn uses(self, uses: i32) -> Self {
        self.with(|memory| memory.usage.uses = uses)
    }

    pub fn boost(self, boost: f64) -> Self {
        self.with(|memory| memory.usage.boost = boost)
    }

    pub fn promoted(self) -> Self {
        self.with(|memory| memory.claims[0].promoted = true)
    }

    pub fn attested(self) -> Self {
        self.vote(Verdict::Attested)
    }

    pub fn trusted(self) -> Self {
        self.attested().with(|memory| memory.claims[0].trusted_from = Some(Timestamp::UNIX_EPOCH))
    }

    pub fn challenged(self) -> Self {
        self.vote(Verdict::Challenged)
    }

    fn vote(self, decision: Verdict) -> Self {
        let vote = Vote {
            reviewer: AgentId(Uuid::max()),
            on_behalf_of: None,
            decision,
            reason: String::new(),
            at: Timestamp::UNIX_EPOCH,
            is_replaced: false,
            is_by_person: false,
        };
        self.with(|memory| memory.claims[0].votes.push(vote))
    }

    /// The memory as `HOME_ORG` sees it. Its id and its claims' ids are derived from `number`.
    pub fn build(&self, number: usize) -> Arc<VisibleMemory> {
        let mut memory = self.0.clone();
        memory.id = Uuid::from_u128(number as u128).into();
        for (position, claim) in (1..).zip(&mut memory.claims) {
            claim.id = Uuid::from_u64_pair(position, number as u64).into();
        }
        let reader = Principal::new(OrgId::stored(HOME_ORG), memory.access_attrs.owner.agent);
        Arc::new(memory.visible_to(&reader, Timestamp::UNIX_EPOCH).unwrap())
    }
}
