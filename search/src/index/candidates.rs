//! Works out the costly signals, for the few memories that the first pass has picked.

use std::{collections::HashMap, ops::Range, sync::Arc};

use cg_domain::{
    recall::{
        candidate::{Candidate, ThreadEvidence},
        first_pass::FirstPass,
        matching::{KeywordSet, Keywords, TextMatch},
    },
    text::outline::{Cue, Outline},
};

use super::{
    Cold, Hot,
    search::{Picked, Search},
};
use crate::embedding::words::WordMatcher;

/// Neighbouring memories are ignored in a thread whose conversation score is below this.
const CONVERSATION_MIN: f32 = 0.05;
/// A turn's question must be among its last sentences, and within this length.
const QUESTION_SENTENCES_MAX: usize = 2;
const QUESTION_BYTES_MAX: usize = 400;
/// At most this many of a turn's terms are checked for being new.
const NEW_TERMS_LOOKED_AT: usize = 64;

pub struct Candidates {
    pub keywords: Keywords,
    pub all: Vec<Candidate>,
}

/// Caches each text's match, since the candidates are often each other's neighbours.
struct Matches<'a> {
    search: &'a Search<'a>,
    matcher: Option<WordMatcher>,
    by_slot: HashMap<u32, Arc<TextMatch>>,
    /// The keywords that name a speaker of some candidate.
    speakers: KeywordSet,
}

impl Search<'_> {
    pub(super) fn candidates(&self, first_pass: &FirstPass, picked: &[Picked]) -> Vec<Candidate> {
        let words = self.query.meaning.as_ref().and_then(|meaning| meaning.words.as_ref());
        let items = || picked.iter().filter_map(|it| Some((*it, self.index.item(it.slot)?)));
        let mut matches = Matches {
            search: self,
            matcher: words.map(|words| words.matcher(&self.keywords)),
            by_slot: HashMap::with_capacity(2 * picked.len()),
            speakers: items().fold(0, |all, (_, (hot, cold))| all | self.speaker(hot, cold)),
        };
        items().filter_map(|(picked, (hot, cold))| matches.candidate(first_pass, picked, hot, cold)).collect()
    }

    /// Outside a conversation, `Note: ` names no speaker.
    fn speaker(&self, hot: &Hot, cold: &Cold) -> KeywordSet {
        let is_a_turn = self.threads.get(hot.thread as usize).is_some_and(|thread| thread.members > 1);
        cold.outline.speaker.filter(|_| is_a_turn).map_or(0, |name| self.keywords.matching(name))
    }

    /// How many of the memory's terms appear in no earlier readable memory.
    fn new_terms(&self, slot: u32, outline: &Outline) -> u32 {
        let is_new = |term: &&u64| {
            let first = self.index.postings_of(**term).iter().find(|posting| self.is_readable(posting.slot));
            first.is_some_and(|posting| posting.slot == slot)
        };
        outline.terms().iter().take(NEW_TERMS_LOOKED_AT).filter(is_new).count() as u32
    }
}

impl Matches<'_> {
    fn of(&mut self, slot: Option<u32>) -> Option<Arc<TextMatch>> {
        let Self { search, matcher, by_slot, .. } = self;
        let (hot, cold) = search.index.item(slot?)?;
        let matched = by_slot.entry(slot?).or_insert_with_key(|slot| {
            let similarities = matcher.as_ref().map(|it| it.similarities(&cold.outline, &cold.word_vectors));
            let evidence = search.evidence(*slot, hot);
            let names_only_years = search.query.question.dates.months.is_empty();
            let is_of_the_date = evidence.is_of_the_month || (names_only_years && evidence.dates > 0.0);
            Arc::new(TextMatch::new(&cold.outline, &search.keywords, similarities.unwrap_or_default(), is_of_the_date))
        });
        Some(Arc::clone(matched))
    }

    fn candidate(
        &mut self,
        first_pass: &FirstPass,
        Picked { slot, matches }: Picked,
        hot: &Hot,
        cold: &Cold,
    ) -> Option<Candidate> {
        let search = self.search;
        let evidence = search.evidence(slot, hot);
        let text = self.of(Some(slot))?;
        let speaker = search.speaker(hot, cold);
        let mut thread = ThreadEvidence {
            best: first_pass.own_score(&evidence),
            speaker,
            is_first_speaker: speaker != 0 && speaker.trailing_zeros() == self.speakers.trailing_zeros(),
            held: text.held,
            ..ThreadEvidence::default()
        };
        if let Some(whole) = search.threads.get(hot.thread as usize).filter(|it| it.members > 1) {
            let neighbours @ [_, before, ..] = search.neighbours(slot);
            thread.conversation = whole.shortness();
            thread.words = whole.score;
            thread.best = whole.best.unwrap_or(thread.best);
            thread.is_first = before.is_none();
            thread.is_reply = search.is_reply(hot, before);
            let asker = before.and_then(|slot| search.index.cold.get(slot as usize)).filter(|_| thread.is_reply);
            thread.question = asker.and_then(|asker| Some((asker.id, question(&asker.outline, &cold.outline)?)));
            if thread.conversation >= CONVERSATION_MIN {
                thread.lifts = neighbours.map(|slot| first_pass.lift(search.evidence_at(slot)));
                thread.new_terms = search.new_terms(slot, &cold.outline);
                self.add_neighbours(&mut thread, &text, neighbours, asker);
            }
        }
        Some(Candidate {
            memory: cold.id,
            occurred_at: cold.occurred_at,
            standard: first_pass.standard_scores(&evidence),
            cosines: search.cosines_of(hot).into(),
            outline: Arc::clone(&cold.outline),
            best_sentences: text.best_sentences(&cold.outline, &search.keywords),
            matches,
            evidence,
            text,
            thread,
        })
    }

    fn add_neighbours(
        &mut self,
        thread: &mut ThreadEvidence,
        own: &TextMatch,
        slots: [Option<u32>; 4],
        asker: Option<&Cold>,
    ) {
        let keywords = &self.search.keywords;
        let [two_before, before, after, _] = slots;
        let texts = [before, two_before, after].map(|slot| self.of(slot));
        let [before, two_before, after] = texts.each_ref().map(|text| text.as_deref().unwrap_or(own));
        let alone = keywords.closest_in(&[own]);
        thread.held |= before.held | two_before.held | after.held;
        thread.gain_before = keywords.closest_in(&[own, before]) - alone;
        thread.gain_around = keywords.closest_in(&[own, before, two_before, after]) - alone;
        thread.asked = asker.map_or(0.0, |asker| before.best_sentences(&asker.outline, keywords).asking);
    }
}

/// The byte range of the question that a turn ends with. Unless both texts name a speaker, only the last sentence
/// counts, since a section of a document may ask a question in passing.
fn question(asker: &Outline, reply: &Outline) -> Option<Range<usize>> {
    let looked_at = if asker.speaker.is_some() && reply.speaker.is_some() { QUESTION_SENTENCES_MAX } else { 1 };
    let asked = asker.sentences.iter().rev().take(looked_at).find(|span| span.cues.has(Cue::Asks))?;
    Some(asked.range()).filter(|range| range.len() <= QUESTION_BYTES_MAX)
}
