//! Subscriptions to agents, orgs, entities and topics, and the ranking of the resulting feed.

use std::collections::HashSet;

use chrono::TimeDelta;

use crate::{
    Code, Result,
    core::{
        ids::{AgentId, OrgId, SubscriptionId},
        limits,
        time::Timestamp,
    },
    memories::{ValidationStatus, VisibleMemory},
    named_enum,
    text::{
        entities::alias_key,
        secrets,
        terms::{self, Term},
    },
};

/// In the feed, a full reputation ranks a memory as this much newer, and a challenge as this much older.
const TRUST_WEIGHT: TimeDelta = TimeDelta::hours(24);

named_enum! {
    TargetType {
        Agent = "agent",
        Org = "org",
        Entity = "entity",
        Topic = "topic",
    }
}

#[derive(Debug, Clone)]
pub struct FollowTarget {
    pub kind: TargetType,
    pub name: String,
}

impl FollowTarget {
    pub fn parse(kind: TargetType, name: &str) -> Result<Self> {
        // The name of a peer's org starts with the peer's address.
        let origin =
            if kind == TargetType::Org { OrgId::stored(name.trim()).origin().to_owned() } else { String::new() };
        let rest = limits::name("target_id", name.trim().strip_prefix(&origin).unwrap_or(name))?;
        let target = Self { kind, name: secrets::masked(&format!("{origin}{rest}")) };
        if kind == TargetType::Topic && terms::of_query(name).is_empty() {
            return Err(Code::BrokenRule.at("target_id", "must have a word that carries meaning"));
        }
        Ok(target)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.kind == other.kind
            && match self.kind {
                TargetType::Agent | TargetType::Org => self.name == other.name,
                TargetType::Entity | TargetType::Topic => alias_key(&self.name) == alias_key(&other.name),
            }
    }
}

#[derive(Debug, Clone)]
pub struct Subscription {
    pub id: SubscriptionId,
    pub follower: AgentId,
    pub target: FollowTarget,
    pub created_at: Timestamp,
}

/// All of one agent's subscriptions, ready for matching.
#[derive(Debug, Clone, Default)]
pub struct Interests {
    pub agents: Vec<AgentId>,
    pub orgs: Vec<String>,
    pub entities: Vec<String>,
    pub topics: Vec<String>,
    terms: HashSet<Term>,
}

impl Interests {
    pub fn new(subscriptions: Vec<Subscription>) -> Self {
        let mut all = Self::default();
        for FollowTarget { kind, name } in subscriptions.into_iter().map(|it| it.target) {
            match kind {
                TargetType::Agent => all.agents.extend(name.parse::<AgentId>()),
                TargetType::Org => all.orgs.push(name),
                TargetType::Entity => all.entities.push(alias_key(&name)),
                TargetType::Topic => {
                    all.terms.extend(terms::of_query(&name));
                    all.topics.push(name);
                }
            }
        }
        all
    }

    /// A locked memory has no text here, so it can match only by its author or org.
    pub fn include(&self, memory: &VisibleMemory) -> bool {
        let owner = &memory.access_attrs.owner;
        let is_open = memory.is_readable() || memory.is_locked();
        is_open
            && (self.agents.contains(&owner.agent)
                || self.orgs.iter().any(|org| org == owner.org.as_str())
                || memory
                    .claims
                    .iter()
                    .flat_map(|claim| &claim.entities)
                    .any(|entity| self.entities.contains(&entity.key))
                || (!self.terms.is_empty()
                    && terms::bag(&memory.content).counts.keys().any(|term| self.terms.contains(term))))
    }
}

/// The feed's sort key, latest first. It does not depend on the time of the request, so pages are consistent.
pub fn feed_rank(memory: &VisibleMemory) -> Timestamp {
    let is_challenged = memory.validation_status(memory.now()) == ValidationStatus::Challenged;
    let trust = memory.author_reputation - f64::from(is_challenged);
    memory.created_at + TimeDelta::seconds((trust * TRUST_WEIGHT.as_seconds_f64()) as i64)
}
