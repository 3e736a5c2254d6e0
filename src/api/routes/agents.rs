use actix_web::{HttpRequest, HttpResponse, delete, get, patch, post, web, web::Json};
use cg_domain::{
    agent::Caller,
    ids::{AgentId, KeyId},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::api::{
    Gate,
    error::Reply,
    extract::{Auth, Body, Id, Params},
    wire::{Agent, DefaultsRequest, Key, KeyRequest, NewKey, Org, OrgRequest, PageParams, RegisterRequest, Registered},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(register_agent).service(list_agents).service(get_own_agent).service(get_agent);
    app.service(update_agent_defaults).service(get_org).service(update_org);
    app.service(create_key).service(list_keys).service(revoke_key);
}

/// Register an agent
///
/// Needs the admin key, or a member's key for its own org. On a local service anyone may found a new org.
#[utoipa::path(tag = "agents", request_body = RegisterRequest, responses((status = 201, body = Registered)),
    security(("admin_key" = []), ("agent_key" = []), ()))]
#[post("/v1/agents/register")]
async fn register_agent(
    service: Service,
    gate: web::Data<Gate>,
    request: HttpRequest,
    Body(body): Body<RegisterRequest>,
) -> Reply<HttpResponse> {
    let registered = service.register(gate.sponsor(&request)?, body.into()).await?;
    Ok(HttpResponse::Created().json(Registered { agent: registered.agent.into(), api_key: registered.api_key }))
}

/// List the org's agents, oldest first
#[utoipa::path(tag = "agents", params(PageParams), responses((status = 200, body = [Agent])))]
#[get("/v1/agents")]
async fn list_agents(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    Ok(paged(service.agents(&caller, &page.or_limit(1_000)?).await?, Agent::from))
}

/// Get the agent that the key belongs to
#[utoipa::path(tag = "agents", responses((status = 200, body = Agent)))]
#[get("/v1/agents/me")]
async fn get_own_agent(Auth(caller): Auth) -> Json<Agent> {
    Json(caller.agent.into())
}

/// Get an agent of the caller's org
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 200, body = Agent)))]
#[get("/v1/agents/{id}")]
async fn get_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> Reply<Json<Agent>> {
    Ok(Json(service.agent(&caller, id).await?.into()))
}

/// Set the policy that the caller's stores get by default
#[utoipa::path(tag = "agents", params(("id" = String, Path)), request_body = DefaultsRequest,
    responses((status = 200, body = Agent)))]
#[patch("/v1/agents/{id}/defaults")]
async fn update_agent_defaults(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<DefaultsRequest>,
) -> Reply<Json<Agent>> {
    Ok(Json(service.set_defaults(&caller, id, body.into()).await?.into()))
}

/// Get the org's settings
#[utoipa::path(tag = "agents", responses((status = 200, body = Org)))]
#[get("/v1/org")]
async fn get_org(Auth(caller): Auth) -> Json<Org> {
    Json(caller.into())
}

/// Change the org's settings
#[utoipa::path(tag = "agents", request_body = OrgRequest, responses((status = 200, body = Org)))]
#[patch("/v1/org")]
async fn update_org(service: Service, Auth(caller): Auth, Body(body): Body<OrgRequest>) -> Reply<Json<Org>> {
    service.set_include_other_orgs(&caller, body.include_other_orgs).await?;
    Ok(Json(Caller { include_other_orgs: body.include_other_orgs, ..caller }.into()))
}

/// Make another key for the caller, with no more powers than the one in use
#[utoipa::path(tag = "agents", request_body = KeyRequest, responses((status = 201, body = NewKey)))]
#[post("/v1/keys")]
async fn create_key(service: Service, Auth(caller): Auth, Body(body): Body<KeyRequest>) -> Reply<HttpResponse> {
    let (key, api_key) = service.create_key(&caller, &body.name, body.powers.unwrap_or_default()).await?;
    Ok(HttpResponse::Created().json(NewKey { key: key.into(), api_key }))
}

/// List the caller's keys, oldest first
#[utoipa::path(tag = "agents", responses((status = 200, body = [Key])))]
#[get("/v1/keys")]
async fn list_keys(service: Service, Auth(caller): Auth) -> Reply<Json<Vec<Key>>> {
    Ok(Json(service.keys(&caller).await?.into_iter().map(Into::into).collect()))
}

/// Revoke one of the caller's keys
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 204, description = "Revoked")))]
#[delete("/v1/keys/{id}")]
async fn revoke_key(service: Service, Auth(caller): Auth, Id(id): Id<KeyId>) -> Reply<HttpResponse> {
    service.revoke_key(&caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}
