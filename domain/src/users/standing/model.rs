//! Logistic regression over a candidate's features: is it a standing fact, and of which kind?

use std::{collections::HashMap, sync::LazyLock};

use super::FactKind;

/// In the order of their columns in `data/standing-weights.txt`, after the column for being a fact at all.
pub const KINDS: [FactKind; 4] = [FactKind::Avoids, FactKind::Is, FactKind::Has, FactKind::Prefers];

pub static FITTED: LazyLock<Model> = LazyLock::new(|| Model::parse(include_str!("../../../data/standing-weights.txt")));

/// Each feature's weights, in hundredths of log-odds.
pub struct Model(HashMap<String, [i32; 1 + KINDS.len()]>);

pub struct Verdict {
    /// The chance that the candidate is a standing fact.
    pub chance: f64,
    /// The likeliest first.
    pub kinds: Vec<FactKind>,
}

impl Model {
    pub fn parse(text: &str) -> Self {
        let row = |line: &str| {
            let (feature, weights) = line.split_once('\t')?;
            let mut weights = weights.split(' ').map(|weight| weight.parse().unwrap_or(0));
            Some((feature.to_owned(), std::array::from_fn(|_| weights.next().unwrap_or(0))))
        };
        Self(text.lines().filter_map(row).collect())
    }

    pub fn judge(&self, features: &[String]) -> Verdict {
        let mut sums = [0; 1 + KINDS.len()];
        for weights in features.iter().filter_map(|feature| self.0.get(feature)) {
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
        }
        let [fact, kinds @ ..] = sums;
        let mut ranked = Vec::from_iter(KINDS.into_iter().zip(kinds));
        ranked.sort_by_key(|(_, sum)| -sum);
        Verdict { chance: logistic(f64::from(fact) / 100.0), kinds: ranked.into_iter().map(|(kind, _)| kind).collect() }
    }
}

pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
