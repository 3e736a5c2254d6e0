//! The shape of a text without its words: where each sentence lies, what it depends on, and its terms. An index keeps
//! this, so that it can find the sentence that answers without loading the text.

use std::{collections::HashMap, ops::Range};

use super::{
    language::Language,
    passages,
    sentences::{self, Kind, Sentence},
    terms::{self, Bag, Term},
};

/// The longest speaker label, such as `Dana Reyes: `, that is recognised at the start of a line.
pub const SPEAKER_CHARS_MAX: usize = 32;
/// Enough for six headings, a lead-in, an outer item, a table header and a question. Longer chains are cut.
const ANCESTORS_MAX: usize = 10;
/// How far above a sentence its speaker is looked for.
const TURN_LINES_MAX: usize = 50;
const LONG_WORD_BYTES: usize = 7;

#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub sentences: Box<[Span]>,
    /// The terms of all sentences, in order.
    terms: Box<[Term]>,
    /// The speaker's first name, if the text is a conversation turn such as `Dana Reyes: hello`.
    pub speaker: Option<Term>,
    /// In words.
    pub length: u32,
}

/// One sentence's place in the text. Spans leave no gaps: each includes the markup before it.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    start: u32,
    end: u32,
    terms_end: u32,
    /// How many sentences back the parent is. 0 if there is no parent.
    parent_distance: u32,
    /// The index of this sentence's claim. Only valid if the memory's claims are its sentences.
    pub claim: u16,
    /// The index of the embedded passage in which the sentence starts.
    pub passage: u16,
    pub cues: Cues,
}

/// Ranking features of a sentence that do not depend on the question.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cues {
    flags: u16,
    /// The number of capitalised words after the first word.
    pub names: u8,
    /// The number of long words, which tend to be the rare and informative ones.
    pub long_words: u8,
}

/// One flag of `Cues`.
#[derive(Debug, Clone, Copy)]
pub enum Cue {
    /// A heading, lead-in or question, which only introduces what follows.
    IsLeadIn,
    /// In the same heading or table row as the previous sentence.
    ContinuesLine,
    /// An earlier sentence says the same.
    Repeats,
    OpensWithPronoun,
    Asks,
    HasNumber,
    TellsTime,
    FirstPerson,
    GivesReason,
    /// Has a name after "in", "at" or the like.
    NamesPlace,
    Quotes,
}

impl Cues {
    pub fn has(self, cue: Cue) -> bool {
        self.flags >> cue as u16 & 1 == 1
    }

    fn set(&mut self, cue: Cue, applies: bool) {
        self.flags |= u16::from(applies) << cue as u16;
    }

    /// The union of the flags, with the counts added.
    pub fn or(self, other: Self) -> Self {
        Self {
            flags: self.flags | other.flags,
            names: self.names.saturating_add(other.names),
            long_words: self.long_words.saturating_add(other.long_words),
        }
    }

    fn of(sentence: &str) -> Self {
        let mut cues = Self::default();
        cues.set(Cue::Asks, sentence.trim_end_matches(sentences::CLOSERS).ends_with(['?', '？', '؟']));
        cues.set(Cue::OpensWithPronoun, sentences::opens_with_pronoun(sentence));
        cues.set(Cue::Quotes, sentence.contains(['"', '“', '`']));
        let mut is_after_preposition = false;
        let mut lower = String::new();
        let mut follows_last_or_next = false;
        for (place, word) in sentence.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).enumerate() {
            lower.clear();
            lower.push_str(word);
            lower.make_ascii_lowercase();
            let is_name = place > 0 && word.len() > 1 && word.starts_with(char::is_uppercase);
            cues.names = cues.names.saturating_add(is_name.into());
            cues.long_words = cues.long_words.saturating_add((word.len() >= LONG_WORD_BYTES).into());
            cues.set(Cue::NamesPlace, is_name && is_after_preposition);
            cues.set(
                Cue::GivesReason,
                matches!(lower.as_str(), "because" | "cause" | "caused" | "due" | "since" | "reason"),
            );
            is_after_preposition = matches!(lower.as_str(), "in" | "at" | "to" | "from" | "near");
            cues.set(Cue::HasNumber, is_number(&lower));
            cues.set(Cue::TellsTime, super::dates::is_time_word(&lower, follows_last_or_next));
            cues.set(Cue::FirstPerson, matches!(lower.as_str(), "i" | "my" | "me" | "we" | "our"));
            follows_last_or_next = matches!(lower.as_str(), "last" | "next" | "this" | "past");
        }
        cues
    }
}

#[rustfmt::skip]
fn is_number(lower_case: &str) -> bool {
    lower_case.contains(char::is_numeric) || matches!(lower_case,
        "two" | "three" | "four" | "five" | "six" | "seven" | "eight" | "nine" | "ten" | "eleven" | "twelve" | "twenty"
        | "once" | "twice" | "half" | "few" | "dozen" | "hundred" | "hundreds" | "thousand" | "thousands" | "million"
        | "millions" | "billion")
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let sentences = sentences::in_context(text);
        let language = Language::detect(text);
        let passage_starts: Vec<_> = passages::ranges(text).into_iter().map(|it| it.start).collect();
        let speaker = speaker_label(text);
        let mut claims = HashMap::new();
        let mut terms = Vec::new();
        let mut spans = Vec::with_capacity(sentences.len());
        let mut start = 0;
        let mut length = 0;
        for (place, sentence) in sentences.iter().enumerate() {
            let next = sentences.get(place + 1);
            let end = if next.is_some() { sentence.span.end.max(start) } else { text.len() };
            length += terms::append(text.get(start..end).unwrap_or_default(), language, &mut terms);
            let said = speaker.and_then(|label| sentence.text.strip_prefix(label)).unwrap_or(&sentence.text);
            let mut cues = Cues::of(said);
            let claim_count = claims.len();
            let claim =
                if sentences.len() > 1 { *claims.entry(sentence.repeat_key()).or_insert(claim_count) } else { 0 };
            cues.set(Cue::Repeats, claim < claim_count);
            cues.set(Cue::IsLeadIn, next.is_some_and(|next| only_leads(sentence, place, next)));
            cues.set(
                Cue::ContinuesLine,
                sentence.continues_block && matches!(sentence.kind, Kind::Row | Kind::Heading(_)),
            );
            spans.push(Span {
                start: start as u32,
                end: end as u32,
                terms_end: terms.len() as u32,
                parent_distance: sentence.parent.map_or(0, |parent| (place - parent) as u32),
                claim: claim.try_into().unwrap_or(u16::MAX),
                passage: passage_starts.partition_point(|it| *it <= sentence.span.start).saturating_sub(1) as u16,
                cues,
            });
            start = end;
        }
        let speaker = speaker.and_then(|label| terms::of_query(label).first().copied());
        Self { sentences: spans.into(), terms: terms.into(), speaker, length }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn terms_of(&self, sentence: usize) -> &[Term] {
        let end_of = |place: usize| self.sentences.get(place).map_or(0, |span| span.terms_end as usize);
        self.terms.get(sentence.checked_sub(1).map_or(0, end_of)..end_of(sentence)).unwrap_or_default()
    }

    pub fn bag(&self) -> Bag {
        Bag::of(&self.terms)
    }

    /// The nearest sentence that this one cannot be understood without.
    pub fn parent(&self, sentence: usize) -> Option<usize> {
        let distance = self.sentences.get(sentence)?.parent_distance as usize;
        (distance > 0).then(|| sentence - distance)
    }

    /// The sentence's parent, grandparent and so on.
    pub fn ancestors(&self, sentence: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(sentence), |it| self.parent(*it)).take(ANCESTORS_MAX)
    }

    pub fn has(&self, sentence: usize, cue: Cue) -> bool {
        self.sentences.get(sentence).is_some_and(|span| span.cues.has(cue))
    }

    /// The cues of all sentences combined.
    pub fn cues(&self) -> Cues {
        self.sentences.iter().fold(Cues::default(), |all, span| all.or(span.cues))
    }

    pub fn text_bytes(&self) -> usize {
        self.sentences.last().map_or(0, |span| span.end as usize)
    }

    /// The outline's size in memory.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.sentences) + size_of_val(&*self.terms)
    }
}

fn only_leads(sentence: &Sentence, place: usize, next: &Sentence) -> bool {
    let is_statement = sentence.kind == Kind::Prose && sentence.text.ends_with(sentences::STOPS);
    let is_antecedent = is_statement || next.continues_block;
    next.parent == Some(place) && !is_antecedent && !follows_in_a_list(next, sentence)
}

/// Of two questions in a row, the second does not answer the first.
fn follows_in_a_list(sentence: &Sentence, before: &Sentence) -> bool {
    [sentence, before].iter().all(|it| it.kind == Kind::Prose && it.text.ends_with(['?', '？']))
}

/// The `Dana Reyes:` in a conversation turn such as `Dana Reyes: hello`.
pub fn speaker_label(turn: &str) -> Option<&str> {
    let (name, _) = super::first_chars(turn, SPEAKER_CHARS_MAX).split_once(": ")?;
    let first = name.split(' ').next()?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == ' ') && !terms::of_query(first).is_empty();
    turn.get(..=name.len()).filter(|_| is_name && first.chars().count() > 1)
}

/// The byte range of the speaker label that applies at `start`, if the label comes before `start`.
pub fn speaker_of(content: &str, start: usize) -> Option<Range<usize>> {
    let after = content.get(start..)?;
    let first_word = start + after.len() - after.trim_start().len();
    // In a text that does not open with a speaker, a label applies only to its own line.
    let lines = if speaker_label(content).is_some() { TURN_LINES_MAX } else { 1 };
    let line_starts = content.get(..first_word)?.rmatch_indices('\n').map(|(at, _)| at + 1).chain([0]);
    let has_label = |at: &usize| {
        content
            .get(*at..)
            .is_some_and(|line| super::first_chars(line, SPEAKER_CHARS_MAX).lines().take(1).any(|it| it.contains(": ")))
    };
    let line = line_starts.take(lines).find(has_label)?;
    Some(line..line + speaker_label(content.get(line..)?)?.len()).filter(|label| label.end <= start)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn spans_cover_the_text_and_name_its_claims(text in "[a-z]([a-zA-Zé字]{1,5}|[ .!?。\n\r\"|#:>-]|\n```\n){0,80}") {
            let outline = Outline::of(&text);
            let pieces: Option<String> = outline.sentences.iter().map(|span| text.get(span.range())).collect();
            prop_assert_eq!(pieces, Some(text.clone()));
            let claims = crate::memories::claim::extract(&text, uuid::Uuid::nil);
            let last = outline.sentences.iter().map(|span| span.claim as usize).max();
            prop_assert_eq!(last, Some(claims.len() - 1));
        }
    }
}
