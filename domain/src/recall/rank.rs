//! Orders candidates and their sentences by the fitted weights, and says how likely each is to answer.

use std::{cmp::Reverse, sync::Arc};

use super::{
    RELEVANT,
    candidate::{Candidate, Pairing},
    first_pass::Evidence,
    matching::{Keywords, SentenceMatch},
    model::{Model, Weights, weighted_sum},
    passage::SentenceScores,
    question::Question,
    signals::{MatchSignal, SentenceSignals, Share},
};
use crate::{core::time::Timestamp, text::outline::Cue};

/// How many of the first candidates decide whether a question has an answer at all.
pub const TOP_CANDIDATES: usize = 3;
/// The least score of a memory that contains every keyword of a keyword search.
const KEYWORDS_ANSWERED: f32 = 0.9;
const BARE_COVERAGE_WEIGHT: f32 = 6.0;
/// The gaps to the best total at which a hit keeps 1/e of the best one's chance to answer, and of its relevance.
const ANSWERS_GAP: f32 = 2.0;
const RELEVANCE_GAP: f32 = 4.0;
/// Beyond this gap to the best total, a candidate's own relevance is ignored.
const RELEVANT_GAP_MAX: f32 = 6.0;
/// A hit whose own relevance is below this gains none from being near the best.
const OWN_RELEVANCE_MIN: f32 = 0.12;
/// The share of a score that depends on the gap to the best hit, so that scores fall with rank.
const PLACE_SHARE: f32 = 0.2;
/// The least cosine for which `Reason::MeaningMatch` is reported.
const CLOSE: f32 = 0.1;

#[derive(Debug, Clone, Copy, Default)]
pub struct Score {
    pub evidence: Evidence,
    /// The share of the question's keywords that the memory contains, weighted by rarity.
    pub coverage: f32,
    pub is_close: bool,
    /// A neighbour in its thread matches.
    pub has_matching_neighbour: bool,
    /// What each `Share` adds to the total, in log odds.
    pub shares: [f32; Share::Form as usize + 1],
    /// The boost for being a newer version of a better match. See `updates`.
    pub update: f32,
    /// What reviews and the author's reputation added to `value`, or took from it.
    pub trust: f32,
    /// The same for feedback.
    pub feedback: f32,
    /// The odds of being the memory that answers, relative to the best memory. 1 for the best.
    pub share_of_best: f32,
    /// The probability that the memory answers the question.
    pub answers: f32,
    /// The probability that the memory is relevant to the question.
    pub relevance: f32,
    /// From 0 to 1, and never higher than that of a memory ranked before it.
    pub value: f32,
}

impl Score {
    pub fn share(&self, share: Share) -> f32 {
        self.shares.get(share as usize).copied().unwrap_or(0.0)
    }

    pub fn total(&self) -> f32 {
        self.shares.iter().sum::<f32>() + self.update
    }

    /// Sorts best first, and newest first among equals.
    pub fn sort_key(&self, occurred_at: Timestamp) -> Reverse<(i64, Timestamp)> {
        Reverse(((self.total() * 1e4).round() as i64, occurred_at))
    }

    /// This score, raised to just above `other` if it is below. Of several that are raised, the best stays first.
    pub fn above(self, other: &Self) -> Self {
        let gap = other.total() - self.total();
        let raise = gap + 0.05 / (1.0 + gap.max(0.0));
        Self {
            update: self.update + raise.max(0.0),
            answers: self.answers.max(other.answers),
            relevance: self.relevance.max(other.relevance),
            ..self
        }
    }
}

/// Ranks for one question.
pub struct Ranker<'a> {
    pub question: &'a Question,
    pub keywords: &'a Keywords,
    pub model: &'a Model,
    /// The model for a memory that is not embedded yet.
    pub words_model: &'a Model,
}

impl<'a> Ranker<'a> {
    fn pair(&self, candidate: &'a Candidate) -> Pairing<'a> {
        Pairing { question: self.question, keywords: self.keywords, candidate }
    }

    /// The candidates, best first. Their scores have no probabilities or `value` yet.
    pub fn order(&self, candidates: &'a [Candidate]) -> Vec<(&'a Candidate, Score)> {
        let mut ranked: Vec<_> = candidates.iter().map(|candidate| (candidate, self.score(candidate))).collect();
        ranked.sort_by_cached_key(|(it, score)| (score.sort_key(it.occurred_at), Reverse(it.memory)));
        ranked
    }

    /// The best `count` of `candidates`, best first. `calibrate` gives the scores their values.
    pub fn rank(&self, candidates: &'a [Candidate], count: usize) -> Vec<(&'a Candidate, Score)> {
        let mut ranked = self.order(candidates);
        let Some(best) = self.best_probabilities(&ranked) else { return ranked };
        ranked.truncate(count);
        ranked.iter_mut().for_each(|(candidate, score)| self.set_probabilities(candidate, score, &best));
        ranked.retain(|(candidate, score)| candidate.matches || score.relevance >= RELEVANT);
        ranked
    }

    /// The first candidate's score, with the chances that any of the first few answers or is relevant.
    fn best_probabilities(&self, ranked: &[(&'a Candidate, Score)]) -> Option<Score> {
        let (first, score) = ranked.first()?;
        let best: Vec<_> = ranked.iter().take(TOP_CANDIDATES).map(|(candidate, _)| self.pair(candidate)).collect();
        let of_question = |weights| chance(weights, |signal| signal.of_best(&best));
        let answers = of_question(&self.model_for(first).answers);
        Some(Score { answers, relevance: of_question(&self.model_for(first).relevance).max(answers), ..*score })
    }

    /// Sets a candidate's probabilities from its own match or its nearness to the best, capped at the best's.
    fn set_probabilities(&self, candidate: &'a Candidate, score: &mut Score, best: &Score) {
        let gap = (best.total() - score.total()).max(0.0);
        // The weights are fitted to top candidates, for which even a weak semantic similarity is strong evidence.
        let closeness = score.evidence.closeness().zip(best.evidence.closeness());
        let likeness = match closeness.filter(|_| score.coverage == 0.0) {
            Some((own, best)) => (own / best.max(f32::EPSILON)).clamp(0.0, 1.0).powi(2),
            None => 1.0,
        };
        let own = |weights| likeness * chance(weights, |signal| signal.of(self.pair(candidate)));
        let own_answers = own(&self.model_for(candidate).answers).min(best.answers);
        let own_relevance = own(&self.model_for(candidate).relevance).min(best.relevance);
        let is_plausible = gap == 0.0 || (candidate.matches && own_relevance >= OWN_RELEVANCE_MIN);
        let by_place = f32::from(is_plausible) * (-gap / RELEVANCE_GAP).exp();
        let is_near = gap <= RELEVANT_GAP_MAX;
        score.answers = own_answers.max(best.answers * (-gap / ANSWERS_GAP).exp());
        score.relevance = (f32::from(is_near) * own_relevance).max(best.relevance * by_place);
        let holds_all = self.keywords.whole != 0 && self.keywords.whole & !candidate.text.held == 0;
        if holds_all && (self.question.is_bare || is_near) {
            score.relevance = score.relevance.max(KEYWORDS_ANSWERED);
        }
        if holds_all && self.question.is_bare {
            score.answers = score.answers.max(KEYWORDS_ANSWERED);
        }
    }

    fn model_for(&self, candidate: &Candidate) -> &'a Model {
        if candidate.evidence.cosines.is_some() { self.model } else { self.words_model }
    }

    fn score(&self, candidate: &'a Candidate) -> Score {
        let mut score = Score {
            evidence: candidate.evidence,
            coverage: self.keywords.share(candidate.text.held),
            is_close: candidate.evidence.closeness().is_some_and(|it| it >= CLOSE)
                && (candidate.standard.closest_passage >= 0.0 || candidate.evidence.words == 0.0),
            has_matching_neighbour: candidate.thread.lifts.iter().any(|lift| *lift > 0.0),
            ..Score::default()
        };
        let cues = candidate.outline.cues();
        for (signal, weight) in &self.model.memory {
            let share = score.shares.get_mut(signal.share() as usize);
            share.into_iter().for_each(|share| *share += weight * signal.of(self.pair(candidate), cues));
        }
        score
    }

    pub fn sentences(&self, candidate: &'a Candidate) -> SentenceScores {
        let Candidate { outline, text, thread, .. } = candidate;
        let mut chances = vec![1.0];
        if outline.sentences.len() > 1 {
            let signals = SentenceSignals::new(self.pair(candidate));
            let weights = &self.model_for(candidate).sentence;
            // In a keyword search, the wanted sentence is the one that contains the keywords.
            let bonus = |place| {
                let held = text.sentences.get(place).map_or(0, |it: &SentenceMatch| it.held);
                f32::from(self.question.is_bare) * BARE_COVERAGE_WEIGHT * self.keywords.share(held)
            };
            let odds = |place| match outline.has(place, Cue::IsLeadIn) || outline.has(place, Cue::Repeats) {
                true => 0.0,
                false => (weighted_sum(weights, |signal| signals.of(signal, place)) + bonus(place)).exp(),
            };
            chances = (0..outline.sentences.len()).map(odds).collect();
            let total = chances.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            chances.iter_mut().for_each(|chance| *chance /= total);
        }
        SentenceScores {
            outline: Arc::clone(outline),
            chances,
            coverage: text.sentences.iter().map(|sentence| self.keywords.share(sentence.in_context)).collect(),
            question: thread.question.clone(),
        }
    }
}

fn chance(weights: &Weights<MatchSignal>, value: impl Fn(MatchSignal) -> f32) -> f32 {
    1.0 / (1.0 + (-weighted_sum(weights, value)).exp())
}

/// Sets `share_of_best` and `value` of scores that are in rank order.
pub fn calibrate<'a>(ranked: impl Iterator<Item = &'a mut Score>) {
    let ranked: Vec<_> = ranked.collect();
    let best = ranked.first().map_or(0.0, |score| score.total());
    let mut answers = 0.0_f32;
    for score in ranked.into_iter().rev() {
        answers = answers.max(score.answers);
        score.share_of_best = (score.total() - best).min(0.0).exp();
        score.value = answers * (1.0 - PLACE_SHARE + PLACE_SHARE * score.share_of_best.powf(0.25));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn scores_that_are_raised_above_another_keep_their_order() {
        let score = |total| Score { update: total, ..Score::default() };
        let [near, far] = [4.0, 2.0].map(|total| score(total).above(&score(5.0)).total());
        assert!(near > far && far > 5.0);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn scores_fall_with_rank_and_stay_in_range(all in prop::collection::vec((-20_f32..20.0, 0_f32..=1.0), 0..50)) {
            let score = |(update, answers)| Score { update, answers, ..Score::default() };
            let mut scores: Vec<_> = all.into_iter().map(score).collect();
            scores.sort_by_key(|score| score.sort_key(Timestamp::UNIX_EPOCH));
            calibrate(scores.iter_mut());
            prop_assert!(scores.is_sorted_by(|a, b| a.value + 1e-4 >= b.value));
            prop_assert!(scores.iter().all(|it| (0.0..=1.0).contains(&it.value)));
        }
    }
}
