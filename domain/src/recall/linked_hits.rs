//! Applies claim links to hits: marks superseded and conflicting claims, and orders the linked claims beside them.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use super::{hits::Hit, rank::Score};
use crate::memories::{
    claim::VisibleClaim,
    facts::links::{ClaimLinks, when},
};

/// A hit scores this fraction of the score of the claim that superseded it, or that stands better with reviewers.
const OVERTAKEN_FACTOR: f32 = 0.95;

impl ClaimLinks {
    fn marked(&self, hit: Hit) -> Hit {
        let superseded_by = self.successor(&hit.claim).map(|claim| claim.id);
        Hit { superseded_by, conflicts_with: self.disputing(&hit.claim).iter().map(|claim| claim.id).collect(), ..hit }
    }

    /// Marks the hits, puts each successor before the claim it replaces, and the sides of a conflict together, the
    /// best reviewed first. A linked claim that was not a hit is added if `admits` accepts it.
    pub fn arrange(&self, hits: Vec<Hit>, admits: impl Fn(&VisibleClaim) -> bool) -> Vec<Hit> {
        let found: HashMap<_, _> = hits.iter().map(|hit| (hit.claim.id, hit.score)).collect();
        let mut arranged = Vec::new();
        let mut shown = HashMap::new();
        let mut place = |claim: &VisibleClaim, by: &Score, factor: f32| {
            if admits(claim)
                && let Entry::Vacant(slot) = shown.entry(claim.repeat_key())
            {
                let own = found.get(&claim.id).copied().unwrap_or_default();
                let score =
                    Score { value: by.value * factor, relevance: by.relevance, share_of_best: by.share_of_best, ..own };
                let hit = self.marked(Hit::new(claim.clone(), score));
                slot.insert(hit.superseded_by.is_none().then_some(claim.id));
                arranged.push(hit);
            }
        };
        for Hit { claim, score, .. } in &hits {
            let current = self.successor(claim).unwrap_or(claim);
            let mut sides = self.disputing(current);
            sides.insert(0, current);
            sides.sort_by_key(|side| std::cmp::Reverse(side.standing()));
            let best = sides.first().map(|side| side.standing());
            for side in sides {
                place(side, score, if Some(side.standing()) == best { 1.0 } else { OVERTAKEN_FACTOR });
            }
            place(claim, score, OVERTAKEN_FACTOR);
        }
        // If a successor has duplicates, point to the one that is shown.
        for successor in arranged.iter_mut().filter_map(|hit| hit.superseded_by.as_mut()) {
            *successor = self.get(*successor).and_then(|it| *shown.get(&it.repeat_key())?).unwrap_or(*successor);
        }
        arranged.sort_by(|a, b| b.score.value.total_cmp(&a.score.value));
        arranged
    }

    /// The claim and all that are linked to it, however indirectly, oldest first.
    pub fn history(&self, start: &VisibleClaim) -> Vec<Hit> {
        let mut found = HashSet::from([start.id]);
        let mut waiting = vec![start];
        while let Some(claim) = waiting.pop() {
            let overridden = self.overrides_on(claim.id).filter(|it| it.supersedes).flat_map(|it| [it.older, it.newer]);
            let (earlier, later) = self.siblings(claim);
            let clashing = self.clashing(claim, earlier).chain(self.clashing(claim, later));
            let linked = overridden.filter_map(|id| self.get(id)).chain(clashing);
            waiting.extend(linked.filter(|other| found.insert(other.id)));
        }
        let mut claims: Vec<_> = found.into_iter().filter_map(|id| self.get(id)).collect();
        claims.sort_by_key(|claim| when(claim));
        let step = |claim: &VisibleClaim| {
            let hit = self.marked(Hit::new(claim.clone(), Default::default()));
            Hit { superseded_by: hit.superseded_by.and(self.next(claim)).map(|next| next.id), ..hit }
        };
        claims.into_iter().map(step).collect()
    }
}
