//! Workflows and their runs.

use actix_web::{HttpResponse, web::Json};
use cg_domain::{
    Error,
    core::ids::{SessionId, WorkflowId},
    workflows::{
        evaluate::{DEFAULT_ENTRY, Evaluation, State},
        run::RunChange,
    },
};
use cg_service::workflows::{self, RunCaller, RunCommand, RunStatus};
use serde_json::Value;

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body, CallerOrOperator, Id, IdAndPath, Params},
        reply::{Created, Empty, List, NoContent},
        routes::Routes,
    },
    wire::{
        self, AuthoritiesRequest, BindingsRequest, EvaluateRequest, FactsRequest, PageParams, PushRequest,
        RecordRequest, RouteRequest, Run, RunSummary, StartRequest, Workflow, WorkflowDetail,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("workflows");
    api.add(
        wire::PUSH_WORKFLOW,
        push_workflow,
        "Push a version of a provider. It is checked, stored, and never executed",
    );
    api.add(wire::LIST_WORKFLOWS, list_workflows, "List the org's workflows that the caller may read, newest first");
    api.add(wire::GET_WORKFLOW, get_workflow, "Get a workflow, with its graphs and the digests of its files");
    api.add(
        wire::DELETE_WORKFLOW,
        delete_workflow,
        "Delete one of the caller's workflows. Its runs can then no longer be evaluated",
    );
    api.add(wire::GET_WORKFLOW_FILE, get_workflow_file, "Get one of a workflow's files")
        .produces::<String>("text/plain");
    api.add(wire::EVALUATE_WORKFLOW, evaluate_workflow, "Evaluate a workflow in a given state, with no run");
    api.add(wire::LIST_RUNS, list_runs, "List the caller's runs of a workflow, or for an approver all of its org's");
    api.add(wire::GET_RUN, get_run, "Get a session's run, with its evaluation. For its agent and its approvers");
    api.add(wire::START_RUN, start_run, "Start a run in a session that is under way");
    api.add(
        wire::RESOLVE_RUN_ROUTE,
        resolve_route,
        "Resolve an open step into an `agent-graph.route.v1`, with relative paths",
    );
    api.add(wire::RECORD_RUN_OUTCOME, record_outcome, "Record a step's outcome")
        .details("A stale revision is a 409 `route-revision-stale`, with the current `evaluation`.");
    api.add(wire::SET_RUN_FACTS, set_facts, "Set a run's facts. Those that a gate reads need an approver");
    api.add(wire::SET_RUN_BINDINGS, set_bindings, "Replace a run's bindings. Those that a gate reads need an approver");
    api.add(wire::SET_RUN_AUTHORITIES, set_authorities, "Replace a run's authorities. Granting one needs an approver");
}

async fn push_workflow(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<PushRequest>,
) -> ApiResult<Created<Workflow>> {
    Ok(Created::new(Workflow::new(workflows::push(&service, &caller, body.into()).await?, &caller.org.id)))
}

async fn list_workflows(
    service: Service,
    Auth(caller): Auth,
    Params(page): Params<PageParams>,
) -> ApiResult<List<Workflow>> {
    Ok(List::page(workflows::list(&service, &caller, &page.or_limit(100)?).await?, |it| {
        Workflow::new(it, &caller.org.id)
    }))
}

async fn get_workflow(service: Service, Auth(caller): Auth, Id(id): Id<WorkflowId>) -> ApiResult<Json<WorkflowDetail>> {
    let (workflow, provider) = workflows::get(&service, &caller, id).await?;
    Ok(Json(WorkflowDetail::new(Workflow::new(workflow, &caller.org.id), &provider)))
}

async fn delete_workflow(service: Service, Auth(caller): Auth, Id(id): Id<WorkflowId>) -> ApiResult<NoContent> {
    workflows::delete(&service, &caller, id).await?;
    Ok(Empty)
}

async fn get_workflow_file(
    service: Service,
    Auth(caller): Auth,
    IdAndPath(id, path): IdAndPath<WorkflowId>,
) -> ApiResult<HttpResponse> {
    let (_, provider) = workflows::get(&service, &caller, id).await?;
    let file = provider.files.get(&path).ok_or_else(|| Error::not_found("file"))?;
    Ok(HttpResponse::Ok()
        .content_type("text/plain; charset=utf-8")
        .insert_header(("X-Content-Type-Options", "nosniff"))
        .body(file.bytes.clone()))
}

async fn evaluate_workflow(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<WorkflowId>,
    Body(body): Body<EvaluateRequest>,
) -> ApiResult<Json<Evaluation>> {
    let EvaluateRequest { graph, entry, facts, outcomes, authorities } = body;
    Ok(Json(
        workflows::evaluate(
            &service,
            &caller,
            id,
            [graph, entry.unwrap_or(DEFAULT_ENTRY.into())],
            State { facts, outcomes, authorities },
        )
        .await?,
    ))
}

async fn list_runs(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Auth(caller): Auth,
    Id(id): Id<WorkflowId>,
    Params(page): Params<PageParams>,
) -> ApiResult<List<RunSummary>> {
    Ok(List::page(
        workflows::list_runs(&service, &caller, id, who.is_operator, &page.or_limit(100)?).await?,
        RunSummary::from,
    ))
}

async fn get_run(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
) -> ApiResult<Json<Run>> {
    run_reply(&service, workflows::get_run(&service, &who, id).await?).await
}

async fn start_run(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
    Body(body): Body<StartRequest>,
) -> ApiResult<Json<Run>> {
    change_run(&service, &who, id, RunCommand::Start(body.parse()?)).await
}

async fn resolve_route(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
    Body(body): Body<RouteRequest>,
) -> ApiResult<Json<Value>> {
    Ok(Json(
        workflows::read_run(&service, workflows::get_run(&service, &who, id).await?, move |_, evaluated| {
            body.resolve(&evaluated)
        })
        .await?,
    ))
}

async fn record_outcome(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
    Body(body): Body<RecordRequest>,
) -> ApiResult<Json<Run>> {
    change_run(&service, &who, id, body.into()).await
}

async fn set_facts(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
    Body(body): Body<FactsRequest>,
) -> ApiResult<Json<Run>> {
    change_run(&service, &who, id, RunCommand::Change(RunChange::Facts { facts: body.facts, replace: body.replace }))
        .await
}

async fn set_bindings(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
    Body(body): Body<BindingsRequest>,
) -> ApiResult<Json<Run>> {
    change_run(&service, &who, id, RunCommand::Bind(body.bindings)).await
}

async fn set_authorities(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Id(id): Id<SessionId>,
    Body(body): Body<AuthoritiesRequest>,
) -> ApiResult<Json<Run>> {
    change_run(&service, &who, id, RunCommand::Change(RunChange::Authorities { authorities: body.authorities })).await
}

async fn run_reply(service: &Service, run: RunStatus) -> ApiResult<Json<Run>> {
    Ok(Json(workflows::read_run(service, run, |it, evaluated| Ok(Run::new(it, evaluated))).await?))
}

async fn change_run(service: &Service, who: &RunCaller, id: SessionId, command: RunCommand) -> ApiResult<Json<Run>> {
    run_reply(service, workflows::apply_command(service, who, id, command).await?).await
}
