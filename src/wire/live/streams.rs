//! Event streams.

use cg_domain::memories::{VisibleMemory, claim::VisibleClaim};
use cg_service::live::Event;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};

use super::feed::summary;
use crate::wire::{Flag, Notification, Time};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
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
    let access_attrs = &memory.access_attrs;
    let mut fields = object(json!({
        "memory_id": memory.id,
        "source_agent_id": access_attrs.owner.agent,
        "source_agent_name": memory.author_name,
        "source_org_id": access_attrs.owner.org,
        "origin": access_attrs.owner.org.origin(),
        "visibility": access_attrs.policy.visibility,
        "scope": access_attrs.scope.as_str(),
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
                // The notification's own `event_type` would clash with the stream event's.
                fields.remove("event_type");
                ("NOTIFICATION", at, fields)
            }
        };
        Self { event_type: event_type.into(), timestamp: Time(at), fields }
    }
}
