//! A workflow run on the service: the state folded from a session's `workflow_` events, and who may change it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Object, Outcome,
    binding::{self, Binding},
    evaluate::{Evaluated, State, Status},
    facts,
    format::Node,
    provider::Provider,
};
use crate::{
    Code, Error, Result,
    core::{
        ids::{SessionId, WorkflowId},
        limits,
        time::Timestamp,
    },
    text,
};

/// The words by which a summary says that its run is over.
pub const HAS_ENDED: &str = "has ended as";
const OUTCOMES_MAX: usize = 10_000;

/// Stored as JSON in events, under these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "lowercase")]
pub enum RunChange {
    Started {
        workflow_id: WorkflowId,
        graph: String,
        entry: String,
        facts: Object,
        bindings: Vec<Binding>,
        imposed: BTreeSet<String>,
        started_at: Timestamp,
    },
    /// With the revision that it was based on, and the bound values that went into that.
    Outcome {
        key: String,
        outcome: Outcome,
        detail: Option<Object>,
        revision: String,
        bound: Object,
        reset: BTreeSet<String>,
    },
    Facts {
        facts: Object,
        replace: bool,
    },
    Authorities {
        authorities: BTreeSet<String>,
    },
    Bindings {
        bindings: Vec<Binding>,
        imposed: BTreeSet<String>,
    },
}

/// Stored as JSON in a session's state, under these names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub workflow_id: WorkflowId,
    pub graph: String,
    pub entry: String,
    pub facts: Object,
    pub bindings: Vec<Binding>,
    /// The paths of the bindings that somebody other than the run's agent wrote.
    pub imposed: BTreeSet<String>,
    pub started_at: Timestamp,
    pub outcomes: BTreeMap<String, Outcome>,
    /// The granted authorities, with the session that got them, since a fork inherits none.
    granted: Option<(SessionId, BTreeSet<String>)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum RunState {
    #[default]
    Absent,
    Live(Box<Run>),
    Erased,
}

impl RunState {
    pub fn change(&mut self, change: RunChange, session: SessionId) {
        match (change, &mut *self) {
            (RunChange::Started { workflow_id, graph, entry, facts, bindings, imposed, started_at }, _) => {
                *self = Self::Live(
                    Run {
                        workflow_id,
                        graph,
                        entry,
                        facts,
                        bindings,
                        imposed,
                        started_at,
                        outcomes: BTreeMap::new(),
                        granted: None,
                    }
                    .into(),
                );
            }
            // Its start has been erased, or deleted with the session that this is a fork of.
            (_, Self::Absent | Self::Erased) => *self = Self::Erased,
            (RunChange::Outcome { key, outcome, reset, .. }, Self::Live(run)) => {
                run.outcomes.extend(reset.into_iter().map(|key| (key, Outcome::Pending)).chain([(key, outcome)]));
            }
            (RunChange::Facts { facts, replace: true }, Self::Live(run)) => run.facts = facts,
            (RunChange::Facts { facts, .. }, Self::Live(run)) => run.facts.extend(facts),
            (RunChange::Authorities { authorities }, Self::Live(run)) => run.granted = Some((session, authorities)),
            (RunChange::Bindings { bindings, imposed }, Self::Live(run)) => {
                (run.bindings, run.imposed) = (bindings, imposed)
            }
        }
    }

    pub fn get(&self) -> Result<&Run> {
        match self {
            Self::Live(run) => Ok(run),
            Self::Absent => Err(Error::not_found("run")),
            Self::Erased => Err(Code::RunStateErased.because("events of this run have been erased; start another")),
        }
    }
}

pub fn check_size(field: &str, value: &Value) -> Result<()> {
    match value {
        Value::Object(fields) => crate::core::json::check_json(field, fields),
        other => crate::core::json::check_json(field, &Object::from_iter([(field.into(), other.clone())])),
    }
}

fn approver_only_error(what: &str) -> Error {
    Code::Forbidden.because(format!("only an approver of this workflow may {what}"))
}

impl Run {
    pub fn authorities(&self, session: SessionId) -> BTreeSet<String> {
        self.granted.iter().filter(|(of, _)| *of == session).flat_map(|(_, all)| all.clone()).collect()
    }

    /// `bound` has the value of each bound path.
    pub fn state(&self, session: SessionId, bound: &Object) -> Result<State> {
        Ok(State {
            facts: binding::merge_bound_facts(&self.facts, bound)?,
            outcomes: self.outcomes.clone(),
            authorities: self.authorities(session),
        })
    }

    /// The change that replaces the bindings. An unchanged binding stays attributed to whoever first wrote it.
    pub fn rebound(&self, bindings: Vec<Binding>, by_owner: bool) -> RunChange {
        let is_imposed =
            |it: &&Binding| if self.bindings.contains(it) { self.imposed.contains(&it.path) } else { !by_owner };
        RunChange::Bindings {
            imposed: bindings.iter().filter(is_imposed).map(|it| it.path.clone()).collect(),
            bindings,
        }
    }

    /// This run with no facts and only the given bindings: the baseline that needs no approver.
    pub fn blank(&self, bindings: &[Binding]) -> Self {
        Self { facts: Object::new(), bindings: bindings.into(), ..self.clone() }
    }

    pub fn check(&self, session: SessionId) -> Result<()> {
        binding::check(&self.bindings)?;
        limits::at_most_chars("entry", &self.entry, limits::NAME_CHARS_MAX)?;
        limits::at_most_items("outcomes", self.outcomes.len(), OUTCOMES_MAX)?;
        limits::labels("authorities", &Vec::from_iter(self.authorities(session)))?;
        check_size("facts", &self.facts.clone().into())?;
        binding::merge_bound_facts(&self.facts, self.bindings.iter().map(|it| (&it.path, &Value::Null))).map(drop)
    }

    /// Refuses the changes since `before` by which a gate could be passed.
    pub fn check_allowed_without_approver(&self, before: &Self, provider: &Provider, session: SessionId) -> Result<()> {
        if !self.authorities(session).is_subset(&before.authorities(session)) {
            return Err(approver_only_error("grant an authority"));
        }
        let mut guarded = Vec::new();
        for graph in provider.family(provider.graph(&self.graph)?) {
            for (gate, onward) in graph.nodes.iter().zip(&graph.outgoing).filter(|(node, _)| node.gate().is_some()) {
                // Such a gate is skipped when its required facts fail, so those facts may not be withdrawn once given.
                let can_be_skipped = onward
                    .iter()
                    .filter_map(|it| graph.edges.get(it.edge))
                    .any(|it| it.outcomes.contains(&Outcome::Blocked));
                let was_given = |path: &str| {
                    facts::at(&before.facts, path).is_some()
                        || before.bindings.iter().any(|it| facts::overlap(&it.path, path))
                };
                guarded.extend(gate.requires_facts.iter().filter(|it| can_be_skipped && was_given(&it.path)));
                guarded.extend(&gate.satisfied_by);
            }
        }
        for path in guarded.into_iter().map(|check| &check.path) {
            let fact_and_bindings = |run: &Self| {
                (
                    facts::at(&run.facts, path).cloned(),
                    Vec::from_iter(run.bindings.iter().filter(|it| facts::overlap(&it.path, path)).cloned()),
                )
            };
            if fact_and_bindings(self) != fact_and_bindings(before) {
                return Err(approver_only_error(&format!("set or bind the fact {path}, which a gate reads")));
            }
        }
        Ok(())
    }
}

impl Evaluated<'_> {
    /// The keys that recording `key` resets to pending. Otherwise an old failure would reopen the step for ever.
    pub fn reset_by_recording(&self, key: &str, is_owner: bool, is_approver: bool) -> Result<BTreeSet<String>> {
        let visit = self.visits.get(key).filter(|it| it.node.is_step());
        let open = || Vec::from_iter(self.steps.iter().take(5).map(|(key, _)| key.as_str())).join(", ");
        let visit = visit.ok_or_else(|| {
            Code::BrokenRule
                .at("key", format!("is no action or gate that has been reached; these are open: [{}]", open()))
        })?;
        if self.state.needs_user(visit.node) && !is_approver {
            return Err(approver_only_error("decide this gate"));
        }
        if visit.node.gate().is_none() && !is_owner {
            return Err(Code::Forbidden.because("only the run's own agent may record an action"));
        }
        let graph = visit.graph;
        let mut reset = BTreeSet::new();
        let places = visit
            .reopened_by
            .iter()
            .flat_map(|it| [graph.between(it.to, it.from), graph.between(it.from, it.to), [it.from].into()])
            .flatten();
        for node in BTreeSet::from_iter(places).into_iter().filter_map(|at| graph.nodes.get(at)) {
            let own = visit.key_of(node);
            let inside =
                self.state.outcomes.keys().filter(|it| it.strip_prefix(&own).is_some_and(|rest| rest.starts_with('>')));
            reset.extend(inside.cloned().chain((node.is_step() && own != key).then(|| own.clone())));
        }
        // Later gates are reset too, since the work that an approver agreed to is about to change.
        let is_decided = |gate: &&Node| gate.gate().is_some() && self.state.outcomes.contains_key(&visit.key_of(gate));
        let later = BTreeSet::from_iter(visit.reopened_by.iter().flat_map(|it| graph.after(it.from)));
        let gates = later.into_iter().filter_map(|at| graph.nodes.get(at)).filter(is_decided);
        reset.extend(gates.map(|gate| visit.key_of(gate)).filter(|it| it != key));
        Ok(reset)
    }

    /// One line for a prompt.
    pub fn summary(&self) -> String {
        let it = &self.evaluation;
        let now = match (self.steps.first(), it.outcome) {
            (Some((key, step)), _) => {
                let verb = if step.status_code == Status::WaitingUser { "waits for an approver at" } else { "is at" };
                format!("{verb} {key}: {}", text::quote(&text::shorten(&step.label, 160)))
            }
            (_, Some(outcome)) => format!("{HAS_ENDED} {outcome}"),
            _ => format!("is {}", if it.status_code == Status::Error { "in error" } else { "blocked" }),
        };
        format!("The workflow {} {now}. `cg workflow next` or the tool workflow_next says more.", it.provider)
    }
}
