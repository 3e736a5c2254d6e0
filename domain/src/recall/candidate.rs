//! A candidate: the evidence that an index has about one memory for one question, before fitted weights are applied.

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
    /// The cosine similarity of each passage to the question.
    pub cosines: Vec<f32>,
    pub outline: Arc<Outline>,
    pub text: Arc<TextMatch>,
    pub best_sentences: BestSentences,
    pub thread: ThreadEvidence,
}

/// Evidence from a memory's thread. A memory with no thread counts as a thread of one.
#[derive(Debug, Clone, Default)]
pub struct ThreadEvidence {
    /// How much the thread is like a chat: 1 for short turns, down to 0 for a long or standalone memory.
    pub conversation: f32,
    /// The standardised BM25 of the thread as one text.
    pub words: f32,
    /// The first pass's score for the thread's best memory.
    pub best: f32,
    /// `FirstPass::lift` of the neighbours at offsets -2, -1, +1 and +2.
    pub lifts: [f32; 4],
    pub is_first: bool,
    /// The previous turn asks a question.
    pub is_reply: bool,
    /// The keywords that name the memory's speaker.
    pub speaker: KeywordSet,
    /// The question names no other speaker before this one.
    pub is_first_speaker: bool,
    /// How many of the memory's terms occur in no earlier memory.
    pub new_terms: u32,
    /// The keywords that occur in the memory or in the turns around it.
    pub held: KeywordSet,
    /// How much the weighted similarity rises with the previous turn, and with all surrounding turns.
    pub gain_before: f32,
    pub gain_around: f32,
    /// The weighted similarity of the question asked in the previous turn.
    pub asked: f32,
    /// The memory and byte range of that question.
    pub question: Option<(MemoryId, Range<usize>)>,
}

/// A candidate with the question that it was found for.
#[derive(Clone, Copy)]
pub struct Pairing<'a> {
    pub question: &'a Question,
    pub keywords: &'a Keywords,
    pub candidate: &'a Candidate,
}
