//! Chains of claims that lead from one entity to another.

use std::collections::HashMap;

use crate::{
    core::{ids::ClaimId, limits::RELATE_PATHS_MAX},
    memories::claim::Claim,
    text::entities::Entity,
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ClaimChain {
    /// Names, from the first entity to the second.
    pub entities: Vec<String>,
    pub claim_ids: Vec<ClaimId>,
    pub statements: Vec<String>,
}

impl ClaimChain {
    /// Two claims of one passage, which each name one of `keys`.
    pub fn of_passage([from, to]: [&str; 2], [near, far]: [&Claim; 2]) -> Option<Self> {
        let name = |claim: &Claim, key: &str| claim.entities.iter().find(|it| it.key == key).map(|it| it.name.clone());
        (from != to).then_some(Self {
            entities: vec![name(near, from)?, name(far, to)?],
            claim_ids: vec![near.id, far.id],
            statements: vec![near.statement.clone(), far.statement.clone()],
        })
    }
}

/// A breadth-first search. The caller fetches the readable claims that name the frontier, one step at a time.
#[derive(Debug)]
pub struct ChainSearch {
    to: String,
    frontier: Vec<String>,
    /// For each entity reached, the entity before it and the claim that names both.
    came_from: HashMap<String, Option<(String, Claim)>>,
}

impl ChainSearch {
    /// Takes the entities' alias keys.
    pub fn new(from: String, to: String) -> Self {
        let frontier = if from == to { Vec::new() } else { vec![from.clone()] };
        Self { to, frontier, came_from: HashMap::from([(from, None)]) }
    }

    pub fn frontier(&self) -> &[String] {
        &self.frontier
    }

    /// Every direct claim on the first step, one shortest chain on a later one, or nothing yet.
    pub fn step(&mut self, claims: &[Claim]) -> Vec<ClaimChain> {
        let most = if self.came_from.len() == 1 { RELATE_PATHS_MAX } else { 1 };
        let frontier: std::collections::HashSet<String> = self.frontier.drain(..).collect();
        let mut paths = Vec::new();
        for claim in claims {
            let Some(near) = claim.entities.iter().find(|entity| frontier.contains(&entity.key)) else { continue };
            for far in &claim.entities {
                if far.key == self.to && paths.len() < most {
                    paths.push(self.path(near, claim, far));
                } else if !self.came_from.contains_key(&far.key) {
                    self.came_from.insert(far.key.clone(), Some((near.key.clone(), claim.clone())));
                    self.frontier.push(far.key.clone());
                }
            }
        }
        paths
    }

    fn path(&self, near: &Entity, last: &Claim, far: &Entity) -> ClaimChain {
        let mut path = ClaimChain { entities: vec![far.name.clone()], ..ClaimChain::default() };
        let mut link = Some((&near.key, last));
        while let Some((key, claim)) = link {
            path.entities.extend(claim.entities.iter().find(|it| it.key == *key).map(|it| it.name.clone()));
            path.claim_ids.push(claim.id);
            path.statements.push(claim.statement.clone());
            link = self.came_from.get(key).and_then(Option::as_ref).map(|(key, claim)| (key, claim));
        }
        path.entities.reverse();
        path.claim_ids.reverse();
        path.statements.reverse();
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDIRECT: &str = "Ada met Di. Di met Ed. Ed met Cy. Bo met Ada. Cy met Bo. Bo pays Cy.";

    fn paths(text: &str, depth: usize) -> Vec<Vec<String>> {
        let claims = crate::memories::claim::extract(text, uuid::Uuid::now_v7);
        let mut search = ChainSearch::new("ada".into(), "cy".into());
        let found = (0..depth).map(|_| search.step(&claims)).find(|paths| !paths.is_empty());
        found.unwrap_or_default().into_iter().map(|path| path.entities).collect()
    }

    #[test]
    fn every_direct_claim_is_returned() {
        assert_eq!(paths("Ada met Cy. Cy pays Ada. Ada met Bo.", 2), [["Ada", "Cy"], ["Ada", "Cy"]]);
    }

    #[test]
    fn without_a_direct_claim_one_shortest_chain_is_returned() {
        assert_eq!(paths(INDIRECT, 3), [["Ada", "Bo", "Cy"]]);
    }

    #[test]
    fn a_chain_longer_than_the_depth_is_not_found() {
        assert!(paths(INDIRECT, 1).is_empty());
    }
}
