//! Ranks a later memory above an earlier one on the same matter, where no claim link joins them. This only reorders the top
//! hits, and hides and marks nothing, so it needs much less certainty than a link.

mod cues;
mod numbers;
mod statements;

use chrono::TimeDelta;

use super::{hits::RankedMemory, question::Question};
use crate::memories::{Memory, facts::links::has_occurred};
pub use statements::{FOLLOWER_COSINE_MIN, FOLLOWERS_MAX, may_be_statement};

/// How many top hits can be overtaken, and how many are considered as updates.
const OVERTAKEN_MAX: usize = 3;
pub const CONSIDERED: usize = 10;
/// Undated texts stored closer together than this may be one import, whose order means nothing.
const TIME_APART_MIN: TimeDelta = TimeDelta::minutes(10);

pub fn applies_to(question: &Question) -> bool {
    !question.asks_past
}

/// `ranked` holds one org's memories, best first. `followers` are later than the best and near it, but did not rank: they
/// are added only if they update it.
pub fn put_first(ranked: &mut Vec<RankedMemory>, followers: Vec<RankedMemory>, question: &Question) {
    if applies_to(question) {
        numbers::put_first(ranked, question);
        statements::put_first(ranked, followers, question);
    }
}

/// Scaled so that unrelated texts are at 0 with any model.
fn cosine(one: &RankedMemory, other: &RankedMemory) -> f32 {
    let raw: f32 = one.mean_vector.iter().zip(&other.mean_vector).map(|(a, b)| a * b).sum();
    (raw - one.baseline) / (1.0 - one.baseline)
}

/// Whether `new` has happened, after `old`, in the same scope and for the same user.
fn follows(old: &RankedMemory, new: &RankedMemory) -> bool {
    let earlier = &old.source.memory;
    let later = &new.source.memory;
    (later.occurred_at, later.id) > (earlier.occurred_at, earlier.id)
        && has_occurred(later, None)
        && later.is_comparable_with(earlier)
}

/// Files of one checkout differ by milliseconds, and the sections of one file by nothing.
fn is_order_meaningful(earlier: &Memory, later: &Memory) -> bool {
    let is_dated = |it: &Memory| it.occurred_at != it.created_at && it.source_metadata.section_refs.is_empty();
    (is_dated(earlier) && is_dated(later)) || later.occurred_at - earlier.occurred_at >= TIME_APART_MIN
}

#[cfg(test)]
mod tests;
