//! Claims: the sentences of a memory, with the entities that each names.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::attributes::{ASSISTANT_MESSAGE, OUTCOME};
use uuid::Uuid;

use super::{Memory, ValidationStatus, VisibleMemory, attributes::TRACE, facts::Fact, usage::ItemUsage, votes::Vote};
use crate::{
    access::{AccessAttributes, scope::Scope},
    core::{
        ids::ClaimId,
        limits::{CLAIM_CHARS_MAX, CLAIMS_PER_MEMORY_MAX},
        time::Timestamp,
    },
    text::{
        self,
        entities::{self, Entity},
        sentences::{Kind, Sentence},
    },
};

/// A claim with less confidence than this counts as low-confidence.
pub const CONFIDENT: f32 = 0.65;

#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    pub id: ClaimId,
    pub statement: String,
    /// The headings, lead-in or sentence needed to understand the statement. Often empty.
    pub context: String,
    pub confidence: f32,
    pub entities: Vec<Entity>,
    pub votes: Vec<Vote>,
    /// When the claim becomes trusted. Set only while it has enough attestations.
    pub trusted_from: Option<Timestamp>,
    /// See `Fact::key`. `None` for a claim that states no plain fact.
    pub fact_key: Option<i64>,
    /// Whether compact has promoted the claim to the `knowledge` stage.
    pub promoted: bool,
    pub usage: ItemUsage,
}

impl Claim {
    fn new(id: ClaimId, statement: String, context: String, entities: Vec<Entity>) -> Self {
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
            usage: ItemUsage::default(),
        }
    }

    /// The statement with its context in front, so that it makes sense alone.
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

    /// A placeholder claim for a peer's priced memory whose text this instance does not have.
    pub(crate) fn unseen(id: ClaimId) -> Self {
        Self::new(id, String::new(), String::new(), Vec::new())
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
    let statement = text::sentences::without_full_stop(&statement);
    Claim::new(id, statement.into(), String::new(), entities::find(statement))
}

/// Splits a text into claims. Any text that is not blank gives at least one, and repeats are dropped.
pub fn extract(content: &str, mut new_id: impl FnMut() -> Uuid) -> Vec<Claim> {
    let mut seen = HashSet::new();
    let mut sentences = text::sentences::in_context(content);
    sentences.retain(|it| seen.insert(it.repeat_key()));
    // A text with too many sentences puts several in each claim, so that none is left out.
    let per_claim = sentences.len().div_ceil(CLAIMS_PER_MEMORY_MAX).max(1);
    let groups = sentences.chunks(per_claim);
    let join = |group: &[Sentence]| group.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
    let texts: Vec<_> = groups.clone().map(join).collect();
    let kinds = groups.clone().map(|group| if let [only] = group { only.kind } else { Kind::Prose });
    let statements: Vec<_> = texts.iter().map(|it| text::sentences::without_full_stop(it)).zip(kinds).collect();
    let contexts = groups.map(|group| group.first().map(|first| first.context.clone()).unwrap_or_default());
    let parts = statements.iter().zip(contexts).zip(entities::find_all(&statements));
    parts
        .map(|(((statement, _), context), entities)| {
            Claim::new(new_id().into(), (*statement).into(), context, entities)
        })
        .collect()
}

impl Claim {
    /// An outcome reports on one piece of work, so "The cause was a race" in it replaces no other cause. An assistant's
    /// words may be a guess, and must not replace what the user said.
    pub fn set_fact_key(&mut self, access_attrs: &AccessAttributes, source: &super::SourceMetadata) {
        let states_no_fact = [OUTCOME, ASSISTANT_MESSAGE].contains(&source.source_type.as_str());
        self.fact_key = if states_no_fact { None } else { Fact::of(self).map(|fact| fact.key(access_attrs)) };
    }
}

impl Memory {
    /// Facts are compared within a scope, so their keys change with it.
    pub fn move_to(&mut self, scope: Scope) {
        self.access_attrs.scope = scope;
        self.renew_fact_keys();
    }

    pub fn renew_fact_keys(&mut self) {
        for claim in self.claims.iter_mut().filter(|claim| claim.fact_key.is_some()) {
            claim.set_fact_key(&self.access_attrs, &self.source_metadata);
        }
    }

    /// The memory as today's rules read it, with whole sentences and fresh entities and fact keys. `None` if nothing
    /// changes.
    pub fn reread(&self) -> Option<Self> {
        let is_split_by_sentence = self.is_split_by_sentence();
        let sentence_claims = if is_split_by_sentence { extract(&self.content, Uuid::nil) } else { Vec::new() };
        let mut new = self.with_whole_sentences(&sentence_claims);
        new.renew_entities(&sentence_claims);
        // A peer's listing has no text to read.
        let stated = new.claims.iter_mut().filter(|claim| !claim.statement.is_empty());
        for claim in stated.filter(|claim| is_split_by_sentence || claim.fact_key.is_some()) {
            claim.set_fact_key(&self.access_attrs, &self.source_metadata);
        }
        (new.claims != self.claims).then_some(new)
    }

    fn is_split_by_sentence(&self) -> bool {
        self.attributes.skill.is_none()
            && self.attributes.made_by.is_none()
            && self.attributes.worded_by.is_empty()
            && self.source_metadata.source_type != TRACE
    }

    /// A claim that is not among `sentence_claims` is read by itself.
    fn renew_entities(&mut self, sentence_claims: &[Claim]) {
        // An LLM that reworded a stored memory's claims also named their entities.
        if !self.attributes.worded_by.is_empty() && self.attributes.made_by.is_none() {
            return;
        }
        let found: HashMap<_, _> = sentence_claims.iter().map(|it| ((&it.context, &it.statement), it)).collect();
        for claim in &mut self.claims {
            let known = found.get(&(&claim.context, &claim.statement)).map(|it| it.entities.clone());
            claim.entities = known.unwrap_or_else(|| entities::find(&claim.statement));
        }
    }

    /// Widens each claim that is only a fragment of one of `sentence_claims`. Claims keep their ids, positions and
    /// reviews, so several may then be identical.
    fn with_whole_sentences(&self, sentence_claims: &[Claim]) -> Self {
        let whole: HashSet<_> = sentence_claims.iter().map(|it| (&it.context, &it.statement)).collect();
        let letters = |claim: &Claim| claim.statement.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let sentence_letters: Vec<_> = sentence_claims.iter().map(letters).collect();
        let mut new = self.clone();
        let mut from = 0;
        let mut unread = sentence_letters.first().map_or("", String::as_str);
        for claim in &mut new.claims {
            let piece = letters(claim);
            // Fragments are in order, so each is in the rest of the previous fragment's sentence or in a later one.
            let later = sentence_letters.iter().map(String::as_str).enumerate().skip(from + 1);
            let mut sentences = [(from, unread)].into_iter().chain(later);
            let Some((place, rest)) = sentences.find_map(|(at, it)| Some((at, it.split_once(&piece)?.1))) else {
                continue;
            };
            from = place;
            unread = rest;
            let Some(sentence) = sentence_claims.get(place).filter(|_| !piece.is_empty()) else { continue };
            if !whole.contains(&(&claim.context, &claim.statement)) {
                claim.statement.clone_from(&sentence.statement);
                claim.context.clone_from(&sentence.context);
            }
        }
        new
    }
}

/// One claim of a memory that has passed the access rule.
#[derive(Debug, Clone)]
pub struct VisibleClaim {
    pub memory: Arc<VisibleMemory>,
    position: usize,
}

impl VisibleClaim {
    /// Equal for claims that say the same within a scope.
    pub fn repeat_key(&self) -> (Scope, u64) {
        (self.memory.access_attrs.scope.clone(), text::fingerprint(&self.in_full()))
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn validation_status(&self) -> ValidationStatus {
        self.status(&self.memory, self.memory.now())
    }

    pub fn at(memory: &Arc<VisibleMemory>, position: usize) -> Option<Self> {
        (position < memory.claims.len()).then(|| Self { memory: Arc::clone(memory), position })
    }

    pub fn all(memory: &Arc<VisibleMemory>) -> impl Iterator<Item = Self> {
        (0..memory.claims.len()).filter_map(|position| Self::at(memory, position))
    }

    pub fn by_id(memory: &Arc<VisibleMemory>, id: ClaimId) -> Option<Self> {
        Self::at(memory, memory.claims.iter().position(|claim| claim.id == id)?)
    }
}

impl std::ops::Deref for VisibleClaim {
    type Target = Claim;

    fn deref(&self) -> &Claim {
        self.memory.claims.get(self.position).expect("`at` has checked the position")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statements(content: &str) -> Vec<String> {
        extract(content, Uuid::nil).into_iter().map(|claim| claim.statement).collect()
    }

    #[test]
    fn each_distinct_sentence_becomes_a_claim() {
        assert_eq!(statements("It works. it  works! Does it? It does not."), ["It works", "Does it?", "It does not"]);
    }

    #[test]
    fn a_text_of_only_punctuation_gives_one_claim() {
        assert_eq!(statements("..."), ["..."]);
    }

    #[test]
    fn reading_anew_widens_the_pieces_of_a_wrapped_sentence_and_keeps_their_ids() {
        let mut memory = Memory::clone(&crate::memories::draft::tests::visible_memory(
            "Never is a word. You must never\n`DROP` a table. Ask.",
        ));
        memory.claims = extract("Never is a word. You must never. `DROP` a table. Ask.", Uuid::now_v7);
        let reread = memory.reread().unwrap();
        let whole = "You must never `DROP` a table";
        assert!(reread.claims.iter().map(|it| it.statement.as_str()).eq(["Never is a word", whole, whole, "Ask"]));
        assert!(reread.claims.iter().map(|it| it.id).eq(memory.claims.iter().map(|it| it.id)));
        assert!(reread.reread().is_none());
    }

    #[test]
    fn reading_anew_makes_fact_keys_again() {
        let stored =
            Memory::clone(&crate::memories::draft::tests::visible_memory("The new host is birch.example.test."));
        let mut outdated = stored.clone();
        outdated.claims[0].fact_key = Some(1);
        assert_eq!(outdated.reread().unwrap().claims, stored.claims);
    }

    #[test]
    fn reading_anew_finds_entities_in_the_whole_memory() {
        let stored = Memory::clone(&crate::memories::draft::tests::visible_memory("Dana Reyes joined. Reyes leads."));
        let mut outdated = stored.clone();
        outdated.claims[1].entities = entities::find("Reyes leads");
        assert_eq!(outdated.reread().unwrap().claims, stored.claims);
    }

    #[test]
    fn reading_anew_keeps_the_entities_that_an_llm_named() {
        let mut memory = Memory::clone(&crate::memories::draft::tests::visible_memory("Lunch is at noon."));
        memory.attributes.worded_by = "model".into();
        memory.claims[0].entities = entities::find("Heron");
        assert!(memory.reread().is_none());
    }

    #[test]
    fn a_flood_of_sentences_is_grouped_and_not_cut_off() {
        let content: String = (0..5_000).map(|number| format!("Bay {number} is full. ")).collect();
        let statements = statements(&content);
        assert_eq!(statements.len(), CLAIMS_PER_MEMORY_MAX);
        assert!(statements[999].ends_with("Bay 4999 is full"));
    }
}
