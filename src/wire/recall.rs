//! Recall, its explanation and relate on the wire.

use std::collections::{BTreeMap, HashSet};

use cg_domain::{
    Result,
    access::policy::Visibility,
    core::{
        ids::{ClaimId, MemoryId},
        limits::{self, RECALL_HITS_MAX},
    },
    identity::caller::{Caller, ReadOptions},
    memories::{
        ValidationStatus,
        attributes::{Attributes, Stage},
        facts::links::SupersessionOverride,
        filters::OriginFilter,
        tiers::Detail,
    },
    recall::{Reason, filter::RecallFilter, hits, relate, signals::Share},
};
use cg_service::recall::{RecallQuery, Recalled};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Claim, Entity, id_or_empty, read_options, rounded};

/// A memory longer than this comes whole with its first hit only.
const REPEATED_CONTENT_BYTES_MAX: usize = 2_000;

#[derive(Debug, Deserialize, ToSchema)]
pub struct RecallRequest {
    /// Plain text, up to 8,000 characters. No character is search syntax.
    query: String,
    /// If given, the id of the key's own agent.
    agent_id: Option<String>,
    /// 1 to 100; the default is 10.
    limit: Option<i64>,
    /// For explain: 1 to 200; the default is 25.
    pub decision_limit: Option<i64>,
    /// For recall: answer with `hits` and `offers`, and never with 402.
    pub include_offers: Option<bool>,
    /// How much of each memory `memory_content` holds. The default is `full`.
    #[serde(default)]
    pub detail: Detail,
    #[serde(flatten)]
    #[schema(value_type = FilterFields)]
    filters: Filters,
}

impl RecallRequest {
    pub fn parse(self, caller: &Caller) -> Result<RecallQuery> {
        caller.must_be(self.agent_id.as_deref())?;
        self.filters.query(self.query, limits::count("limit", self.limit, 10, RECALL_HITS_MAX)?)
    }
}

/// What recall and packs may be narrowed by. They are read in a second step, because serde cannot name the field at
/// fault in a flattened struct.
#[derive(Debug, Deserialize)]
pub struct Filters(serde_json::Map<String, serde_json::Value>);

#[derive(Debug, Deserialize, ToSchema)]
pub struct FilterFields {
    /// This scope and those under it.
    scope: Option<String>,
    /// With `scope`, also memories that have none.
    include_unscoped: Option<bool>,
    /// The default is the org's setting.
    include_other_orgs: Option<bool>,
    /// Answer as if nothing had occurred after this. A day alone means its end.
    as_of: Option<String>,
    /// Occurred at or after.
    since: Option<String>,
    /// Occurred before.
    until: Option<String>,
    /// An agent's id or name.
    author: Option<String>,
    source_uri: Option<String>,
    /// Entries that a memory's metadata must all have.
    metadata: Option<BTreeMap<String, String>>,
    /// Tags that a memory must all have.
    tags: Option<Vec<String>>,
    stage: Option<Stage>,
    /// The least confidence of the memory, 0 to 1.
    min_confidence: Option<f64>,
    /// The least score of a hit, 0 to 1. The default is 0, and 0.55 keeps the good hits.
    min_score: Option<f64>,
    /// Also the hypotheses of dreams that nobody has attested.
    include_hypotheses: Option<bool>,
    /// Have the LLM order the first 20 hits, if the org has opted in to it.
    rerank: Option<bool>,
}

impl Filters {
    pub fn query(self, text: String, limit: usize) -> Result<RecallQuery> {
        let given: FilterFields = crate::server::from_value(self.0.into())?;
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

#[derive(Debug, Deserialize, ToSchema)]
pub struct SupersessionRequest {
    /// The claim that replaces this one.
    pub by: String,
    /// Say instead that it does not, whether that was stated or worked out.
    pub undo: Option<bool>,
}

impl SupersessionRequest {
    pub fn pair_override(self, older: ClaimId) -> Result<SupersessionOverride> {
        Ok(SupersessionOverride { older, newer: self.by.parse()?, supersedes: self.undo != Some(true) })
    }
}

/// One statement in a fact's history.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub claim: Claim,
    pub source_agent_name: String,
    /// The claim that directly replaced it, or empty while it holds.
    pub superseded_by: String,
    pub conflicts_with: Vec<ClaimId>,
}

impl From<hits::Hit> for Version {
    fn from(hits::Hit { claim, superseded_by, conflicts_with, .. }: hits::Hit) -> Self {
        Self {
            source_agent_name: claim.memory.author_name.clone(),
            claim: (&claim).into(),
            superseded_by: id_or_empty(superseded_by),
            conflicts_with,
        }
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
pub struct Explanation {
    pub query: String,
    /// The claims that the caller may read.
    pub total_claims: usize,
    pub hits: Vec<Hit>,
    pub decisions: Vec<Decision>,
    pub filtered_counts: BTreeMap<Reason, usize>,
}

impl Explanation {
    pub fn new(query: String, recalled: Recalled, decision_limit: usize, detail: Detail) -> Self {
        let hits = recalled.hits.iter().map(|hit| {
            Decision::new(
                hit,
                "hit",
                hit.reasons().into_iter().chain(hit.superseded_by.map(|_| Reason::Superseded)).collect(),
            )
        });
        let filtered = recalled.left_out.iter().map(|(hit, reason)| Decision::new(hit, "filtered", vec![*reason]));
        Self {
            query,
            total_claims: recalled.readable_claims,
            hits: Hit::all(&recalled.hits, detail),
            decisions: hits.chain(filtered).take(decision_limit).collect(),
            filtered_counts: recalled.filtered_counts,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    pub claim_id: ClaimId,
    pub memory_id: MemoryId,
    pub statement: String,
    pub visibility: Visibility,
    pub validation_status: ValidationStatus,
    /// `hit` or `filtered`.
    pub outcome: String,
    pub reasons: Vec<Reason>,
    pub score: f64,
    /// Null for a claim that was not ranked.
    pub score_breakdown: Option<ScoreBreakdown>,
}

/// The fields from `text_score` to `update_bonus` that end in `_score` or `_bonus` are added to rank a memory. They are log odds, and
/// only their differences between hits have a meaning.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ScoreBreakdown {
    /// BM25.
    pub text_score_raw: f64,
    pub text_score: f64,
    /// The share of the question's terms that the memory holds, weighted by rarity.
    pub coverage: f64,
    /// The cosine of the closest passage. Null while there are no vectors.
    pub closeness: Option<f64>,
    pub meaning_score: f64,
    /// From matching each word of the question to the closest word of the memory.
    pub word_meaning_score: f64,
    /// For the dates that the question names.
    pub date_score: f64,
    /// From the memories around it in its thread.
    pub neighbour_score: f64,
    pub thread_score: f64,
    /// The question names who speaks in it.
    pub speaker_bonus: f64,
    /// It has the kind of answer that is asked for: a time, an amount or a name.
    pub time_bonus: f64,
    /// From its length and its form, whatever the question.
    pub form_score: f64,
    /// It is the later word on what a better match says.
    pub update_bonus: f64,
    /// The chance that it bears on the question. A pack takes it from 0.3.
    pub relevance: f64,
    /// Shown, but not ranked by.
    pub freshness: f64,
    pub confidence_bonus: f64,
    /// What reviews and the author's reputation added to `final_score`, or took from it.
    pub validation_bonus: f64,
    /// What feedback multiplied the score by, and what that added to it.
    pub feedback_factor: f64,
    pub feedback_bonus: f64,
    /// `neighbour_score` and `thread_score` together.
    pub context_bonus: f64,
    pub final_score: f64,
}

impl Decision {
    fn new(hits::Hit { claim, score, .. }: &hits::Hit, outcome: &str, reasons: Vec<Reason>) -> Self {
        let memory = &claim.memory;
        let breakdown = ScoreBreakdown {
            text_score_raw: rounded(score.evidence.words),
            text_score: rounded(score.share(Share::Words)),
            coverage: rounded(score.coverage),
            closeness: score.evidence.closeness().map(rounded),
            meaning_score: rounded(score.share(Share::Meaning)),
            date_score: rounded(score.share(Share::Dates)),
            neighbour_score: rounded(score.share(Share::Neighbours)),
            thread_score: rounded(score.share(Share::Thread)),
            speaker_bonus: rounded(score.share(Share::Speaker)),
            time_bonus: rounded(score.share(Share::AnswerKind)),
            word_meaning_score: rounded(score.share(Share::WordMeaning)),
            form_score: rounded(score.share(Share::Form)),
            relevance: rounded(score.relevance),
            update_bonus: rounded(score.update),
            freshness: rounded(memory.freshness(memory.now())),
            confidence_bonus: 0.0,
            validation_bonus: rounded(score.trust),
            feedback_factor: rounded((memory.usage + claim.usage).factor()),
            feedback_bonus: rounded(score.feedback),
            context_bonus: rounded(score.share(Share::Neighbours) + score.share(Share::Thread)),
            final_score: rounded(score.value),
        };
        Self {
            claim_id: claim.id,
            memory_id: memory.id,
            statement: claim.statement.clone(),
            visibility: memory.access_attrs.policy.visibility,
            validation_status: claim.validation_status(),
            outcome: outcome.to_owned(),
            reasons,
            score: rounded(score.value),
            score_breakdown: memory.is_readable().then_some(breakdown),
        }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct RelateRequest {
    pub entity_a: String,
    pub entity_b: String,
    /// The most claims in a chain: 1 to 10; the default is 2.
    pub max_depth: Option<i64>,
    agent_id: Option<String>,
    scope: Option<String>,
    include_unscoped: Option<bool>,
    include_other_orgs: Option<bool>,
}

impl RelateRequest {
    pub fn read_options(&self, caller: &Caller) -> Result<ReadOptions> {
        caller.must_be(self.agent_id.as_deref())?;
        read_options(self.scope.as_deref(), self.include_unscoped, self.include_other_orgs)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EntityPath {
    /// Names, from `entity_a` to `entity_b`.
    pub entities: Vec<String>,
    pub claim_ids: Vec<ClaimId>,
    pub statements: Vec<String>,
}

impl From<relate::ClaimChain> for EntityPath {
    fn from(relate::ClaimChain { entities, claim_ids, statements }: relate::ClaimChain) -> Self {
        Self { entities, claim_ids, statements }
    }
}
