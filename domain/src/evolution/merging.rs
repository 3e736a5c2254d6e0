//! Whether two claims mean the same. A wrong merge would hide a true fact, so claims are kept apart when in doubt.

use std::{collections::BTreeSet, sync::Arc};

use crate::{
    core::ids::AgentId,
    memories::{VisibleMemory, claim::VisibleClaim, facts::Fact},
    text::{self, dates::Dates, terms},
};

const NEGATIONS: &str = "no not never none nor neither cannot without nobody nothing";
const PERSONAL_PRONOUNS: &str = "i me my mine you your";
/// Claims with fewer words are never merged.
const WORDS_MIN: usize = 3;
/// The similarity needed by claims that differ in one word, since they can be very similar and mean different things.
const ONE_WORD_APART_SIMILARITY: f32 = 0.9;

/// The parts of a claim's text that are compared before a merge.
#[derive(Debug, Clone)]
pub struct ClaimFeatures {
    pub words: BTreeSet<String>,
    /// Entities, and other capitalised words that tell two claims apart, such as `Monday` or an opening `Lunch`.
    pub entities: BTreeSet<String>,
    /// Numbers with their signs and units, and other words that contain a symbol.
    pub numbers: BTreeSet<String>,
    pub is_denied: bool,
}

impl ClaimFeatures {
    pub fn of(text: &str) -> Self {
        let plain = plain_words(text);
        let number = |word: &String| match word.contains(|c: char| c.is_numeric() || is_symbol(c)) {
            true => Some(word.clone()),
            false => text::small_number(word).map(|number| number.to_string()),
        };
        let capitalised = text
            .split(|c: char| !c.is_alphanumeric() && c != '\'')
            .filter(|word| word.starts_with(char::is_uppercase))
            .map(str::to_lowercase)
            .filter(|word| !word.contains('\'') && !text::is_common_opener(word));
        Self {
            words: terms::words(text).into_iter().collect(),
            entities: text::entities::find(text).into_iter().map(|entity| entity.key).chain(capitalised).collect(),
            numbers: plain.iter().filter_map(number).collect(),
            is_denied: plain
                .iter()
                .any(|word| is_among(NEGATIONS, word) || word.ends_with("n't") || word.contains(['不', '没', '未'])),
        }
    }

    /// The Jaccard similarity of the words. Used when there is no embedding model.
    pub fn overlap(&self, other: &Self) -> f32 {
        let shared = self.words.intersection(&other.words).count();
        shared as f32 / (self.words.len() + other.words.len() - shared).max(1) as f32
    }

    /// Whether this text has the words of every entity in `other`, even if they are not capitalised as a name here.
    pub fn names_all_of(&self, other: &Self) -> bool {
        other.entities.iter().flat_map(|entity| terms::words(entity)).all(|word| self.words.contains(&word))
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        (&self.numbers, self.is_denied) == (&other.numbers, other.is_denied)
            && self.names_all_of(other)
            && other.names_all_of(self)
    }
}

fn is_symbol(c: char) -> bool {
    !c.is_alphanumeric() && !".,;:!?'\"()[]{}*_`-/–—…‘’“”«»。，、；：！？（）".contains(c)
}

fn plain_words(text: &str) -> Vec<String> {
    let plain = |word: &str| {
        let core = word.trim_matches(|c: char| !c.is_alphanumeric() && !is_symbol(c));
        let is_negative = core.starts_with(char::is_numeric)
            && ["-", "–"].iter().any(|minus| word.contains(&format!("{minus}{core}")));
        format!("{}{}", if is_negative { "-" } else { "" }, core.to_lowercase().replace('’', "'"))
    };
    text.split_whitespace().map(plain).filter(|word| !word.is_empty()).collect()
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

/// A claim that could be merged with others.
#[derive(Debug, Clone)]
pub struct MergeCandidate {
    pub claim: VisibleClaim,
    pub features: ClaimFeatures,
    /// The author if the claim says "I" or "you", and the date if it has a relative one such as "yesterday".
    anchors: (Option<AgentId>, Option<chrono::NaiveDate>),
}

impl MergeCandidate {
    /// The memory's claims that may be merged.
    pub fn all(memory: &Arc<VisibleMemory>) -> Vec<Self> {
        let is_excluded = memory.attributes.made_by.is_some()
            || memory.attributes.skill.is_some()
            || memory.is_assistants()
            || memory.source_metadata.source_type == crate::memories::attributes::TRACE
            || (memory.claims.len() > 1 && memory.has_ordered_steps());
        if is_excluded {
            return Vec::new();
        }
        let headings = Vec::from_iter(memory.content.lines().filter(|line| line.starts_with('#')));
        let is_heading = |claim: &VisibleClaim| {
            headings.iter().any(|line| line.ends_with(&claim.statement))
                && memory.claims.iter().any(|other| other.context.ends_with(&claim.statement) && other.id != claim.id)
        };
        let is_mergeable = |claim: &VisibleClaim| {
            !claim.statement.ends_with(['?', '？'])
                && terms::words(&claim.statement).len() >= WORDS_MIN
                && !is_heading(claim)
        };
        VisibleClaim::all(memory).filter(is_mergeable).map(Self::read).collect()
    }

    pub fn read(claim: VisibleClaim) -> Self {
        let memory = &claim.memory;
        let text = claim.in_full();
        let day = memory.occurred_at.date_naive();
        let words = plain_words(&text);
        let is_personal =
            words.iter().any(|word| is_among(PERSONAL_PRONOUNS, word.split('\'').next().unwrap_or_default()));
        let days = |today| Dates::in_text(&text, today).periods;
        let is_relative = days(day) != days(day + chrono::Days::new(400));
        let anchors = (is_personal.then_some(memory.access_attrs.owner.agent), is_relative.then_some(day));
        Self { features: ClaimFeatures::of(&text), anchors, claim }
    }

    pub fn is_repeat_of(&self, other: &Self) -> bool {
        self.claim.repeat_key() == other.claim.repeat_key()
    }

    /// Every condition for a merge except similarity, which costs more to compute.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let clash =
            || Fact::of(&self.claim).zip(Fact::of(&other.claim)).is_some_and(|(one, other)| one.clashes_with(&other));
        self.anchors == other.anchors
            && self.features.agrees_with(&other.features)
            && !self.is_reversal_of(other)
            && !clash()
    }

    /// Whether two words are swapped, as in "Ana pays Bo" and "Bo pays Ana".
    fn is_reversal_of(&self, other: &Self) -> bool {
        let pairs = |it: &Self| {
            let words =
                Vec::from_iter(plain_words(&it.claim.statement).into_iter().filter(|word| !is_among("a an the", word)));
            BTreeSet::from_iter([String::new()].into_iter().chain(words.clone()).zip(words))
        };
        let one = pairs(self);
        let other = pairs(other);
        let gone = Vec::from_iter(one.difference(&other));
        let new = BTreeSet::from_iter(other.difference(&one).map(|(before, word)| (before, word)));
        gone.iter()
            .any(|(first, a)| gone.iter().any(|(second, b)| new.contains(&(first, b)) && new.contains(&(second, a))))
    }

    /// The least similarity at which these two may merge, whatever the configured threshold.
    pub fn floor(&self, other: &Self) -> f32 {
        let only = |one: &Self, other: &Self| one.features.words.difference(&other.features.words).count();
        if only(self, other) == 1 && only(other, self) == 1 { ONE_WORD_APART_SIMILARITY } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memories::draft::tests::visible_memory;

    fn candidate(text: &str) -> Option<MergeCandidate> {
        MergeCandidate::all(&visible_memory(text)).into_iter().next()
    }

    #[test]
    fn claims_agree_only_with_the_same_names_numbers_negation_and_direction() {
        for (one, other, agree) in [
            ("The Atlas backup runs every night at 2.", "Every night at two the backup of atlas runs.", true),
            ("The Atlas backup runs at 2.", "The Atlas backup runs at 3.", false),
            ("The Atlas backup runs nightly.", "The Atlas backup doesn’t run nightly.", false),
            ("The Atlas backup runs nightly.", "The Boreas backup runs nightly.", false),
            ("The Atlas backup runs in March.", "The Atlas backup runs in April.", false),
            ("Lunch is served in the hall.", "Dinner is served in the hall.", false),
            ("Ana Ruiz reports to Bo Chen.", "Bo Chen reports to Ana Ruiz.", false),
            ("Ana Ruiz pays Bo Chen for the hosting.", "Bo Chen pays Ana Ruiz for hosting.", false),
            ("Data flows from staging to production.", "Data flows from the production to staging.", false),
            ("Indent with tabs, not spaces.", "Indent with spaces, not tabs.", false),
            ("Samples are kept at -20 degrees.", "Samples are kept at 20 degrees.", false),
            ("The licence costs $500 yearly.", "The licence costs €500 yearly.", false),
            ("Alert when latency is > 200 ms.", "Alert when latency is < 200 ms.", false),
            ("The billing engine uses c++.", "The billing engine uses c#.", false),
        ] {
            assert_eq!(candidate(one).unwrap().agrees_with(&candidate(other).unwrap()), agree, "{other}");
        }
    }

    #[test]
    fn short_claims_and_questions_are_not_candidates() {
        assert!(["Thanks, friend!", "Does the Atlas backup run nightly?"].map(candidate).iter().all(Option::is_none));
    }
}
