//! Why recall took or left out each claim.

use std::collections::BTreeMap;

use cg_domain::{
    access::policy::Visibility,
    core::ids::{ClaimId, MemoryId},
    memories::{ValidationStatus, tiers::Detail},
    recall::{Reason, hits, signals::Share},
};
use cg_service::recall::Recalled;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Hit, rounded};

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
