//! Updates among texts of any length, found by a number that the later one does not repeat.

use std::collections::HashSet;

use super::{CONSIDERED, OVERTAKEN_MAX, cosine, follows, is_order_meaningful};
use crate::{
    memories::ValidationStatus,
    recall::{hits::RankedMemory, question::Question},
    text::{self, terms},
};

/// How far the newer memory's total may be below the older one's.
const GAP_MAX: f32 = 4.0;
const COSINE_MIN: f32 = 0.4;
/// A text this short is about one thing, so its update must contain every question term that it does.
const SHORT_WORDS: usize = 20;

pub fn put_first(ranked: &mut [RankedMemory], question: &Question) {
    let count = ranked.len().min(CONSIDERED);
    let first = ranked.get_mut(..count).filter(|_| question.asks_value).unwrap_or_default();
    let raise = |new: &RankedMemory| {
        let mut outdated = first.iter().take(OVERTAKEN_MAX).filter(|old| is_updated_by(old, new, question));
        // The best comes first.
        outdated.next().map_or(new.score, |old| new.score.above(&old.score))
    };
    let raised: Vec<_> = first.iter().map(raise).collect();
    first.iter_mut().zip(raised).for_each(|(it, score)| it.score = score);
    first.sort_by_key(|it| it.score.sort_key(it.source.memory.occurred_at));
}

fn is_updated_by(old: &RankedMemory, new: &RankedMemory, question: &Question) -> bool {
    let earlier = &old.source.memory;
    let later = &new.source.memory;
    let could_be = follows(old, new)
        && is_order_meaningful(earlier, later)
        && earlier.access_attrs.owner == later.access_attrs.owner
        && later.validation_status(later.now()) != ValidationStatus::Challenged
        && old.source.outline().speaker == new.source.outline().speaker
        && new.score.total() >= old.score.total() - GAP_MAX
        && cosine(old, new) >= COSINE_MIN;
    could_be
        && has_other_numbers(&earlier.content, &later.content, &question.text)
        && has_same_subject(old, new, question)
}

fn has_other_numbers(old: &str, new: &str, question: &str) -> bool {
    let numbers = |text| {
        str::split(text, |c: char| !c.is_ascii_digit() && !".,:".contains(c)).map(|it| it.trim_matches(['.', ',', ':']))
    };
    let repeated: HashSet<_> = numbers(new).chain(numbers(question)).collect();
    numbers(old).any(|number| !number.is_empty() && !repeated.contains(number))
}

/// A newer memory about Kestrel's port is not an update of one about Heron's.
fn has_same_subject(old: &RankedMemory, new: &RankedMemory, question: &Question) -> bool {
    let is_name = |word: &&str| word.contains(|c: char| c.is_uppercase() || c.is_numeric());
    let needed: Vec<_> = match text::word_count(&old.source.memory.content) <= SHORT_WORDS {
        true => question.terms().collect(),
        false => question.text.split_whitespace().skip(1).filter(is_name).flat_map(terms::of_query).collect(),
    };
    needed
        .iter()
        .all(|term| !old.source.outline().terms().contains(term) || new.source.outline().terms().contains(term))
}
