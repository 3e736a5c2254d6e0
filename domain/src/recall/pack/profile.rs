//! A user's profile as a model reads it, within a budget.

use super::Labels;
use crate::{
    text::{self, tokens},
    users::profile::{Profile, ProfileFact},
};

/// The most of a pack's budget that its profile takes.
const BUDGET_SHARE: f32 = 0.25;
const HEADING: &str = "Standing facts about the user:\n";

impl Profile {
    /// As much of it as may lead a pack of this budget.
    pub fn leading(&self, pack_budget: usize) -> ProfileText {
        self.within((pack_budget as f32 * BUDGET_SHARE) as usize)
    }

    /// The most important facts that fit. Labels are shortened before a fact is left out.
    pub fn within(&self, budget: usize) -> ProfileText {
        let full = self.labelled(Labels::Full, budget);
        if full.omitted == 0 { full } else { self.labelled(Labels::Short, budget) }
    }

    fn labelled(&self, labels: Labels, budget: usize) -> ProfileText {
        let line = |fact: &ProfileFact| format!("{}{}\n", labels.of(&fact.claim.memory), text::quote(&fact.text));
        let mut left = budget.saturating_sub(tokens::count(&format!("{}\n", labels.frame(HEADING))));
        let mut facts = Vec::new();
        for fact in &self.facts {
            if let Some(rest) = left.checked_sub(tokens::count(&line(fact))) {
                left = rest;
                facts.push(fact.clone());
            }
        }
        facts.sort_by_key(|fact| fact.kind);
        let lines = String::from_iter(facts.iter().map(line));
        let text = if facts.is_empty() { String::new() } else { labels.frame(&format!("{HEADING}{lines}")) };
        let tokens = if text.is_empty() { 0 } else { tokens::count(&text) + 1 };
        ProfileText { omitted: self.facts.len() - facts.len(), facts, text, tokens }
    }
}

/// A profile as a model reads it.
#[derive(Debug, Clone, Default)]
pub struct ProfileText {
    pub facts: Vec<ProfileFact>,
    pub text: String,
    /// What it costs in front of a pack's passages.
    pub tokens: usize,
    /// How many facts did not fit.
    pub omitted: usize,
}
