//! Which earlier claims are offered to the author of a new memory, as ones that it may replace.

use super::rank::Score;
use crate::{
    memories::{Memory, claim::VisibleClaim},
    text,
};

/// How many matches are looked at, and how many claims are offered.
pub const CHECKED_MAX: usize = 10;
const OFFERED_MAX: usize = 3;
/// How near a claim must be, and how far it may be behind the nearest. Set on the model-labelled changes in `data/`.
const NEARNESS_MIN: f32 = 0.3;
const GAP_MAX: f32 = 0.15;

/// How near a match is by meaning, or by shared words while it has no vector.
fn nearness(score: &Score) -> f32 {
    score.evidence.closeness().unwrap_or(score.coverage + NEARNESS_MIN / 2.0)
}

pub fn is_near(score: &Score) -> bool {
    nearness(score) >= NEARNESS_MIN
}

/// A claim that the new memory repeats is not replaced by it, and what evolution made follows its sources.
pub fn could_replace(new: &Memory, old: &VisibleClaim) -> bool {
    let fingerprint = text::fingerprint(&old.statement);
    new.is_comparable_with(&old.memory)
        && (old.memory.occurred_at, old.memory.id) < (new.occurred_at, new.id)
        && old.memory.attributes.made_by.is_none()
        && new.claims.iter().all(|claim| text::fingerprint(&claim.statement) != fingerprint)
}

/// The nearest few of the claims, nearest first.
pub fn nearest(mut claims: Vec<(VisibleClaim, Score)>) -> Vec<VisibleClaim> {
    claims.sort_by(|a, b| nearness(&b.1).total_cmp(&nearness(&a.1)));
    let least = claims.first().map_or(0.0, |(_, score)| nearness(score) - GAP_MAX);
    claims.into_iter().take(OFFERED_MAX).filter(|(_, score)| nearness(score) >= least).map(|(claim, _)| claim).collect()
}
