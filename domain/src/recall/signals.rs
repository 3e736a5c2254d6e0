//! The signals that fitted weights apply to. Their names are the keys of `weights.json`, so a change here needs a new
//! fit.

use super::{
    bm25,
    candidate::{Candidate, Pairing},
    matching::{KeywordSet, TextMatch, contains, members},
};
use crate::{
    named_enum,
    text::outline::{Cue, Cues},
};

/// Which embeddings a search has available. Each level has its own weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Words,
    /// Also a vector for each passage.
    Passages,
    /// Also a vector for each word.
    WordVectors,
}

pub trait Signal: Copy + Ord + 'static {
    const SIGNALS: &[Self];

    /// The lowest level at which the signal is available.
    fn level(self) -> Level;
}

/// The groups of signals that a score's explanation shows.
#[derive(Debug, Clone, Copy)]
pub enum Share {
    Words,
    Dates,
    Meaning,
    WordMeaning,
    Neighbours,
    Thread,
    Speaker,
    AnswerKind,
    Form,
}

named_enum! {
    /// Orders memories. One that starts with `Turn` is scaled by how much the thread is a conversation.
    MemorySignal {
        Bm25 = "bm25",
        Coverage = "coverage",
        SentenceCoverage = "sentence_coverage",
        Phrases = "phrases",
        Length = "length",
        Dates = "dates",
        SameDay = "same_day",
        SameMonth = "same_month",
        ClosestPassage = "closest_passage",
        FirstPassage = "first_passage",
        /// Of the keywords that it does not hold.
        MissingSimilarity = "missing_similarity",
        MeanSimilarity = "mean_similarity",
        /// Tells one very close word from several fairly close ones.
        SquaredSimilarity = "squared_similarity",
        SentenceSimilarity = "sentence_similarity",
        TurnTellingSimilarity = "turn_telling_similarity",
        TurnAskedSimilarity = "turn_asked_similarity",
        TurnGainBefore = "turn_gain_before",
        TurnGainAround = "turn_gain_around",
        TurnCoverageAround = "turn_coverage_around",
        TurnAfterQuestion = "turn_after_question",
        TurnTwoBefore = "turn_two_before",
        TurnTwoAfter = "turn_two_after",
        ThreadBest = "thread_best",
        TurnThreadBest = "turn_thread_best",
        TurnThreadWords = "turn_thread_words",
        Speaker = "speaker",
        FirstSpeaker = "first_speaker",
        TimeAsked = "time_asked",
        AmountAsked = "amount_asked",
        NameAsked = "name_asked",
        Turn = "turn",
        TurnLength = "turn_length",
        TurnNewTerms = "turn_new_terms",
        TurnFirst = "turn_first",
        TurnAsks = "turn_asks",
        TurnNames = "turn_names",
        TurnFirstPerson = "turn_first_person",
        TurnTellsTime = "turn_tells_time",
        PlaceAsked = "place_asked",
        TurnQuotes = "turn_quotes",
        TurnLongWords = "turn_long_words",
    }
}

impl Signal for MemorySignal {
    const SIGNALS: &[Self] = Self::ALL;

    fn level(self) -> Level {
        match self.share() {
            Share::Meaning => Level::Passages,
            Share::WordMeaning => Level::WordVectors,
            _ => Level::Words,
        }
    }
}

impl MemorySignal {
    pub fn share(self) -> Share {
        use MemorySignal::*;
        match self {
            Bm25 | Coverage | SentenceCoverage | Phrases => Share::Words,
            Dates | SameDay | SameMonth => Share::Dates,
            ClosestPassage | FirstPassage => Share::Meaning,
            MissingSimilarity | MeanSimilarity | SquaredSimilarity | SentenceSimilarity | TurnTellingSimilarity => {
                Share::WordMeaning
            }
            TurnAskedSimilarity | TurnGainBefore | TurnGainAround | TurnCoverageAround | TurnAfterQuestion
            | TurnTwoBefore | TurnTwoAfter => Share::Neighbours,
            ThreadBest | TurnThreadBest | TurnThreadWords => Share::Thread,
            Speaker | FirstSpeaker => Share::Speaker,
            TimeAsked | AmountAsked | NameAsked | PlaceAsked => Share::AnswerKind,
            TurnQuotes | TurnLongWords | Length | Turn | TurnLength | TurnNewTerms | TurnFirst | TurnAsks
            | TurnNames | TurnFirstPerson | TurnTellsTime => Share::Form,
        }
    }

    /// The signal's value. `cues` are those of the whole memory.
    pub fn of(self, Pairing { question, keywords, candidate }: Pairing<'_>, cues: Cues) -> f32 {
        let Candidate { evidence, standard, outline, text, best_sentences: best, thread, .. } = candidate;
        let [two_before, before, _, two_after] = thread.lifts;
        let turn = |value: f32| thread.conversation * value;
        let has = |cue| f32::from(cues.has(cue));
        let closest = || text.closest.iter().copied();
        let length = || (outline.length as f32).ln_1p() - USUAL_LOG_LENGTH;
        match self {
            Self::Bm25 => standard.words,
            Self::Coverage => keywords.share(text.held),
            Self::SentenceCoverage => best.coverage,
            Self::Phrases => best.phrases,
            Self::Length => length(),
            Self::Dates => standard.dates,
            Self::SameDay => evidence.is_of_the_day.into(),
            Self::SameMonth => evidence.is_of_the_month.into(),
            Self::ClosestPassage => standard.closest_passage,
            Self::FirstPassage => standard.first_passage,
            Self::MissingSimilarity => keywords.weighted(outside(text.held, &text.closest)),
            Self::MeanSimilarity => mean(closest()),
            Self::SquaredSimilarity => keywords.weighted(closest().map(|it| it * it)),
            Self::SentenceSimilarity => best.asking.max(best.telling),
            Self::TurnTellingSimilarity => turn(best.telling - best.asking.max(best.telling)),
            Self::TurnAskedSimilarity => turn(thread.asked),
            Self::TurnGainBefore => turn(thread.gain_before),
            Self::TurnGainAround => turn(thread.gain_around),
            Self::TurnCoverageAround => turn(keywords.share(thread.held & !text.held)),
            Self::TurnAfterQuestion => turn(f32::from(thread.is_reply) * before),
            Self::TurnTwoBefore => turn(two_before),
            Self::TurnTwoAfter => turn(two_after),
            Self::ThreadBest => thread.best,
            Self::TurnThreadBest => turn(thread.best),
            Self::TurnThreadWords => turn(thread.words),
            Self::Speaker => f32::from(thread.speaker != 0),
            Self::FirstSpeaker => thread.is_first_speaker.into(),
            Self::TimeAsked => f32::from(question.asks_when) * has(Cue::TellsTime),
            Self::AmountAsked => f32::from(question.asks_amount) * has(Cue::HasNumber),
            Self::NameAsked => {
                f32::from(question.asks_name && has_other_name(cues, keywords.names & text.held & !thread.speaker))
            }
            Self::PlaceAsked => f32::from(question.asks_where) * has(Cue::NamesPlace),
            Self::TurnQuotes => turn(has(Cue::Quotes)),
            Self::TurnLongWords => turn(f32::from(cues.long_words).ln_1p()),
            Self::Turn => turn(1.0),
            Self::TurnLength => turn(length()),
            Self::TurnNewTerms => turn((thread.new_terms as f32).ln_1p()),
            Self::TurnFirst => turn(thread.is_first.into()),
            Self::TurnAsks => turn(has(Cue::Asks)),
            Self::TurnNames => turn(f32::from(cues.names > 0)),
            Self::TurnFirstPerson => turn(has(Cue::FirstPerson)),
            Self::TurnTellsTime => turn(has(Cue::TellsTime)),
        }
    }
}

/// The log length of a memory of about 15 words.
const USUAL_LOG_LENGTH: f32 = 2.8;

/// Caps the keyword count, since a question in a script without spaces has many more keywords for the same content.
const COUNTED_KEYWORDS_MAX: u32 = 10;
/// A store is small up to the first number of words, and large from the second on.
const STORE_WORDS_RANGE: (f32, f32) = (300.0, 5_000.0);

named_enum! {
    /// Judges a match by itself, whatever else is stored.
    MatchSignal {
        Constant = "constant",
        Keywords = "keywords",
        Coverage = "coverage",
        SentenceCoverage = "sentence_coverage",
        Phrases = "phrases",
        /// The share of the question that no memory holds, which may be a paraphrase. A name cannot be one.
        Unknown = "unknown",
        /// The same, as far as the store is large enough to have had those words if it knew the subject.
        UnknownInLargeStore = "unknown_in_large_store",
        /// The share of the question's names that neither it nor its neighbours hold.
        MissingNames = "missing_names",
        Speaker = "speaker",
        Cosine = "cosine",
        SentenceSimilarity = "sentence_similarity",
        LeastSimilarity = "least_similarity",
        GreatestSimilarity = "greatest_similarity",
    }
}

impl Signal for MatchSignal {
    const SIGNALS: &[Self] = Self::ALL;

    fn level(self) -> Level {
        match self {
            Self::Cosine => Level::Passages,
            Self::SentenceSimilarity | Self::LeastSimilarity | Self::GreatestSimilarity => Level::WordVectors,
            _ => Level::Words,
        }
    }
}

impl MatchSignal {
    pub fn of(self, Pairing { keywords, candidate, .. }: Pairing<'_>) -> f32 {
        let Candidate { evidence, text, best_sentences: best, thread, .. } = candidate;
        match self {
            Self::Constant => 1.0,
            Self::Keywords => (keywords.whole.count_ones().clamp(1, COUNTED_KEYWORDS_MAX) as f32).ln(),
            Self::Coverage => keywords.share(thread.held),
            Self::SentenceCoverage => best.coverage,
            Self::Phrases => best.phrases,
            Self::Unknown => keywords.share(keywords.unknown & !keywords.names),
            Self::UnknownInLargeStore => {
                let (small, large) = STORE_WORDS_RANGE;
                let size = ((keywords.store_words / small).ln() / (large / small).ln()).clamp(0.0, 1.0);
                size * keywords.share(keywords.unknown & !keywords.names)
            }
            Self::MissingNames => {
                (keywords.names & !thread.held).count_ones() as f32 / keywords.names.count_ones().max(1) as f32
            }
            Self::Speaker => f32::from(thread.speaker != 0),
            Self::Cosine => evidence.closeness().unwrap_or(0.0),
            Self::SentenceSimilarity => best.asking.max(best.telling),
            Self::LeastSimilarity => text.closest.iter().copied().reduce(f32::min).unwrap_or(0.0),
            Self::GreatestSimilarity => text.closest.iter().copied().fold(0.0, f32::max),
        }
    }

    /// The best value among the top few candidates, since any of them may be the answer.
    pub fn of_best(self, best: &[Pairing<'_>]) -> f32 {
        let values = best.iter().map(|it| self.of(*it));
        values.reduce(if self == Self::MissingNames { f32::min } else { f32::max }).unwrap_or(0.0)
    }
}

named_enum! {
    /// Orders the sentences of one memory.
    SentenceSignal {
        /// With each keyword weighted by how rare it is among the memory's own sentences.
        Coverage = "coverage",
        ContextCoverage = "context_coverage",
        NeighbourCoverage = "neighbour_coverage",
        Phrases = "phrases",
        /// What the next sentence holds, if it opens with a pronoun and a name is asked for.
        Antecedent = "antecedent",
        Passage = "passage",
        Similarity = "similarity",
        MissingSimilarity = "missing_similarity",
        NeighbourSimilarity = "neighbour_similarity",
        /// Each keyword has one vote, most of which goes to the sentence that is closest to it.
        Votes = "votes",
        AskingSimilarity = "asking_similarity",
        TimeAsked = "time_asked",
        AmountAsked = "amount_asked",
        NameAsked = "name_asked",
        /// How many words it has besides the question's.
        Length = "length",
        TurnCoverage = "turn_coverage",
        Asks = "asks",
        /// Its closest word to the word for what is asked for, if it lacks that word: "Lyon" for "city".
        FocusSimilarity = "focus_similarity",
        FocusHeld = "focus_held",
        SquaredCoverage = "squared_coverage",
        /// Its words' similarity to the question as a whole.
        WholeSimilarity = "whole_similarity",
        TurnNeighbourCoverage = "turn_neighbour_coverage",
        TurnSimilarity = "turn_similarity",
        PlaceAsked = "place_asked",
        ReasonAsked = "reason_asked",
        LongWords = "long_words",
        TurnLongWords = "turn_long_words",
        TurnQuotes = "turn_quotes",
    }
}

impl Signal for SentenceSignal {
    const SIGNALS: &[Self] = Self::ALL;

    fn level(self) -> Level {
        use SentenceSignal::*;
        match self {
            Passage => Level::Passages,
            Similarity | MissingSimilarity | NeighbourSimilarity | Votes | AskingSimilarity | FocusSimilarity
            | WholeSimilarity | TurnSimilarity => Level::WordVectors,
            _ => Level::Words,
        }
    }
}

/// How sharply a keyword's vote goes to its closest sentence.
const VOTE_SHARPNESS: f32 = 15.0;

/// Computes the signals of one memory's sentences, from values that they share.
pub struct SentenceSignals<'a> {
    pairing: Pairing<'a>,
    /// Each keyword's rarity among the memory's own sentences, scaled to add up to at most 1.
    rarities: Vec<f32>,
    /// Laid out as `Similarities::keywords` is.
    votes: Vec<f32>,
}

impl<'a> SentenceSignals<'a> {
    pub fn new(pairing: Pairing<'a>) -> Self {
        let text = &pairing.candidate.text;
        let width = pairing.keywords.len().max(1);
        let rarity = |(bit, keyword): (usize, &crate::text::terms::Keyword)| {
            let holding = text.sentences.iter().filter(|it| contains(it.held, bit)).count();
            if holding == 0 { 0.0 } else { keyword.weight * bm25::rarity(text.sentences.len(), holding) }
        };
        let mut rarities: Vec<_> = pairing.keywords.all.iter().enumerate().map(rarity).collect();
        let total = rarities.iter().sum::<f32>().max(1.0);
        rarities.iter_mut().for_each(|rarity| *rarity /= total);
        let mut votes: Vec<_> = text.similarities.keywords.iter().map(|it| (VOTE_SHARPNESS * it).exp()).collect();
        for bit in 0..width {
            let total: f32 = votes.iter().skip(bit).step_by(width).sum();
            votes.iter_mut().skip(bit).step_by(width).for_each(|vote| *vote /= total);
        }
        Self { pairing, rarities, votes }
    }

    pub fn of(&self, signal: SentenceSignal, place: usize) -> f32 {
        let Pairing { question, keywords, candidate } = self.pairing;
        let Candidate { outline, text, thread, cosines, .. } = candidate;
        let Some((sentence, span)) = text.sentences.get(place).zip(outline.sentences.get(place)) else { return 0.0 };
        let share = |set| members(set).filter_map(|bit| self.rarities.get(bit)).sum::<f32>();
        let held = |place: Option<usize>| place.and_then(|it| text.sentences.get(it)).map_or(0, |it| it.held);
        let before = place.checked_sub(1);
        let focus = question.focus.map_or(0, |term| keywords.matching(term));
        let turn = |value: f32| thread.conversation * f32::from(outline.speaker.is_some()) * value;
        let has = |cue| f32::from(span.cues.has(cue));
        let other_name = || f32::from(has_other_name(span.cues, keywords.names & sentence.held & !thread.speaker));
        let length =
            || (outline.terms_of(place).len().saturating_sub(sentence.held.count_ones() as usize) as f32).ln_1p();
        match signal {
            SentenceSignal::Coverage => share(sentence.held),
            SentenceSignal::ContextCoverage => share(sentence.in_context & !sentence.held),
            SentenceSignal::NeighbourCoverage => share(held(before) & !sentence.held),
            SentenceSignal::Phrases => share(sentence.in_phrases),
            SentenceSignal::Antecedent => {
                let is_referred_to = question.asks_name && outline.has(place + 1, Cue::OpensWithPronoun);
                f32::from(is_referred_to) * share(held(Some(place + 1)) & !sentence.held)
            }
            SentenceSignal::Passage => cosines.get(usize::from(span.passage)).copied().unwrap_or(0.0),
            SentenceSignal::Similarity => mean(text.row(place).iter().copied()),
            SentenceSignal::MissingSimilarity => mean(outside(sentence.held, text.row(place))),
            SentenceSignal::NeighbourSimilarity => mean(with_neighbours(text, place)),
            SentenceSignal::Votes => mean(self.votes.iter().skip(place * keywords.len()).take(keywords.len()).copied()),
            SentenceSignal::AskingSimilarity => text.similarities.asking.get(place).copied().unwrap_or(0.0),
            SentenceSignal::TimeAsked => f32::from(question.asks_when) * has(Cue::TellsTime),
            SentenceSignal::AmountAsked => f32::from(question.asks_amount) * has(Cue::HasNumber),
            SentenceSignal::NameAsked => f32::from(question.asks_name) * other_name(),
            SentenceSignal::Length => length(),
            SentenceSignal::TurnCoverage => turn(share(sentence.held)),
            SentenceSignal::Asks => has(Cue::Asks),
            SentenceSignal::FocusSimilarity => {
                members(focus & !sentence.held).filter_map(|bit| text.row(place).get(bit)).sum()
            }
            SentenceSignal::FocusHeld => f32::from(focus & sentence.held != 0),
            SentenceSignal::SquaredCoverage => share(sentence.held).powi(2),
            SentenceSignal::WholeSimilarity => {
                text.similarities.whole.get(place).copied().unwrap_or(0.0)
                    * (outline.terms_of(place).len() as f32).sqrt()
            }
            SentenceSignal::TurnNeighbourCoverage => turn(share(held(before))),
            SentenceSignal::TurnSimilarity => turn(mean(text.row(place).iter().copied())),
            SentenceSignal::PlaceAsked => f32::from(question.asks_where) * has(Cue::NamesPlace),
            SentenceSignal::ReasonAsked => f32::from(question.asks_why) * has(Cue::GivesReason),
            SentenceSignal::LongWords => f32::from(span.cues.long_words).ln_1p(),
            SentenceSignal::TurnLongWords => turn(f32::from(span.cues.long_words).ln_1p()),
            SentenceSignal::TurnQuotes => turn(has(Cue::Quotes)),
        }
    }
}

/// Whether the text has more names than the question gave.
fn has_other_name(cues: Cues, given: KeywordSet) -> bool {
    u32::from(cues.names) > given.count_ones()
}

/// `values`, with 0 for each keyword in `set`.
fn outside(set: KeywordSet, values: &[f32]) -> impl ExactSizeIterator<Item = f32> {
    values.iter().enumerate().map(move |(bit, value)| if contains(set, bit) { 0.0 } else { *value })
}

/// Each keyword's similarity to a sentence or to one beside it.
fn with_neighbours(text: &TextMatch, place: usize) -> impl ExactSizeIterator<Item = f32> {
    let others = [text.row(place.saturating_sub(1)), text.row(place + 1)];
    let closest =
        move |(bit, own): (usize, &f32)| others.iter().filter_map(|it| it.get(bit)).copied().fold(*own, f32::max);
    text.row(place).iter().enumerate().map(closest)
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1);
    values.sum::<f32>() / count as f32
}
