//! Standing questions, and the notifications of claims that answer them.

use crate::{
    Result,
    access::Principal,
    caller::LogHeads,
    claim::Claim,
    ids::{ClaimId, MemoryId, NotificationId, WatchId},
    limits::{self, LABEL_CHARS_MAX},
    memory::{Map, Seen},
    text::{
        entities::alias_key,
        secrets::{self, Masked},
        terms,
    },
    time::Timestamp,
};

pub const WATCHES_PER_AGENT_MAX: usize = 200;

#[derive(Debug, Clone)]
pub struct Watch {
    pub id: WatchId,
    pub owner: Principal,
    pub name: String,
    pub query: String,
    pub filters: Map,
    pub active: bool,
    /// How far the logs have been searched for it.
    pub seen: LogHeads,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Notification {
    pub id: NotificationId,
    pub watch: WatchId,
    pub memory: MemoryId,
    pub claim: ClaimId,
    pub delivered: bool,
    pub created_at: Timestamp,
}

impl Watch {
    /// Checks the limits, and masks secrets.
    pub fn checked(mut self) -> Result<Self> {
        limits::at_most_chars("query", &self.query, LABEL_CHARS_MAX)?;
        limits::at_most_chars("name", &self.name, LABEL_CHARS_MAX)?;
        limits::map("filters", &self.filters)?;
        Masked::default().mask_map(&mut self.filters);
        Ok(Self { name: secrets::masked(&self.name), query: secrets::masked(&self.query), ..self })
    }

    /// The claims that share a word with the query and pass the filters. An empty query matches all.
    pub fn matches<'a>(&self, memory: &'a Seen) -> Vec<&'a Claim> {
        let (terms, standing) = (terms::of_query(&self.query), &memory.standing);
        let passes = |claim: &Claim, key: &str, value: &str| match key {
            "source_agent_id" => value.parse() == Ok(standing.owner.agent),
            "visibility" => value == standing.policy.visibility.as_str(),
            "claim_type" => value == claim.kind(),
            "validation_status" => value == claim.status(memory, memory.now()).as_str(),
            "entity" => claim.entities.iter().any(|entity| entity.key == alias_key(value)),
            "scope" => crate::scope::Scope::parse(value).is_ok_and(|scope| scope.contains(&standing.scope)),
            _ => true,
        };
        let shares_a_word = |claim: &Claim| terms::bag(&claim.statement).counts.keys().any(|term| terms.contains(term));
        let claims = memory.claims.iter().filter(|_| memory.is_readable() && memory.created_at >= self.created_at);
        (claims.filter(|claim| self.filters.iter().all(|(key, value)| passes(claim, key, value))))
            .filter(|claim| self.query.trim().is_empty() || shares_a_word(claim))
            .collect()
    }
}
