//! A user's profile: their current standing facts, which lead each of their packs whatever was asked.

use std::collections::{HashMap, HashSet};

use super::standing::{self, FactKind, StandingFact};
use crate::{
    core::ids::ClaimId,
    memories::{
        Memory,
        attributes::{IMPORTED_MESSAGE, OUTCOME, TRACE},
        claim::VisibleClaim,
    },
    text::{self, wording::Wording},
};

/// A longer text is a document or a paste, whose "I" may be anyone.
const SOURCE_BYTES_MAX: usize = 4_000;
/// A claim that has more words than this beside its facts says something else too.
const OTHER_WORDS_MAX: usize = 2;
/// After one of these, the rest of a message is spoken in character.
const ROLE_PLAY: &str = "role play,roleplay,roleplaying,let s pretend,lets pretend,pretend i,pretend that i,pretend we";

/// The order in which a user's memories are read for their profile, highest first. 0 for one that adds nothing to it.
pub fn priority(memory: &Memory) -> i16 {
    if !speaks_for_its_user(memory) {
        return 0;
    }
    let facts = memory.claims.iter().flat_map(|claim| standing::read(&claim.statement));
    facts.map(|fact| if fact.kind == FactKind::Avoids { 2 } else { 1 }).max().unwrap_or(0)
}

fn speaks_for_its_user(memory: &Memory) -> bool {
    let attributes = &memory.attributes;
    memory.access_attrs.owner.users.id().is_some()
        && memory.content.len() <= SOURCE_BYTES_MAX
        && !memory.is_assistants()
        && !memory.content.starts_with("Assistant: ")
        && (memory.source_metadata.source_type != IMPORTED_MESSAGE || memory.content.starts_with("User: "))
        && ![OUTCOME, TRACE, "document"].contains(&memory.source_metadata.source_type.as_str())
        && attributes.made_by.is_none()
        && attributes.skill.is_none()
        && attributes.imported.as_ref().is_none_or(|mark| mark.section.is_none())
}

/// A standing fact and the claim that states it.
#[derive(Debug, Clone)]
pub struct ProfileFact {
    pub claim: VisibleClaim,
    pub kind: FactKind,
    pub text: String,
}

/// The claims that state standing facts, oldest first, each with one of its facts.
pub fn stated_in(claims: impl IntoIterator<Item = VisibleClaim>) -> Vec<(VisibleClaim, StandingFact)> {
    let mut stated = Vec::new();
    let mut role_play_starts = HashMap::new();
    for claim in claims {
        let mut facts = standing::read(&claim.statement);
        if facts.is_empty() {
            continue;
        }
        let start = role_play_starts.entry(claim.memory.id).or_insert_with(|| role_play_start(&claim.memory));
        if start.is_some_and(|start| start < claim.position()) {
            // Overlooking an allergy does more harm than keeping a made-up one.
            facts.retain(|fact| fact.kind == FactKind::Avoids);
        }
        stated.extend(facts.into_iter().map(|fact| (claim.clone(), fact)));
    }
    stated.sort_by_key(|(claim, _)| (claim.memory.occurred_at, claim.memory.id, claim.position()));
    stated
}

/// The position of the first claim that announces role play. The last claim is not read, since none follows it.
fn role_play_start(memory: &Memory) -> Option<usize> {
    memory.claims.split_last()?.1.iter().position(|claim| Wording::of(&claim.statement).says(ROLE_PLAY))
}

#[derive(Debug, Clone, Default)]
pub struct Profile {
    /// The most important first.
    pub facts: Vec<ProfileFact>,
    /// The claims that say nothing but facts which later ones have replaced.
    pub outdated: HashSet<ClaimId>,
}

impl Profile {
    /// Keeps the facts that are current. `stated` is oldest first.
    pub fn of(stated: Vec<(VisibleClaim, StandingFact)>) -> Self {
        let mut other_words = HashMap::new();
        for (claim, fact) in &stated {
            let words = other_words.entry(claim.id).or_insert_with(|| text::word_count(&claim.statement));
            *words = words.saturating_sub(text::word_count(&fact.text));
        }
        let current = standing::current(stated);
        for (claim, _) in &current {
            other_words.remove(&claim.id);
        }
        let outdated = other_words.into_iter().filter(|(_, words)| *words <= OTHER_WORDS_MAX).map(|(id, _)| id);
        // The sure facts come first, and among them what must be avoided. The other kinds take turns, so that a small
        // budget has some of each.
        let mut counts = HashMap::<_, usize>::new();
        let mut ranked = Vec::new();
        for (claim, StandingFact { kind, text, is_sure, .. }) in current.into_iter().rev() {
            let count = counts.entry((kind.as_str(), is_sure)).or_default();
            *count += usize::from(kind != FactKind::Avoids);
            ranked.push(((!is_sure, *count, kind), ProfileFact { claim, kind, text }));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Self { facts: ranked.into_iter().map(|(_, fact)| fact).collect(), outdated: outdated.collect() }
    }
}
