use actix_web::{
    HttpResponse, delete, get, patch, post, put,
    web::{self, Json},
};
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
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params, Who},
    },
    wire::{
        AuthoritiesRequest, BindingsRequest, EvaluateRequest, FactsRequest, PageParams, PushRequest, RecordRequest,
        RouteRequest, Run, RunSummary, StartRequest, Workflow, WorkflowDetail,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(push_workflow)
        .service(list_workflows)
        .service(get_workflow)
        .service(delete_workflow)
        .service(get_workflow_file);
    app.service(evaluate_workflow).service(list_runs).service(get_run).service(start_run).service(resolve_route);
    app.service(record_outcome).service(set_facts).service(set_bindings).service(set_authorities);
}

/// Push a version of a provider. It is checked, stored, and never executed
#[utoipa::path(tag = "workflows", request_body = PushRequest, responses((status = 201, body = Workflow)))]
#[post("/v1/workflows")]
async fn push_workflow(service: Service, Auth(caller): Auth, Body(body): Body<PushRequest>) -> Reply<HttpResponse> {
    Ok(HttpResponse::Created()
        .json(Workflow::new(workflows::push(&service, &caller, body.into()).await?, &caller.org.id)))
}

/// List the org's workflows that the caller may read, newest first
#[utoipa::path(tag = "workflows", params(PageParams), responses((status = 200, body = [Workflow])))]
#[get("/v1/workflows")]
async fn list_workflows(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    Ok(paged(workflows::list(&service, &caller, &page.or_limit(100)?).await?, |it| Workflow::new(it, &caller.org.id)))
}

/// Get a workflow, with its graphs and the digests of its files
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), responses((status = 200, body = WorkflowDetail)))]
#[get("/v1/workflows/{id}")]
async fn get_workflow(service: Service, Auth(caller): Auth, Id(id): Id<WorkflowId>) -> Reply<Json<WorkflowDetail>> {
    let (workflow, provider) = workflows::get(&service, &caller, id).await?;
    Ok(Json(WorkflowDetail::new(Workflow::new(workflow, &caller.org.id), &provider)))
}

/// Delete one of the caller's workflows. Its runs can then no longer be evaluated
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/workflows/{id}")]
async fn delete_workflow(service: Service, Auth(caller): Auth, Id(id): Id<WorkflowId>) -> Reply<HttpResponse> {
    workflows::delete(&service, &caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Get one of a workflow's files
#[utoipa::path(tag = "workflows", params(("id" = String, Path), ("path" = String, Path)),
    responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/v1/workflows/{id}/files/{path:.*}")]
async fn get_workflow_file(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<WorkflowId>,
    parts: web::Path<(String, String)>,
) -> Reply<HttpResponse> {
    let (_, provider) = workflows::get(&service, &caller, id).await?;
    let file = provider.files.get(&parts.1).ok_or_else(|| Error::not_found("file"))?;
    Ok(HttpResponse::Ok()
        .content_type("text/plain; charset=utf-8")
        .insert_header(("X-Content-Type-Options", "nosniff"))
        .body(file.bytes.clone()))
}

/// Evaluate a workflow in a given state, with no run
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = EvaluateRequest, responses((status = 200, body = Evaluation)))]
#[post("/v1/workflows/{id}/evaluate")]
async fn evaluate_workflow(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<WorkflowId>,
    Body(body): Body<EvaluateRequest>,
) -> Reply<Json<Evaluation>> {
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

/// List the caller's runs of a workflow, or for an approver all of its org's
#[utoipa::path(tag = "workflows", params(("id" = String, Path), PageParams), responses((status = 200, body = [RunSummary])))]
#[get("/v1/workflows/{id}/runs")]
async fn list_runs(
    service: Service,
    Who(who): Who,
    Auth(caller): Auth,
    Id(id): Id<WorkflowId>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(
        workflows::list_runs(&service, &caller, id, who.is_operator, &page.or_limit(100)?).await?,
        RunSummary::from,
    ))
}

async fn shown(service: &Service, standing: RunStatus) -> Reply<Json<Run>> {
    Ok(Json(workflows::read_run(service, standing, |it, evaluated| Ok(Run::new(it, evaluated))).await?))
}

async fn steer(service: &Service, who: &RunCaller, id: SessionId, command: RunCommand) -> Reply<Json<Run>> {
    shown(service, workflows::apply_command(service, who, id, command).await?).await
}

/// Get a session's run, with its evaluation. For its agent and its approvers
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), responses((status = 200, body = Run)))]
#[get("/v1/sessions/{id}/workflow")]
async fn get_run(service: Service, Who(who): Who, Id(id): Id<SessionId>) -> Reply<Json<Run>> {
    shown(&service, workflows::get_run(&service, &who, id).await?).await
}

/// Start a run in a session that is under way
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = StartRequest, responses((status = 200, body = Run)))]
#[post("/v1/sessions/{id}/workflow")]
async fn start_run(
    service: Service,
    Who(who): Who,
    Id(id): Id<SessionId>,
    Body(body): Body<StartRequest>,
) -> Reply<Json<Run>> {
    steer(&service, &who, id, RunCommand::Start(body.parse()?)).await
}

/// Resolve an open step into an `agent-graph.route.v1`, with relative paths
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = RouteRequest, responses((status = 200, body = Object)))]
#[post("/v1/sessions/{id}/workflow/route")]
async fn resolve_route(
    service: Service,
    Who(who): Who,
    Id(id): Id<SessionId>,
    Body(body): Body<RouteRequest>,
) -> Reply<Json<Value>> {
    Ok(Json(
        workflows::read_run(&service, workflows::get_run(&service, &who, id).await?, move |_, evaluated| {
            body.resolve(&evaluated)
        })
        .await?,
    ))
}

/// Record a step's outcome
///
/// A stale revision is a 409 `route-revision-stale`, with the current `evaluation`.
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = RecordRequest, responses((status = 200, body = Run)))]
#[post("/v1/sessions/{id}/workflow/outcomes")]
async fn record_outcome(
    service: Service,
    Who(who): Who,
    Id(id): Id<SessionId>,
    Body(body): Body<RecordRequest>,
) -> Reply<Json<Run>> {
    steer(&service, &who, id, body.into()).await
}

/// Set a run's facts. Those that a gate reads need an approver
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = FactsRequest, responses((status = 200, body = Run)))]
#[patch("/v1/sessions/{id}/workflow/facts")]
async fn set_facts(
    service: Service,
    Who(who): Who,
    Id(id): Id<SessionId>,
    Body(body): Body<FactsRequest>,
) -> Reply<Json<Run>> {
    steer(&service, &who, id, RunCommand::Change(RunChange::Facts { facts: body.facts, replace: body.replace })).await
}

/// Replace a run's bindings. Those that a gate reads need an approver
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = BindingsRequest, responses((status = 200, body = Run)))]
#[put("/v1/sessions/{id}/workflow/bindings")]
async fn set_bindings(
    service: Service,
    Who(who): Who,
    Id(id): Id<SessionId>,
    Body(body): Body<BindingsRequest>,
) -> Reply<Json<Run>> {
    steer(&service, &who, id, RunCommand::Bind(body.bindings)).await
}

/// Replace a run's authorities. Granting one needs an approver
#[utoipa::path(tag = "workflows", params(("id" = String, Path)), request_body = AuthoritiesRequest, responses((status = 200, body = Run)))]
#[put("/v1/sessions/{id}/workflow/authorities")]
async fn set_authorities(
    service: Service,
    Who(who): Who,
    Id(id): Id<SessionId>,
    Body(body): Body<AuthoritiesRequest>,
) -> Reply<Json<Run>> {
    steer(&service, &who, id, RunCommand::Change(RunChange::Authorities { authorities: body.authorities })).await
}
