//! An index of an org's watches, so that a claim is tested only against those that could match it.

use std::collections::{BTreeMap, HashMap};

use super::{Pattern, Watch};
use crate::{
    access::Access,
    core::time::Timestamp,
    memories::{Memory, claim::Claim},
    text::terms::{self, Term},
};

/// Keeps one long document from flooding a watcher with notifications.
const CLAIMS_PER_MEMORY_MAX: usize = 20;

#[derive(Debug, Default)]
pub struct WatchIndex {
    watches: Vec<(Watch, Pattern)>,
    /// Watches by each term of their query or, with no query, by each entity of their pattern.
    by_term: HashMap<Term, Vec<usize>>,
    unindexed: Vec<usize>,
    by_meaning: Vec<usize>,
}

fn entity_term(key: &str) -> Term {
    terms::label("entity", key)
}

impl WatchIndex {
    pub fn new(watches: Vec<Watch>) -> Self {
        let with_pattern = |watch| Pattern::of(&watch).ok().map(|pattern| (watch, pattern));
        let mut index = Self { watches: watches.into_iter().filter_map(with_pattern).collect(), ..Self::default() };
        for (number, (watch, pattern)) in index.watches.iter().enumerate() {
            let keys = match (watch.min_similarity, watch.query.trim(), pattern.entities()) {
                (Some(_), ..) => {
                    index.by_meaning.push(number);
                    continue;
                }
                (None, "", None) => {
                    index.unindexed.push(number);
                    continue;
                }
                (None, "", Some(entities)) => entities.iter().map(|key| entity_term(key)).collect(),
                (None, query, _) => terms::of_query(query),
            };
            keys.into_iter().for_each(|key| index.by_term.entry(key).or_default().push(number));
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.watches.is_empty()
    }

    /// The watches that match by embedding similarity, which the caller must compute.
    pub fn by_meaning(&self) -> impl Iterator<Item = &(Watch, Pattern)> {
        self.by_meaning.iter().filter_map(|number| self.watches.get(*number))
    }

    /// The matches of all watches except those of `by_meaning`.
    pub fn matches<'a>(&'a self, memory: &'a Memory, now: Timestamp) -> Vec<(&'a Watch, &'a Claim)> {
        let mut found = BTreeMap::<usize, Vec<_>>::new();
        for claim in &memory.claims {
            let keys = terms::bag(&claim.statement)
                .counts
                .into_keys()
                .chain(claim.entities.iter().map(|it| entity_term(&it.key)));
            let mut candidates: Vec<_> =
                keys.filter_map(|key| self.by_term.get(&key)).flatten().chain(&self.unindexed).copied().collect();
            candidates.sort_unstable();
            candidates.dedup();
            for (number, (watch, pattern)) in
                candidates.into_iter().filter_map(|number| Some((number, self.watches.get(number)?)))
            {
                if pattern.admits(memory, claim, now) && watch.may_be_notified_of(memory, now) {
                    let claims = found.entry(number).or_default();
                    claims.extend((claims.len() < CLAIMS_PER_MEMORY_MAX).then_some((watch, claim)));
                }
            }
        }
        found.into_values().flatten().collect()
    }
}

impl Watch {
    /// Whether the memory is no older than the watch, and the watch's owner can read it.
    pub fn may_be_notified_of(&self, memory: &Memory, now: Timestamp) -> bool {
        memory.created_at >= self.created_at && memory.access(&self.owner, now) == Access::Readable
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::memories::draft::tests::visible_memory;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_index_finds_what_trying_every_watch_finds(
            content in "((the|outage|outages|lunch|Acme Corp|Varga Labs|hit) ){1,6}x",
            specs in prop::collection::vec(("((outage|lunch|acme) ){0,2}", prop::sample::subsequence(vec!["acme corp", "Varga  Labs"], 0..=2)), 0..8),
        ) {
            let (memory, at) = (visible_memory(&content), Timestamp::UNIX_EPOCH);
            let watch = |((query, entities), number): (&(String, Vec<&str>), u128)| Watch {
                id: uuid::Uuid::from_u128(number).into(),
                owner: memory.access_attrs.owner.clone(),
                name: String::new(),
                query: query.clone(),
                filters: Default::default(),
                pattern: [("entities".to_owned(), json!(entities))].into_iter().collect(),
                min_similarity: None,
                webhook: None,
                active: true,
                created_at: at,
                updated_at: at,
            };
            let (watches, claim): (Vec<_>, _) = (specs.iter().zip(0..).map(watch).collect(), &memory.claims[0]);
            let shares_a_word = |watch: &Watch| terms::of_query(&watch.query).iter().any(|term| terms::bag(&claim.statement).counts.contains_key(term));
            let matches = |watch: &&Watch| (watch.query.is_empty() || shares_a_word(watch)) && Pattern::of(watch).unwrap().admits(&memory, claim, at);
            let expected: Vec<_> = watches.iter().filter(matches).map(|watch| watch.id).collect();
            prop_assert_eq!(WatchIndex::new(watches).matches(&memory, at).iter().map(|(watch, _)| watch.id).collect::<Vec<_>>(), expected);
        }
    }
}
