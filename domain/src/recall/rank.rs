//! Orders memories by adding their standardised signals, and gives each a score from 0 to 1.

use std::collections::BinaryHeap;

const MEANING_WEIGHT: f32 = 0.8;
/// What meaning is worth when the model cannot read the question.
const MEANING_WEIGHT_MIN: f32 = 0.1;
/// The least fluency at which closeness alone counts.
const LEGIBLE: f32 = 0.5;
/// With no shared term, a memory must be this close to be a hit.
const CLOSE: f32 = 0.3;
/// Closeness that says nothing, and closeness that is as good as sharing every term.
const CLOSENESS_RANGE: (f32, f32) = (0.1, 0.65);
/// The part of a score that comes from the match itself. The rest is its standing beside the best hit.
const STRENGTH_SHARE: f32 = 0.75;

/// What an index knows of one readable memory, for one question.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    /// BM25.
    pub words: f32,
    /// The share of the question's terms that it holds, weighted by their rarity.
    pub coverage: f32,
    /// The cosine of its closest passage, once it has vectors.
    pub closeness: Option<f32>,
}

impl Evidence {
    /// A hit needs a shared term, or a close meaning to a question that the model can read.
    pub fn matches(&self, fluency: f32) -> bool {
        self.words > 0.0 || (fluency >= LEGIBLE && self.closeness.is_some_and(|closeness| closeness >= CLOSE))
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Score {
    pub evidence: Evidence,
    /// Each signal's share of the total, in standard deviations above the mean readable memory.
    pub words: f32,
    pub meaning: f32,
    /// How well it matches, from 0 to 1, whatever else is stored.
    pub strength: f32,
    /// From 0 to 1, and never higher than that of a memory ranked before it.
    pub value: f32,
}

impl Score {
    fn total(&self) -> f32 {
        self.words + self.meaning
    }
}

/// The best `count` of the memories that match, as indexes into `all`. Of equals, the later comes first.
///
/// `fluency` is the share of the question that the embedding model can read. `is_new` is asked in rank order, and
/// lets the caller fold repeats before they take a place.
pub fn rank(
    all: &[Evidence],
    fluency: f32,
    count: usize,
    mut is_new: impl FnMut(usize) -> bool,
) -> Vec<(usize, Score)> {
    let words = Spread::of(all.iter().map(|it| it.words));
    let closeness = Spread::of(all.iter().filter_map(|it| it.closeness));
    let meaning_weight = (MEANING_WEIGHT * fluency).max(MEANING_WEIGHT_MIN);
    let is_legible = fluency >= LEGIBLE;
    let score = |evidence: Evidence| {
        let words = words.standardise(evidence.words);
        // A memory that still waits for its vectors is taken to mean what its words suggest.
        let meaning = evidence.closeness.map_or(words.min(closeness.top()), |it| closeness.standardise(it));
        let (nothing, everything) = CLOSENESS_RANGE;
        let meant = evidence.closeness.filter(|_| is_legible).map_or(0.0, |it| (it - nothing) / (everything - nothing));
        let strength = evidence.coverage.max(meant).clamp(0.0, 1.0);
        Score { evidence, words, meaning: meaning_weight * meaning, strength, value: 0.0 }
    };
    let matching = all.iter().enumerate().filter(|(_, it)| it.matches(fluency));
    let mut queue: BinaryHeap<(i64, usize)> =
        matching.map(|(at, it)| ((score(*it).total() * 1e5) as i64, at)).collect();
    let best = std::iter::from_fn(|| queue.pop()).filter(|&(_, at)| is_new(at)).take(count);
    let mut ranked: Vec<_> = best.filter_map(|(_, at)| Some((at, score(*all.get(at)?)))).collect();
    calibrate(&mut ranked);
    ranked
}

/// Standardised totals order well, but say nothing of whether any hit is good: the best of a bad lot has a high one.
fn calibrate(ranked: &mut [(usize, Score)]) {
    let best = ranked.first().map_or(0.0, |(_, score)| score.total());
    let mut strongest_below = 0.0_f32;
    for (_, score) in ranked.iter_mut().rev() {
        strongest_below = strongest_below.max(score.strength);
        let standing = 1.0 / (1.0 + (best - score.total()).max(0.0) / 4.0);
        score.value = STRENGTH_SHARE * strongest_below + (1.0 - STRENGTH_SHARE) * standing;
    }
}

#[derive(Debug, Clone, Copy)]
struct Spread {
    mean: f32,
    deviation: f32,
    max: f32,
}

impl Spread {
    fn of(values: impl Iterator<Item = f32>) -> Self {
        let (mut count, mut sum, mut squares, mut max) = (0.0_f64, 0.0, 0.0, 0.0_f32);
        for value in values {
            count += 1.0;
            sum += f64::from(value);
            squares += f64::from(value).powi(2);
            max = max.max(value);
        }
        let mean = sum / count.max(1.0);
        Self { mean: mean as f32, deviation: (squares / count.max(1.0) - mean * mean).max(0.0).sqrt() as f32, max }
    }

    fn standardise(self, value: f32) -> f32 {
        if self.deviation > 1e-4 { (value - self.mean) / self.deviation } else { 0.0 }
    }

    fn top(self) -> f32 {
        self.standardise(self.max)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::recall::GOOD_SCORE;

    fn evidence(words: f32, coverage: f32, closeness: f32) -> Evidence {
        Evidence { words, coverage, closeness: Some(closeness) }
    }

    fn order(all: &[Evidence], fluency: f32) -> Vec<usize> {
        rank(all, fluency, 10, |_| true).into_iter().map(|(at, _)| at).collect()
    }

    #[test]
    fn a_hit_needs_a_shared_term_or_a_close_meaning_that_the_model_can_read() {
        let all = [evidence(0.0, 0.0, 0.1), evidence(0.0, 0.0, 0.6), evidence(2.0, 1.0, 0.5)];
        assert_eq!(order(&all, 1.0), [2, 1]);
        assert_eq!(order(&all, 0.0), [2]);
    }

    #[test]
    fn the_best_of_a_bad_lot_is_no_good_hit() {
        let top = |it| rank(&[it, Evidence::default()], 1.0, 1, |_| true)[0].1.value;
        assert!(top(evidence(0.4, 0.1, 0.15)) < GOOD_SCORE && top(evidence(0.4, 1.0, 0.15)) > GOOD_SCORE);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn scores_fall_with_rank_and_stay_in_range(
            all in prop::collection::vec((0_f32..20.0, 0_f32..1.0, prop::option::of(-1_f32..1.0)), 0..50),
            fluency in 0_f32..1.0,
        ) {
            let all: Vec<_> = all.into_iter().map(|(words, coverage, closeness)| Evidence { words, coverage, closeness }).collect();
            let values: Vec<f32> = rank(&all, fluency, 20, |_| true).iter().map(|(_, score)| score.value).collect();
            prop_assert!(values.is_sorted_by(|a, b| a + 1e-5 >= *b) && values.iter().all(|it| (0.0..=1.0).contains(it)));
        }
    }
}
