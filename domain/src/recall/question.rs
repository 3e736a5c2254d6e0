//! What a question asks for, besides its words.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use crate::{
    Result,
    claim::Claim,
    evolution::{Facets, Stage},
    limits::{self, LABEL_CHARS_MAX},
    listing::OriginFilter,
    memory::{Map, Memory},
    text::{
        dates::Dates,
        terms::{self, Term, label},
    },
    time::{self, Timestamp},
};

const PAST: &[&str] = &[
    "did",
    "was",
    "were",
    "had",
    "originally",
    "initially",
    "previously",
    "formerly",
    "earlier",
    "before",
    "ago",
    "history",
    "old",
    "changed",
];

#[derive(Debug, Clone, Default)]
pub struct Question {
    pub text: String,
    pub terms: Vec<Term>,
    pub dates: Dates,
    /// Each of its words, as the name of a speaker.
    pub names: Vec<u32>,
    pub asks_when: bool,
    /// It asks for one thing, such as a number, a time or a name.
    pub asks_value: bool,
    pub asks_past: bool,
}

impl Question {
    pub fn read(text: &str, now: Timestamp) -> Self {
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase).collect();
        let pairs = || words.iter().zip(words.iter().skip(1)).map(|(first, second)| (first.as_str(), second.as_str()));
        let is_amount = |pair| matches!(pair, ("how", "many" | "much" | "long" | "often"));
        // In "how long", "long" is part of the asking and not of what is asked about.
        let asking: Vec<_> =
            pairs().filter(|pair| is_amount(*pair)).flat_map(|(_, word)| terms::of_query(word)).collect();
        let mut terms = terms::of_query(text);
        terms.retain(|term| !asking.contains(term));
        let opening = words.first().map_or("", String::as_str);
        let names_a_time =
            |pair| matches!(pair, ("how", "long") | ("what" | "which", "date" | "day" | "time" | "month" | "year"));
        Self {
            text: text.to_owned(),
            terms,
            dates: Dates::in_text(text, now.date_naive()),
            names: words.iter().map(|word| speaker_id(word)).collect(),
            asks_when: opening == "when" || pairs().any(names_a_time),
            asks_value: matches!(opening, "what" | "which" | "when" | "where" | "who")
                || pairs().next().is_some_and(is_amount),
            asks_past: words.iter().any(|word| PAST.contains(&word.as_str()))
                || pairs().any(|pair| matches!(pair, ("used" | "use", "to"))),
        }
    }
}

fn speaker_id(lower_case: &str) -> u32 {
    label("speaker", lower_case) as u32
}

/// Who speaks in a turn of a conversation such as `Dana Reyes: hello`.
pub fn speaker(content: &str) -> Option<u32> {
    let (name, _) = crate::text::first_chars(content, 32).split_once(": ")?;
    let first = name.split(' ').next().filter(|first| first.chars().count() > 1)?.to_lowercase();
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == ' ') && !terms::of_query(&first).is_empty();
    is_name.then(|| speaker_id(&first))
}

/// How a request narrows recall, besides its scope.
#[derive(Debug, Clone, Default)]
pub struct Narrowing {
    /// Answer as if nothing had occurred after this.
    pub as_of: Option<Timestamp>,
    pub origin: OriginFilter,
    /// An agent's id or name.
    pub author: Option<String>,
    pub metadata: Map,
    /// Already in their normal form.
    pub tags: Vec<String>,
    pub stage: Option<Stage>,
    /// Of the memory.
    pub min_confidence: f64,
    pub include_hypotheses: bool,
}

impl Narrowing {
    pub fn parse(as_of: Option<&str>, origin: OriginFilter, author: Option<String>, metadata: Map) -> Result<Self> {
        limits::map("metadata", &metadata)?;
        limits::at_most_chars("author", author.as_deref().unwrap_or_default(), LABEL_CHARS_MAX)?;
        // A day alone means its end.
        let rest_of_day = if as_of.is_some_and(|text| text.contains(':')) {
            TimeDelta::zero()
        } else {
            TimeDelta::days(1) - TimeDelta::microseconds(1)
        };
        let as_of = time::parse_optional("as_of", as_of)?.map(|moment| moment + rest_of_day);
        Ok(Self {
            as_of,
            origin,
            author: author.filter(|author| !author.trim().is_empty()),
            metadata,
            ..Self::default()
        })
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
        labels(
            self.author.as_deref().as_slice(),
            self.origin.source_uri.as_deref().unwrap_or_default(),
            &self.metadata,
            &self.tags,
        )
    }

    pub fn admits(&self, memory: &Memory) -> bool {
        let author = [&memory.standing.owner.agent.to_string(), memory.author_name.as_str()];
        let has = labels(&author, &memory.source_uri, &memory.notes.metadata, &memory.traits.tags);
        self.admits_time(memory.occurred_at)
            && self.labels().iter().all(|label| has.contains(label))
            && self.admits_facets(Facets::of(memory))
            && memory.confidence() >= self.min_confidence
    }

    #[inline]
    pub fn admits_facets(&self, facets: Facets) -> bool {
        (self.include_hypotheses || !facets.is_guess)
            && self.stage.is_none_or(|stage| facets.has(stage))
            && f64::from(facets.confidence + 1) > 100.0 * self.min_confidence
    }

    /// Of a memory that it admits.
    pub fn admits_claim(&self, memory: &Memory, claim: &Claim) -> bool {
        self.stage.is_none_or(|stage| stage == Stage::Raw || stage == memory.traits.stage_of_claim(claim.promoted))
    }
}

/// The terms by which a memory is filtered. `author` has its id and its name.
pub fn labels(author: &[&str], source_uri: &str, metadata: &BTreeMap<String, String>, tags: &[String]) -> Vec<Term> {
    let author = author.iter().map(|author| label("author", &author.trim().to_lowercase()));
    let source = (!source_uri.is_empty()).then(|| label("source", source_uri));
    author
        .chain(source)
        .chain(tags.iter().map(|tag| label("tag", tag)))
        .chain(metadata.iter().map(|(key, value)| label("metadata", &format!("{key}\0{value}"))))
        .collect()
}
