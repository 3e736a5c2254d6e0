//! The terms by which a priced memory can be found. Queries are matched against these alone, so repeated queries cannot
//! reveal any more of its text.

use crate::{
    memories::Memory,
    text::{
        self,
        terms::{self, Term},
    },
};

pub const QUESTION_TERMS_MAX: usize = 32;
const OPENING_WORDS_MAX: usize = 3;
/// Every listing has this term, so that all can be listed.
pub const EVERY: &str = "";

pub fn key(term: Term) -> String {
    format!("{term:016x}")
}

/// The description's terms or, without one, the text's first plain words: at most three, and at most half of them.
pub fn terms(description: &str, content: &str) -> Vec<Term> {
    if !description.is_empty() {
        return terms::bag(description).counts.into_keys().collect();
    }
    let words: Vec<_> = terms::in_order(text::first_chars(content, 500)).collect();
    let count = OPENING_WORDS_MAX.min(words.len() / 2);
    words.into_iter().take(count).filter_map(|(term, is_plain)| is_plain.then_some(term)).collect()
}

/// The memory's listing terms in their stored form. A free memory has none.
pub fn keys(memory: &Memory) -> Vec<String> {
    // A derived memory may start with any sentence of a locked text, and its author has not chosen to list it.
    if memory.access_attrs.policy.price.is_free()
        || (memory.attributes.made_by.is_some() && memory.description.is_empty())
    {
        return Vec::new();
    }
    let mut keys: Vec<_> =
        terms(&memory.description, &memory.content).into_iter().map(key).chain([EVERY.into()]).collect();
    keys.sort();
    keys.dedup();
    keys
}

/// How many terms a listing must share with a query to be offered. One is enough only for a short query.
pub fn shared_terms_min(question_terms: usize) -> usize {
    if question_terms > 3 { 2 } else { 1 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CONTENT: &str = "The copper forecast for Chile favours Antofagasta over every other large port.";

    fn finds(description: &str, content: &str, question: &str) -> bool {
        terms::of_query(question).iter().any(|term| terms(description, content).contains(term))
    }

    #[test]
    fn without_a_description_only_the_opening_words_match() {
        assert_eq!(
            ["copper", "forecasts", "Chile", "favours", "port"].map(|it| finds("", CONTENT, it)),
            [true, true, true, false, false]
        );
    }

    #[test]
    fn with_a_description_only_its_words_match() {
        assert_eq!(["mining", "copper"].map(|it| finds("A mining outlook", CONTENT, it)), [true, false]);
    }

    #[test]
    fn at_most_half_of_a_short_text_matches() {
        assert!(!finds("", "Swordfish", "swordfish"));
        assert!(!finds("", "Password swordfish", "swordfish"));
    }

    #[test]
    fn an_opening_number_does_not_match() {
        assert!(!finds("", "4821 opens the north gate at night", "4821"));
    }

    #[test]
    fn only_the_opening_of_an_unspaced_text_matches() {
        assert!(finds("", "台积电的交货时间是十四周", "台积"));
        assert!(!finds("", "台积电的交货时间是十四周", "十四周"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_shows_more_than_three_terms(content in "\\PC{0,200}") {
            prop_assert!(terms("", &content).len() <= OPENING_WORDS_MAX);
        }
    }
}
