use actix_web::{HttpResponse, delete, get, post, web::Json};
use cg_domain::{
    access::scope::Scope,
    core::ids::SessionId,
    sessions::{chain, event::EventRequest},
};
use cg_service::{identity, sessions, workflows};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params, Who},
    },
    wire::{
        CaptureRequest, Captured, Checkpoint, CheckpointRequest, DeltaPack, Diff, DiffParams, Doctor, Event,
        ForkRequest, PageParams, PublicKey, PublicKeys, Recorded, Resumed, Session, SessionParams, SessionRequest,
        Time, checkpoint_id,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(create_session).service(list_sessions).service(capture).service(get_session).service(delete_session);
    app.service(record_event).service(list_events).service(take_checkpoint).service(list_checkpoints);
    app.service(fork_session)
        .service(resume_session)
        .service(diff_session)
        .service(examine_session)
        .service(public_keys);
}

/// Start a session
#[utoipa::path(tag = "sessions", request_body = SessionRequest, responses((status = 201, body = Session)))]
#[post("/v1/sessions")]
async fn create_session(
    service: Service,
    Who(who): Who,
    Auth(caller): Auth,
    Body(mut body): Body<SessionRequest>,
) -> Reply<HttpResponse> {
    caller.must_be(body.agent_id.as_deref())?;
    let session = match body.workflow.take() {
        Some(run) => workflows::start_session_with_run(&service, &who, &caller, body.into(), run.parse()?).await?,
        None => sessions::start(&service, &caller, body.into()).await?,
    };
    Ok(HttpResponse::Created().json(Session::from(session)))
}

/// List the caller's sessions, last updated first
#[utoipa::path(tag = "sessions", params(SessionParams, PageParams), responses((status = 200, body = [Session])))]
#[get("/v1/sessions")]
async fn list_sessions(
    service: Service,
    Auth(caller): Auth,
    Params(filter): Params<SessionParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    let scope = Scope::parse_filter(&filter.scope.unwrap_or_default())?;
    Ok(paged(sessions::list(&service, &caller, &scope, &page.or_limit(500)?).await?, Session::from))
}

/// Record a coding tool's events, and get what to restore
///
/// A new session in a scope starts as a fork of the one last worked in. Decisions and constraints also become private
/// memories.
#[utoipa::path(tag = "sessions", request_body = CaptureRequest, responses((status = 200, body = Captured)))]
#[post("/v1/sessions/capture")]
async fn capture(service: Service, Auth(caller): Auth, Body(body): Body<CaptureRequest>) -> Reply<Json<Captured>> {
    Ok(Json(sessions::capture(&service, &caller, body.into()).await?.into()))
}

/// Get a session
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), responses((status = 200, body = Session)))]
#[get("/v1/sessions/{id}")]
async fn get_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<Json<Session>> {
    Ok(Json(sessions::get(&service, &caller, id).await?.into()))
}

/// Delete a session, the memories kept from it, and what its forks inherited
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), responses((status = 204, description = "Deleted")))]
#[delete("/v1/sessions/{id}")]
async fn delete_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<HttpResponse> {
    sessions::delete(&service, &caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Record an event
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), request_body = EventRequest, responses((status = 200, body = Recorded)))]
#[post("/v1/sessions/{id}/events")]
async fn record_event(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<EventRequest>,
) -> Reply<Json<Recorded>> {
    Ok(Json(sessions::record_event(&service, &caller, id, body).await?.into()))
}

/// List a session's own events, in order
#[utoipa::path(tag = "sessions", params(("id" = String, Path), PageParams), responses((status = 200, body = [Event])))]
#[get("/v1/sessions/{id}/events")]
async fn list_events(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(sessions::list_events(&service, &caller, id, &page.or_limit(5_000)?).await?, Event::from))
}

/// Take a checkpoint
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), request_body = CheckpointRequest, responses((status = 200, body = DeltaPack)))]
#[post("/v1/sessions/{id}/checkpoint")]
async fn take_checkpoint(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<CheckpointRequest>,
) -> Reply<Json<DeltaPack>> {
    caller.must_be(body.agent_id.as_deref())?;
    Ok(Json(sessions::checkpoint(&service, &caller, id, body.parse()?).await?.into()))
}

/// List a session's checkpoints, oldest first
#[utoipa::path(tag = "sessions", params(("id" = String, Path), PageParams), responses((status = 200, body = [Checkpoint])))]
#[get("/v1/sessions/{id}/checkpoints")]
async fn list_checkpoints(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(sessions::list_checkpoints(&service, &caller, id, &page.or_limit(1_000)?).await?, |checkpoint| {
        Checkpoint::from(&checkpoint)
    }))
}

/// Fork a session at a checkpoint
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), request_body = ForkRequest, responses((status = 201, body = Session)))]
#[post("/v1/sessions/{id}/fork")]
async fn fork_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<ForkRequest>,
) -> Reply<HttpResponse> {
    caller.must_be(body.agent_id.as_deref())?;
    let fork =
        sessions::fork(&service, &caller, id, checkpoint_id(body.from_checkpoint_id)?, &body.title.unwrap_or_default())
            .await?;
    Ok(HttpResponse::Created().json(Session::from(fork)))
}

/// Get the state to resume from
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), responses((status = 200, body = Resumed)))]
#[get("/v1/sessions/{id}/resume")]
async fn resume_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<Json<Resumed>> {
    Ok(Json(sessions::resume(&service, &caller, id).await?.into()))
}

/// Compare two checkpoints
#[utoipa::path(tag = "sessions", params(("id" = String, Path), DiffParams), responses((status = 200, body = Diff)))]
#[get("/v1/sessions/{id}/diff")]
async fn diff_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(params): Params<DiffParams>,
) -> Reply<Json<Diff>> {
    let from = checkpoint_id(params.from_checkpoint_id)?;
    let to = checkpoint_id(params.to_checkpoint_id)?;
    Ok(Json(Diff::new(sessions::diff(&service, &caller, id, from, to).await?, caller.agent.id)))
}

/// Check whether a session could be resumed well
#[utoipa::path(tag = "sessions", params(("id" = String, Path)), responses((status = 200, body = Doctor)))]
#[get("/v1/sessions/{id}/doctor")]
async fn examine_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> Reply<Json<Doctor>> {
    Ok(Json(sessions::diagnose(&service, &caller, id).await?.into()))
}

/// List the keys that sign checkpoints, and the one that peers pin
#[utoipa::path(tag = "sessions", responses((status = 200, body = PublicKeys)), security(()))]
#[get("/.well-known/contextgraph-keys")]
async fn public_keys(service: Service, federation: super::Federation) -> Reply<Json<PublicKeys>> {
    let keys = identity::checkpoint_keys(&service).await?.into_iter();
    let keys = keys.map(|key| PublicKey {
        key_id: key.key_id,
        public_key: chain::base64(&key.public_key),
        created_at: Time(key.created_at),
    });
    Ok(Json(PublicKeys { keys: keys.collect(), federation: federation.identity().await? }))
}
