//! Sessions, checkpoints and provenance.

use actix_web::{HttpResponse, web::Json};
use cg_domain::{
    access::scope::Scope,
    core::{
        ids::{AgentId, SessionId},
        paging::Page,
    },
    sessions::{
        chain,
        event::EventRequest,
        provenance::{public::Submission, verify::Verification},
    },
};
use cg_service::{identity, sessions, workflows};
use serde_json::Value;

use super::{Federation, Service};
use crate::{
    server::{
        downloads::session_file,
        error::ApiResult,
        extract::{Auth, Body, CallerOrOperator, Id, ParamGroups, Params},
        openapi::JSON,
        reply::{Created, Empty, JsonReply, List, NoContent},
        routes::Routes,
    },
    wire::{
        self, Brief, BriefParams, Capabilities, CaptureRequest, Captured, Checkpoint, CheckpointRequest, DeltaPack,
        Diff, DiffParams, Doctor, EndRequest, EraseEventsRequest, ErasedEvents, Event, ForkRequest, HistoryParams,
        PageParams, PastSession, Proof, ProofParams, PublicKey, PublicKeys, PublishRequest, Recorded, Resumed, Session,
        SessionExportParams, SessionParams, SessionRequest, SessionSummary, Time, checkpoint_id,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("sessions");
    api.add(wire::CREATE_SESSION, create_session, "Start a session");
    api.add(wire::LIST_SESSIONS, list_sessions, "List the caller's sessions, last updated first");
    api.add(wire::CAPTURE_SESSION, capture, "Record a coding tool's events, and get what to restore")
        .details("Lasting decisions and constraints, and each turn's outcome, also become memories of the project.");
    api.add(wire::LIST_PAST_SESSIONS, list_past_sessions, "List or search past coding sessions, by their outcomes");
    api.add(wire::GET_BRIEF, get_brief, "Get the brief that a project's next session starts with");
    api.add(wire::GET_SESSION, get_session, "Get a session");
    api.add(
        wire::DELETE_SESSION,
        delete_session,
        "Delete a session, the memories kept from it, and what its forks inherited",
    )
    .describe_reply("Deleted");
    api.add(wire::RECORD_EVENT, record_event, "Record an event");
    api.add(wire::LIST_EVENTS, list_events, "List a session's own events, in order");
    api.add(wire::TAKE_CHECKPOINT, take_checkpoint, "Take a checkpoint");
    api.add(wire::LIST_CHECKPOINTS, list_checkpoints, "List a session's checkpoints, oldest first");
    api.add(wire::FORK_SESSION, fork_session, "Fork a session at a checkpoint");
    api.add(wire::RESUME_SESSION, resume_session, "Get the state to resume from");
    api.add(wire::DIFF_SESSION, diff_session, "Compare two checkpoints");
    api.add(wire::DIAGNOSE_SESSION, examine_session, "Check whether a session could be resumed well");
    api.add(wire::GET_PUBLIC_KEYS, public_keys, "List the keys that sign checkpoints, and the one that peers pin");

    let mut api = routes.group("provenance");
    api.add(wire::END_SESSION, end_session, "End a session, and sign its log");
    api.add(wire::SUMMARIZE_SESSION, summarize_session, "Get a session's metrics and capability claims");
    api.add(wire::VERIFY_SESSION, verify_session, "Check a session's log")
        .details("This proves what was recorded, not that it was true.");
    api.add(wire::EXPORT_SESSION, export_session, "Export a session, as a bundle or as PROV-O")
        .details("It takes a checkpoint if events follow the last one.")
        .produces::<Value>(JSON)
        .produces::<Value>("application/ld+json")
        .produces::<String>("text/turtle");
    api.add(wire::GET_SESSION_PROOF, prove, "Get a Merkle proof of an event, or that the log has only grown");
    api.add(wire::ERASE_EVENTS, erase_events, "Erase events' bodies, and every copy of their text in the project");
    api.add(wire::PUBLISH_SESSION, publish_session, "Publish an ended session's public graph");
    api.add(wire::WITHDRAW_SESSION, withdraw_session, "Withdraw a session's public graph").describe_reply("Withdrawn");
    api.add(wire::GET_CAPABILITIES, get_capabilities, "Get what an agent has published of its sessions");
}

async fn create_session(
    service: Service,
    CallerOrOperator(who): CallerOrOperator,
    Auth(caller): Auth,
    Body(mut body): Body<SessionRequest>,
) -> ApiResult<Created<Session>> {
    caller.must_be(body.agent_id.as_deref())?;
    let session = match body.workflow.take() {
        Some(run) => workflows::start_session_with_run(&service, &who, &caller, body.into(), run.parse()?).await?,
        None => sessions::start(&service, &caller, body.into()).await?,
    };
    Ok(Created::new(Session::from(session)))
}

async fn list_sessions(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((filter, page)): ParamGroups<(SessionParams, PageParams)>,
) -> ApiResult<List<Session>> {
    let scope = Scope::parse_filter(&filter.scope.unwrap_or_default())?;
    Ok(List::page(sessions::list(&service, &caller, &scope, filter.only, &page.or_limit(500)?).await?, Session::from))
}

async fn capture(service: Service, Auth(caller): Auth, Body(body): Body<CaptureRequest>) -> ApiResult<Json<Captured>> {
    Ok(Json(sessions::capture(&service, &caller, body.into()).await?.into()))
}

async fn list_past_sessions(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<HistoryParams>,
) -> ApiResult<List<PastSession>> {
    let items = sessions::history(&service, &caller, params.parse()?).await?;
    Ok(List::page(Page { items, next: None }, PastSession::from))
}

async fn get_brief(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<BriefParams>,
) -> ApiResult<Json<Brief>> {
    Ok(Json(Brief { text: sessions::brief(&service, &caller, &Scope::parse_filter(&params.scope)?).await? }))
}

async fn get_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> ApiResult<Json<Session>> {
    Ok(Json(sessions::get(&service, &caller, id).await?.into()))
}

async fn delete_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> ApiResult<NoContent> {
    sessions::delete(&service, &caller, id).await?;
    Ok(Empty)
}

async fn record_event(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<EventRequest>,
) -> ApiResult<Json<Recorded>> {
    Ok(Json(sessions::record_event(&service, &caller, id, body).await?.into()))
}

async fn list_events(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(page): Params<PageParams>,
) -> ApiResult<List<Event>> {
    Ok(List::page(sessions::list_events(&service, &caller, id, &page.or_limit(5_000)?).await?, Event::from))
}

async fn take_checkpoint(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<CheckpointRequest>,
) -> ApiResult<Json<DeltaPack>> {
    caller.must_be(body.agent_id.as_deref())?;
    Ok(Json(sessions::checkpoint(&service, &caller, id, body.parse()?).await?.into()))
}

async fn list_checkpoints(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(page): Params<PageParams>,
) -> ApiResult<List<Checkpoint>> {
    Ok(List::page(sessions::list_checkpoints(&service, &caller, id, &page.or_limit(1_000)?).await?, |checkpoint| {
        Checkpoint::from(&checkpoint)
    }))
}

async fn fork_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<ForkRequest>,
) -> ApiResult<Created<Session>> {
    caller.must_be(body.agent_id.as_deref())?;
    let fork =
        sessions::fork(&service, &caller, id, checkpoint_id(body.from_checkpoint_id)?, &body.title.unwrap_or_default())
            .await?;
    Ok(Created::new(Session::from(fork)))
}

async fn resume_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> ApiResult<Json<Resumed>> {
    Ok(Json(sessions::resume(&service, &caller, id).await?.into()))
}

async fn diff_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(params): Params<DiffParams>,
) -> ApiResult<Json<Diff>> {
    let from = checkpoint_id(params.from_checkpoint_id)?;
    let to = checkpoint_id(params.to_checkpoint_id)?;
    Ok(Json(Diff::new(sessions::diff(&service, &caller, id, from, to).await?, caller.agent.id)))
}

async fn examine_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> ApiResult<Json<Doctor>> {
    Ok(Json(sessions::diagnose(&service, &caller, id).await?.into()))
}

async fn public_keys(service: Service, federation: Federation) -> ApiResult<Json<PublicKeys>> {
    let keys = identity::checkpoint_keys(&service).await?.into_iter();
    let keys = keys.map(|key| PublicKey {
        key_id: key.key_id,
        public_key: chain::base64(&key.public_key),
        created_at: Time(key.created_at),
    });
    Ok(Json(PublicKeys { keys: keys.collect(), federation: federation.identity().await? }))
}

async fn end_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<EndRequest>,
) -> ApiResult<Json<Recorded>> {
    let (status, reason) = body.parts();
    Ok(Json(sessions::end(&service, &caller, id, status, reason).await?.into()))
}

async fn summarize_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
) -> ApiResult<Json<SessionSummary>> {
    Ok(Json(sessions::verify(&service, &caller, id).await?.into()))
}

async fn verify_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> ApiResult<Json<Verification>> {
    Ok(Json(sessions::verify(&service, &caller, id).await?.report))
}

async fn export_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(params): Params<SessionExportParams>,
) -> ApiResult<HttpResponse> {
    Ok(session_file(HttpResponse::Ok(), &service, &caller, id, &params).await?)
}

async fn prove(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Params(params): Params<ProofParams>,
) -> ApiResult<Json<Proof>> {
    let proof = sessions::prove(&service, &caller, id, params.parse()?).await?;
    Ok(Json(Proof::new(params, proof)))
}

async fn erase_events(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<EraseEventsRequest>,
) -> ApiResult<Json<ErasedEvents>> {
    let (erasure, dry_run) = body.parse()?;
    Ok(Json(ErasedEvents::new(id, sessions::erase_events(&service, &caller, id, erasure, dry_run).await?)))
}

async fn publish_session(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<SessionId>,
    Body(body): Body<PublishRequest>,
) -> ApiResult<Json<Submission>> {
    Ok(Json(sessions::publish(&service, &caller, id, body.level).await?))
}

async fn withdraw_session(service: Service, Auth(caller): Auth, Id(id): Id<SessionId>) -> ApiResult<NoContent> {
    sessions::withdraw_publication(&service, &caller, id).await?;
    Ok(Empty)
}

async fn get_capabilities(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Params(page): Params<PageParams>,
) -> ApiResult<JsonReply<Capabilities>> {
    let found = sessions::capabilities(&service, &caller, id, &page.or_limit(20)?).await?;
    let next = found.publications.next.map(|cursor| (wire::NEXT_CURSOR_HEADER, cursor.to_string()));
    Ok(JsonReply::with_headers(Capabilities::new(id, found), next))
}
