//! Recall requests, their filters and their hits.

use std::collections::{BTreeMap, HashSet};

use cg_domain::{
    Result,
    core::{
        ids::ClaimId,
        limits::{self, RECALL_HITS_MAX},
    },
    identity::caller::Caller,
    memories::{
        attributes::{Attributes, Stage},
        filters::OriginFilter,
        tiers::Detail,
    },
    recall::{filter::RecallFilter, hits},
};
use cg_service::recall::RecallQuery;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{
    Claim, Entity, OTHER_ORGS_DESCRIPTION, Offer, OneOf, SCOPE_DESCRIPTION, from_value, id_or_empty, read_options,
    rounded,
};

/// A memory longer than this comes whole with its first hit only.
const REPEATED_CONTENT_BYTES_MAX: usize = 2_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct RecallRequest {
    /// Plain text, up to 8,000 characters. No character is search syntax.
    #[schemars(description = "A question, or some words.")]
    pub query: String,
    /// If given, the id of the key's own agent.
    #[schemars(skip)]
    pub agent_id: Option<String>,
    /// 1 to 100; the default is 10.
    #[schemars(description = "The default is 5.")]
    pub limit: Option<i64>,
    /// For explain: 1 to 200; the default is 25.
    #[schemars(skip)]
    pub decision_limit: Option<i64>,
    /// For recall: answer with `hits` and `offers`, and never with 402.
    #[schemars(skip)]
    pub include_offers: Option<bool>,
    /// How much of each memory `memory_content` holds. The default is `full`.
    #[serde(default)]
    #[schemars(
        with = "OneOf<Detail>",
        description = "With summary or full, a hit has that much of its memory in place of its passage."
    )]
    pub detail: Detail,
    #[serde(flatten)]
    #[schema(value_type = FilterFields)]
    #[schemars(with = "FilterFields")]
    pub filters: Filters,
}

impl RecallRequest {
    pub fn parse(self, caller: &Caller) -> Result<RecallQuery> {
        caller.must_be(self.agent_id.as_deref())?;
        self.filters.query(self.query, limits::count("limit", self.limit, 10, RECALL_HITS_MAX)?)
    }
}

/// `FilterFields` as they came. They are parsed in a second step, because serde cannot name the field at
/// fault in a flattened struct.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Filters(serde_json::Map<String, serde_json::Value>);

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct FilterFields {
    /// This scope and those under it.
    #[schemars(description = SCOPE_DESCRIPTION)]
    pub scope: Option<String>,
    /// With `scope`, also memories that have none.
    #[schemars(skip)]
    pub include_unscoped: Option<bool>,
    /// The default is the org's setting.
    #[schemars(description = OTHER_ORGS_DESCRIPTION)]
    pub include_other_orgs: Option<bool>,
    /// Answer as if nothing had occurred after this. A day alone means its end.
    #[schemars(description = "A date. Answer as if nothing had occurred after it.")]
    pub as_of: Option<String>,
    /// Occurred at or after.
    #[schemars(description = "Only what occurred on or after this date.")]
    pub since: Option<String>,
    /// Occurred before.
    #[schemars(description = "Only what occurred before this date.")]
    pub until: Option<String>,
    /// An agent's id or name.
    #[schemars(description = "Only this agent's memories, by id or name.")]
    pub author: Option<String>,
    #[schemars(description = "Only this document, thread or folder.")]
    pub source_uri: Option<String>,
    /// Entries that a memory's metadata must all have.
    #[schemars(description = "Only memories with all of this metadata.")]
    #[serde(default, deserialize_with = "crate::wire::metadata")]
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub metadata: Option<BTreeMap<String, String>>,
    /// Tags that a memory must all have.
    #[schemars(description = "Only memories with all of these tags.")]
    pub tags: Option<Vec<String>>,
    #[schemars(with = "Option<OneOf<Stage>>", description = "Only items of this stage.")]
    pub stage: Option<Stage>,
    /// The least confidence of the memory, 0 to 1.
    #[schemars(description = "Only memories of this confidence or more.")]
    pub min_confidence: Option<f64>,
    /// The least score of a hit, 0 to 1. The default is 0, and 0.55 keeps the good hits.
    #[schemars(description = "Leave out hits that score less, from 0 to 1.")]
    pub min_score: Option<f64>,
    /// Also the hypotheses of dreams that nobody has attested.
    #[schemars(skip)]
    pub include_hypotheses: Option<bool>,
    /// Have the LLM order the first 20 hits, if the org has opted in to it.
    #[schemars(skip)]
    pub rerank: Option<bool>,
}

impl From<FilterFields> for Filters {
    fn from(fields: FilterFields) -> Self {
        let serde_json::Value::Object(mut fields) = serde_json::json!(fields) else { return Self::default() };
        fields.retain(|_, value| !value.is_null());
        Self(fields)
    }
}

impl Filters {
    pub fn query(self, text: String, limit: usize) -> Result<RecallQuery> {
        if self.0.contains_key("filters") {
            return Err(crate::wire::no_filters());
        }
        let given: FilterFields = from_value(self.0.into())?;
        let origin = OriginFilter::parse(given.source_uri, given.since.as_deref(), given.until.as_deref())?;
        Ok(RecallQuery {
            text,
            limit,
            read_options: read_options(given.scope.as_deref(), given.include_unscoped, given.include_other_orgs)?,
            filter: RecallFilter {
                tags: Attributes::normal_tags("tags", &given.tags.unwrap_or_default())?,
                stage: given.stage,
                min_confidence: limits::within("min_confidence", given.min_confidence.unwrap_or(0.0), 0.0..=1.0)?,
                include_hypotheses: given.include_hypotheses == Some(true),
                ..RecallFilter::parse(given.as_of.as_deref(), origin, given.author, given.metadata.unwrap_or_default())?
            },
            min_score: limits::within("min_score", given.min_score.unwrap_or(0.0), 0.0..=1.0)? as f32,
            rerank: given.rerank == Some(true),
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    pub claim: Claim,
    /// The text to read: a short memory whole, or the claim with the sentences around it. A turn follows the question
    /// that it answers.
    pub passage: String,
    /// From 0 to 1, an estimate of whether the passage answers. A good hit scores 0.55 or more.
    pub score: f64,
    pub entities: Vec<Entity>,
    /// The memory, in the `detail` that was asked for. Further hits of one memory of over 2,000 bytes hold only their
    /// statement here.
    pub memory_content: String,
    /// `memory_content` is less than the whole memory, which expand gives.
    pub shortened: bool,
    pub source_agent_name: String,
    pub source_reputation_score: f64,
    pub source_uri: String,
    pub source_label: String,
    /// The claim that holds now in this one's place, or empty.
    pub superseded_by: String,
    /// Other authors' claims that cannot be true beside it.
    pub conflicts_with: Vec<ClaimId>,
}

impl Hit {
    pub fn all(hits: &[hits::Hit], detail: Detail) -> Vec<Self> {
        let mut shown = HashSet::new();
        let hit = |hit @ hits::Hit { claim, score, superseded_by, conflicts_with, .. }: &hits::Hit| {
            let memory = &claim.memory;
            let whole = shown.insert(memory.id) || memory.content.len() <= REPEATED_CONTENT_BYTES_MAX;
            let memory_content = if whole { memory.tier(detail) } else { claim.statement.clone() };
            Self {
                claim: claim.into(),
                passage: hit.passage_or_claim(),
                score: rounded(score.value),
                entities: claim.entities.iter().map(|entity| Entity::new(memory, entity)).collect(),
                shortened: memory_content != memory.content,
                memory_content,
                source_agent_name: memory.author_name.clone(),
                source_reputation_score: memory.author_reputation,
                source_uri: memory.source_uri.clone(),
                source_label: memory.source_metadata.source_label.clone(),
                superseded_by: id_or_empty(*superseded_by),
                conflicts_with: conflicts_with.clone(),
            }
        };
        hits.iter().map(hit).collect()
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum RecallReply {
    Hits(Vec<Hit>),
    /// With `include_offers`.
    WithOffers {
        hits: Vec<Hit>,
        offers: Vec<Offer>,
    },
}
