//! A run's steps and open gates, as its page shows them.

use std::collections::{BTreeMap, HashSet};

use cg_domain::{
    identity::keys::KeyScope,
    workflows::{
        evaluate::{Evaluated, Visit},
        format::Node,
    },
};
use cg_service::workflows::{RunCaller, RunStatus};

const NODES_DRAWN_MAX: usize = 300;

pub struct Drawn {
    pub key: String,
    pub name: String,
    pub label: String,
    pub state: &'static str,
    /// Each with its label and the key that it leads to.
    pub edges: Vec<(String, String)>,
}

impl Drawn {
    pub fn tone(&self) -> &'static str {
        match self.state {
            "completed" => "good",
            "failed" | "blocked" => "bad",
            "open" | "waiting" => "accent",
            _ => "edge",
        }
    }
}

pub struct OpenGate {
    pub key: String,
    pub prompt: String,
    /// The checks that do not hold. While there is one, an approval cannot open the gate.
    pub waits_for: Vec<String>,
    pub may_decide: bool,
}

impl OpenGate {
    pub fn may_approve(&self) -> bool {
        self.may_decide && self.waits_for.is_empty()
    }
}

/// None if the session has ended, since it takes no more outcomes.
pub fn open_gates(who: &RunCaller, status: &RunStatus, evaluated: &Evaluated<'_>) -> Vec<OpenGate> {
    let facts = &evaluated.state.facts;
    let may_write = who.caller.as_ref().is_none_or(|caller| caller.must_have(KeyScope::Write).is_ok());
    let open_gate = |key: &String| {
        let node = evaluated.visits.get(key)?.node;
        let is_delegated = who.owns(&status.session) && !evaluated.state.needs_user(node);
        Some(OpenGate {
            key: key.clone(),
            prompt: node.gate()?.prompt.clone(),
            waits_for: node.satisfied_by.iter().filter(|it| !it.holds(facts)).map(|it| it.describe(facts)).collect(),
            may_decide: may_write && (who.approves(status) || is_delegated),
        })
    };
    evaluated.steps.iter().filter(|_| status.session.ended_at.is_none()).filter_map(|(key, _)| open_gate(key)).collect()
}

/// The top graph, and each call that has been entered.
pub fn draw(evaluated: &Evaluated<'_>) -> Vec<Drawn> {
    let calls = BTreeMap::from_iter(evaluated.visits.values().map(|it| (it.caller_key.as_str(), it)));
    let nodes = calls.values().flat_map(|call| call.graph.nodes.iter().map(move |node| (*call, node)));
    let drawn = |(call, node): (&Visit<'_>, &Node)| {
        let key = call.key_of(node);
        let is_open = evaluated.steps.iter().any(|(open, _)| *open == key);
        let leaving = call.graph.edges.iter().filter(|edge| edge.from == node.id);
        let edges = leaving.filter_map(|edge| Some((edge.condition(), call.key_of(call.graph.node(&edge.to)?))));
        let entered = calls.get(key.as_str()).zip(node.entry()).and_then(|(inner, entry)| {
            Some(("calls".into(), inner.key_of(inner.graph.node(inner.graph.entrypoints.get(entry)?)?)))
        });
        Drawn {
            name: node.id.clone(),
            label: node.label().into(),
            state: match evaluated.visits.get(&key) {
                _ if is_open && evaluated.state.needs_user(node) => "waiting",
                _ if is_open => "open",
                visit => visit.map_or("not reached", |it| it.value.as_str()),
            },
            edges: edges.chain(entered).collect(),
            key,
        }
    };
    let mut all: Vec<_> = nodes.take(NODES_DRAWN_MAX).map(drawn).collect();
    let keys = HashSet::<_>::from_iter(all.iter().map(|it| it.key.clone()));
    all.iter_mut().for_each(|it| it.edges.retain(|(_, to)| keys.contains(to)));
    all
}
