//! All that an index knows of a memory for one question, before any fitted weight is applied.

use std::{ops::Range, sync::Arc};

use super::{
    first_pass::{Evidence, StandardScores},
    matching::{BestSentences, KeywordSet, Keywords, TextMatch},
    question::Question,
};
use crate::{
    core::{ids::MemoryId, time::Timestamp},
    text::outline::Outline,
};

#[derive(Debug, Clone)]
pub struct Candidate {
    pub memory: MemoryId,
    pub occurred_at: Timestamp,
    /// See `Pick::matches`.
    pub matches: bool,
    pub evidence: Evidence,
    pub standard: StandardScores,
    /// The cosine of each of its passages.
    pub cosines: Vec<f32>,
    pub outline: Arc<Outline>,
    pub text: Arc<TextMatch>,
    pub best_sentences: BestSentences,
    pub thread: ThreadEvidence,
}

/// What a memory's thread says of it. A memory with no thread is a thread of one.
#[derive(Debug, Clone, Default)]
pub struct ThreadEvidence {
    /// From 1 in a thread of short turns, to 0 for a memory that is long or stands alone.
    pub conversation: f32,
    /// The standardised BM25 of the thread as one text.
    pub words: f32,
    /// The first pass's score for the thread's best memory.
    pub best: f32,
    /// What the first pass makes of the memories two before it, before it, after it and two after it.
    pub lifts: [f32; 4],
    pub is_first: bool,
    /// The turn before it asks something.
    pub is_reply: bool,
    /// The keywords that name who speaks in it.
    pub speaker: KeywordSet,
    /// No other speaker is named before that one.
    pub is_first_speaker: bool,
    /// How many of its terms no earlier memory has.
    pub new_terms: u32,
    /// The keywords that it or the turns around it hold.
    pub held: KeywordSet,
    /// What the weighted similarity gains from the turn before it, and from all turns around it.
    pub gain_before: f32,
    pub gain_around: f32,
    /// The weighted similarity of the question in the turn before it.
    pub asked: f32,
    /// Where that question is.
    pub question: Option<(MemoryId, Range<usize>)>,
}

/// A candidate beside the question that it was found for.
#[derive(Clone, Copy)]
pub struct Pairing<'a> {
    pub question: &'a Question,
    pub keywords: &'a Keywords,
    pub candidate: &'a Candidate,
}
