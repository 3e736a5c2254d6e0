//! Evaluates a graph against the current state, to find the steps that are permitted next.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

pub use super::frame::Visit;
use super::{
    Diagnostic, Object, Outcome, Result, digest,
    format::Node,
    frame::{self, Walk},
    provider::{Graph, Provider},
};
use crate::named_enum;

pub const DEFAULT_ENTRY: &str = "default";
const ALTERNATIVES_MAX: usize = 3;

named_enum! {
    #[schema(as = WorkflowStatus)]
    Status {
        Actionable = "actionable",
        WaitingUser = "waiting-user",
        Blocked = "blocked",
        Complete = "complete",
        Error = "error",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub facts: Object,
    pub outcomes: BTreeMap<String, Outcome>,
    pub authorities: BTreeSet<String>,
}

/// A state as a client sends it. Each outcome is either a string or a run's record with an `outcome` field.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GivenState {
    pub facts: Object,
    pub outcomes: Object,
    pub authorities: BTreeSet<String>,
}

impl GivenState {
    pub fn read(&self) -> Result<State> {
        let outcomes =
            self.outcomes.iter().map(|(key, given)| Ok((key.clone(), Outcome::read(given)?))).collect::<Result<_>>()?;
        Ok(State { facts: self.facts.clone(), outcomes, authorities: self.authorities.clone() })
    }
}

impl State {
    pub fn needs_user(&self, node: &Node) -> bool {
        node.gate().is_some_and(|it| {
            it.delegatable != Some(true) || it.authority.as_ref().is_none_or(|it| !self.authorities.contains(it))
        })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = WorkflowStep)]
pub struct Step {
    pub route_id: String,
    pub graph: String,
    pub node: String,
    pub status_code: Status,
    pub reason_code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// `immediate` or `requires-user`.
    pub availability: String,
    pub label: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = WorkflowEvaluation)]
pub struct Evaluation {
    pub schema: String,
    pub provider: String,
    pub graph: String,
    pub entry: String,
    pub revision: String,
    pub status_code: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary_route: Option<Step>,
    pub alternative_routes: Vec<Step>,
    pub diagnostics: Vec<Diagnostic>,
}

/// An `Evaluation` with the inputs and visited nodes needed to build routes from it.
#[derive(Debug, Clone)]
pub struct Evaluated<'a> {
    pub provider: &'a Provider,
    pub top: &'a Graph,
    pub state: &'a State,
    pub evaluation: Evaluation,
    /// Every candidate under its state key, the primary first.
    pub steps: Vec<(String, Step)>,
    /// By state key.
    pub visits: BTreeMap<String, Visit<'a>>,
}

impl Visit<'_> {
    pub fn call_path(&self) -> Vec<&str> {
        self.caller_key.split_terminator('>').collect()
    }

    /// The state key of another node in the same subgraph call.
    pub fn key_of(&self, node: &Node) -> String {
        frame::key(&self.caller_key, self.graph, node)
    }
}

impl Provider {
    pub fn evaluate<'a>(&'a self, graph: &str, entry: &str, state: &'a State) -> Result<Evaluated<'a>> {
        let top = self.graph(graph)?;
        let State { facts, outcomes, authorities } = state;
        let inputs = json!({ "provider": self.graph_digest(top), "graphId": graph, "entry": entry, "facts": facts, "outcomes": outcomes, "authorities": authorities });
        let revision = digest::of_value(&inputs);
        let mut walk = Walk { provider: self, state, visits: BTreeMap::new(), work: 0 };
        let frame = walk.frame(top, entry, "", 0)?;
        let visits = walk.visits;
        let ranked = |key: String| {
            let visit = visits.get(&key)?;
            Some((visit.node.priority, key, self.step(visit, &revision, state)))
        };
        let mut steps: Vec<_> = frame.candidates.into_iter().filter_map(ranked).collect();
        steps.sort_by_cached_key(|(priority, _, step)| (step.status_code, -*priority as i64, step.route_id.clone()));
        let steps = Vec::from_iter(steps.into_iter().map(|(_, key, step)| (key, step)));
        let mut diagnostics = frame.diagnostics;
        if steps.len() > 1 + ALTERNATIVES_MAX {
            let detail: Value = json!({ "available": steps.len() - 1, "returned": ALTERNATIVES_MAX });
            let truncated = Diagnostic::new("route-alternatives-truncated", "more steps are open than are listed");
            diagnostics.push(Diagnostic { severity: "info".into(), detail: Some(detail), ..truncated });
        }
        let mut listed = steps.iter().map(|(_, step)| step.clone());
        let evaluation = Evaluation {
            schema: "agent-graph.evaluation.v1".into(),
            provider: self.manifest.id.clone(),
            graph: graph.into(),
            entry: entry.into(),
            revision,
            status_code: frame.status,
            outcome: frame.outcome,
            primary_route: listed.next(),
            alternative_routes: listed.take(ALTERNATIVES_MAX).collect(),
            diagnostics,
        };
        Ok(Evaluated { provider: self, top, state, evaluation, steps, visits })
    }

    fn step(&self, visit: &Visit<'_>, revision: &str, state: &State) -> Step {
        let node = visit.node;
        let reason_code = visit.node.reason_code.clone().unwrap_or_default();
        let digest = digest::of_value(
            &json!({ "revision": revision, "graph": visit.graph.id, "node": node.id, "callPath": visit.call_path() }),
        );
        let (status_code, availability) = if state.needs_user(node) {
            (Status::WaitingUser, "requires-user")
        } else {
            (Status::Actionable, "immediate")
        };
        Step {
            route_id: format!("route:{:.20}", digest.trim_start_matches("sha256:")),
            graph: visit.graph.id.clone(),
            node: node.id.clone(),
            status_code,
            hint: self.codes.get(&reason_code).map(|it| it.summary.clone()),
            reason_code,
            availability: availability.into(),
            label: node.label().into(),
        }
    }
}
