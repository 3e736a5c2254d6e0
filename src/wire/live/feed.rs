//! Subscriptions and the feed.

use std::sync::Arc;

use cg_domain::{
    access::policy::Visibility,
    core::ids::{AgentId, MemoryId, OrgId, SubscriptionId},
    live::follow::{self, TargetType},
    memories::{VisibleMemory, claim::VisibleClaim},
    text,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Claim, Entity, OneOf, Time};

const SUMMARY_CHARS_MAX: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct FollowRequest {
    #[schemars(with = "OneOf<TargetType>")]
    pub target_type: TargetType,
    /// An agent's id, an org's id, an entity's name, or some words.
    #[schemars(description = "An id, a name, or some words.")]
    pub target_id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Subscription {
    pub subscription_id: SubscriptionId,
    pub follower_agent_id: AgentId,
    pub target_type: TargetType,
    pub target_id: String,
    pub created_at: Time,
    /// Always true: one that has ended is deleted.
    pub active: bool,
}

impl From<follow::Subscription> for Subscription {
    fn from(follow::Subscription { id, follower, target, created_at }: follow::Subscription) -> Self {
        let created_at = Time(created_at);
        Self {
            subscription_id: id,
            follower_agent_id: follower,
            target_type: target.kind,
            target_id: target.name,
            created_at,
            active: true,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FeedItem {
    pub memory_id: MemoryId,
    /// Empty when locked, as is `summary`.
    pub memory_content: String,
    /// The start of the content, on one line.
    pub summary: String,
    pub agent_id: AgentId,
    pub visibility: Visibility,
    pub claims: Vec<Claim>,
    pub entities: Vec<Entity>,
    pub source_agent_name: String,
    pub source_org_id: OrgId,
    /// The address of the instance that it came from. Empty for this one.
    pub origin: String,
    pub source_reputation_score: f64,
    pub created_at: Time,
    /// It has a price.
    pub is_paid: bool,
    pub price: f64,
    /// What its seller tells strangers of it.
    pub description: String,
    pub is_locked: bool,
    pub requires_payment: bool,
}

pub(super) fn summary(memory: &VisibleMemory) -> String {
    text::shorten(&text::one_line(text::first_chars(&memory.content, 2 * SUMMARY_CHARS_MAX)), SUMMARY_CHARS_MAX)
}

impl From<Arc<VisibleMemory>> for FeedItem {
    fn from(memory: Arc<VisibleMemory>) -> Self {
        let access_attrs = &memory.access_attrs;
        Self {
            memory_id: memory.id,
            memory_content: memory.content.clone(),
            summary: summary(&memory),
            agent_id: access_attrs.owner.agent,
            visibility: access_attrs.policy.visibility,
            claims: VisibleClaim::all(&memory).map(|claim| (&claim).into()).collect(),
            entities: memory.entities().into_iter().map(|entity| Entity::new(&memory, entity)).collect(),
            source_agent_name: memory.author_name.clone(),
            source_org_id: access_attrs.owner.org.clone(),
            origin: access_attrs.owner.org.origin().into(),
            source_reputation_score: memory.author_reputation,
            created_at: Time(memory.created_at),
            description: memory.description.clone(),
            is_paid: !access_attrs.policy.price.is_free(),
            price: access_attrs.policy.price.units(),
            is_locked: memory.is_locked(),
            requires_payment: memory.is_locked(),
        }
    }
}
