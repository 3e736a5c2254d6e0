//! Reviews, sentinels and profiles.

use actix_web::web::Json;
use cg_domain::core::{
    ids::AgentId,
    limits::{FEED_OFFSET_MAX, OFFSET_MAX},
};
use cg_service::{memories, trust};

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body, Id, ParamGroups, Params},
        reply::{List, OffsetList},
        routes::Routes,
    },
    wire::{
        self, Activity, Agent, DiscoveryParams, Job, PageParams, Profile, ProfileRequest, QueueItem, ReviewRequest,
        ReviewTask, ReviewedClaim, SeenAgent, SentinelHealth, SettleRequest, Summary, TaskParams, Trust, Verdict,
        VerdictParams, Version, WindowParams, Windowed,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("claims");
    api.add(wire::REVIEW_CLAIM, review_claim, "Attest or challenge a claim of the caller's org")
        .details("A reviewer's vote replaces its earlier one, and the reply says whether it was counted.");
    api.add(wire::SETTLE_CONFLICT, settle_conflict, "Attest one side of a conflict and challenge all the others")
        .details("A party to the conflict may not. Answers with the claim's history.");

    let mut api = routes.group("trust");
    api.add(
        wire::GET_REVIEW_QUEUE,
        review_queue,
        "List the claims that wait for the caller's review: conflicts, then those of high impact, then \
         doubtful ones",
    );
    api.add(wire::LIST_REVIEWS, list_reviews, "List the org's review tasks, settled ones too");
    api.add(
        wire::LIST_VERDICTS,
        list_verdicts,
        "List the sentinels' verdicts on the org's readable claims, newest first",
    );
    api.add(wire::GET_SENTINEL_HEALTH, sentinel_health, "Check that the sentinels work");
    api.add(
        wire::GET_OPERATOR_SUMMARY,
        operator_summary,
        "Count the org's claims, open reviews and jobs, as far as the caller may see them",
    );
    api.add(wire::EXPIRE_CLAIMS, expire_claims, "Run the org's expiry sweep now");

    let mut api = routes.group("agents");
    api.add(wire::DISCOVER_AGENTS, discover_agents, "Find agents whose profiles are open to the caller");
    api.add(wire::GET_AGENT, get_agent, "Get an agent whose profile is open to the caller");
    api.add(wire::UPDATE_PROFILE, update_profile, "Change the caller's profile");
    api.add(wire::GET_TRUST, get_trust, "Get an agent's reputation, and how its claims have been reviewed");
    api.add(wire::LIST_ACTIVITY, list_activity, "List what an agent has done, newest first");
}

async fn review_claim(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ReviewRequest>,
) -> ApiResult<Json<ReviewedClaim>> {
    caller.must_be(body.reviewer_agent_id.as_deref())?;
    let reason = body.reason.unwrap_or_default();
    Ok(Json(trust::review(&service, &caller, body.claim_id.parse()?, body.decision, &reason).await?.into()))
}

async fn settle_conflict(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<SettleRequest>,
) -> ApiResult<List<Version>> {
    let history = trust::settle(&service, &caller, body.claim_id.parse()?, &body.reason.unwrap_or_default()).await?;
    Ok(List::new(history.into_iter().map(Into::into)))
}

async fn review_queue(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<TaskParams>,
) -> ApiResult<List<QueueItem>> {
    Ok(List::new(trust::review_queue(&service, &caller, params.limit()?).await?.into_iter().map(Into::into)))
}

async fn list_reviews(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<TaskParams>,
) -> ApiResult<List<ReviewTask>> {
    Ok(List::new(trust::review_tasks(&service, &caller, false, params.limit()?).await?.iter().map(Into::into)))
}

async fn list_verdicts(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(VerdictParams, PageParams)>,
) -> ApiResult<List<Verdict>> {
    Ok(List::page(
        trust::list_verdicts(&service, &caller, params.claim()?, params.decision, &page.or_limit(100)?).await?,
        Verdict::from,
    ))
}

async fn sentinel_health(service: Service, Auth(caller): Auth) -> ApiResult<Json<SentinelHealth>> {
    Ok(Json((&trust::sentinel_health(&service, &caller).await?).into()))
}

async fn operator_summary(service: Service, Auth(caller): Auth) -> ApiResult<Json<Summary>> {
    Ok(Json(Summary::new(trust::org_summary(&service, &caller).await?, caller.org.id)))
}

async fn expire_claims(service: Service, Auth(caller): Auth) -> ApiResult<Json<Job>> {
    Ok(Json(memories::expire_claims(&service, &caller).await?.into()))
}

async fn discover_agents(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, window)): ParamGroups<(DiscoveryParams, WindowParams)>,
) -> ApiResult<OffsetList<Profile>> {
    let window = window.parse(OFFSET_MAX)?;
    Ok(OffsetList(Windowed::new(trust::discover(&service, &caller, params.into(), window).await?, window, |it| {
        Profile::new(it, &caller.org.id)
    })))
}

async fn get_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> ApiResult<Json<SeenAgent>> {
    Ok(Json(SeenAgent::new(trust::get_profile(&service, &caller, id).await?, &caller.principal())))
}

async fn update_profile(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<ProfileRequest>,
) -> ApiResult<Json<Agent>> {
    Ok(Json(trust::set_profile(&service, &caller, id, body.into()).await?.into()))
}

async fn get_trust(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> ApiResult<Json<Trust>> {
    Ok(Json(trust::agent_trust(&service, &caller, id).await?.into()))
}

async fn list_activity(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Params(window): Params<WindowParams>,
) -> ApiResult<OffsetList<Activity>> {
    let window = window.parse(FEED_OFFSET_MAX)?;
    Ok(OffsetList(Windowed::new(trust::agent_activity(&service, &caller, id, window).await?, window, Activity::from)))
}
