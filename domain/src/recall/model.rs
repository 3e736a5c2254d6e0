//! The fitted weights. `cg-fit` writes `weights.json`.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};

use super::signals::{Level, MatchSignal, MemorySignal, SentenceSignal, Signal};

/// Below the first fluency, vector signals have no weight. From the second up, they have their full weight.
pub const FLUENCY_RANGE: (f32, f32) = (0.3, 0.6);

/// Even a model that cannot read a language puts words that are spelled alike near each other. That helps to order
/// memories, though not to judge them.
const ORDERING_SHARE_MIN: f32 = 0.3;

pub type Weights<S> = BTreeMap<S, f32>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Model {
    /// A softmax over a question's candidates.
    pub memory: Weights<MemorySignal>,
    /// A softmax over a memory's sentences.
    pub sentence: Weights<SentenceSignal>,
    /// The log odds that a match answers the question.
    pub answers: Weights<MatchSignal>,
    /// The log odds that it is on the question's subject.
    pub relevance: Weights<MatchSignal>,
}

/// A model for each `Level`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Models {
    pub words: Model,
    pub passages: Model,
    pub word_vectors: Model,
}

pub static FITTED: LazyLock<Models> =
    LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("a test reads the weights"));

impl Models {
    /// `fluency` is the share of the question that the embedding model can read.
    pub fn for_question(&self, level: Level, fluency: f32) -> Model {
        let Self { words, passages, word_vectors } = self;
        let full = match level {
            Level::Words => words,
            Level::Passages => passages,
            Level::WordVectors => word_vectors,
        };
        let (none, all) = FLUENCY_RANGE;
        let share = ((fluency - none) / (all - none)).clamp(0.0, 1.0);
        Model {
            memory: blend(&words.memory, &full.memory, share.max(ORDERING_SHARE_MIN)),
            sentence: blend(&words.sentence, &full.sentence, share),
            answers: blend(&words.answers, &full.answers, share),
            relevance: blend(&words.relevance, &full.relevance, share),
        }
    }
}

fn blend<S: Signal>(from: &Weights<S>, to: &Weights<S>, share: f32) -> Weights<S> {
    let start = |signal| from.get(signal).copied().unwrap_or(0.0);
    to.iter().map(|(signal, weight)| (*signal, start(signal) + share * (weight - start(signal)))).collect()
}

pub fn weighted_sum<S: Signal>(weights: &Weights<S>, value: impl Fn(S) -> f32) -> f32 {
    weights.iter().map(|(signal, weight)| weight * value(*signal)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_complete<S: Signal>(weights: &Weights<S>, level: Level) -> bool {
        weights.keys().eq(S::SIGNALS.iter().filter(|signal| signal.level() <= level))
    }

    #[test]
    fn every_signal_has_a_fitted_weight_at_each_level_that_has_it() {
        let Models { words, passages, word_vectors } = &*FITTED;
        for (model, level) in [(words, Level::Words), (passages, Level::Passages), (word_vectors, Level::WordVectors)] {
            assert!(is_complete(&model.memory, level) && is_complete(&model.sentence, level), "{level:?}");
            assert!(is_complete(&model.answers, level) && is_complete(&model.relevance, level), "{level:?}");
        }
    }
}
