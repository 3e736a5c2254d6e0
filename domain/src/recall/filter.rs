//! The filters of a recall request: time, origin, author, metadata, tags, stage and confidence.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use crate::{
    Result,
    core::{
        json::StringMap,
        limits::{self, LABEL_CHARS_MAX},
        source_filter,
        time::{self, Timestamp},
    },
    memories::{
        Memory,
        attributes::{Facets, Stage},
        claim::Claim,
        filters::OriginFilter,
    },
    text::terms::{Term, label},
};

/// How a request narrows recall, besides its scope.
#[derive(Debug, Clone, Default)]
pub struct RecallFilter {
    /// Answer as if nothing had occurred after this.
    pub as_of: Option<Timestamp>,
    /// The offset that `as_of` was written with.
    pub utc_offset_minutes: i16,
    pub origin: OriginFilter,
    /// An agent's id or name.
    pub author: Option<String>,
    pub metadata: StringMap,
    /// Already in their normal form.
    pub tags: Vec<String>,
    pub stage: Option<Stage>,
    /// Applies to the memory's confidence, not to a claim's.
    pub min_confidence: f64,
    pub include_hypotheses: bool,
}

impl RecallFilter {
    pub fn parse(
        as_of: Option<&str>,
        origin: OriginFilter,
        author: Option<String>,
        metadata: StringMap,
    ) -> Result<Self> {
        limits::map("metadata", &metadata)?;
        limits::at_most_chars("author", author.as_deref().unwrap_or_default(), LABEL_CHARS_MAX)?;
        // A date without a time means the end of that day.
        let rest_of_day = if as_of.is_some_and(|text| text.contains(':')) {
            TimeDelta::zero()
        } else {
            TimeDelta::days(1) - TimeDelta::microseconds(1)
        };
        let utc_offset_minutes = time::utc_offset_minutes(as_of);
        let as_of = time::parse_optional("as_of", as_of)?.map(|moment| moment + rest_of_day);
        Ok(Self {
            as_of,
            utc_offset_minutes,
            origin,
            author: author.filter(|author| !author.trim().is_empty()),
            metadata,
            ..Self::default()
        })
    }

    /// The day that a question's "yesterday" counts from.
    pub fn today(&self, now: Timestamp) -> chrono::NaiveDate {
        time::local_day(self.as_of.unwrap_or(now), self.utc_offset_minutes)
    }

    pub fn has_times(&self) -> bool {
        self.as_of.is_some() || self.origin.since.is_some() || self.origin.until.is_some()
    }

    pub fn admits_time(&self, occurred_at: Timestamp) -> bool {
        self.as_of.is_none_or(|as_of| occurred_at <= as_of)
            && self.origin.since.is_none_or(|since| occurred_at >= since)
            && self.origin.until.is_none_or(|until| occurred_at < until)
    }

    /// A memory must have all of these among its `labels`.
    pub fn labels(&self) -> Vec<Term> {
        terms(self.author.as_deref().as_slice(), self.origin.source_key().as_slice(), &self.metadata, &self.tags)
    }

    pub fn admits(&self, memory: &Memory) -> bool {
        let wanted = self.labels();
        let has_labels = || {
            let author = [&memory.access_attrs.owner.agent.to_string(), memory.author_name.as_str()];
            let has = labels(
                &author,
                [&memory.source_uri, memory.imported_file()],
                &memory.source_metadata.metadata,
                &memory.attributes.tags,
            );
            wanted.iter().all(|label| has.contains(label))
        };
        self.admits_time(memory.occurred_at)
            && (wanted.is_empty() || has_labels())
            && self.admits_facets(Facets::of(memory))
            && memory.confidence() >= self.min_confidence
    }

    #[inline]
    pub fn admits_facets(&self, facets: Facets) -> bool {
        (self.include_hypotheses || !facets.is_guess)
            && self.stage.is_none_or(|stage| facets.has(stage))
            && f64::from(facets.confidence + 1) > 100.0 * self.min_confidence
    }

    /// Assumes that `memory` has already passed `admits`.
    pub fn admits_claim(&self, memory: &Memory, claim: &Claim) -> bool {
        self.stage.is_none_or(|stage| stage == Stage::Raw || stage == memory.attributes.stage_of_claim(claim.promoted))
    }
}

/// The terms by which a memory is filtered. `author` has its id and its name.
pub fn labels(author: &[&str], sources: [&str; 2], metadata: &StringMap, tags: &[String]) -> Vec<Term> {
    let source_keys = BTreeSet::from_iter(sources.into_iter().flat_map(source_filter::keys));
    terms(author, &Vec::from_iter(source_keys), metadata, tags)
}

fn terms(author: &[&str], source_keys: &[String], metadata: &StringMap, tags: &[String]) -> Vec<Term> {
    let author = author.iter().map(|author| label("author", &author.trim().to_lowercase()));
    let source = source_keys.iter().map(|key| label("source", key));
    author
        .chain(source)
        .chain(tags.iter().map(|tag| label("tag", tag)))
        .chain(metadata.iter().map(|(key, value)| label("metadata", &format!("{key}\0{value}"))))
        .collect()
}
