//! Puts the later word on a matter before the earlier, where texts are too long or too loose for a link between claims.
//! It only reorders the first hits, and hides nothing.

use std::collections::HashSet;

use chrono::TimeDelta;

use super::{hits::Candidate, question, question::Question};
use crate::text::{self, terms};

/// How many of the first hits may give way, and to how many.
const GIVING_WAY: usize = 3;
pub const CONSIDERED: usize = 10;
const TOTAL_SHARE_MIN: f32 = 0.5;
const ALIKE: f32 = 0.4;
/// A text this short is about one thing, so its update has every word of the question that it has.
const SHORT_WORDS: usize = 20;
/// Undated texts stored closer together than this are one import, and their order means nothing.
const APART: TimeDelta = TimeDelta::minutes(10);

pub fn applies_to(question: &Question) -> bool {
    question.asks_value && !question.asks_past
}

/// `candidates` are one org's, best first.
pub fn put_first(candidates: &mut [Candidate], question: &Question) {
    let count = candidates.len().min(CONSIDERED);
    let first = candidates.get_mut(..count).filter(|_| applies_to(question)).unwrap_or_default();
    let raise = |new: &Candidate| {
        let outdated = first.iter().take(GIVING_WAY).filter(|old| is_updated_by(old, new, question));
        outdated
            .map(|old| old.score.total() + 0.001 * new.score.total().max(1.0) - new.score.total())
            .fold(0.0, f32::max)
    };
    let raises: Vec<_> = first.iter().map(raise).collect();
    first.iter_mut().zip(raises).for_each(|(candidate, raise)| candidate.score.update = raise);
    first.sort_by_key(|candidate| candidate.score.sort_key(candidate.memory.occurred_at));
}

fn is_updated_by(old: &Candidate, new: &Candidate, question: &Question) -> bool {
    let (earlier, later) = (&old.memory, &new.memory);
    // Files of one checkout differ by milliseconds, and the sections of one file by nothing.
    let are_dated =
        [earlier, later].iter().all(|it| it.occurred_at != it.created_at && it.notes.section_refs.is_empty());
    let is_later = (later.occurred_at, later.id) > (earlier.occurred_at, earlier.id)
        && (are_dated || later.occurred_at - earlier.occurred_at >= APART);
    let could_be = is_later
        && (earlier.standing.owner == later.standing.owner && earlier.standing.scope == later.standing.scope)
        && question::speaker(&earlier.content) == question::speaker(&later.content)
        && new.score.total() >= TOTAL_SHARE_MIN * old.score.total()
        && old.gist.iter().zip(&new.gist).map(|(a, b)| a * b).sum::<f32>() >= ALIKE;
    could_be
        && has_other_numbers(&earlier.content, &later.content, &question.text)
        && is_on_the_same_matter(&earlier.content, &later.content, question)
}

fn has_other_numbers(old: &str, new: &str, question: &str) -> bool {
    let numbers = |text| {
        str::split(text, |c: char| !c.is_ascii_digit() && !".,:".contains(c)).map(|it| it.trim_matches(['.', ',', ':']))
    };
    let repeated: HashSet<_> = numbers(new).chain(numbers(question)).collect();
    numbers(old).any(|number| !number.is_empty() && !repeated.contains(number))
}

/// A later word on Kestrel's port is no update of Heron's.
fn is_on_the_same_matter(old: &str, new: &str, question: &Question) -> bool {
    let is_name = |word: &&str| word.contains(|c: char| c.is_uppercase() || c.is_numeric());
    let needed = match text::word_count(old) <= SHORT_WORDS {
        true => question.terms.clone(),
        false => question.text.split_whitespace().skip(1).filter(is_name).flat_map(terms::of_query).collect(),
    };
    let (old, new) = (terms::bag(old).counts, terms::bag(new).counts);
    needed.iter().all(|term| !old.contains_key(term) || new.contains_key(term))
}
