//! Scores a memory by adding its signals, each in standard deviations above the mean of what the caller may read.

use std::cmp::Reverse;

use crate::time::Timestamp;

const MEANING_WEIGHT: f32 = 1.2;
/// What meaning is worth when the model cannot read the question.
const MEANING_WEIGHT_MIN: f32 = 0.1;
/// A text's opening says what it is about, so its closeness counts again.
const OPENING_WEIGHT: f32 = 0.5;
/// What a memory takes from the one two before it, the one before and the one after, in its thread.
const NEIGHBOUR_WEIGHTS: [f32; 3] = [0.1, 0.1, 0.2];
/// What it takes besides from the one before, when it answers that one.
const REPLY_WEIGHT: f32 = 0.5;
const THREAD_WEIGHT: f32 = 1.0;
/// Where memories have more words than this, they stand by themselves, and context counts for less and less.
const SHORT_WORDS: f32 = 15.0;
const SPEAKER_BONUS: f32 = 4.0;
const TELLS_TIME_BONUS: f32 = 2.0;

/// The least fluency at which closeness alone counts.
const LEGIBLE: f32 = 0.5;
/// With no shared term, a memory must be this close to be a hit, or get this much from its neighbours.
pub const CLOSE: f32 = 0.3;
const CARRIED: f32 = 0.5;
/// Once something is that close, less will do for a memory that stands this many deviations above the rest.
const FAIRLY_CLOSE: f32 = 0.2;
const STANDS_OUT: f32 = 2.0;
/// Closeness that says nothing, and closeness that is as good as sharing every term.
const CLOSENESS_RANGE: (f32, f32) = (0.1, 0.65);
/// The part of a score that comes from the match itself. The rest is its standing beside the best hit.
const STRENGTH_SHARE: f32 = 0.75;

/// What an index knows of one readable memory by itself, for one question.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    /// BM25 of its words, and of its dates.
    pub words: f32,
    pub dates: f32,
    /// It is of a day that the question names.
    pub is_of_the_day: bool,
    /// The cosine of its closest passage and of its first, once it has vectors.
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

/// What lies around a memory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Surroundings {
    pub neighbours: [Option<Evidence>; 3],
    pub is_reply: bool,
    /// The standardised BM25 of its whole thread.
    pub thread: f32,
    /// The mean length of its thread's memories, in words.
    pub usual_length: f32,
    pub cues: Cues,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Cues {
    /// The question names its speaker.
    pub speaker: bool,
    /// The question asks when, and it tells a time.
    pub time: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Score {
    pub evidence: Evidence,
    /// The share of the question's terms that it holds, weighted by their rarity.
    pub coverage: f32,
    /// Each signal's share of the total.
    pub words: f32,
    pub dates: f32,
    pub meaning: f32,
    pub neighbours: f32,
    pub thread: f32,
    pub speaker: f32,
    pub time: f32,
    /// For being the later word on what a better match says.
    pub update: f32,
    /// What reviews and the author's reputation added to `value`, or took from it.
    pub trust: f32,
    /// The same for feedback.
    pub feedback: f32,
    /// How well it matches, from 0 to 1, whatever else is stored.
    pub strength: f32,
    /// From 0 to 1, and never higher than that of a memory ranked before it.
    pub value: f32,
}

impl Score {
    pub fn total(&self) -> f32 {
        self.words + self.dates + self.meaning + self.neighbours + self.thread + self.speaker + self.time + self.update
    }

    /// Best first, and of equals the later.
    pub fn sort_key(&self, occurred_at: Timestamp) -> Reverse<(i64, Timestamp)> {
        Reverse(((self.total() * 1e4).round() as i64, occurred_at))
    }
}

/// The statistics of what the caller may read, for one question.
#[derive(Debug, Clone, Copy)]
pub struct Ranker {
    lexical: Spread,
    semantic: Spread,
    meaning_weight: f32,
    is_legible: bool,
    close: f32,
}

impl Ranker {
    /// `fluency` is the share of the question that the embedding model can read.
    pub fn new(all: impl Iterator<Item = Evidence>, fluency: f32) -> Self {
        let [mut lexical, mut semantic, mut closeness] = [Sums::default(); 3];
        for evidence in all {
            lexical.add(evidence.lexical());
            evidence.semantic().into_iter().for_each(|value| semantic.add(value));
            evidence.closeness().into_iter().for_each(|value| closeness.add(value));
        }
        let meaning_weight = (MEANING_WEIGHT * fluency).max(MEANING_WEIGHT_MIN);
        let Spread { mean, scale, max } = closeness.spread();
        let close = if max < CLOSE { CLOSE } else { (mean + STANDS_OUT / scale).clamp(FAIRLY_CLOSE, CLOSE) };
        Self {
            lexical: lexical.spread(),
            semantic: semantic.spread(),
            meaning_weight,
            is_legible: fluency >= LEGIBLE,
            close,
        }
    }

    /// A shared term, the day that is asked about, or a close meaning to a question that the model can read.
    pub fn matches(&self, evidence: &Evidence) -> bool {
        evidence.words > 0.0
            || evidence.is_of_the_day
            || (self.is_legible && evidence.closeness().is_some_and(|it| it >= self.close))
    }

    pub fn lexical(&self, evidence: &Evidence) -> f32 {
        self.lexical.standardise(evidence.lexical())
    }

    fn meaning(&self, evidence: &Evidence) -> f32 {
        // A memory that still waits for its vectors is taken to mean what its words suggest.
        let guess = || self.lexical(evidence).min(self.semantic.standardise(self.semantic.max));
        self.meaning_weight * evidence.semantic().map_or_else(guess, |it| self.semantic.standardise(it))
    }

    /// The total without the thread, which is cheap enough to work out for every memory.
    pub fn estimate(&self, evidence: &Evidence, cues: Cues) -> f32 {
        self.lexical(evidence)
            + self.meaning(evidence)
            + SPEAKER_BONUS * f32::from(cues.speaker)
            + TELLS_TIME_BONUS * f32::from(cues.time)
    }

    /// `None` for a memory that is no hit.
    pub fn score(&self, evidence: Evidence, around: &Surroundings) -> Option<Score> {
        let lift = |it: Option<Evidence>| {
            it.filter(|it| self.matches(it)).map_or(0.0, |it| self.estimate(&it, Cues::default()).max(0.0))
        };
        let lifts @ [_, before, _] = around.neighbours.map(lift);
        let lent: f32 = lifts.iter().zip(NEIGHBOUR_WEIGHTS).map(|(lift, weight)| lift * weight).sum();
        let need = (SHORT_WORDS / around.usual_length.max(SHORT_WORDS)).powi(2);
        let neighbours = need * (lent + REPLY_WEIGHT * f32::from(around.is_reply) * before);
        let words = self.lexical.standardise(evidence.words);
        (self.matches(&evidence) || neighbours >= CARRIED).then(|| Score {
            evidence,
            words,
            dates: self.lexical(&evidence) - words,
            meaning: self.meaning(&evidence),
            neighbours,
            thread: need * THREAD_WEIGHT * around.thread,
            speaker: SPEAKER_BONUS * f32::from(around.cues.speaker),
            time: TELLS_TIME_BONUS * f32::from(around.cues.time),
            ..Score::default()
        })
    }

    /// Completes a hit's score with its `coverage`, and so with its strength.
    pub fn covering(&self, score: Score, coverage: f32) -> Score {
        let (nothing, everything) = CLOSENESS_RANGE;
        let meant = score
            .evidence
            .closeness()
            .filter(|_| self.is_legible)
            .map_or(0.0, |it| (it - nothing) / (everything - nothing));
        let covered = if score.evidence.is_of_the_day { coverage.midpoint(1.0) } else { coverage };
        Score { coverage, strength: covered.max(meant).clamp(0.0, 1.0), ..score }
    }
}

/// Gives scores that are in rank order their values. Standardised totals order well, but say nothing of whether any
/// hit is good: the best of a bad lot has a high one.
pub fn calibrate<'a>(ranked: impl Iterator<Item = &'a mut Score>) {
    let ranked: Vec<_> = ranked.collect();
    let best = ranked.first().map_or(0.0, |score| score.total());
    let mut strongest_below = 0.0_f32;
    for score in ranked.into_iter().rev() {
        strongest_below = strongest_below.max(score.strength);
        let standing = 1.0 / (1.0 + (best - score.total()).max(0.0) / 4.0);
        score.value = STRENGTH_SHARE * strongest_below + (1.0 - STRENGTH_SHARE) * standing;
    }
}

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
    use proptest::prelude::*;

    use super::*;
    use crate::recall::GOOD_SCORE;

    /// Takes each memory's BM25, coverage and closeness, and gives the hits' places and values.
    fn rank(all: &[(f32, f32, Option<f32>)], fluency: f32) -> Vec<(usize, f32)> {
        let evidence = |&(words, _, closeness): &(f32, f32, Option<f32>)| Evidence {
            words,
            cosines: closeness.zip(closeness),
            ..Evidence::default()
        };
        let ranker = Ranker::new(all.iter().map(evidence), fluency);
        let score = |(at, it)| Some((at, ranker.covering(ranker.score(evidence(it), &Surroundings::default())?, it.1)));
        let mut hits: Vec<_> = all.iter().enumerate().filter_map(score).collect();
        hits.sort_by_key(|(_, score)| score.sort_key(Timestamp::UNIX_EPOCH));
        calibrate(hits.iter_mut().map(|(_, score)| score));
        hits.into_iter().map(|(at, score)| (at, score.value)).collect()
    }

    #[test]
    fn a_hit_needs_a_shared_term_or_a_close_meaning_that_the_model_can_read() {
        let all = [(0.0, 0.0, Some(0.1)), (0.0, 0.0, Some(0.6)), (2.0, 1.0, Some(0.5))];
        let order = |fluency| rank(&all, fluency).into_iter().map(|(at, _)| at).collect::<Vec<_>>();
        assert_eq!((order(1.0), order(0.0)), (vec![2, 1], vec![2]));
    }

    #[test]
    fn the_best_of_a_bad_lot_is_no_good_hit() {
        let top = |coverage| rank(&[(0.4, coverage, Some(0.15)), (0.0, 0.0, None)], 1.0)[0].1;
        assert!(top(0.1) < GOOD_SCORE && top(1.0) > GOOD_SCORE);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn scores_fall_with_rank_and_stay_in_range(
            all in prop::collection::vec((0_f32..20.0, 0_f32..1.0, prop::option::of(-1_f32..1.0)), 0..50),
            fluency in 0_f32..1.0,
        ) {
            let values: Vec<f32> = rank(&all, fluency).into_iter().map(|(_, value)| value).collect();
            prop_assert!(values.is_sorted_by(|a, b| a + 1e-4 >= *b) && values.iter().all(|it| (0.0..=1.0).contains(it)));
        }
    }
}
