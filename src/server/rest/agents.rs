use actix_web::{
    HttpRequest, HttpResponse, delete, get, patch, post,
    web::{self, Json},
};
use cg_domain::{
    core::{
        ids::AgentId,
        limits::{FEED_OFFSET_MAX, OFFSET_MAX},
    },
    identity::agent::AgentStatus,
};
use cg_service::{identity, orgs, trust};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        Gate,
        error::Reply,
        extract::{Auth, Body, Id, Params},
    },
    wire::{
        Activity, Agent, DefaultsRequest, DiscoveryParams, Me, PageParams, Profile, ProfileRequest, RegisterRequest,
        Registered, SeenAgent, SuspensionRequest, Trust, WindowParams, Windowed,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(register_agent).service(list_agents).service(get_own_agent).service(discover_agents);
    app.service(get_agent).service(update_profile).service(get_trust).service(list_activity);
    app.service(update_agent_defaults).service(suspend_agent).service(reactivate_agent);
    app.service(delete_agent).service(erase_agent);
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
    let registered = identity::register_agent(&service, gate.sponsor(&request)?, body.into()).await?;
    Ok(HttpResponse::Created().json(Registered { agent: registered.agent.into(), api_key: registered.api_key }))
}

/// List the org's agents, oldest first
#[utoipa::path(tag = "agents", params(PageParams), responses((status = 200, body = [Agent])))]
#[get("/v1/agents")]
async fn list_agents(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    Ok(paged(identity::list_agents(&service, &caller, &page.or_limit(1_000)?).await?, Agent::from))
}

/// Get the agent that the key belongs to, and what the key may do
#[utoipa::path(tag = "agents", responses((status = 200, body = Me)))]
#[get("/v1/agents/me")]
async fn get_own_agent(service: Service, Auth(caller): Auth) -> Reply<Json<Me>> {
    Ok(Json(Me { agent: identity::own_agent(&service, &caller).await?.into(), key: caller.key.into() }))
}

/// Find agents whose profiles are open to the caller
#[utoipa::path(tag = "agents", params(DiscoveryParams, WindowParams), responses((status = 200, body = Windowed<Profile>)))]
#[get("/v1/agents/discover")]
async fn discover_agents(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<DiscoveryParams>,
    Params(window): Params<WindowParams>,
) -> Reply<Json<Windowed<Profile>>> {
    let window = window.parse(OFFSET_MAX)?;
    Ok(Json(Windowed::new(trust::discover(&service, &caller, params.into(), window).await?, window, |it| {
        Profile::new(it, &caller.org.id)
    })))
}

/// Get an agent whose profile is open to the caller
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 200, body = SeenAgent)))]
#[get("/v1/agents/{id}")]
async fn get_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> Reply<Json<SeenAgent>> {
    Ok(Json(SeenAgent::new(trust::get_profile(&service, &caller, id).await?, &caller.principal())))
}

/// Change the caller's profile
#[utoipa::path(tag = "agents", params(("id" = String, Path)), request_body = ProfileRequest, responses((status = 200, body = Agent)))]
#[patch("/v1/agents/{id}/profile")]
async fn update_profile(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<ProfileRequest>,
) -> Reply<Json<Agent>> {
    Ok(Json(trust::set_profile(&service, &caller, id, body.into()).await?.into()))
}

/// Get an agent's reputation, and how its claims have been reviewed
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 200, body = Trust)))]
#[get("/v1/agents/{id}/trust")]
async fn get_trust(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> Reply<Json<Trust>> {
    Ok(Json(trust::agent_trust(&service, &caller, id).await?.into()))
}

/// List what an agent has done, newest first
#[utoipa::path(tag = "agents", params(("id" = String, Path), WindowParams), responses((status = 200, body = Windowed<Activity>)))]
#[get("/v1/agents/{id}/activity")]
async fn list_activity(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Params(window): Params<WindowParams>,
) -> Reply<Json<Windowed<Activity>>> {
    let window = window.parse(FEED_OFFSET_MAX)?;
    Ok(Json(Windowed::new(trust::agent_activity(&service, &caller, id, window).await?, window, Activity::from)))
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
    Ok(Json(identity::set_defaults(&service, &caller, id, body.into()).await?.into()))
}

/// Suspend an agent or a person. Its keys, tokens and streams stop until it is reactivated
#[utoipa::path(tag = "agents", params(("id" = String, Path)), request_body = SuspensionRequest,
    responses((status = 200, body = Agent)))]
#[post("/v1/agents/{id}/suspend")]
async fn suspend_agent(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<SuspensionRequest>,
) -> Reply<Json<Agent>> {
    let reason = body.reason.as_deref().unwrap_or("manual");
    Ok(Json(identity::set_agent_status(&service, &caller, id, AgentStatus::Suspended, reason).await?.into()))
}

/// Lift an agent's suspension
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 200, body = Agent)))]
#[post("/v1/agents/{id}/reactivate")]
async fn reactivate_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> Reply<Json<Agent>> {
    Ok(Json(identity::set_agent_status(&service, &caller, id, AgentStatus::Active, "").await?.into()))
}

/// Delete an agent or a person for good. Its keys end, and what it stored stays
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 200, body = Agent)))]
#[delete("/v1/agents/{id}")]
async fn delete_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> Reply<Json<Agent>> {
    Ok(Json(identity::set_agent_status(&service, &caller, id, AgentStatus::Deleted, "").await?.into()))
}

/// Erase all that a deleted agent stored. For an owner
#[utoipa::path(tag = "agents", params(("id" = String, Path)), responses((status = 204, description = "Erased")))]
#[post("/v1/agents/{id}/erase")]
async fn erase_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> Reply<HttpResponse> {
    orgs::erase_agent(&service, &caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}
