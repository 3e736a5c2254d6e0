//! Workflows, and a run's graph with the gates that wait.

use cg_domain::workflows::{Outcome, evaluate::Evaluated, format::Node};
use cg_service::workflows::{self, RunCaller, RunCommand, RunStatus};

use super::prelude::*;

const RUNS_SHOWN_MAX: usize = 10;
const NODES_DRAWN_MAX: usize = 300;

#[derive(Template)]
#[template(path = "workflows.html")]
struct Workflows<'a> {
    v: &'a Visit,
    /// Each with its newest runs.
    workflows: Vec<(wire::Workflow, Vec<wire::RunSummary>)>,
    names: Names,
    next: Option<String>,
}

pub async fn list(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    let mut workflows = Vec::new();
    let Page { items, next } = workflows::list(service, caller, &v.page(PAGE_SIZE)?).await?;
    for it in items {
        let runs = workflows::list_runs(service, caller, it.id, v.is_operator, &first(RUNS_SHOWN_MAX)).await?;
        workflows.push((wire::Workflow::new(it, &caller.org.id), shown(runs.items)));
    }
    render(Workflows { v, workflows, names: v.names().await?, next: v.next_page(&next) })
}

struct Drawn {
    key: String,
    name: String,
    label: String,
    state: &'static str,
    /// Each with its label and the key that it leads to.
    edges: Vec<(String, String)>,
    /// Of a gate that waits, with whether the visitor may decide it.
    prompt: Option<(String, bool)>,
}

impl Drawn {
    fn tone(&self) -> &'static str {
        match self.state {
            "completed" => "good",
            "failed" | "blocked" => "bad",
            "open" | "waiting" => "accent",
            _ => "edge",
        }
    }
}

/// The top graph, and each call that has been entered.
fn draw(evaluated: &Evaluated<'_>, may_approve: bool, is_owner: bool) -> Vec<Drawn> {
    let calls = std::collections::BTreeMap::from_iter(evaluated.visits.values().map(|it| (it.caller_key.as_str(), it)));
    let nodes = calls.values().flat_map(|call| call.graph.nodes.iter().map(move |node| (*call, node)));
    let drawn = |(call, node): (&cg_domain::workflows::evaluate::Visit<'_>, &Node)| {
        let key = call.key_of(node);
        let needs_user = evaluated.state.needs_user(node);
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
                _ if is_open && needs_user => "waiting",
                _ if is_open => "open",
                visit => visit.map_or("not reached", |it| it.value.as_str()),
            },
            edges: edges.chain(entered).collect(),
            prompt: node
                .gate()
                .filter(|_| is_open)
                .map(|gate| (gate.prompt.clone(), may_approve || (is_owner && !needs_user))),
            key,
        }
    };
    let mut all: Vec<_> = nodes.take(NODES_DRAWN_MAX).map(drawn).collect();
    let keys = std::collections::HashSet::<_>::from_iter(all.iter().map(|it| it.key.clone()));
    all.iter_mut().for_each(|it| it.edges.retain(|(_, to)| keys.contains(to)));
    all
}

#[derive(Template)]
#[template(path = "run.html")]
struct Run<'a> {
    v: &'a Visit,
    agent_name: String,
    nodes: Vec<Drawn>,
    run: wire::Run,
}

fn decider(v: &Visit) -> Result<RunCaller> {
    if !v.is_operator {
        v.caller()?;
    }
    Ok(RunCaller { caller: v.member.clone(), is_operator: v.is_operator })
}

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let who = decider(v)?;
    let standing = workflows::get_run(&v.service, &who, v.id()?).await?;
    let agent_name = standing.session.author_name.clone();
    let read = move |it: &RunStatus, evaluated: Evaluated<'_>| {
        Ok((draw(&evaluated, who.approves(it), who.owns(&it.session)), wire::Run::new(it, evaluated)))
    };
    let (nodes, run) = workflows::read_run(&v.service, standing, read).await?;
    render(Run { v, agent_name, nodes, run })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let outcome = match action {
        "approve" => Outcome::Completed,
        "refuse" => Outcome::Failed,
        _ => return no_action(v, action).await,
    };
    let detail = v.form.given("reason").map(|reason| [("reason".into(), reason.into())].into_iter().collect());
    let record =
        RunCommand::Record { key: v.form.get("key").into(), outcome, revision: v.form.get("revision").into(), detail };
    workflows::apply_command(&v.service, &decider(v)?, v.id()?, record).await.map(|_| Done::Stay)
}
