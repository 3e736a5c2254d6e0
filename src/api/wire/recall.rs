//! Recall, its explanation and relate on the wire.

use std::collections::{BTreeMap, HashSet};

use cg_actors::operations::{RecallQuery, Recalled};
use cg_domain::{
    Result,
    agent::{Caller, Lens},
    ids::{ClaimId, MemoryId},
    limits::{self, RECALL_HITS_MAX},
    memory::ValidationStatus,
    policy::Visibility,
    recall::{Reason, hits},
    relate,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Claim, Entity, lens, rounded};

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
    /// This scope and those under it.
    scope: Option<String>,
    /// With `scope`, also memories that have none.
    include_unscoped: Option<bool>,
    /// The default is the org's setting.
    include_other_orgs: Option<bool>,
}

impl RecallRequest {
    pub fn parse(self, caller: &Caller) -> Result<RecallQuery> {
        caller.must_be(self.agent_id.as_deref())?;
        Ok(RecallQuery {
            text: self.query,
            limit: limits::count("limit", self.limit, 10, RECALL_HITS_MAX)?,
            lens: lens(self.scope.as_deref(), self.include_unscoped, self.include_other_orgs)?,
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    pub claim: Claim,
    /// 0 to 1. A good hit scores 0.55 or more.
    pub score: f64,
    pub entities: Vec<Entity>,
    /// The whole memory. Further hits of one memory of over 2,000 bytes hold only their statement here.
    pub memory_content: String,
    pub source_agent_name: String,
    pub source_reputation_score: f64,
    pub source_uri: String,
    pub source_label: String,
}

impl Hit {
    pub fn all(hits: &[hits::Hit]) -> Vec<Self> {
        let mut shown = HashSet::new();
        let hit = |hits::Hit { claim, score }: &hits::Hit| {
            let memory = &claim.memory;
            let whole = shown.insert(memory.id) || memory.content.len() <= REPEATED_CONTENT_BYTES_MAX;
            Self {
                claim: claim.into(),
                score: rounded(score.value),
                entities: claim.entities.iter().map(|entity| Entity::new(memory, entity)).collect(),
                memory_content: if whole { &memory.content } else { &claim.statement }.clone(),
                source_agent_name: memory.author_name.clone(),
                source_reputation_score: 0.0,
                source_uri: memory.source_uri.clone(),
                source_label: memory.notes.source_label.clone(),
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
    pub fn new(query: String, recalled: Recalled, decision_limit: usize) -> Self {
        let hits = recalled.hits.iter().map(|hit| Decision::new(hit, "hit", hit.reasons()));
        let filtered = recalled.left_out.iter().map(|(hit, reason)| Decision::new(hit, "filtered", vec![*reason]));
        Self {
            query,
            total_claims: recalled.readable_claims,
            hits: Hit::all(&recalled.hits),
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

/// `text_score` and `meaning_score` are added to rank a memory. Each is in standard deviations above the mean.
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
    /// Shown, but not ranked by.
    pub freshness: f64,
    pub confidence_bonus: f64,
    pub validation_bonus: f64,
    pub context_bonus: f64,
    pub final_score: f64,
}

impl Decision {
    fn new(hits::Hit { claim, score }: &hits::Hit, outcome: &str, reasons: Vec<Reason>) -> Self {
        let memory = &claim.memory;
        let breakdown = ScoreBreakdown {
            text_score_raw: rounded(score.evidence.words),
            text_score: rounded(score.words),
            coverage: rounded(score.evidence.coverage),
            closeness: score.evidence.closeness.map(rounded),
            meaning_score: rounded(score.meaning),
            freshness: rounded(memory.freshness(memory.now())),
            confidence_bonus: 0.0,
            validation_bonus: 0.0,
            context_bonus: 0.0,
            final_score: rounded(score.value),
        };
        Self {
            claim_id: claim.id,
            memory_id: memory.id,
            statement: claim.statement.clone(),
            visibility: memory.standing.policy.visibility,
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
    pub fn lens(&self, caller: &Caller) -> Result<Lens> {
        caller.must_be(self.agent_id.as_deref())?;
        lens(self.scope.as_deref(), self.include_unscoped, self.include_other_orgs)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EntityPath {
    /// Names, from `entity_a` to `entity_b`.
    pub entities: Vec<String>,
    pub claim_ids: Vec<ClaimId>,
    pub statements: Vec<String>,
}

impl From<relate::Path> for EntityPath {
    fn from(relate::Path { entities, claim_ids, statements }: relate::Path) -> Self {
        Self { entities, claim_ids, statements }
    }
}
