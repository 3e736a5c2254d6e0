//! Evaluates one graph at one entry, and the graphs that it calls.
#![expect(clippy::indexing_slicing, reason = "every index is the place of a node or an edge in its own graph")]

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{
    Diagnostic, Fault, Outcome, Result,
    evaluate::{State, Status},
    format::{Kind, Node},
    provider::{Graph, Provider, Wire},
};

/// Nested calls can grow exponentially, so the work must be bounded even for a small provider.
const WORK_MAX: usize = 50_000_000;
const WORK_PER_NODE: usize = 200;
const DEPTH_MAX: usize = 200;

/// A node that was reached.
#[derive(Debug, Clone)]
pub struct Visit<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    /// The state key of the calling subgraph node. Empty in the top graph.
    pub caller_key: String,
    pub value: Outcome,
    /// The repeat edges that reopened it.
    pub reopened_by: Vec<Wire>,
}

/// The result of evaluating one call of a graph.
#[derive(Debug)]
pub struct Frame {
    pub status: Status,
    pub outcome: Option<Outcome>,
    /// State keys, in no order.
    pub candidates: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn key(caller_key: &str, graph: &Graph, node: &Node) -> String {
    format!("{caller_key}{}{}/{}", if caller_key.is_empty() { "" } else { ">" }, graph.id, node.id)
}

/// The state shared by all frames of one evaluation.
pub struct Walk<'a, 's> {
    pub provider: &'a Provider,
    pub state: &'s State,
    pub visits: BTreeMap<String, Visit<'a>>,
    pub work: usize,
}

/// The working state of one frame.
#[derive(Default)]
struct Progress {
    /// In order of arrival.
    reached: Vec<usize>,
    is_reached: Vec<bool>,
    values: Vec<Option<Outcome>>,
    reopened: BTreeMap<usize, BTreeMap<usize, Wire>>,
    children: BTreeMap<usize, Frame>,
    diagnostics: Vec<Diagnostic>,
}

impl Progress {
    fn mark_reached(&mut self, at: usize) {
        self.reached.extend((!std::mem::replace(&mut self.is_reached[at], true)).then_some(at));
    }

    fn matches(&self, graph: &Graph, wire: &Wire) -> bool {
        self.values[wire.from].is_some_and(|value| graph.edges[wire.edge].outcomes.contains(&value))
    }
}

impl<'a> Walk<'a, '_> {
    fn spend(&mut self, work: usize, depth: usize) -> Result<()> {
        self.work += work;
        match self.work > WORK_MAX || depth > DEPTH_MAX {
            true => Err(Fault::new(
                "evaluation-too-large",
                format!("its subgraph calls unfold too far, or more than {DEPTH_MAX} deep"),
            )),
            false => Ok(()),
        }
    }

    pub fn frame(&mut self, graph: &'a Graph, entry: &str, caller_key: &str, depth: usize) -> Result<Frame> {
        let Some(&first) = graph.entrypoints.get(entry).and_then(|node| graph.places.get(node)) else {
            let missing = Diagnostic::new(
                "entry-missing",
                format!("the graph {} has no entry {}", graph.id, crate::text::shorten(entry, 160)),
            );
            return Ok(Frame {
                status: Status::Error,
                outcome: None,
                candidates: Vec::new(),
                diagnostics: vec![missing],
            });
        };
        let count = graph.nodes.len();
        let mut progress =
            Progress { is_reached: vec![false; count], values: vec![None; count], ..Progress::default() };
        let mut evaluated_count = 0;
        progress.mark_reached(first);
        self.spend(count, depth)?;
        loop {
            let mut changed = Vec::new();
            while let Some(&at) = progress.reached.get(evaluated_count) {
                evaluated_count += 1;
                if progress.values[at].is_none() {
                    progress.values[at] = Some(self.value(graph, at, caller_key, depth, &mut progress)?);
                    changed.push(at);
                }
            }
            for wire in &graph.repeats {
                if progress.matches(graph, wire) {
                    progress.mark_reached(wire.to);
                    progress.reopened.entry(wire.to).or_default().insert(wire.edge, *wire);
                    changed.extend(
                        (progress.values[wire.to].replace(Outcome::Pending) != Some(Outcome::Pending))
                            .then_some(wire.to),
                    );
                }
            }
            // Only a node whose sources have changed can have become ready.
            let next = BTreeSet::from_iter(changed.iter().flat_map(|at| &graph.outgoing[*at]).map(|wire| wire.to));
            for &at in &next {
                let mut matching = graph.incoming[at].iter().map(|wire| progress.matches(graph, wire));
                if if graph.nodes[at].join.as_deref() == Some("any") {
                    matching.any(|it| it)
                } else {
                    matching.all(|it| it)
                } {
                    progress.mark_reached(at);
                }
            }
            self.spend(graph.repeats.len() + next.iter().map(|at| graph.incoming[*at].len()).sum::<usize>(), depth)?;
            if changed.is_empty() {
                return self.conclude(graph, caller_key, progress);
            }
        }
    }

    fn value(
        &mut self,
        graph: &'a Graph,
        at: usize,
        caller_key: &str,
        depth: usize,
        progress: &mut Progress,
    ) -> Result<Outcome> {
        let node = &graph.nodes[at];
        let facts = &self.state.facts;
        let key = key(caller_key, graph, node);
        self.spend(node.requires_facts.len() + node.satisfied_by.len(), depth)?;
        if let Some(check) = node.requires_facts.iter().find(|check| !check.holds(facts)) {
            progress.diagnostics.push(Diagnostic::new(
                "required-fact-missing",
                format!("{key} needs the fact {}", crate::text::shorten(&check.path, 160)),
            ));
            return Ok(Outcome::Blocked);
        }
        let has_checks = !node.satisfied_by.is_empty();
        Ok(match (&node.kind, self.state.outcomes.get(&key).copied()) {
            (Kind::Subgraph { graph, entry }, _) => {
                let child = self.frame(self.provider.graph(graph)?, entry, &key, depth + 1)?;
                let value = child.outcome.unwrap_or(match child.status {
                    Status::Error => Outcome::Failed,
                    Status::WaitingUser => Outcome::WaitingUser,
                    _ => Outcome::Pending,
                });
                progress.children.extend((child.status != Status::Complete).then_some((at, child)));
                value
            }
            _ if has_checks && node.satisfied_by.iter().all(|check| check.holds(facts)) => Outcome::Completed,
            (_, Some(Outcome::Completed)) if has_checks => Outcome::Unverified,
            (_, Some(recorded)) => recorded,
            (Kind::Terminal { terminal_outcome }, None) => *terminal_outcome,
            _ => Outcome::Pending,
        })
    }

    fn conclude(&mut self, graph: &'a Graph, caller_key: &str, progress: Progress) -> Result<Frame> {
        let Progress { reached, values, mut reopened, mut children, mut diagnostics, .. } = progress;
        let mut candidates = Vec::new();
        let mut endings = BTreeMap::new();
        let mut is_actionable = false;
        for at in reached {
            let node = &graph.nodes[at];
            let value = values[at].unwrap_or(Outcome::Pending);
            let key = key(caller_key, graph, node);
            self.spend(WORK_PER_NODE + key.len(), 0)?;
            if let Some(child) = children.remove(&at) {
                is_actionable |= child.status == Status::Actionable;
                candidates.extend(child.candidates);
                diagnostics.extend(child.diagnostics);
            }
            if node.is_step() && matches!(value, Outcome::Pending | Outcome::WaitingUser) {
                is_actionable |= !self.state.needs_user(node);
                candidates.push(key.clone());
            }
            endings.extend(node.is_terminal().then_some((value.as_str(), value)));
            let reopened_by = reopened.remove(&at).unwrap_or_default().into_values().collect();
            self.visits.insert(key, Visit { graph, node, caller_key: caller_key.into(), value, reopened_by });
        }
        let status = match endings.len() {
            0 if candidates.is_empty() => Status::Blocked,
            0 if is_actionable => Status::Actionable,
            0 => Status::WaitingUser,
            1 => Status::Complete,
            _ => Status::Error,
        };
        if status == Status::Error {
            let ambiguous =
                Diagnostic::new("terminal-outcome-ambiguous", format!("{} reached terminals that disagree", graph.id));
            diagnostics
                .push(Diagnostic { detail: Some(json!({ "outcomes": Vec::from_iter(endings.keys()) })), ..ambiguous });
        } else if status == Status::Blocked && diagnostics.is_empty() {
            diagnostics.push(Diagnostic::new(
                "no-route",
                format!("no step of {} is open, and no terminal was reached", graph.id),
            ));
        }
        candidates.retain(|_| endings.is_empty());
        Ok(Frame {
            status,
            outcome: endings.into_values().next().filter(|_| status == Status::Complete),
            candidates,
            diagnostics,
        })
    }
}
