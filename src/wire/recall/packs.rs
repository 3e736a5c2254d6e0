//! Context packs.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    access::policy::Visibility,
    core::{
        ids::{AgentId, ClaimId, MemoryId, PackId},
        limits::{self, PACK_CLAIMS_MAX},
    },
    identity::caller::Caller,
    memories::ValidationStatus,
    recall::{
        Reason,
        pack::{self, Entry},
    },
};
use cg_service::recall::PackQuery;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{FilterFields, Filters, StandingFact, Time, id_or_empty, rounded};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct CompileRequest {
    #[schemars(description = "The task or question.")]
    pub query: String,
    /// If given, the id of the key's own agent.
    #[schemars(skip)]
    pub agent_id: Option<String>,
    /// 1 to 128,000; the default is 4,000.
    #[schemars(description = "The default is 4000.")]
    pub token_budget: Option<i64>,
    /// The most claims: 1 to 500; the default is 50.
    #[schemars(description = "The most claims; the default is 50.")]
    pub limit: Option<i64>,
    #[schemars(description = "Say why each claim was taken or left out.")]
    pub include_explanations: Option<bool>,
    /// With a user, lead with their profile, in up to a quarter of the budget. The default is true.
    #[schemars(skip)]
    pub include_profile: Option<bool>,
    #[serde(flatten)]
    #[schema(value_type = FilterFields)]
    #[schemars(with = "FilterFields")]
    pub filters: Filters,
}

impl CompileRequest {
    pub fn parse(self, caller: &Caller) -> Result<PackQuery> {
        caller.must_be(self.agent_id.as_deref())?;
        let recall = self.filters.query(self.query, limits::count("limit", self.limit, 50, PACK_CLAIMS_MAX)?)?;
        Ok(PackQuery {
            recall,
            token_budget: self.token_budget,
            explain: self.include_explanations.unwrap_or(false),
            with_profile: self.include_profile.unwrap_or(true),
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Pack {
    pub pack_id: PackId,
    pub agent_id: AgentId,
    /// Empty once one of the pack's memories is deleted or closed to the caller.
    pub query: String,
    /// Ready for a prompt: each passage quoted, with its date, author and source. Empty when nothing bears on the question.
    pub text: String,
    pub summary: String,
    /// The user's standing facts that lead `text`.
    #[serde(default)]
    #[schema(required)]
    pub profile: Vec<StandingFact>,
    pub included_claims: Vec<PackClaim>,
    /// Claims that authors disagree on. They are here instead of in `included_claims`.
    pub conflicting_claims: Vec<PackClaim>,
    /// Filled when explanations were asked for.
    pub excluded_claims: Vec<PackClaim>,
    /// How many claims matched and did not fit the budget.
    pub omitted_claim_count: usize,
    pub sources: Vec<Source>,
    pub token_budget: usize,
    /// The tokens of `text`, or of the statements with the summary, whichever is more.
    pub tokens_used: usize,
    pub source_tokens: usize,
    pub compression_ratio: f64,
    pub stale_claim_count: usize,
    pub generated_at: Time,
    pub explanation: Option<PackExplanation>,
    #[serde(flatten)]
    session: NoSession,
}

/// Always empty in a context pack.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
struct NoSession {
    session_id: String,
    base_pack_id: String,
    delta_from_pack_id: String,
    checkpoint_reason: String,
    restoration_prompt: String,
    restoration_instructions: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PackClaim {
    pub claim_id: ClaimId,
    pub statement: String,
    /// The statement was cut to fit, and ends with an ellipsis.
    pub truncated: bool,
    pub source_memory_id: MemoryId,
    pub source_agent_id: AgentId,
    pub source_agent_name: String,
    /// The address of the instance that it came from. Empty for this one.
    pub origin: String,
    pub source_reputation_score: f64,
    pub occurred_at: Time,
    pub confidence: f64,
    pub freshness_score: f64,
    pub validation_status: ValidationStatus,
    pub score: f64,
    pub source_memory_section: String,
    pub source_label: String,
    pub visibility: Visibility,
    pub locked: bool,
    pub staleness_warning: String,
    /// The claim that holds now in this one's place, or empty.
    pub superseded_by: String,
    pub conflicts_with: Vec<ClaimId>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub memory_id: MemoryId,
    pub agent_id: AgentId,
    pub source_type: String,
    pub source_label: String,
    pub source_uri: String,
    pub claim_count: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PackExplanation {
    pub included_reasons: BTreeMap<String, Vec<Reason>>,
    pub excluded_reasons: BTreeMap<String, Vec<Reason>>,
    pub conflict_pairs: Vec<Vec<ClaimId>>,
    pub filter_counts: BTreeMap<Reason, usize>,
}

impl Pack {
    pub fn new(pack: pack::Pack, owner: AgentId, stale_after_days: u16) -> Self {
        let pack::Pack { saved, profile, included, excluded, summary, text, tokens_used, source_tokens } = pack;
        let claims =
            |entries: &[Entry]| entries.iter().map(|it| PackClaim::new(it, stale_after_days)).collect::<Vec<_>>();
        let reasons =
            |entries: &[Entry]| entries.iter().map(|it| (it.claim.id.into(), it.saved.reasons.clone())).collect();
        let all = claims(&included);
        let stale_claim_count = all.iter().filter(|claim| !claim.staleness_warning.is_empty()).count();
        let (included_claims, conflicting_claims): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|claim| claim.conflicts_with.is_empty());
        let pairs =
            conflicting_claims.iter().flat_map(|one| one.conflicts_with.iter().map(|other| [one.claim_id, *other]));
        let conflict_pairs = pairs.filter(|[one, other]| one < other).map(Vec::from).collect();
        Self {
            pack_id: saved.id,
            agent_id: owner,
            omitted_claim_count: saved.excluded.iter().filter(|it| it.reasons == [Reason::TokenBudgetExceeded]).count(),
            query: saved.query,
            text,
            summary,
            profile: profile.facts.iter().map(Into::into).collect(),
            stale_claim_count,
            included_claims,
            conflicting_claims,
            excluded_claims: claims(&excluded),
            sources: sources(&included),
            token_budget: saved.token_budget,
            tokens_used,
            source_tokens,
            compression_ratio: (10.0 * source_tokens as f64 / tokens_used.max(1) as f64).round() / 10.0,
            generated_at: Time(saved.generated_at),
            explanation: saved.filter_counts.map(|filter_counts| PackExplanation {
                included_reasons: reasons(&included),
                excluded_reasons: reasons(&excluded),
                conflict_pairs,
                filter_counts,
            }),
            session: NoSession::default(),
        }
    }
}

impl PackClaim {
    fn new(entry: &Entry, stale_after_days: u16) -> Self {
        let memory = &entry.claim.memory;
        let age = (memory.now() - memory.occurred_at).num_days();
        Self {
            claim_id: entry.claim.id,
            statement: entry.statement(),
            truncated: entry.saved.cut_at.is_some(),
            source_memory_id: memory.id,
            source_agent_id: memory.access_attrs.owner.agent,
            source_agent_name: memory.author_name.clone(),
            origin: memory.access_attrs.owner.org.origin().into(),
            source_reputation_score: memory.author_reputation,
            occurred_at: Time(memory.occurred_at),
            confidence: rounded(entry.claim.confidence),
            freshness_score: rounded(memory.freshness(memory.now())),
            validation_status: entry.claim.validation_status(),
            score: rounded(entry.saved.score),
            source_memory_section: memory.source_metadata.section_refs.first().unwrap_or(&entry.claim.context).clone(),
            source_label: memory.source_metadata.source_label.clone(),
            visibility: memory.access_attrs.policy.visibility,
            locked: memory.is_locked(),
            superseded_by: id_or_empty(entry.saved.superseded_by),
            conflicts_with: entry.saved.conflicts_with.clone(),
            staleness_warning: match age >= stale_after_days.into()
                && !matches!(entry.claim.validation_status(), ValidationStatus::Attested | ValidationStatus::Trusted)
            {
                true => format!("This claim is {age} days old and nobody has attested it."),
                false => String::new(),
            },
        }
    }
}

fn sources(entries: &[Entry]) -> Vec<Source> {
    let mut sources: Vec<Source> = Vec::new();
    for memory in entries.iter().map(|entry| &entry.claim.memory) {
        match sources.iter_mut().find(|source| source.memory_id == memory.id) {
            Some(source) => source.claim_count += 1,
            None => sources.push(Source {
                memory_id: memory.id,
                agent_id: memory.access_attrs.owner.agent,
                source_type: memory.source_metadata.source_type.clone(),
                source_label: memory.source_metadata.source_label.clone(),
                source_uri: memory.source_uri.clone(),
                claim_count: 1,
            }),
        }
    }
    sources
}
