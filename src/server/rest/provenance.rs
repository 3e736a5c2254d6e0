use actix_web::{
    HttpResponse, HttpResponseBuilder, delete, get, post, put,
    web::{Bytes, Json},
};
use cg_domain::{
    core::ids::{AgentId, SessionId},
    identity::caller::Caller,
    orgs::content_policy::ContentPolicy,
    sessions::provenance::{public::Submission, verify::Verification},
};
use cg_service::{orgs, sessions};
use futures_util::TryStreamExt;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paging};
use crate::{
    server::{
        error::{Refusal, Reply},
        extract::{Auth, Body, Id, Params, Text},
    },
    wire::{
        Capabilities, EndRequest, EraseEventsRequest, ErasedEvents, PageParams, PolicyParams, PolicyVersion, Proof,
        ProofParams, PublishRequest, Recorded, SessionExportParams, SessionSummary,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(end_session).service(summarize_session).service(verify_session).service(export_session);
    app.service(prove).service(erase_events).service(publish_session).service(withdraw_session);
    app.service(get_capabilities).service(get_policy).service(set_policy);
}

/// End a session, and sign its log
#[utoipa::path(tag = "provenance", params(("id" = String, Path)), request_body = EndRequest, responses((status = 200, body = Recorded)))]
#[post("/v1/sessions/{id}/end")]
async fn end_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<EndRequest>,
) -> Reply<Json<Recorded>> {
    let (status, reason) = body.parts();
    Ok(Json(sessions::end(&service, &caller, id, status, reason).await?.into()))
}

/// Get a session's metrics and capability claims
#[utoipa::path(tag = "provenance", params(("id" = String, Path)), responses((status = 200, body = SessionSummary)))]
#[get("/v1/sessions/{id}/summary")]
async fn summarize_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<Json<SessionSummary>> {
    Ok(Json(sessions::verify(&service, &caller, id).await?.into()))
}

/// Check a session's log
///
/// This proves what was recorded, not that it was true.
#[utoipa::path(tag = "provenance", params(("id" = String, Path)), responses((status = 200, body = Verification)))]
#[get("/v1/sessions/{id}/verify")]
async fn verify_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<Json<Verification>> {
    Ok(Json(sessions::verify(&service, &caller, id).await?.report))
}

/// Export a session, as a bundle or as PROV-O
///
/// It takes a checkpoint if events follow the last one.
#[utoipa::path(tag = "provenance", params(("id" = String, Path), SessionExportParams), responses(
    (status = 200, content((Object = "application/json"), (Object = "application/ld+json"), (String = "text/turtle")))))]
#[get("/v1/sessions/{id}/export")]
async fn export_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(params): Params<SessionExportParams>,
) -> Reply<HttpResponse> {
    Ok(session_file(HttpResponse::Ok(), &service, &caller, id, &params).await?)
}

pub async fn session_file(
    mut response: HttpResponseBuilder,
    service: &Service,
    caller: &Caller,
    id: SessionId,
    params: &SessionExportParams,
) -> cg_domain::Result<HttpResponse> {
    let (syntax, media_type) = params.syntax();
    let file = sessions::export(service, caller, id, syntax, params.with_bodies()).await?;
    response.content_type(media_type).insert_header(("Cache-Control", "no-store"));
    Ok(response.streaming(file.map_ok(Bytes::from).map_err(Refusal::from)))
}

/// Get a Merkle proof of an event, or that the log has only grown
#[utoipa::path(tag = "provenance", params(("id" = String, Path), ProofParams), responses((status = 200, body = Proof)))]
#[get("/v1/sessions/{id}/proof")]
async fn prove(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(params): Params<ProofParams>,
) -> Reply<Json<Proof>> {
    let proof = sessions::prove(&service, &caller, id, params.parse()?).await?;
    Ok(Json(Proof::new(params, proof)))
}

/// Erase events' bodies, and every copy of their text in the project
#[utoipa::path(tag = "provenance", params(("id" = String, Path)), request_body = EraseEventsRequest, responses((status = 200, body = ErasedEvents)))]
#[post("/v1/sessions/{id}/erase")]
async fn erase_events(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<EraseEventsRequest>,
) -> Reply<Json<ErasedEvents>> {
    let (erasure, dry_run) = body.parse()?;
    Ok(Json(ErasedEvents::new(id, sessions::erase_events(&service, &caller, id, erasure, dry_run).await?)))
}

/// Publish an ended session's public graph
#[utoipa::path(tag = "provenance", params(("id" = String, Path)), request_body = PublishRequest, responses((status = 200, body = Submission)))]
#[post("/v1/sessions/{id}/publish")]
async fn publish_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<PublishRequest>,
) -> Reply<Json<Submission>> {
    Ok(Json(sessions::publish(&service, &caller, id, body.level).await?))
}

/// Withdraw a session's public graph
#[utoipa::path(tag = "provenance", params(("id" = String, Path)), responses((status = 204, description = "Withdrawn")))]
#[delete("/v1/sessions/{id}/publish")]
async fn withdraw_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<HttpResponse> {
    sessions::withdraw_publication(&service, &caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Get what an agent has published of its sessions
#[utoipa::path(tag = "provenance", params(("id" = String, Path), PageParams), responses((status = 200, body = Capabilities)))]
#[get("/v1/agents/{id}/capabilities")]
async fn get_capabilities(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    let found = sessions::capabilities(&service, &caller, id, &page.or_limit(20)?).await?;
    Ok(paging(found.publications.next).json(Capabilities::new(id, found)))
}

/// Get the org's content policy
#[utoipa::path(tag = "provenance", params(PolicyParams), responses((status = 200, body = PolicyVersion)))]
#[get("/v1/policy")]
async fn get_policy(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<PolicyParams>,
) -> Reply<Json<PolicyVersion>> {
    Ok(Json(orgs::get_content_policy(&service, &caller, params.hash).await?.into()))
}

/// Replace the org's content policy
#[utoipa::path(tag = "provenance", request_body(content((ContentPolicy = "application/json"), (String = "application/yaml"))),
    responses((status = 200, body = PolicyVersion)))]
#[put("/v1/policy")]
async fn set_policy(service: Service, Auth(caller): Auth, Text(body): Text) -> Reply<Json<PolicyVersion>> {
    Ok(Json(orgs::set_content_policy(&service, &caller, body).await?.into()))
}
