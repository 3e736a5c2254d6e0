//! The first pass picks candidates for ranking, by signals that are cheap enough to compute for every memory. Each
//! signal is a z-score over the memories that the caller may read.

const MEANING_WEIGHT: f32 = 1.2;
/// The weight of semantic similarity when the embedding model does not know the question's language.
const MEANING_WEIGHT_MIN: f32 = 0.1;
/// A text's opening says what it is about, so the first passage's similarity gets extra weight.
const OPENING_WEIGHT: f32 = 0.5;
/// The share of a neighbour's score that a memory gets, for offsets -2, -1 and +1 in its thread.
const NEIGHBOUR_WEIGHTS: [f32; 3] = [0.1, 0.1, 0.2];
/// The extra share from the previous memory, if this one is a reply to it.
const REPLY_WEIGHT: f32 = 0.5;
const THREAD_WEIGHT: f32 = 1.0;
/// Memories with more words than this are self-contained, so their thread counts for less and less.
const SHORT_WORDS: f32 = 15.0;
const SPEAKER_BONUS: f32 = 4.0;
const TELLS_TIME_BONUS: f32 = 2.0;

/// The least fluency at which semantic similarity alone can make a match.
const FLUENCY_MIN: f32 = 0.5;
/// With no shared term, a memory matches if it has this cosine, or gets `NEIGHBOUR_SCORE_MIN` from its neighbours.
pub const CLOSE: f32 = 0.3;
const NEIGHBOUR_SCORE_MIN: f32 = 0.5;
/// From this cosine up a memory is still ranked, and becomes a hit if all signals together find it relevant.
const FAINTLY_CLOSE: f32 = 0.1;
/// If any memory reaches `CLOSE`, this cosine is enough for one that is `OUTLIER_DEVIATIONS` above the mean.
const FAIRLY_CLOSE: f32 = 0.2;
const OUTLIER_DEVIATIONS: f32 = 2.0;

/// The evidence for one readable memory and one question, ignoring the memory's thread.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    /// BM25 of its words, and of its dates.
    pub words: f32,
    pub dates: f32,
    /// The memory occurred on, or mentions, a day that the question names.
    pub is_of_the_day: bool,
    /// The same for a month.
    pub is_of_the_month: bool,
    /// The cosines of the closest passage and of the first. `None` until the memory is embedded.
    pub cosines: Option<(f32, f32)>,
}

impl Evidence {
    pub fn closeness(&self) -> Option<f32> {
        self.cosines.map(|(closest, _)| closest)
    }

    fn lexical(&self) -> f32 {
        self.words + self.dates
    }

    fn semantic(&self) -> Option<f32> {
        self.cosines.map(|(closest, first)| closest + OPENING_WEIGHT * first)
    }
}

/// A memory's context in its thread.
#[derive(Debug, Clone, Copy, Default)]
pub struct Surroundings {
    /// The neighbours at offsets -2, -1, +1 and +2.
    pub neighbours: [Option<Evidence>; 4],
    pub is_reply: bool,
    /// The standardised BM25 of its whole thread.
    pub thread: f32,
    /// See `shortness`.
    pub shortness: f32,
    pub cues: Cues,
}

/// The bonuses that a memory earns for a question.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cues {
    /// The question names the memory's speaker.
    pub speaker: bool,
    /// The question asks when, and the memory mentions a time.
    pub time: bool,
}

/// The first pass's result for one memory.
#[derive(Debug, Clone, Copy)]
pub struct Pick {
    pub score: f32,
    /// The memory matches by itself, or gets enough score from its neighbours.
    pub matches: bool,
}

/// A memory's own evidence, in standard deviations.
#[derive(Debug, Clone, Copy, Default)]
pub struct StandardScores {
    pub words: f32,
    pub dates: f32,
    pub closest_passage: f32,
    pub first_passage: f32,
}

/// 1 for a thread whose memories are as short as chat turns, falling towards 0 as they get longer.
pub fn shortness(mean_words: f32) -> f32 {
    (SHORT_WORDS / mean_words.max(SHORT_WORDS)).powi(2)
}

/// Scores memories for one question, against the statistics of all that the caller may read.
#[derive(Debug, Clone, Copy)]
pub struct FirstPass {
    lexical: Spread,
    semantic: Spread,
    closeness: Spread,
    meaning_weight: f32,
    is_fluent: bool,
    close: f32,
}

impl FirstPass {
    /// `fluency` is the share of the question that the embedding model can read.
    pub fn new(all: impl Iterator<Item = Evidence>, fluency: f32) -> Self {
        let [mut lexical, mut semantic, mut closeness] = [Sums::default(); 3];
        for evidence in all {
            lexical.add(evidence.lexical());
            evidence.semantic().into_iter().for_each(|value| semantic.add(value));
            evidence.closeness().into_iter().for_each(|value| closeness.add(value));
        }
        let meaning_weight = (MEANING_WEIGHT * fluency).max(MEANING_WEIGHT_MIN);
        let closeness @ Spread { mean, scale, max } = closeness.spread();
        let close = if max < CLOSE { CLOSE } else { (mean + OUTLIER_DEVIATIONS / scale).clamp(FAIRLY_CLOSE, CLOSE) };
        Self {
            lexical: lexical.spread(),
            semantic: semantic.spread(),
            closeness,
            meaning_weight,
            is_fluent: fluency >= FLUENCY_MIN,
            close,
        }
    }

    /// A shared term, the day that is asked about, or a close meaning to a question that the model can read.
    pub fn matches(&self, evidence: &Evidence) -> bool {
        evidence.words > 0.0
            || evidence.is_of_the_day
            || (self.is_fluent && evidence.closeness().is_some_and(|it| it >= self.close))
    }

    pub fn is_worth_ranking(&self, evidence: &Evidence) -> bool {
        self.matches(evidence) || (self.is_fluent && evidence.closeness().is_some_and(|it| it >= FAINTLY_CLOSE))
    }

    pub fn lexical(&self, evidence: &Evidence) -> f32 {
        self.lexical.standardise(evidence.lexical())
    }

    fn meaning(&self, evidence: &Evidence) -> f32 {
        // A memory that is not embedded yet uses its lexical score as an estimate.
        let guess = || self.lexical(evidence).min(self.semantic.standardise(self.semantic.max));
        self.meaning_weight * evidence.semantic().map_or_else(guess, |it| self.semantic.standardise(it))
    }

    pub fn standard_scores(&self, evidence: &Evidence) -> StandardScores {
        let words = self.lexical.standardise(evidence.words);
        let guess = self.lexical(evidence).min(self.closeness.standardise(self.closeness.max));
        let [closest_passage, first_passage] = evidence
            .cosines
            .map_or([guess; 2], |(closest, first)| [closest, first].map(|it| self.closeness.standardise(it)));
        StandardScores { words, dates: self.lexical(evidence) - words, closest_passage, first_passage }
    }

    /// The lexical and semantic score, with no bonuses.
    pub fn own_score(&self, evidence: &Evidence) -> f32 {
        self.lexical(evidence) + self.meaning(evidence)
    }

    /// The total without the thread, which is cheap enough to work out for every memory.
    pub fn estimate(&self, evidence: &Evidence, cues: Cues) -> f32 {
        self.own_score(evidence) + SPEAKER_BONUS * f32::from(cues.speaker) + TELLS_TIME_BONUS * f32::from(cues.time)
    }

    /// The score that a neighbour can pass on: its own if it matches, else 0.
    pub fn lift(&self, neighbour: Option<Evidence>) -> f32 {
        neighbour.filter(|it| self.matches(it)).map_or(0.0, |it| self.own_score(&it).max(0.0))
    }

    /// `None` for a memory that is not worth ranking.
    pub fn score(&self, evidence: &Evidence, around: &Surroundings) -> Option<Pick> {
        let lifts @ [_, before, ..] = around.neighbours.map(|it| self.lift(it));
        let weighted_lifts: f32 = lifts.iter().zip(NEIGHBOUR_WEIGHTS).map(|(lift, weight)| lift * weight).sum();
        let neighbours = around.shortness * (weighted_lifts + REPLY_WEIGHT * f32::from(around.is_reply) * before);
        let thread = around.shortness * THREAD_WEIGHT * around.thread;
        let matches = self.matches(evidence) || neighbours >= NEIGHBOUR_SCORE_MIN;
        let score = self.estimate(evidence, around.cues) + neighbours + thread;
        (matches || self.is_worth_ranking(evidence)).then_some(Pick { score, matches })
    }
}

/// Running sums, from which a `Spread` is computed.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    count: usize,
    sum: f64,
    squares: f64,
    max: f32,
}

impl Sums {
    pub fn add(&mut self, value: f32) {
        self.count += 1;
        self.sum += f64::from(value);
        self.squares += f64::from(value * value);
        if value > self.max {
            self.max = value;
        }
    }

    pub fn spread(self) -> Spread {
        let count = self.count.max(1) as f64;
        let mean = self.sum / count;
        let deviation = (self.squares / count - mean * mean).max(0.0).sqrt();
        Spread {
            mean: mean as f32,
            scale: if deviation > 1e-3 { (1.0 / deviation) as f32 } else { 0.0 },
            max: self.max,
        }
    }
}

/// The mean, inverse standard deviation and maximum of a signal.
#[derive(Debug, Clone, Copy)]
pub struct Spread {
    mean: f32,
    scale: f32,
    max: f32,
}

impl Spread {
    pub fn standardise(self, value: f32) -> f32 {
        (value - self.mean) * self.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hit_needs_a_shared_term_or_a_close_meaning_that_the_model_can_read() {
        let evidence = |words, cosine| Evidence { words, cosines: Some((cosine, cosine)), ..Evidence::default() };
        let all = [evidence(0.0, 0.1), evidence(0.0, 0.6), evidence(2.0, 0.5)];
        let hits = |fluency| all.map(|it| FirstPass::new(all.into_iter(), fluency).matches(&it));
        assert_eq!(hits(1.0), [false, true, true]);
        assert_eq!(hits(0.0), [false, false, true]);
    }
}
