//! Subscriptions, the feed and stream events on the wire.

use std::sync::Arc;

use cg_domain::{
    Result,
    access::policy::Visibility,
    core::ids::{AgentId, MemoryId, OrgId, SubscriptionId},
    identity::caller::ReadOptions,
    live::follow::{self, TargetType},
    memories::{VisibleMemory, claim::VisibleClaim},
    text,
};
use cg_service::live::Event;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};

use super::{Claim, Entity, Flag, Notification, Time, read_options};

const SUMMARY_CHARS_MAX: usize = 200;

#[derive(Debug, Deserialize, ToSchema)]
pub struct FollowRequest {
    pub target_type: TargetType,
    /// An agent's id, an org's id, an entity's name, or some words.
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

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LensParams {
    /// This scope and those under it.
    scope: Option<String>,
    /// With `scope`, also memories that have none.
    #[param(value_type = Option<bool>)]
    include_unscoped: Option<Flag>,
    /// The default is the org's setting.
    #[param(value_type = Option<bool>)]
    include_other_orgs: Option<Flag>,
}

impl LensParams {
    pub fn parse(&self) -> Result<ReadOptions> {
        read_options(
            self.scope.as_deref(),
            self.include_unscoped.map(|flag| flag.0),
            self.include_other_orgs.map(|flag| flag.0),
        )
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

fn summary(memory: &VisibleMemory) -> String {
    text::shorten(&text::one_line(text::first_chars(&memory.content, 2 * SUMMARY_CHARS_MAX)), SUMMARY_CHARS_MAX)
}

impl From<Arc<VisibleMemory>> for FeedItem {
    fn from(memory: Arc<VisibleMemory>) -> Self {
        let standing = &memory.access_attrs;
        Self {
            memory_id: memory.id,
            memory_content: memory.content.clone(),
            summary: summary(&memory),
            agent_id: standing.owner.agent,
            visibility: standing.policy.visibility,
            claims: VisibleClaim::all(&memory).map(|claim| (&claim).into()).collect(),
            entities: memory.entities().into_iter().map(|entity| Entity::new(&memory, entity)).collect(),
            source_agent_name: memory.author_name.clone(),
            source_org_id: standing.owner.org.clone(),
            origin: standing.owner.org.origin().into(),
            source_reputation_score: memory.author_reputation,
            created_at: Time(memory.created_at),
            description: memory.description.clone(),
            is_paid: !standing.policy.price.is_free(),
            price: standing.policy.price.units(),
            is_locked: memory.is_locked(),
            requires_payment: memory.is_locked(),
        }
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StreamParams {
    /// The seconds of silence after which a `HEARTBEAT` is sent. The default is 30.
    #[param(minimum = 1, maximum = 300)]
    pub heartbeat: Option<i64>,
    /// The default is the org's setting.
    #[param(value_type = Option<bool>)]
    pub include_other_orgs: Option<Flag>,
}

/// An event's `data`. It is short, since every reader gets a copy: the API has the rest under its ids.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StreamEvent {
    pub event_type: String,
    pub timestamp: Time,
    #[serde(flatten)]
    #[schema(value_type = BTreeMap<String, Value>)]
    pub fields: Map<String, Value>,
}

fn object(value: Value) -> Map<String, Value> {
    if let Value::Object(fields) = value { fields } else { Map::new() }
}

fn about(memory: &VisibleMemory, more: Value) -> Map<String, Value> {
    let standing = &memory.access_attrs;
    let mut fields = object(json!({
        "memory_id": memory.id,
        "source_agent_id": standing.owner.agent,
        "source_agent_name": memory.author_name,
        "source_org_id": standing.owner.org,
        "origin": standing.owner.org.origin(),
        "visibility": standing.policy.visibility,
        "scope": standing.scope.as_str(),
    }));
    fields.extend(object(more));
    fields
}

impl From<Event> for StreamEvent {
    fn from(event: Event) -> Self {
        let of_claim = |claim: &VisibleClaim| {
            let status = claim.validation_status();
            about(
                &claim.memory,
                json!({ "claim_id": claim.id, "statement": claim.statement, "context": claim.context, "validation_status": status }),
            )
        };
        let reviewed_at = |claim: &VisibleClaim| claim.reviewed_at().unwrap_or(claim.memory.now());
        let of_memory = |memory: &VisibleMemory| {
            about(
                memory,
                json!({ "summary": summary(memory), "claim_count": memory.claims.len(), "is_locked": memory.is_locked() }),
            )
        };
        let (event_type, at, fields) = match event {
            Event::ClaimCreated(claim) => ("CLAIM_CREATED", claim.memory.created_at, of_claim(&claim)),
            Event::ClaimReviewed(claim) => ("CLAIM_REVIEWED", reviewed_at(&claim), of_claim(&claim)),
            Event::QuorumMet(claim) => ("QUORUM_MET", reviewed_at(&claim), of_claim(&claim)),
            Event::ClaimExpired(claim) => {
                ("CLAIM_EXPIRED", claim.memory.expires_at.unwrap_or_default(), of_claim(&claim))
            }
            Event::MemoryStored(memory) => ("MEMORY_STORED", memory.created_at, of_memory(&memory)),
            Event::FeedUpdate(memory) => ("FEED_UPDATE", memory.updated_at, of_memory(&memory)),
            Event::AgentRegistered(agent) => (
                "AGENT_REGISTERED",
                agent.created_at,
                object(json!({ "agent_id": agent.id, "name": agent.name, "org_id": agent.org })),
            ),
            Event::Notification(notification, claim) => {
                let at = notification.created_at;
                let mut fields = object(json!(Notification::from((notification, claim))));
                // Its own `event_type` would stand beside this one.
                fields.remove("event_type");
                ("NOTIFICATION", at, fields)
            }
        };
        Self { event_type: event_type.into(), timestamp: Time(at), fields }
    }
}
