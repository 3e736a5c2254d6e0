//! Supersession and conflicts among the claims that one reader can see. They are computed at read time, so they do not
//! depend on the order of arrival, reveal nothing that the reader cannot see, and end when either claim is removed.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::{Fact, setting::Setting};
use crate::{
    core::{ids::ClaimId, time::Timestamp},
    memories::{VisibleMemory, claim::VisibleClaim},
};

const RIVALS_MAX: usize = 4;
/// A bare date is stored as midnight in UTC, which is still to come for the time zones that are this far ahead.
pub const ZONES_AHEAD: TimeDelta = TimeDelta::hours(14);
/// A claim is compared with only this many of the oldest and of the newest claims of its fact, to keep the work linear.
const COMPARED_PER_END: usize = 128;

/// A caller's decision on whether one claim supersedes another. It overrides the fact parser for that pair.
#[derive(Debug, Clone, Copy)]
pub struct SupersessionOverride {
    pub older: ClaimId,
    pub newer: ClaimId,
    /// False means that both claims are true.
    pub supersedes: bool,
}

#[derive(Debug, Default)]
pub struct ClaimLinks {
    /// A claim has a fact only if it could be linked by it.
    claims: HashMap<ClaimId, (VisibleClaim, Option<(Fact, Setting)>)>,
    /// The moment that the reader asks about, if not now.
    as_of: Option<Timestamp>,
    /// Claims by fact key. Oldest first after `compute`.
    by_key: HashMap<i64, Vec<ClaimId>>,
    /// The claims of `by_key` that have no successor.
    current_by_key: HashMap<i64, Vec<ClaimId>>,
    /// Each override is listed under both of its claims.
    overrides: HashMap<ClaimId, Vec<SupersessionOverride>>,
    /// For each claim, the claim that directly replaced it.
    next: HashMap<ClaimId, ClaimId>,
    /// For each claim, the end of its `next` chain. `None` if overrides form a cycle.
    successors: HashMap<ClaimId, Option<ClaimId>>,
    /// Some linked claims could not be loaded, so a claim that seems current may not be.
    pub is_partial: bool,
}

pub(crate) fn when(claim: &VisibleClaim) -> (Timestamp, ClaimId) {
    (claim.memory.occurred_at, claim.id)
}

/// Whether the memory's date has come. What has yet to happen replaces nothing.
pub(crate) fn has_occurred(memory: &VisibleMemory, as_of: Option<Timestamp>) -> bool {
    memory.occurred_at <= as_of.unwrap_or(memory.now() + ZONES_AHEAD)
}

fn oldest_and_newest(ids: &[ClaimId]) -> impl Iterator<Item = &ClaimId> {
    let last = ids.len().saturating_sub(COMPARED_PER_END).max(COMPARED_PER_END);
    ids.iter().take(COMPARED_PER_END).chain(ids.iter().skip(last))
}

impl ClaimLinks {
    pub fn as_of(as_of: Option<Timestamp>) -> Self {
        Self { as_of, ..Self::default() }
    }

    /// Returns false if the claim had already been added.
    pub fn add(&mut self, claim: VisibleClaim) -> bool {
        if self.claims.contains_key(&claim.id) {
            return false;
        }
        claim.fact_key.into_iter().for_each(|key| self.by_key.entry(key).or_default().push(claim.id));
        self.claims.insert(claim.id, (claim, None));
        true
    }

    /// Computes the links. Call it after adding all claims. Only claims that share a fact key are parsed.
    pub fn compute(&mut self, overrides: Vec<SupersessionOverride>) {
        self.by_key.retain(|_, ids| ids.len() > 1);
        for ids in self.by_key.values_mut() {
            ids.sort_by_cached_key(|id| self.claims.get(id).map(|(claim, _)| when(claim)));
            for id in ids {
                let entry = self.claims.get_mut(id).filter(|(claim, _)| has_occurred(&claim.memory, self.as_of));
                if let Some((claim, fact)) = entry {
                    *fact = Fact::of(claim).map(|fact| (fact, Setting::of(claim)));
                }
            }
        }
        for pair_override in overrides {
            [pair_override.older, pair_override.newer]
                .into_iter()
                .for_each(|id| self.overrides.entry(id).or_default().push(pair_override));
        }
        self.next = self.claims().filter_map(|claim| Some((claim.id, self.find_next(claim)?.id))).collect();
        self.successors = successors(&self.next);
        let current = |ids: &[ClaimId]| ids.iter().copied().filter(|id| self.successor_of(*id).is_none()).collect();
        self.current_by_key = self.by_key.iter().map(|(key, ids)| (*key, current(ids))).collect();
    }

    pub fn claims(&self) -> impl Iterator<Item = &VisibleClaim> {
        self.claims.values().map(|(claim, _)| claim)
    }

    pub(crate) fn get(&self, id: ClaimId) -> Option<&VisibleClaim> {
        self.claims.get(&id).map(|(claim, _)| claim)
    }

    pub(crate) fn overrides_on(&self, id: ClaimId) -> impl Iterator<Item = &SupersessionOverride> {
        self.overrides.get(&id).into_iter().flatten()
    }

    /// The claims with the same fact key: those up to and including this one, and those after it.
    pub(crate) fn siblings(&self, claim: &VisibleClaim) -> (&[ClaimId], &[ClaimId]) {
        let all = claim.fact_key.and_then(|key| self.by_key.get(&key)).map_or(&[][..], Vec::as_slice);
        all.split_at(all.partition_point(|id| self.get(*id).is_some_and(|it| when(it) <= when(claim))))
    }

    /// The claims in `others` that contradict this one, except those of the same memory or with an override.
    pub(crate) fn clashing<'a>(
        &'a self,
        claim: &'a VisibleClaim,
        others: &'a [ClaimId],
    ) -> impl Iterator<Item = &'a VisibleClaim> {
        let fact = self.claims.get(&claim.id).and_then(|(_, fact)| fact.as_ref());
        let is_overridden =
            |other: ClaimId| self.overrides_on(claim.id).any(|it| [it.older, it.newer].contains(&other));
        oldest_and_newest(others)
            .filter_map(|id| self.claims.get(id))
            .filter(move |(other, its_fact)| {
                other.memory.id != claim.memory.id
                    && fact.zip(its_fact.as_ref()).is_some_and(|((fact, setting), (its_fact, its_setting))| {
                        fact.clashes_with(its_fact) && !setting.tells_apart(its_setting)
                    })
            })
            .map(|(other, _)| other)
            .filter(move |other| !is_overridden(other.id))
    }

    /// The claim that directly replaced this one: by an override, or else the same author's next contradicting claim.
    fn find_next<'a>(&'a self, claim: &'a VisibleClaim) -> Option<&'a VisibleClaim> {
        let superseding = self.overrides_on(claim.id).filter(|it| it.supersedes && it.older == claim.id);
        let mut later = self.clashing(claim, self.siblings(claim).1);
        let is_own = |other: &&VisibleClaim| other.memory.access_attrs.owner == claim.memory.access_attrs.owner;
        let named = superseding.filter_map(|it| self.get(it.newer)).filter(|it| has_occurred(&it.memory, self.as_of));
        named.max_by_key(|it| when(it)).or_else(|| later.find(is_own))
    }

    pub(crate) fn next(&self, claim: &VisibleClaim) -> Option<&VisibleClaim> {
        self.get(*self.next.get(&claim.id)?)
    }

    fn successor_of(&self, id: ClaimId) -> Option<ClaimId> {
        *self.successors.get(&id)?
    }

    /// The current claim that replaces this one. `None` if this one is current, or if overrides form a cycle.
    pub fn successor(&self, claim: &VisibleClaim) -> Option<&VisibleClaim> {
        self.get(self.successor_of(claim.id)?)
    }

    /// Whether the claim is superseded, and its successor or an early claim in the chain satisfies `counts`.
    pub fn is_replaced_by(&self, claim: &VisibleClaim, counts: impl Fn(&VisibleClaim) -> bool) -> bool {
        let steps = std::iter::successors(self.next(claim), |it| self.next(it)).take(COMPARED_PER_END);
        self.successor(claim).is_some_and(|last| steps.chain([last]).any(counts))
    }

    /// The current claims that contradict this one, oldest first.
    pub fn contradicting<'a>(&'a self, claim: &'a VisibleClaim) -> Vec<&'a VisibleClaim> {
        let current = claim.fact_key.and_then(|key| self.current_by_key.get(&key));
        let Some(current) = current.filter(|_| self.successor(claim).is_none()) else { return Vec::new() };
        self.clashing(claim, current).collect()
    }

    /// The first few other authors' newest claims that contradict this one. Those that stand best with reviewers come first.
    pub fn rivals<'a>(&'a self, claim: &'a VisibleClaim) -> Vec<&'a VisibleClaim> {
        let mut rivals = self.contradicting(claim);
        rivals.reverse();
        let mut authors = HashSet::from([claim.memory.access_attrs.owner.agent]);
        rivals.sort_by_key(|rival| std::cmp::Reverse(rival.standing()));
        rivals.retain(|rival| authors.insert(rival.memory.access_attrs.owner.agent));
        rivals.truncate(RIVALS_MAX);
        rivals
    }

    /// The rivals that this claim has not beaten in review.
    pub fn disputing<'a>(&'a self, claim: &'a VisibleClaim) -> Vec<&'a VisibleClaim> {
        let mut rivals = self.rivals(claim);
        rivals.retain(|rival| !claim.beats(rival));
        rivals
    }

    /// Whether it is neither superseded nor disputed.
    pub fn is_settled(&self, claim: &VisibleClaim) -> bool {
        self.successor(claim).is_none() && self.disputing(claim).is_empty()
    }
}

/// The end of the `next` chain from each of its keys, or `None` for a cycle. Each step is taken once.
fn successors(next: &HashMap<ClaimId, ClaimId>) -> HashMap<ClaimId, Option<ClaimId>> {
    let mut known = HashMap::new();
    for &start in next.keys() {
        let mut chain = Vec::new();
        let mut at = start;
        let end = loop {
            match (known.get(&at), next.get(&at)) {
                (Some(end), _) => break *end,
                (None, None) => break Some(at),
                (None, Some(following)) => {
                    // Reaching this claim again on the same path means a cycle.
                    known.insert(at, None);
                    chain.push(std::mem::replace(&mut at, *following));
                }
            }
        };
        known.extend(chain.into_iter().map(|id| (id, end)));
    }
    known
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_successor_is_where_the_steps_end(steps in prop::collection::hash_map(0..12_u128, 0..12_u128, 0..12)) {
            let id = |number| ClaimId(uuid::Uuid::from_u128(number));
            let next = HashMap::from_iter(steps.into_iter().map(|(from, to)| (id(from), id(to))));
            let found = successors(&next);
            for start in next.keys() {
                let chain = Vec::from_iter(std::iter::successors(Some(start), |at| next.get(at)).take(20));
                prop_assert_eq!(found[start], (chain.len() < 20).then(|| *chain[chain.len() - 1]));
            }
        }
    }
}
