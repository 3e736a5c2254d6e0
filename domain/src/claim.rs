//! Claims: the sentences of a memory, with the entities that each names.

use std::{collections::HashSet, sync::Arc};

use uuid::Uuid;

use crate::{
    evolution::usage::Usage,
    ids::ClaimId,
    limits::{CLAIM_CHARS_MAX, CLAIMS_PER_MEMORY_MAX},
    memory::{Seen, ValidationStatus},
    review::Vote,
    scope::Scope,
    text::{self, entities::Entity, sentences::Sentence},
    time::Timestamp,
};

/// Under this confidence a claim deserves a second look.
pub const CONFIDENT: f32 = 0.65;

#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    pub id: ClaimId,
    pub statement: String,
    /// The headings, lead-in or sentence that it cannot be understood without. Often empty.
    pub context: String,
    pub confidence: f32,
    pub entities: Vec<Entity>,
    pub votes: Vec<Vote>,
    /// Set while it has the attestations to become trusted.
    pub trusted_from: Option<Timestamp>,
    /// See `Fact::key`. `None` for a claim that states no plain fact.
    pub fact_key: Option<i64>,
    /// It has become knowledge.
    pub promoted: bool,
    pub usage: Usage,
}

impl Claim {
    fn new(id: ClaimId, statement: String, context: String) -> Self {
        let entities = text::entities::find(&statement);
        let length = text::word_count(&statement).min(12) as f32 / 12.0;
        let confidence = match statement.ends_with(['?', '？']) {
            true => 0.3,
            false => 0.45 + 0.25 * length + 0.1 * entities.len().min(2) as f32,
        };
        Self {
            id,
            statement,
            context,
            confidence: (confidence * 100.0).round() / 100.0,
            entities,
            votes: Vec::new(),
            trusted_from: None,
            fact_key: None,
            promoted: false,
            usage: Usage::default(),
        }
    }

    /// The statement with its context, as it can stand alone.
    pub fn in_full(&self) -> String {
        match self.context.as_str() {
            "" => self.statement.clone(),
            context => format!("{context} > {}", self.statement),
        }
    }

    pub fn kind(&self) -> &'static str {
        if self.entities.len() > 1 { "relationship" } else { "attribute" }
    }

    pub fn relation_type(&self) -> Option<&'static str> {
        let says = |verbs: &[&str]| {
            self.statement.split_whitespace().any(|word| verbs.iter().any(|verb| word.eq_ignore_ascii_case(verb)))
        };
        if says(&["reported", "reports"]) {
            Some("REPORTED")
        } else if says(&["requested", "requests"]) {
            Some("REQUESTED")
        } else {
            (self.entities.len() > 1).then_some("ASSOCIATED_WITH")
        }
    }

    /// Stands for the claims of a listing whose text is not here.
    pub(crate) fn unseen(id: ClaimId) -> Self {
        Self::new(id, String::new(), String::new())
    }

    pub(crate) fn blank(&mut self) {
        self.statement.clear();
        self.context.clear();
        self.entities.clear();
        self.confidence = 0.0;
    }
}

/// One claim for a text that must not be split.
pub(crate) fn whole(id: ClaimId, text: &str) -> Claim {
    let statement = text::shorten(&text::one_line(text), CLAIM_CHARS_MAX);
    Claim::new(id, text::sentences::without_full_stop(&statement).into(), String::new())
}

/// Splits a text into claims. Any text that is not blank gives at least one, and repeats are dropped.
pub fn extract(content: &str, mut new_id: impl FnMut() -> Uuid) -> Vec<Claim> {
    let mut seen = HashSet::new();
    let mut sentences = text::sentences::in_context(content);
    sentences.retain(|it| seen.insert((it.context.clone(), text::fingerprint(&it.text))));
    // A text of very many tiny sentences has several to a claim, so that none of it is left out.
    let per_claim = sentences.len().div_ceil(CLAIMS_PER_MEMORY_MAX).max(1);
    let claim = |group: &[Sentence]| {
        let joined = group.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
        let context = group.first().map(|first| first.context.clone()).unwrap_or_default();
        Claim::new(new_id().into(), text::sentences::without_full_stop(&joined).to_owned(), context)
    };
    sentences.chunks(per_claim).map(claim).collect()
}

/// One claim of a memory that has passed the access rule.
#[derive(Debug, Clone)]
pub struct SeenClaim {
    pub memory: Arc<Seen>,
    claim: Claim,
}

impl SeenClaim {
    /// Equal for claims that say the same within a scope.
    pub fn repeat_key(&self) -> (Scope, u64) {
        (self.memory.standing.scope.clone(), text::fingerprint(&self.in_full()))
    }

    pub fn validation_status(&self) -> ValidationStatus {
        self.status(&self.memory, self.memory.now())
    }

    pub fn at(memory: &Arc<Seen>, position: usize) -> Option<Self> {
        memory.claims.get(position).map(|claim| Self { memory: Arc::clone(memory), claim: claim.clone() })
    }

    pub fn all(memory: &Arc<Seen>) -> impl Iterator<Item = Self> {
        (0..memory.claims.len()).filter_map(|position| Self::at(memory, position))
    }

    pub fn by_id(memory: &Arc<Seen>, id: ClaimId) -> Option<Self> {
        Self::at(memory, memory.claims.iter().position(|claim| claim.id == id)?)
    }
}

impl std::ops::Deref for SeenClaim {
    type Target = Claim;

    fn deref(&self) -> &Claim {
        &self.claim
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statements(content: &str) -> Vec<String> {
        extract(content, Uuid::nil).into_iter().map(|claim| claim.statement).collect()
    }

    #[test]
    fn repeats_go_and_questions_stay_questions() {
        assert_eq!(statements("It works. it  works! Does it? It does not."), ["It works", "Does it?", "It does not"]);
        assert_eq!(statements("..."), ["..."]);
    }

    #[test]
    fn a_flood_of_sentences_is_grouped_and_not_cut_off() {
        let content: String = (0..5_000).map(|number| format!("Bay {number} is full. ")).collect();
        let statements = statements(&content);
        assert_eq!(statements.len(), CLAIMS_PER_MEMORY_MAX);
        assert!(statements[999].ends_with("Bay 4999 is full"));
    }
}
