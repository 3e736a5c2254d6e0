//! Workflows, and a run's graph with the gates that wait.

use cg_domain::workflows::{Outcome, evaluate::Evaluated, format::Node};
use cg_service::workflows::{self, RunCaller, RunCommand, RunStatus};

use super::prelude::*;

const RUNS_SHOWN_MAX: usize = 10;
const NODES_DRAWN_MAX: usize = 300;

#[derive(Template)]
#[template(path = "workflows.html")]
struct Workflows<'a> {
    ctx: &'a PageContext,
    /// Each with its newest runs.
    workflows: Vec<(wire::Workflow, Vec<wire::RunSummary>)>,
    names: Names,
    next: Option<String>,
}

pub async fn list(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let mut workflows = Vec::new();
    let Page { items, next } = workflows::list(service, caller, &ctx.page(PAGE_SIZE)?).await?;
    for it in items {
        let runs = workflows::list_runs(service, caller, it.id, ctx.is_operator, &first_page(RUNS_SHOWN_MAX)).await?;
        workflows.push((wire::Workflow::new(it, &caller.org.id), convert_all(runs.items)));
    }
    render(Workflows { ctx, workflows, names: ctx.names().await?, next: ctx.next_page(&next) })
}

struct Drawn {
    key: String,
    name: String,
    label: String,
    state: &'static str,
    /// Each with its label and the key that it leads to.
    edges: Vec<(String, String)>,
    /// Set for a gate that waits, with whether the visitor may decide it.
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
                ctx => ctx.map_or("not reached", |it| it.value.as_str()),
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
    ctx: &'a PageContext,
    agent_name: String,
    nodes: Vec<Drawn>,
    run: wire::Run,
}

fn decider(ctx: &PageContext) -> Result<RunCaller> {
    if !ctx.is_operator {
        ctx.caller()?;
    }
    Ok(RunCaller { caller: ctx.member.clone(), is_operator: ctx.is_operator })
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let who = decider(ctx)?;
    let status = workflows::get_run(&ctx.service, &who, ctx.id()?).await?;
    let agent_name = status.session.author_name.clone();
    let read = move |it: &RunStatus, evaluated: Evaluated<'_>| {
        Ok((draw(&evaluated, who.approves(it), who.owns(&it.session)), wire::Run::new(it, evaluated)))
    };
    let (nodes, run) = workflows::read_run(&ctx.service, status, read).await?;
    render(Run { ctx, agent_name, nodes, run })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let outcome = match action {
        "approve" => Outcome::Completed,
        "refuse" => Outcome::Failed,
        _ => return no_action(ctx, action).await,
    };
    let detail = ctx.form.given("reason").map(|reason| [("reason".into(), reason.into())].into_iter().collect());
    let record = RunCommand::Record {
        key: ctx.form.get("key").into(),
        outcome,
        revision: ctx.form.get("revision").into(),
        detail,
    };
    workflows::apply_command(&ctx.service, &decider(ctx)?, ctx.id()?, record).await.map(|_| ActionOutcome::Stay)
}
