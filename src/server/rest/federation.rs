//! The endpoints that peers call, the operator's endpoints for peers, and an org's opt-in.

use actix_web::{HttpRequest, HttpResponse, http::StatusCode, web::Json};
use cg_domain::{core::ids::PeerId, federation};
use cg_federation::{
    Answer,
    protocol::{Batch, Identity, Pull, Purchase, Sale},
    signature::Headers,
};

use super::{Federation, Service};
use crate::{
    server::{
        error::ApiResult,
        extract::{Admin, Auth, Body, Id, OrgInPath, UnparsedBody},
        openapi::JSON,
        reply::{Empty, JsonReply, NoContent},
        request::header,
        routes::Routes,
    },
    wire::{
        self, FederationStatus, NewPeerRequest, Participation, ParticipationRequest, Peer, PeerRequest, ProbeRequest,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("federation");
    api.add(wire::PEER_PULL, answer_pull, "Read this instance's outbound log")
        .details("For peers. The request and the reply are signed as RFC 9421 describes.");
    api.add(wire::PEER_PURCHASE, answer_purchase, "Buy one of this instance's memories for an org of the caller's")
        .details("For peers, and signed in the same way.");
    api.add(
        wire::GET_FEDERATION_STATUS,
        federation_status,
        "Show this instance's address and key, the orgs that have opted in, and each peer's cursor, lag and \
         last error",
    );
    api.add(wire::PROBE_PEER, probe_peer, "Ask another instance for its key, and save nothing");
    api.add(
        wire::ROTATE_FEDERATION_KEY,
        rotate_federation_key,
        "Replace this instance's key with one that the old key signs",
    );
    api.add(wire::ADD_PEER, add_peer, "Add a peer, or pin a known one's new key");
    api.add(wire::CHANGE_PEER, change_peer, "Pause, resume, filter, limit or resynchronise a peer");
    api.add(wire::REMOVE_PEER, remove_peer, "Remove a peer, and all of its memories that are held here")
        .describe_reply("Removed");
    api.add(
        wire::GET_PARTICIPATION,
        get_participation,
        "Show whether the caller's org has opted in, and which peers would get what it publishes",
    );
    api.add(wire::SET_PARTICIPATION, opt_own_org, "Opt the caller's org in or out")
        .details("It needs the scope `manage`, and to opt in also `publish`.");
    api.add(wire::ADMIN_SET_PARTICIPATION, opt_org, "Opt an org in or out");
}

async fn answer_pull(
    federation: Federation,
    request: HttpRequest,
    UnparsedBody(body, _): UnparsedBody<Pull>,
) -> ApiResult<JsonReply<Batch>> {
    Ok(signed(federation.answer(&Headers::read(|name| header(&request, name)), &body).await?))
}

async fn answer_purchase(
    federation: Federation,
    request: HttpRequest,
    UnparsedBody(body, _): UnparsedBody<Purchase>,
) -> ApiResult<JsonReply<Sale>> {
    Ok(signed(federation.sell(&Headers::read(|name| header(&request, name)), &body).await?))
}

async fn federation_status(federation: Federation, _: Admin) -> ApiResult<Json<FederationStatus>> {
    Ok(Json(federation.status().await?.into()))
}

async fn probe_peer(federation: Federation, _: Admin, Body(body): Body<ProbeRequest>) -> ApiResult<Json<Identity>> {
    Ok(Json(federation.probe(&body.url).await?))
}

async fn rotate_federation_key(federation: Federation, _: Admin) -> ApiResult<Json<FederationStatus>> {
    federation.rotate_key().await?;
    Ok(Json(federation.status().await?.into()))
}

async fn add_peer(federation: Federation, _: Admin, Body(body): Body<NewPeerRequest>) -> ApiResult<Json<Peer>> {
    let (url, fingerprint, change) = body.parse()?;
    peer_reply(&federation, federation.add_peer(&url, &fingerprint, change).await?).await
}

async fn change_peer(
    federation: Federation,
    _: Admin,
    Id(id): Id<PeerId>,
    Body(body): Body<PeerRequest>,
) -> ApiResult<Json<Peer>> {
    peer_reply(&federation, federation.change_peer(id, body.parse()?).await?).await
}

async fn remove_peer(federation: Federation, _: Admin, Id(id): Id<PeerId>) -> ApiResult<NoContent> {
    federation.remove_peer(id).await?;
    Ok(Empty)
}

async fn get_participation(service: Service, Auth(caller): Auth) -> ApiResult<Json<Participation>> {
    Ok(Json(cg_service::federation::own_participation(&service, &caller).await?.into()))
}

async fn opt_own_org(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ParticipationRequest>,
) -> ApiResult<Json<Participation>> {
    Ok(Json(cg_service::federation::set_own_participation(&service, &caller, body.opted_in).await?.into()))
}

async fn opt_org(
    service: Service,
    _: Admin,
    OrgInPath(org): OrgInPath,
    Body(body): Body<ParticipationRequest>,
) -> ApiResult<Json<Participation>> {
    Ok(Json(cg_service::federation::set_participation(&service, &org, body.opted_in).await?.into()))
}

/// The body is sent as the bytes that were signed.
fn signed<T: serde::Serialize>(answer: Answer) -> JsonReply<T> {
    let mut response = HttpResponse::build(StatusCode::from_u16(answer.status).unwrap_or_default());
    for pair in answer.headers.into_pairs() {
        response.insert_header(pair);
    }
    JsonReply::prebuilt(response.content_type(JSON).body(answer.body))
}

async fn peer_reply(federation: &Federation, peer: federation::Peer) -> ApiResult<Json<Peer>> {
    Ok(Json(Peer::new(peer, federation.status().await?.head)))
}
