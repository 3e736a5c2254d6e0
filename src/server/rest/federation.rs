//! The route that peers call, the operator's routes for them, and an org's opt-in.

use actix_web::{
    HttpRequest, HttpResponse, delete, get,
    http::StatusCode,
    patch, post,
    web::{self, Json},
};
use cg_domain::{core::ids::PeerId, federation};
use cg_federation::{
    Answer,
    protocol::{Batch, Identity, Pull, Purchase, Sale},
    signature::Headers,
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Federation, Service};
use crate::{
    server::{
        error::Reply,
        extract::{Admin, Auth, Body, Id, NamedOrg, read_body},
        gate::header,
    },
    wire::{FederationStatus, NewPeerRequest, Participation, ParticipationRequest, Peer, PeerRequest, ProbeRequest},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(answer_pull)
        .service(answer_purchase)
        .service(federation_status)
        .service(probe_peer)
        .service(rotate_federation_key);
    app.service(add_peer).service(change_peer).service(remove_peer);
    app.service(get_participation).service(opt_own_org).service(opt_org);
}

/// Read this instance's outbound log
///
/// For peers. The request and the reply are signed as RFC 9421 describes.
#[utoipa::path(tag = "federation", request_body = Pull, responses((status = 200, body = Batch)), security(()))]
#[post("/v1/federation/pull")]
async fn answer_pull(federation: Federation, request: HttpRequest, payload: web::Payload) -> Reply<HttpResponse> {
    let body = read_body(&request, &mut payload.into_inner()).await?;
    Ok(signed(federation.answer(&Headers::read(|name| header(&request, name)), &body).await?))
}

/// Buy one of this instance's memories for an org of the caller's
///
/// For peers, and signed in the same way.
#[utoipa::path(tag = "federation", request_body = Purchase, responses((status = 200, body = Sale)), security(()))]
#[post("/v1/federation/purchase")]
async fn answer_purchase(federation: Federation, request: HttpRequest, payload: web::Payload) -> Reply<HttpResponse> {
    let body = read_body(&request, &mut payload.into_inner()).await?;
    Ok(signed(federation.sell(&Headers::read(|name| header(&request, name)), &body).await?))
}

fn signed(answer: Answer) -> HttpResponse {
    let mut response = HttpResponse::build(StatusCode::from_u16(answer.status).unwrap_or_default());
    for pair in answer.headers.into_pairs() {
        response.insert_header(pair);
    }
    response.content_type("application/json").body(answer.body)
}

/// Show this instance's address and key, the orgs that have opted in, and each peer's cursor, lag and last error
#[utoipa::path(tag = "federation", responses((status = 200, body = FederationStatus)), security(("admin_key" = [])))]
#[get("/v1/admin/federation")]
async fn federation_status(federation: Federation, _: Admin) -> Reply<Json<FederationStatus>> {
    Ok(Json(federation.status().await?.into()))
}

/// Ask another instance for its key, and save nothing
#[utoipa::path(tag = "federation", request_body = ProbeRequest, responses((status = 200, body = Identity)), security(("admin_key" = [])))]
#[post("/v1/admin/federation/probe")]
async fn probe_peer(federation: Federation, _: Admin, Body(body): Body<ProbeRequest>) -> Reply<Json<Identity>> {
    Ok(Json(federation.probe(&body.url).await?))
}

/// Replace this instance's key with one that the old key signs
#[utoipa::path(tag = "federation", responses((status = 200, body = FederationStatus)), security(("admin_key" = [])))]
#[post("/v1/admin/federation/rotate-key")]
async fn rotate_federation_key(federation: Federation, _: Admin) -> Reply<Json<FederationStatus>> {
    federation.rotate_key().await?;
    Ok(Json(federation.status().await?.into()))
}

async fn shown(federation: &Federation, peer: federation::Peer) -> Reply<Json<Peer>> {
    Ok(Json(Peer::new(peer, federation.status().await?.head)))
}

/// Add a peer, or pin a known one's new key
#[utoipa::path(tag = "federation", request_body = NewPeerRequest, responses((status = 200, body = Peer)), security(("admin_key" = [])))]
#[post("/v1/admin/federation/peers")]
async fn add_peer(federation: Federation, _: Admin, Body(body): Body<NewPeerRequest>) -> Reply<Json<Peer>> {
    let (url, fingerprint, change) = body.parse()?;
    shown(&federation, federation.add_peer(&url, &fingerprint, change).await?).await
}

/// Pause, resume, filter, limit or resynchronise a peer
#[utoipa::path(tag = "federation", params(("id" = String, Path)), request_body = PeerRequest,
    responses((status = 200, body = Peer)), security(("admin_key" = [])))]
#[patch("/v1/admin/federation/peers/{id}")]
async fn change_peer(
    federation: Federation,
    _: Admin,
    Id(id): Id<PeerId>,
    Body(body): Body<PeerRequest>,
) -> Reply<Json<Peer>> {
    shown(&federation, federation.change_peer(id, body.parse()?).await?).await
}

/// Remove a peer, and all of its memories that are held here
#[utoipa::path(tag = "federation", params(("id" = String, Path)), responses((status = 204, description = "Removed")),
    security(("admin_key" = [])))]
#[delete("/v1/admin/federation/peers/{id}")]
async fn remove_peer(federation: Federation, _: Admin, Id(id): Id<PeerId>) -> Reply<HttpResponse> {
    federation.remove_peer(id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Show whether the caller's org has opted in, and which peers would get what it publishes
#[utoipa::path(tag = "federation", responses((status = 200, body = Participation)))]
#[get("/v1/org/federation")]
async fn get_participation(service: Service, Auth(caller): Auth) -> Reply<Json<Participation>> {
    Ok(Json(cg_service::federation::own_participation(&service, &caller).await?.into()))
}

/// Opt the caller's org in or out
///
/// It needs the scope `manage`, and to opt in also `publish`.
#[utoipa::path(tag = "federation", request_body = ParticipationRequest, responses((status = 200, body = Participation)))]
#[patch("/v1/org/federation")]
async fn opt_own_org(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ParticipationRequest>,
) -> Reply<Json<Participation>> {
    Ok(Json(cg_service::federation::set_own_participation(&service, &caller, body.opted_in).await?.into()))
}

/// Opt an org in or out
#[utoipa::path(tag = "federation", params(("org" = String, Path)), request_body = ParticipationRequest,
    responses((status = 200, body = Participation)), security(("admin_key" = [])))]
#[patch("/v1/admin/orgs/{org}/federation")]
async fn opt_org(
    service: Service,
    _: Admin,
    NamedOrg(org): NamedOrg,
    Body(body): Body<ParticipationRequest>,
) -> Reply<Json<Participation>> {
    Ok(Json(cg_service::federation::set_participation(&service, &org, body.opted_in).await?.into()))
}
