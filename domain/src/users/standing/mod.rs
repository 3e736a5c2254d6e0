//! Standing facts: what users say of themselves that stays true, read by grammar and word lists alone.
//!
//! A statement is cut into `words` and then `clauses`. The `rules` say which clauses state a fact, `reader` joins
//! those into a `draft` of each text, and `current` compares the `point`s that the texts make.

mod clauses;
mod current;
mod draft;
mod lexicon;
#[cfg(test)]
mod measure;
mod pattern;
mod plain;
mod point;
mod reader;
mod rules;
mod words;

pub use current::current;
pub use reader::read;

use crate::named_enum;

/// The longest text of a fact.
pub const FACT_CHARS_MAX: usize = 240;

named_enum! {
    /// Ordered by how much harm it does to overlook a fact, the most first.
    FactKind { Avoids = "avoids", Is = "is", Has = "has", Prefers = "prefers" }
}

#[derive(Debug, Clone, PartialEq)]
pub struct StandingFact {
    /// The first in order, if the text states facts of several kinds.
    pub kind: FactKind,
    /// The user's own words, without the request around them.
    pub text: String,
    points: Vec<point::Point>,
}
