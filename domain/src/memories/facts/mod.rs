//! Detects claims that cannot both be true now. A wrong link hides a true fact, so unclear claims are not linked.
//!
//! A statement is parsed into a frame (its subject and attribute) and a value. Two statements clash when their frames
//! are equal and either their values differ or one negates the other. Only English is parsed.

pub mod announcement;
pub mod links;
mod order;
mod parse;
pub mod setting;
mod value;
mod words;

use std::collections::BTreeSet;

use order::WordOrder;
use value::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::claim::Claim;
use crate::{access::AccessAttributes, text};

#[derive(Debug, Clone)]
pub struct Fact {
    frame: BTreeSet<String>,
    /// `None` if no value was found. Then only a negation can clash with the fact.
    value: Option<Value>,
    /// The stems of the content words, in order, without the negation.
    said: Vec<String>,
    order: WordOrder,
    denied: bool,
    /// The statement says what will be, so it is compared only with others that do.
    is_future: bool,
    /// The statement is in the first person, so its subject differs for each author.
    is_personal: bool,
}

impl Fact {
    pub fn of(claim: &Claim) -> Option<Self> {
        Self::read(&claim.statement, &claim.context)
    }

    pub fn read(statement: &str, context: &str) -> Option<Self> {
        let mut fact = parse::fact(statement, !context.is_empty())?;
        fact.frame.insert(format!("{:x}", text::fingerprint(context)));
        Some(fact)
    }

    /// Claims that could clash have the same key. It is stored with the claim, so a change to the parser needs a
    /// migration that works the keys out again.
    pub fn key(&self, access_attrs: &AccessAttributes) -> i64 {
        let person = if self.is_personal { access_attrs.owner.agent.to_string() } else { String::new() };
        let mut parts = vec![access_attrs.owner.org.as_str(), access_attrs.scope.as_str(), &person];
        parts.extend(self.frame.iter().map(String::as_str));
        xxh3_64(access_attrs.owner.users.qualify(parts.join("\n")).as_bytes()).cast_signed()
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        self.frame == other.frame
            && self.is_future == other.is_future
            && !self.order.swaps(&other.order)
            && match (self.denied, other.denied) {
                (false, false) => {
                    self.value.as_ref().zip(other.value.as_ref()).is_some_and(|(one, other)| one.differs_from(other))
                }
                (true, true) => false,
                _ => self.said == other.said,
            }
    }
}

/// Whether any two of these statements clash. Each comes with its context.
pub fn any_clash(statements: &[(String, String)]) -> bool {
    let distinct: BTreeSet<_> = statements.iter().collect();
    if distinct.len() < 2 {
        return false;
    }
    let facts: Vec<_> =
        distinct.into_iter().filter_map(|(statement, context)| Fact::read(statement, context)).collect();
    facts.iter().enumerate().any(|(place, one)| facts.iter().take(place).any(|other| one.clashes_with(other)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn clash(earlier: &str, later: &str) -> bool {
        let fact = |text| crate::memories::claim::extract(text, uuid::Uuid::nil).first().and_then(Fact::of);
        fact(earlier).zip(fact(later)).is_some_and(|(earlier, later)| earlier.clashes_with(&later))
    }

    /// Returns precision and recall. Each line is `replaces` or `both`, a kind, and two statements (model-labelled).
    fn measure(name: &str, pairs: &str) -> (f32, f32) {
        let mut right = 0.0;
        let mut wrong = 0.0;
        let mut missed = 0.0;
        for line in pairs.lines() {
            let [label, _, earlier, later] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
            assert_eq!(clash(earlier, later), clash(later, earlier), "the order of arrival must not matter: {line}");
            match (label == "replaces", clash(earlier, later)) {
                (true, true) => right += 1.0,
                (true, false) => missed += 1.0,
                (false, true) => {
                    println!("wrongly linked: {line}");
                    wrong += 1.0;
                }
                (false, false) => {}
            }
        }
        let precision = right / (right + wrong);
        let recall = right / (right + missed);
        println!("{name}: {right} right and {wrong} wrong links: precision {precision:.3}, recall {recall:.3}");
        (precision, recall)
    }

    #[test]
    fn links_are_precise_on_model_labelled_pairs() {
        // Precision is what matters. The recall minimums are the measured values, to catch regressions.
        for (name, pairs, recall_min) in [
            ("development", include_str!("../../../data/pairs-development.tsv"), 0.65),
            ("held out", include_str!("../../../data/pairs-held-out.tsv"), 0.29),
        ] {
            let (precision, recall) = measure(name, pairs);
            assert!(precision >= 0.97 && recall >= recall_min, "{name}: precision {precision}, recall {recall}");
        }
    }

    #[test]
    fn the_same_words_in_another_order_are_another_fact() {
        for (earlier, later) in [
            ("The bus from Leeds to York takes 50 minutes.", "The bus from York to Leeds takes 65 minutes."),
            ("The EUR USD rate is 1.08.", "The USD EUR rate is 0.92."),
            ("The tenant pays the landlord 900 euros.", "The landlord pays the tenant 40 euros."),
        ] {
            assert!(!clash(earlier, later), "{later}");
        }
    }

    #[test]
    fn an_order_that_keeps_the_meaning_is_the_same_fact() {
        assert!(clash("The bus from Leeds to York takes 50 minutes.", "The bus to York from Leeds takes 65 minutes."));
        assert!(clash("The Heron timeout is 15 seconds.", "The timeout for Heron is 45 seconds."));
    }

    #[test]
    fn what_will_be_does_not_clash_with_what_is() {
        for later in ["The rent will be 950 euros.", "The rent will be raised to 950 euros."] {
            assert!(!clash("The rent is 900 euros.", later), "{later}");
        }
    }

    #[test]
    fn a_plan_clashes_with_another_plan() {
        assert!(clash("The rent will be 950 euros.", "The rent will be 980 euros."));
    }

    #[test]
    fn new_and_current_name_the_same_thing() {
        assert!(clash("Our accountant is Ines.", "Our new accountant is Tomas."));
        assert!(clash("The retry limit is 3.", "The current retry limit is 5."));
    }

    #[test]
    fn new_in_a_name_is_part_of_the_subject() {
        assert!(!clash("The York rent is 900 euros.", "The New York rent is 4000 euros."));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_statement_clashes_with_itself(text in "((The|Ana's|port|is|not|was|changed|from|to|now|lives|in|owns|3pm|7|May|é|,|the) ){0,10}x") {
            prop_assert!(!clash(&text, &text));
        }
    }
}
