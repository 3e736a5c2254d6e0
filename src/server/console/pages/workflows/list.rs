//! The lists of workflows and of their runs.

use cg_domain::{
    core::ids::WorkflowId,
    sessions::Session,
    workflows::{evaluate::Evaluated, stored::Workflow},
};
use cg_service::workflows::{self, RunStatus};

use super::{drawing::open_gates, run::decider};
use crate::server::console::pages::prelude::*;

const LATEST_RUNS: usize = 5;
/// How many runs are evaluated to find those that wait for the visitor, of how many workflows.
const CHECKED_RUNS_MAX: usize = 100;
const CHECKED_WORKFLOWS_MAX: usize = 50;
const WAITS_FOR_YOU: &str = "waits_for_you";

pub struct RunRow {
    pub session: Session,
    state: &'static str,
    /// The step that is next.
    pub step: String,
}

#[derive(Template)]
#[template(path = "workflows.html")]
struct Workflows<'a> {
    ctx: &'a PageContext,
    /// Each with its latest runs.
    list: Listing<(wire::Workflow, Page<RunRow>)>,
    names: Names,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs<'a> {
    ctx: &'a PageContext,
    workflow: wire::Workflow,
    list: Listing<RunRow>,
}

async fn describe(ctx: &PageContext, session: Session) -> Result<RunRow> {
    let who = decider(ctx)?;
    let status = match workflows::get_run(&ctx.service, &who, session.id).await {
        Err(error) if error.code.status() < 429 => {
            return Ok(RunRow { session, state: "stopped", step: error.sentence() });
        }
        status => status?,
    };
    let read = move |status: &RunStatus, evaluated: Evaluated<'_>| {
        let state = match evaluated.evaluation.outcome {
            Some(outcome) => outcome.as_str(),
            None if status.session.ended_at.is_some() => "stopped",
            None if open_gates(&who, status, &evaluated).iter().any(|gate| gate.may_approve()) => WAITS_FOR_YOU,
            None => "open",
        };
        Ok((state, evaluated.evaluation.primary_route.map(|step| step.label).unwrap_or_default()))
    };
    let (state, step) = match workflows::read_run(&ctx.service, status, read).await {
        Err(error) if error.code.status() < 429 => ("stopped", error.sentence()),
        read => read?,
    };
    Ok(RunRow { session, state, step })
}

async fn runs(ctx: &PageContext, id: WorkflowId, page: PageRequest) -> Result<Page<RunRow>> {
    let sessions = workflows::list_runs(&ctx.service, ctx.caller()?, id, ctx.is_operator, &page).await?;
    let mut items = Vec::new();
    for session in sessions.items {
        items.push(describe(ctx, session).await?);
    }
    Ok(Page { items, next: sessions.next })
}

/// Those of the most recently active runs that have a gate for the visitor to approve.
pub async fn waiting_runs(ctx: &PageContext) -> Result<Vec<RunRow>> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let mut sessions = Vec::new();
    for workflow in workflows::list(service, caller, &first_page(CHECKED_WORKFLOWS_MAX)).await?.items {
        let page = first_page(CHECKED_RUNS_MAX);
        sessions.extend(workflows::list_runs(service, caller, workflow.id, ctx.is_operator, &page).await?.items);
    }
    sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
    let mut waiting = Vec::new();
    for session in sessions.into_iter().filter(|it| it.ended_at.is_none()).take(CHECKED_RUNS_MAX) {
        waiting.extend(Some(describe(ctx, session).await?).filter(|run| run.state == WAITS_FOR_YOU));
    }
    Ok(waiting)
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    let convert = |workflow: Workflow| wire::Workflow::new(workflow, &caller.org.id);
    let fetch = async |page| {
        let Page { items, next } = workflows::list(&ctx.service, caller, &page).await?;
        Ok(Page { items: items.into_iter().map(convert).collect(), next })
    };
    let keep = |it: &wire::Workflow| ctx.matches(&[&it.provider, &it.version, &it.description], "");
    let listed = Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await?;
    let mut items = Vec::new();
    for workflow in listed.items {
        let latest = runs(ctx, workflow.workflow_id, first_page(LATEST_RUNS)).await?;
        items.push((workflow, latest));
    }
    render(Workflows { ctx, list: Listing { items, next: listed.next }, names: Names::load(ctx).await? })
}

pub async fn show_runs(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    let (workflow, _) = workflows::get(&ctx.service, caller, ctx.id()?).await?;
    let keep = |it: &RunRow| ctx.matches(&[&it.session.author_name, &it.step], it.state);
    let list = Listing::of_pages(ctx, PAGE_SIZE, async |page| runs(ctx, workflow.id, page).await, keep).await?;
    render(Runs { ctx, workflow: wire::Workflow::new(workflow, &caller.org.id), list })
}
