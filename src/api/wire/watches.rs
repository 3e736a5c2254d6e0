//! Reviews, watches and notifications on the wire.

use std::collections::BTreeMap;

use cg_domain::{
    claim::SeenClaim,
    ids::{AgentId, ClaimId, NotificationId, WatchId},
    named_enum, review, watch,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Flag, Time};

#[derive(Debug, Deserialize, ToSchema)]
pub struct ReviewRequest {
    pub claim_id: String,
    #[schema(inline)]
    pub decision: review::Verdict,
    pub reason: Option<String>,
    /// If given, the id of the key's own agent.
    pub reviewer_agent_id: Option<String>,
}

named_enum! {
    DeliveryMode {
        #[serde(alias = "websocket", alias = "a2a")]
        Pull = "pull",
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct WatchRequest {
    /// A claim matches when it shares a word with this. An empty query matches all.
    pub query: String,
    /// The default is the query.
    pub name: Option<String>,
    #[serde(rename = "delivery_mode")]
    _delivery_mode: Option<DeliveryMode>,
    /// `source_agent_id`, `claim_type`, `validation_status`, `visibility`, `entity` and `scope` narrow it. Others are kept.
    pub filters: Option<BTreeMap<String, String>>,
    pub agent_id: Option<String>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WatchParams {
    #[param(value_type = Option<bool>)]
    pub include_inactive: Option<Flag>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NotificationParams {
    /// Mark this page's notifications as delivered.
    #[param(value_type = Option<bool>)]
    pub mark_delivered: Option<Flag>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Watch {
    pub query_id: WatchId,
    pub agent_id: AgentId,
    pub name: String,
    pub query: String,
    pub filters: BTreeMap<String, String>,
    pub delivery_mode: DeliveryMode,
    /// `active` or `inactive`.
    pub status: String,
    pub created_at: Time,
    pub updated_at: Time,
}

impl From<watch::Watch> for Watch {
    fn from(watch: watch::Watch) -> Self {
        Self {
            query_id: watch.id,
            agent_id: watch.owner.agent,
            name: watch.name,
            query: watch.query,
            filters: watch.filters,
            delivery_mode: DeliveryMode::Pull,
            status: if watch.active { "active" } else { "inactive" }.into(),
            created_at: Time(watch.created_at),
            updated_at: Time(watch.updated_at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Notification {
    pub notification_id: NotificationId,
    pub query_id: WatchId,
    pub agent_id: AgentId,
    pub claim_id: ClaimId,
    pub event_type: String,
    /// The claim's statement.
    pub message: String,
    pub source_agent_name: String,
    pub delivered: bool,
    pub created_at: Time,
}

impl Notification {
    pub fn new((notification, claim): (watch::Notification, SeenClaim), owner: AgentId) -> Self {
        Self {
            notification_id: notification.id,
            query_id: notification.watch,
            agent_id: owner,
            claim_id: claim.id,
            event_type: "claim.matched".into(),
            message: claim.in_full(),
            source_agent_name: claim.memory.author_name.clone(),
            delivered: notification.delivered,
            created_at: Time(notification.created_at),
        }
    }
}
