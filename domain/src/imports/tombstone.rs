//! Recognises deleted, hidden or edited-out text when an import brings it back, even if it has been split or moved.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{sections, transcripts};
use crate::{
    access::scope::Scope,
    core::ids::{AgentId, MemoryId},
    memories::{attributes::ImportMark, draft::Draft},
    sessions::{Session, erasure, event::Event, outcome},
    text::{self, sentences},
};

/// A shorter sentence, or a shorter whole text, could match by chance.
const SENTENCE_BYTES_MIN: usize = 20;
const WHOLE_BYTES_MIN: usize = 15;

/// Digests of a deleted text. They are stored, so the way they are computed is part of the stored format.
#[derive(Debug, Clone, PartialEq)]
pub struct Tombstone {
    pub import_key: Option<String>,
    pub section: Option<String>,
    pub scope_digest: i64,
    /// Sentence digests, longest sentence first.
    pub sentences: Vec<i64>,
}

impl Tombstone {
    /// For a prompt or an answer, which the coding tool's transcript also holds.
    pub fn of_event(session: &Session, event: &Event) -> Vec<Self> {
        let author = session.owner.agent;
        match () {
            () if erasure::is_prompt(event) => Self::of_pieces(author, &session.scope, &event.body.content),
            () if erasure::is_in_transcript(event) => Self::of_answer(author, &session.scope, &event.body.content),
            () => Vec::new(),
        }
    }

    /// One tombstone for each piece that importing a transcript would cut the message into.
    fn of_pieces(author: AgentId, scope: &Scope, message: &str) -> Vec<Self> {
        Fingerprints::of_message(author, scope, message).iter().map(Fingerprints::tombstone).collect()
    }

    /// Many texts hold "All the tests pass.", so such an answer only matches a message that says nothing else.
    pub fn of_answer(author: AgentId, scope: &Scope, answer: &str) -> Vec<Self> {
        if !outcome::is_minor(answer) {
            return Self::of_pieces(author, scope, answer);
        }
        let whole = |it: &Fingerprints| Self { sentences: Vec::from_iter(it.whole_message), ..it.tombstone() };
        Fingerprints::of_message(author, scope, answer).iter().map(whole).collect()
    }

    /// A derived memory has a deterministic id, so the id alone is enough to keep it from being made again.
    pub fn of_generated(id: MemoryId) -> Self {
        Self { import_key: Some(id.to_string()), section: None, scope_digest: 0, sentences: Vec::new() }
    }
}

/// The digests of a text, for making a tombstone or comparing the text with one.
#[derive(Debug, Clone)]
pub struct Fingerprints {
    mark: Option<ImportMark>,
    scope_digest: i64,
    /// The length of each sentence, by its digest.
    sentences: HashMap<i64, usize>,
    /// Identical prose is a copy in any scope. An identical record in another scope may be about another person.
    is_prose: bool,
    /// For a message of a transcript, a digest of all of it.
    whole_message: Option<i64>,
}

impl Fingerprints {
    /// The digests are seeded with the author, so that they match nobody else's.
    pub fn new(author: AgentId, scope: &Scope, mark: Option<&ImportMark>, content: &str) -> Self {
        let seed = author.0.as_u64_pair().1;
        let turn_text = transcripts::without_speaker(content);
        let body =
            Vec::from_iter(turn_text.unwrap_or(content).lines().filter(|line| !line.starts_with('#'))).join("\n");
        let measure = |sentence: String| {
            (xxh3_64_with_seed(&text::fingerprint(&sentence).to_le_bytes(), seed).cast_signed(), sentence.len())
        };
        Self {
            mark: mark.cloned(),
            scope_digest: xxh3_64_with_seed(scope.as_str().as_bytes(), seed).cast_signed(),
            sentences: sentences::split(&body).into_iter().map(measure).collect(),
            whole_message: turn_text.map(|text| measure(format!("message {text}")).0),
            is_prose: turn_text.is_some() || mark.is_some_and(|it| it.section.is_some()),
        }
    }

    /// For each piece of a prompt or an answer.
    pub fn of_message(author: AgentId, scope: &Scope, message: &str) -> Vec<Self> {
        let of_piece = |piece| Self::new(author, scope, None, &format!("User: {piece}"));
        sections::pieces(message.trim()).into_iter().map(of_piece).collect()
    }

    pub fn import_key(&self) -> Option<&str> {
        self.mark.as_ref().map(|it| it.key.as_str())
    }

    pub fn section(&self) -> Option<&str> {
        self.mark.as_ref()?.section.as_deref()
    }

    pub fn digests(&self) -> impl Iterator<Item = i64> {
        self.sentences.keys().copied().chain(self.whole_message)
    }

    pub fn tombstone(&self) -> Tombstone {
        let mut sentences = Vec::from_iter(self.sentences.keys().copied());
        sentences.sort_by_key(|digest| (std::cmp::Reverse(self.sentences.get(digest)), *digest));
        Tombstone {
            import_key: self.import_key().map(Into::into),
            section: self.section().map(Into::into),
            scope_digest: self.scope_digest,
            sentences,
        }
    }

    /// Whether this text has all of the tombstone's sentences, or a long one in the same section. Sentences that are
    /// `still_said` by the memory being replaced are not enough for a match.
    fn repeats(&self, tombstone: &Tombstone, still_said: &HashSet<i64>) -> bool {
        let lengths = Vec::from_iter(tombstone.sentences.iter().filter_map(|digest| self.sentences.get(digest)));
        let gone = tombstone.sentences.iter().filter(|digest| !still_said.contains(digest));
        let Some(longest_restored) = gone.filter_map(|digest| self.sentences.get(digest)).max() else { return false };
        let is_same_section = self.section().is_some() && self.section() == tombstone.section.as_deref();
        let is_distinctive = is_same_section
            || lengths.iter().copied().sum::<usize>() >= WHOLE_BYTES_MIN
            || lengths.len() == self.sentences.len();
        let has_all = lengths.len() == tombstone.sentences.len()
            && is_distinctive
            && (self.is_prose || self.scope_digest == tombstone.scope_digest);
        has_all || (is_same_section && *longest_restored >= SENTENCE_BYTES_MIN)
    }
}

/// Tombstones, indexed by import key, section and longest sentence.
#[derive(Debug, Default)]
pub struct Tombstones {
    all: Vec<Tombstone>,
    /// By import key and by section.
    by_name: HashMap<String, Vec<usize>>,
    by_longest_sentence: HashMap<i64, Vec<usize>>,
}

impl Tombstones {
    pub fn add(&mut self, tombstone: Tombstone) {
        let place = self.all.len();
        for name in tombstone.import_key.iter().chain(&tombstone.section) {
            self.by_name.entry(name.clone()).or_default().push(place);
        }
        if let Some(longest) = tombstone.sentences.first() {
            self.by_longest_sentence.entry(*longest).or_default().push(place);
        }
        self.all.push(tombstone);
    }

    /// Whether `text` would bring back anything deleted, where none of its sentences is in recall.
    pub fn covers(&self, text: &Fingerprints) -> bool {
        !self.matching(text, &HashSet::new()).is_empty()
    }

    /// The indexes, as assigned by `add`, of the tombstones whose text or record `text` would bring back.
    pub fn matching(&self, text: &Fingerprints, still_said: &HashSet<i64>) -> Vec<usize> {
        let named = text.import_key().into_iter().chain(text.section()).filter_map(|name| self.by_name.get(name));
        let quoted = text.digests().filter_map(|digest| self.by_longest_sentence.get(&digest));
        let is_restored = |place: &usize| {
            self.all.get(*place).is_some_and(|it| {
                (it.import_key.is_some() && it.import_key.as_deref() == text.import_key())
                    || text.whole_message.is_some_and(|whole| it.sentences == [whole])
                    || text.repeats(it, still_said)
            })
        };
        named.chain(quoted).flatten().copied().filter(is_restored).collect()
    }
}

impl Draft {
    pub fn fingerprints(&self, author: AgentId) -> Fingerprints {
        Fingerprints::new(author, &self.scope, self.attributes.imported.as_ref(), &self.content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DELETED: &str = "## Plans\n\nThe merger is very near. Hush.";

    fn piece(section: Option<&str>, scope: &str, content: &str) -> Fingerprints {
        let mark = ImportMark { key: content.into(), section: section.map(Into::into), ..ImportMark::default() };
        Fingerprints::new(AgentId(uuid::Uuid::max()), &Scope::stored(scope.into()), Some(&mark), content)
    }

    fn is_restored_beside(still_said: &str, text: &Fingerprints) -> bool {
        let mut tombstones = Tombstones::default();
        tombstones.add(piece(Some("plans"), "", DELETED).tombstone());
        !tombstones.matching(text, &piece(None, "", still_said).digests().collect()).is_empty()
    }

    fn is_restored(text: &Fingerprints) -> bool {
        is_restored_beside("", text)
    }

    #[test]
    fn one_sentence_is_enough_within_its_section() {
        assert!(is_restored(&piece(Some("plans"), "", "The merger is very near. A picnic is planned.")));
    }

    #[test]
    fn a_short_sentence_is_not_enough() {
        assert!(!is_restored(&piece(Some("plans"), "", "Hush. A picnic is planned.")));
    }

    #[test]
    fn one_sentence_is_not_enough_in_another_section() {
        assert!(!is_restored(&piece(Some("news"), "", "The merger is very near.")));
    }

    #[test]
    fn the_whole_text_is_known_under_another_heading_in_another_scope() {
        assert!(is_restored(&piece(Some("news"), "other", "# News\n\nMore.\nThe  merger is VERY near.\n\nHush.")));
    }

    #[test]
    fn a_record_of_another_scope_may_say_the_same() {
        assert!(!is_restored(&piece(None, "users/eli", "The merger is very near. Hush.")));
    }

    #[test]
    fn a_sentence_still_in_the_replaced_memory_does_not_match() {
        let text = piece(Some("plans"), "", "The merger is very near. We all know it now.");
        assert!(!is_restored_beside("The merger is very near. We all know.", &text));
    }

    #[test]
    fn a_transcripts_turn_is_known_without_its_speaker() {
        assert!(is_restored(&piece(None, "other", "User: The merger is very near. Hush.")));
    }
}
