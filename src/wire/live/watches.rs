//! Watches, notifications and webhook bodies.

use cg_domain::{
    Code, Result,
    core::ids::{AgentId, ClaimId, NotificationId, WatchId},
    identity::caller::Caller,
    live::watch::{self, Fields},
    memories::claim::VisibleClaim,
    named_enum,
};
use cg_service::live::NewWatchParams;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Claim, Flag, OneOf, Time};

/// With the default embedding model, a paraphrase has about this similarity.
const MIN_SIMILARITY: f64 = 0.35;

named_enum! {
    DeliveryMode {
        #[serde(alias = "websocket", alias = "a2a")]
        Pull = "pull",
        Webhook = "webhook",
    }
}

named_enum! {
    MatchBy {
        Words = "words",
        Meaning = "meaning",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct WatchRequest {
    /// An empty query matches all.
    #[schemars(required, description = "What to watch for. An empty one matches all.")]
    pub query: Option<String>,
    /// By `words`, the default, a claim matches when it shares one with the query.
    #[schemars(with = "Option<OneOf<MatchBy>>", description = "The default is words.")]
    pub r#match: Option<MatchBy>,
    /// For `meaning`: from 0 to 1. The default is 0.35.
    #[schemars(skip)]
    pub min_similarity: Option<f64>,
    /// The default is the query.
    pub name: Option<String>,
    /// `webhook` needs `filters.webhook_url`, and the scope `publish`.
    #[schemars(with = "Option<OneOf<DeliveryMode>>", description = "")]
    pub delivery_mode: Option<DeliveryMode>,
    /// Conditions that narrow it. Other keys are only kept.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    #[schemars(
        description = "source_agent_id, claim_type, validation_status, visibility, entity, scope or webhook_url."
    )]
    pub filters: Option<Fields>,
    /// The same conditions. Here another key is refused.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    #[schemars(
        description = "Lists of entities, entity_types, relation_types, source_org_ids or visibility_levels, and min_confidence."
    )]
    pub pattern: Option<Fields>,
    /// If given, the id of the key's own agent.
    #[schemars(skip)]
    pub agent_id: Option<String>,
}

impl WatchRequest {
    pub fn parse(self, caller: &Caller) -> Result<NewWatchParams> {
        caller.must_be(self.agent_id.as_deref())?;
        if self.query.is_none() && self.pattern.is_none() && self.filters.is_none() {
            return Err(Code::MissingField.at("query", "is required"));
        }
        let min_similarity = match (self.r#match, self.min_similarity) {
            (Some(MatchBy::Meaning), given) => given.or(Some(MIN_SIMILARITY)),
            (_, Some(_)) => return Err(Code::InvalidValue.at("min_similarity", "goes only with `match: meaning`")),
            _ => None,
        };
        Ok(NewWatchParams {
            query: self.query.unwrap_or_default(),
            name: self.name,
            filters: self.filters.unwrap_or_default(),
            pattern: self.pattern.unwrap_or_default(),
            min_similarity,
            is_webhook: self.delivery_mode == Some(DeliveryMode::Webhook),
        })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WatchParams {
    #[param(value_type = Option<bool>)]
    pub include_inactive: Option<Flag>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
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
    /// The end user that it belongs to, or empty.
    #[serde(default)]
    #[schema(required)]
    pub user_id: String,
    pub name: String,
    pub query: String,
    #[schema(value_type = BTreeMap<String, Value>)]
    pub filters: Fields,
    #[schema(value_type = BTreeMap<String, Value>)]
    pub pattern: Fields,
    pub r#match: MatchBy,
    /// 0 for a watch by words.
    pub min_similarity: f64,
    pub delivery_mode: DeliveryMode,
    /// `active`, `inactive`, or `paused` for a webhook whose secret cannot be read.
    pub status: String,
    /// Why it is paused, or empty.
    pub problem: String,
    pub created_at: Time,
    pub updated_at: Time,
}

impl From<watch::Watch> for Watch {
    fn from(watch: watch::Watch) -> Self {
        let is_paused = watch.active && watch.webhook.as_ref().is_some_and(|hook| hook.is_paused);
        let status = match watch.active {
            _ if is_paused => "paused",
            true => "active",
            false => "inactive",
        };
        Self {
            query_id: watch.id,
            agent_id: watch.owner.agent,
            user_id: watch.owner.users.stored().into(),
            name: watch.name,
            query: watch.query,
            filters: watch.filters,
            pattern: watch.pattern,
            r#match: if watch.min_similarity.is_some() { MatchBy::Meaning } else { MatchBy::Words },
            min_similarity: watch.min_similarity.unwrap_or(0.0),
            delivery_mode: if watch.webhook.is_some() { DeliveryMode::Webhook } else { DeliveryMode::Pull },
            status: status.into(),
            problem: if is_paused { watch::PAUSED } else { "" }.into(),
            created_at: Time(watch.created_at),
            updated_at: Time(watch.updated_at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewWatch {
    #[serde(flatten)]
    pub watch: Watch,
    /// What a webhook's deliveries are signed with, shown this once. Else empty.
    pub webhook_secret: String,
}

impl From<(watch::Watch, Option<String>)> for NewWatch {
    fn from((watch, secret): (watch::Watch, Option<String>)) -> Self {
        Self { watch: watch.into(), webhook_secret: secret.unwrap_or_default() }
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

impl From<(watch::Notification, VisibleClaim)> for Notification {
    fn from((notification, claim): (watch::Notification, VisibleClaim)) -> Self {
        Self {
            notification_id: notification.id,
            query_id: notification.watch,
            agent_id: notification.owner.agent,
            claim_id: claim.id,
            event_type: "claim.matched".into(),
            message: claim.in_full(),
            source_agent_name: claim.memory.author_name.clone(),
            delivered: notification.delivered,
            created_at: Time(notification.created_at),
        }
    }
}

pub fn webhook_body(watch: watch::Watch, notification: watch::Notification, claim: VisibleClaim) -> Vec<u8> {
    let query = Watch::from(watch);
    let whole = Claim::from(&claim);
    let notification = Notification::from((notification, claim));
    let event_type = &notification.event_type;
    let timestamp = notification.created_at;
    let body = json!({ "type": event_type, "event_type": event_type, "timestamp": timestamp, "notification": notification, "query": query, "claim": whole });
    body.to_string().into()
}
