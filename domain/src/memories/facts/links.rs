//! Links between the claims that one reader can see. They are worked out when they are read, so they do not depend on
//! the order of arrival, name nothing that the reader cannot see, and end when either claim does.

use std::collections::{HashMap, HashSet};

use super::Fact;
use crate::{
    core::{ids::ClaimId, time::Timestamp},
    memories::claim::VisibleClaim,
};

const RIVALS_MAX: usize = 4;
/// A claim is held against this many at each end of its fact's claims, so that the work grows only with their number.
const COMPARED_PER_END: usize = 128;

/// A caller's word on a pair of claims, which overrules the rule for that pair.
#[derive(Debug, Clone, Copy)]
pub struct SupersessionOverride {
    pub older: ClaimId,
    pub newer: ClaimId,
    /// False says that both are true.
    pub supersedes: bool,
}

#[derive(Debug, Default)]
pub struct ClaimLinks {
    claims: HashMap<ClaimId, (VisibleClaim, Option<Fact>)>,
    /// Oldest first, once settled.
    by_key: HashMap<i64, Vec<ClaimId>>,
    /// Of those, the ones with no successor.
    current_by_key: HashMap<i64, Vec<ClaimId>>,
    /// Each under both of its claims.
    overrides: HashMap<ClaimId, Vec<SupersessionOverride>>,
    /// The claim that directly replaced each.
    next: HashMap<ClaimId, ClaimId>,
    /// Where that leads in the end. A circle of rulings leads nowhere.
    successors: HashMap<ClaimId, Option<ClaimId>>,
    /// Not all that is linked could be loaded, so a claim may only seem current.
    pub is_partial: bool,
}

pub(crate) fn when(claim: &VisibleClaim) -> (Timestamp, ClaimId) {
    (claim.memory.occurred_at, claim.id)
}

fn ends(ids: &[ClaimId]) -> impl Iterator<Item = &ClaimId> {
    let last = ids.len().saturating_sub(COMPARED_PER_END).max(COMPARED_PER_END);
    ids.iter().take(COMPARED_PER_END).chain(ids.iter().skip(last))
}

impl ClaimLinks {
    /// Whether it is new here.
    pub fn add(&mut self, claim: VisibleClaim) -> bool {
        if self.claims.contains_key(&claim.id) {
            return false;
        }
        claim.fact_key.into_iter().for_each(|key| self.by_key.entry(key).or_default().push(claim.id));
        self.claims.insert(claim.id, (claim, None));
        true
    }

    /// Call it when all claims are in. Only those that share a key are parsed.
    pub fn settle(&mut self, overrides: Vec<SupersessionOverride>) {
        self.by_key.retain(|_, ids| ids.len() > 1);
        for ids in self.by_key.values_mut() {
            ids.sort_by_cached_key(|id| self.claims.get(id).map(|(claim, _)| when(claim)));
            for id in ids {
                self.claims.entry(*id).and_modify(|(claim, fact)| *fact = Fact::of(claim));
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

    /// Its fact's claims before it, and after it.
    pub(crate) fn siblings(&self, claim: &VisibleClaim) -> (&[ClaimId], &[ClaimId]) {
        let all = claim.fact_key.and_then(|key| self.by_key.get(&key)).map_or(&[][..], Vec::as_slice);
        all.split_at(all.partition_point(|id| self.get(*id).is_some_and(|it| when(it) <= when(claim))))
    }

    /// Those of `others` that are of other memories, and cannot be true beside this claim.
    pub(crate) fn clashing<'a>(
        &'a self,
        claim: &'a VisibleClaim,
        others: &'a [ClaimId],
    ) -> impl Iterator<Item = &'a VisibleClaim> {
        let fact = self.claims.get(&claim.id).and_then(|(_, fact)| fact.as_ref());
        let is_ruled = |other: ClaimId| self.overrides_on(claim.id).any(|it| [it.older, it.newer].contains(&other));
        ends(others)
            .filter_map(|id| self.claims.get(id))
            .filter(move |(other, its_fact)| {
                other.memory.id != claim.memory.id
                    && fact.zip(its_fact.as_ref()).is_some_and(|(one, other)| one.clashes_with(other))
            })
            .map(|(other, _)| other)
            .filter(move |other| !is_ruled(other.id))
    }

    /// The claim that directly replaced this one: by a ruling, or as its author's next word against it.
    fn find_next<'a>(&'a self, claim: &'a VisibleClaim) -> Option<&'a VisibleClaim> {
        let ruled = self.overrides_on(claim.id).filter(|it| it.supersedes && it.older == claim.id);
        let mut later = self.clashing(claim, self.siblings(claim).1);
        let is_own = |other: &&VisibleClaim| other.memory.access_attrs.owner == claim.memory.access_attrs.owner;
        ruled.filter_map(|it| self.get(it.newer)).max_by_key(|it| when(it)).or_else(|| later.find(is_own))
    }

    pub(crate) fn next(&self, claim: &VisibleClaim) -> Option<&VisibleClaim> {
        self.get(*self.next.get(&claim.id)?)
    }

    fn successor_of(&self, id: ClaimId) -> Option<ClaimId> {
        *self.successors.get(&id)?
    }

    /// The claim that holds now in this one's place. In a circle of rulings, none does.
    pub fn successor(&self, claim: &VisibleClaim) -> Option<&VisibleClaim> {
        self.get(self.successor_of(claim.id)?)
    }

    /// Whether it has a successor, and that or one of the first claims on the way there `counts`.
    pub fn is_replaced_by(&self, claim: &VisibleClaim, counts: impl Fn(&VisibleClaim) -> bool) -> bool {
        let way = std::iter::successors(self.next(claim), |it| self.next(it)).take(COMPARED_PER_END);
        self.successor(claim).is_some_and(|last| way.chain([last]).any(counts))
    }

    /// Other authors' current claims against this one, newest first.
    pub fn rivals<'a>(&'a self, claim: &'a VisibleClaim) -> Vec<&'a VisibleClaim> {
        let current = claim.fact_key.and_then(|key| self.current_by_key.get(&key));
        let Some(current) = current.filter(|_| self.successor(claim).is_none()) else { return Vec::new() };
        let mut authors = HashSet::from([claim.memory.access_attrs.owner.agent]);
        let newest_first = Vec::from_iter(self.clashing(claim, current)).into_iter().rev();
        newest_first.filter(|rival| authors.insert(rival.memory.access_attrs.owner.agent)).take(RIVALS_MAX).collect()
    }

    /// Whether it is neither superseded nor disputed.
    pub fn is_settled(&self, claim: &VisibleClaim) -> bool {
        self.successor(claim).is_none() && self.rivals(claim).is_empty()
    }
}

/// Where following `next` ends, from each of its keys. Each step is taken once.
fn successors(next: &HashMap<ClaimId, ClaimId>) -> HashMap<ClaimId, Option<ClaimId>> {
    let mut known = HashMap::new();
    for &start in next.keys() {
        let mut way = Vec::new();
        let mut at = start;
        let end = loop {
            match (known.get(&at), next.get(&at)) {
                (Some(end), _) => break *end,
                (None, None) => break Some(at),
                (None, Some(following)) => {
                    // Meeting it again on this way is a circle.
                    known.insert(at, None);
                    way.push(std::mem::replace(&mut at, *following));
                }
            }
        };
        known.extend(way.into_iter().map(|id| (id, end)));
    }
    known
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_successor_is_where_the_steps_end(steps in prop::collection::hash_map(0..12_u128, 0..12_u128, 0..12)) {
            let id = |number| ClaimId(uuid::Uuid::from_u128(number));
            let next = HashMap::from_iter(steps.into_iter().map(|(from, to)| (id(from), id(to))));
            let found = successors(&next);
            for start in next.keys() {
                let way = Vec::from_iter(std::iter::successors(Some(start), |at| next.get(at)).take(20));
                prop_assert_eq!(found[start], (way.len() < 20).then(|| *way[way.len() - 1]));
            }
        }
    }
}
