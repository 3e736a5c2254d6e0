//! Standing facts: what users say of themselves that stays true, read without a neural model.
//!
//! A statement is cut into `words` and then `clauses`, of which `reader` makes a `draft` for each text that may be a
//! fact. A linear `model` scores each by its `features`, and `choice` keeps the likely ones. The `rules` are one of
//! the features, and give the topics of the `point`s that `current` compares.

mod choice;
mod clauses;
mod current;
mod draft;
mod features;
#[cfg(test)]
mod fit;
mod lexicon;
#[cfg(test)]
mod measure;
mod model;
mod pattern;
mod phrases;
mod plain;
mod point;
mod reader;
mod rules;
mod words;

pub use choice::read;
pub use current::current;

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
    /// Whether it is very likely a standing fact, and not merely likely enough.
    pub is_sure: bool,
    points: Vec<point::Point>,
}
