//! An item's effective confidence, from the evidence that one reader can see.

use std::collections::{BTreeMap, HashMap};

use super::link::{Link, Relation};
use crate::{
    core::ids::AgentId,
    memories::item::{Item, ItemId},
};

pub const DEPTH_MAX: usize = 10;
pub const ITEMS_MAX: usize = 500;
const REVERIFY_BELOW: f64 = 0.4;
/// Bounds the work: scores within a cycle depend on the path taken, so they cannot be cached.
const VISITS_MAX: usize = 50_000;

#[derive(Debug, Clone)]
pub struct Node {
    pub item: Item,
    pub depth: usize,
    /// The item's links whose target is also a node.
    pub links: Vec<Link>,
}

#[derive(Debug, Clone, Default)]
pub struct ScoredNode {
    pub effective: f64,
    /// One for each of the node's links. 0 if a link to another item by the same author contributes more.
    pub contributions: Vec<f64>,
}

#[derive(Debug)]
pub struct EvidenceChain {
    /// Ordered by distance from the item that was asked about.
    pub nodes: Vec<(Node, ScoredNode)>,
    pub critical_path: Vec<ItemId>,
    pub truncated: bool,
}

struct EvidenceScorer<'a> {
    nodes: HashMap<ItemId, &'a Node>,
    known: HashMap<(ItemId, usize), f64>,
    path: Vec<ItemId>,
    visits: usize,
    cycles_met: usize,
}

impl EvidenceScorer<'_> {
    fn effective(&mut self, node: &Node, depth: usize) -> f64 {
        let id = node.item.id();
        let cycles_before = self.cycles_met;
        if let Some(known) = self.known.get(&(id, depth)) {
            return *known;
        }
        self.cycles_met += usize::from(self.path.contains(&id));
        if self.cycles_met > cycles_before || depth >= DEPTH_MAX || self.visits >= VISITS_MAX {
            return node.item.confidence();
        }
        let effective = self.score(node, depth).effective;
        self.known.extend((self.cycles_met == cycles_before).then_some(((id, depth), effective)));
        effective
    }

    fn score(&mut self, node: &Node, depth: usize) -> ScoredNode {
        self.visits += 1;
        self.path.push(node.item.id());
        let mut largest = BTreeMap::<(AgentId, bool), (usize, f64)>::new();
        let mut best_source = None::<f64>;
        for (at, link) in node.links.iter().enumerate() {
            let Some(&to) = self.nodes.get(&link.to.id()) else { continue };
            let evidence = self.effective(to, depth + 1);
            if link.relation == Relation::SynthesizedFrom {
                best_source = Some(best_source.unwrap_or(0.0).max(evidence));
            }
            // Each author counts once for and once against, so repeating a claim adds nothing.
            let share = evidence * link.strength * link.relation.factor();
            let kept = largest.entry((to.item.memory.access_attrs.owner.agent, share < 0.0)).or_insert((at, share));
            *kept = if share.abs() > kept.1.abs() { (at, share) } else { *kept };
        }
        self.path.pop();
        let mut contributions = vec![0.0; node.links.len()];
        for (at, share) in largest.into_values() {
            contributions.get_mut(at).into_iter().for_each(|it| *it = share);
        }
        let is_derived = node.links.iter().any(|link| link.relation.is_lineage() && link.relation.factor() > 0.0);
        let own = if is_derived { 0.0 } else { node.item.confidence().min(best_source.unwrap_or(1.0)) };
        let doubt: f64 = contributions.iter().chain([&own]).map(|share| 1.0 - share.max(0.0)).product();
        let refuted: f64 = contributions.iter().map(|share| share.min(0.0)).sum();
        ScoredNode { effective: (1.0 - doubt + refuted).clamp(0.0, 1.0), contributions }
    }
}

impl EvidenceChain {
    pub fn new(nodes: Vec<Node>, truncated: bool) -> Self {
        let (known, path) = Default::default();
        let mut scorer = EvidenceScorer {
            nodes: nodes.iter().map(|it| (it.item.id(), it)).collect(),
            known,
            path,
            visits: 0,
            cycles_met: 0,
        };
        let scored: Vec<_> = nodes.iter().map(|node| scorer.score(node, node.depth)).collect();
        let truncated = truncated || scorer.visits >= VISITS_MAX;
        let nodes = Vec::from_iter(nodes.iter().cloned().zip(scored));
        let mut critical_path = Vec::new();
        let mut next = nodes.first().map(|(root, _)| root.item.id());
        while let Some((node, scored)) = nodes.iter().find(|(it, _)| Some(it.item.id()) == next) {
            critical_path.push(node.item.id());
            let shares = node.links.iter().zip(&scored.contributions).filter(|(_, share)| **share > 0.0);
            next = shares
                .max_by(|a, b| a.1.total_cmp(b.1))
                .map(|(link, _)| link.to.id())
                .filter(|it| !critical_path.contains(it));
        }
        Self { nodes, critical_path, truncated }
    }

    pub fn confidence(&self) -> f64 {
        self.nodes.first().map_or(0.0, |(_, scored)| scored.effective)
    }

    pub fn needs_reverification(&self) -> bool {
        self.confidence() < REVERIFY_BELOW
    }
}

#[cfg(test)]
mod tests {
    #![allow(clippy::indexing_slicing)]

    use super::{Relation::*, *};
    use crate::{
        core::time::Timestamp,
        memories::{
            attributes::Attributes,
            draft::{Submission, tests::stored_by},
        },
    };

    /// Items are (author, confidence), and links are (from, relation, to, strength).
    fn score(items: &[(u128, f64)], links: &[(usize, Relation, usize, f64)]) -> EvidenceChain {
        let item = |&(author, confidence): &(u128, f64)| {
            let attributes = Attributes { confidence: Some(confidence), ..Attributes::default() };
            Item::whole(
                &stored_by(author, Submission { content: "A".into(), attributes, ..Default::default() })
                    .unwrap()
                    .into(),
            )
        };
        let items: Vec<_> = items.iter().map(item).collect();
        let link = |&(from, relation, to, strength): &(usize, _, usize, _)| {
            Link::new(items[from].place(), relation, items[to].place(), strength, Timestamp::UNIX_EPOCH)
        };
        let node = |at: usize| Node {
            item: items[at].clone(),
            depth: at.min(1),
            links: links.iter().filter(|it| it.0 == at).map(link).collect(),
        };
        EvidenceChain::new((0..items.len()).map(node).collect(), false)
    }

    #[track_caller]
    fn check(items: &[(u128, f64)], links: &[(usize, Relation, usize, f64)], expected: f64) {
        assert_eq!((score(items, links).confidence() * 1e6).round() / 1e6, expected);
    }

    #[test]
    fn supporting_and_refuting_evidence_combine() {
        let links = [(0, DerivedFrom, 1, 1.0), (0, SupportedBy, 2, 0.5), (0, RefutedBy, 3, 0.8)];
        check(&[(0, 0.9), (1, 0.8), (2, 0.6), (3, 0.5)], &links, 0.5788);
    }

    #[test]
    fn confidence_never_exceeds_one() {
        check(&[(0, 1.0), (1, 0.6)], &[(0, SupportedBy, 1, 1.0)], 1.0);
    }

    #[test]
    fn sources_by_one_author_count_once() {
        check(&[(0, 0.5), (1, 1.0), (1, 1.0)], &[(0, MergedFrom, 1, 1.0), (0, MergedFrom, 2, 1.0)], 0.85);
    }

    #[test]
    fn a_synthesis_is_no_more_confident_than_its_best_source() {
        check(&[(0, 0.75), (1, 0.5)], &[(0, SynthesizedFrom, 1, 0.6)], 0.5);
    }

    #[test]
    fn a_cycle_is_followed_once() {
        check(&[(0, 0.5), (1, 0.5)], &[(0, SupportedBy, 1, 1.0), (1, SupportedBy, 0, 1.0)], 0.73625);
    }

    #[test]
    fn scoring_a_graph_full_of_cycles_stops_at_the_visit_limit() {
        let links: Vec<_> = (0..30).flat_map(|from| (0..30).map(move |to| (from, SupportedBy, to, 0.1))).collect();
        assert!(score(&[(0, 0.5); 30], &links).truncated);
    }
}
