//! Links between the claims that one reader can see. They are worked out when they are read, so they do not depend on
//! the order of arrival, name nothing that the reader cannot see, and end when either claim does.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use super::Fact;
use crate::{
    claim::SeenClaim,
    ids::ClaimId,
    recall::{hits::Hit, rank::Score},
    time::Timestamp,
};

/// What a superseded hit keeps of its successor's score.
const SUPERSEDED_FACTOR: f32 = 0.95;
const RIVALS_MAX: usize = 4;

/// A caller's word on a pair of claims, which overrules the rule for that pair.
#[derive(Debug, Clone, Copy)]
pub struct Ruling {
    pub older: ClaimId,
    pub newer: ClaimId,
    /// False says that both are true.
    pub supersedes: bool,
}

#[derive(Debug, Default)]
pub struct ClaimLinks {
    claims: HashMap<ClaimId, (SeenClaim, Option<Fact>)>,
    by_key: HashMap<i64, Vec<ClaimId>>,
    rulings: Vec<Ruling>,
}

fn when(claim: &SeenClaim) -> (Timestamp, ClaimId) {
    (claim.memory.occurred_at, claim.id)
}

impl ClaimLinks {
    /// Whether it is new here.
    pub fn add(&mut self, claim: SeenClaim) -> bool {
        if self.claims.contains_key(&claim.id) {
            return false;
        }
        claim.fact_key.into_iter().for_each(|key| self.by_key.entry(key).or_default().push(claim.id));
        self.claims.insert(claim.id, (claim, None));
        true
    }

    /// Call it when all claims are in. Only those that share a key are parsed.
    pub fn settle(&mut self, rulings: Vec<Ruling>) {
        for id in self.by_key.values().filter(|ids| ids.len() > 1).flatten() {
            self.claims.entry(*id).and_modify(|(claim, fact)| *fact = Fact::of(claim));
        }
        self.rulings = rulings;
    }

    pub fn claims(&self) -> impl Iterator<Item = &SeenClaim> {
        self.claims.values().map(|(claim, _)| claim)
    }

    fn get(&self, id: ClaimId) -> Option<&SeenClaim> {
        self.claims.get(&id).map(|(claim, _)| claim)
    }

    /// The claims of other memories that cannot be true beside this one.
    fn clashing<'a>(&'a self, claim: &'a SeenClaim) -> impl Iterator<Item = &'a SeenClaim> {
        let fact = self.claims.get(&claim.id).and_then(|(_, fact)| fact.as_ref());
        let is_ruled = |other: ClaimId| {
            self.rulings
                .iter()
                .any(|it| [it.older, it.newer].contains(&claim.id) && [it.older, it.newer].contains(&other))
        };
        let siblings = claim
            .fact_key
            .and_then(|key| self.by_key.get(&key))
            .into_iter()
            .flatten()
            .filter_map(|id| self.claims.get(id));
        siblings
            .filter(move |(other, its_fact)| {
                other.memory.id != claim.memory.id
                    && fact.zip(its_fact.as_ref()).is_some_and(|(one, other)| one.clashes_with(other))
            })
            .map(|(other, _)| other)
            .filter(move |other| !is_ruled(other.id))
    }

    /// The claim that directly replaced this one: by a ruling, or as its author's next word against it.
    fn next<'a>(&'a self, claim: &'a SeenClaim) -> Option<&'a SeenClaim> {
        let ruled =
            self.rulings.iter().filter(|it| it.supersedes && it.older == claim.id).filter_map(|it| self.get(it.newer));
        let later = self
            .clashing(claim)
            .filter(|other| other.memory.standing.owner == claim.memory.standing.owner && when(other) > when(claim));
        ruled.max_by_key(|it| when(it)).or_else(|| later.min_by_key(|it| when(it)))
    }

    /// The claim that holds now in this one's place. In a circle of rulings, none does.
    pub fn successor<'a>(&'a self, claim: &'a SeenClaim) -> Option<&'a SeenClaim> {
        let (mut current, mut visited) = (self.next(claim)?, HashSet::from([claim.id]));
        while let Some(next) = self.next(current) {
            if !visited.insert(current.id) {
                return None;
            }
            current = next;
        }
        Some(current)
    }

    /// Whether it has a successor, and one of the claims on the way there `counts`.
    pub fn is_replaced_by(&self, claim: &SeenClaim, counts: impl Fn(&SeenClaim) -> bool) -> bool {
        self.successor(claim).is_some() && std::iter::successors(self.next(claim), |it| self.next(it)).any(counts)
    }

    /// Other authors' current claims against this one, newest first.
    pub fn rivals<'a>(&'a self, claim: &'a SeenClaim) -> Vec<&'a SeenClaim> {
        let is_rival = |other: &&SeenClaim| {
            other.memory.standing.owner != claim.memory.standing.owner && self.successor(other).is_none()
        };
        let mut rivals: Vec<_> =
            self.clashing(claim).filter(is_rival).filter(|_| self.successor(claim).is_none()).collect();
        rivals.sort_by_key(|rival| std::cmp::Reverse(when(rival)));
        let mut authors = HashSet::new();
        rivals.into_iter().filter(|rival| authors.insert(rival.memory.standing.owner.agent)).take(RIVALS_MAX).collect()
    }

    /// Whether it is neither superseded nor disputed.
    pub fn is_settled(&self, claim: &SeenClaim) -> bool {
        self.successor(claim).is_none() && self.rivals(claim).is_empty()
    }

    fn marked(&self, hit: Hit) -> Hit {
        let superseded_by = self.successor(&hit.claim).map(|claim| claim.id);
        Hit { superseded_by, conflicts_with: self.rivals(&hit.claim).iter().map(|claim| claim.id).collect(), ..hit }
    }

    /// Marks the hits, puts each successor before what it replaces, and each rival after its claim. A linked claim that
    /// was no hit is brought in, if the request `admits` it.
    pub fn arrange(&self, hits: Vec<Hit>, admits: impl Fn(&SeenClaim) -> bool) -> Vec<Hit> {
        let found: HashMap<_, _> = hits.iter().map(|hit| (hit.claim.id, hit.score)).collect();
        let (mut arranged, mut said) = (Vec::new(), HashMap::new());
        let mut place = |claim: &SeenClaim, by: &Score, factor: f32| {
            if admits(claim)
                && let Entry::Vacant(unsaid) = said.entry(claim.repeat_key())
            {
                let own = found.get(&claim.id).copied().unwrap_or_default();
                let score = Score { value: by.value * factor, relevance: by.relevance, standing: by.standing, ..own };
                let hit = self.marked(Hit::new(claim.clone(), score));
                unsaid.insert(hit.superseded_by.is_none().then_some(claim.id));
                arranged.push(hit);
            }
        };
        for Hit { claim, score, .. } in &hits {
            let current = self.successor(claim).unwrap_or(claim);
            place(current, score, 1.0);
            self.rivals(current).into_iter().for_each(|rival| place(rival, score, 1.0));
            place(claim, score, SUPERSEDED_FACTOR);
        }
        // A successor that was said twice is named as the repeat that is shown.
        for successor in arranged.iter_mut().filter_map(|hit| hit.superseded_by.as_mut()) {
            *successor = self.get(*successor).and_then(|it| *said.get(&it.repeat_key())?).unwrap_or(*successor);
        }
        arranged.sort_by(|a, b| b.score.value.total_cmp(&a.score.value));
        arranged
    }

    /// The claim and all that are linked to it, however indirectly, oldest first.
    pub fn history(&self, start: &SeenClaim) -> Vec<Hit> {
        let (mut found, mut waiting) = (HashSet::from([start.id]), vec![start]);
        while let Some(claim) = waiting.pop() {
            let ruled = self.rulings.iter().filter(|it| it.supersedes && [it.older, it.newer].contains(&claim.id));
            let linked =
                ruled.flat_map(|it| [it.older, it.newer]).filter_map(|id| self.get(id)).chain(self.clashing(claim));
            waiting.extend(linked.filter(|other| found.insert(other.id)));
        }
        let mut claims: Vec<_> = found.into_iter().filter_map(|id| self.get(id)).collect();
        claims.sort_by_key(|claim| when(claim));
        let step = |claim: &SeenClaim| {
            let hit = self.marked(Hit::new(claim.clone(), Default::default()));
            Hit { superseded_by: hit.superseded_by.and(self.next(claim)).map(|next| next.id), ..hit }
        };
        claims.into_iter().map(step).collect()
    }
}
