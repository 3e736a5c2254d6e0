//! Health and jobs.

use actix_web::web::Json;
use cg_domain::core::ids::JobId;
use cg_service::node;

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Id, ParamGroups},
        reply::List,
        routes::Routes,
    },
    wire::{self, Health, Job, JobParams, PageParams, Probe},
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("operations");
    api.add(wire::HEALTH, health, "Check that the service is up");
    api.add(wire::LIVENESS, liveness, "Check that the process answers. It does not depend on the database");
    api.add(
        wire::READINESS,
        readiness,
        "Check that the node should be sent requests: it reaches its database, and is not stopping",
    );
    api.add(wire::LIST_JOBS, list_jobs, "List the org's jobs, newest first");
    api.add(wire::GET_JOB, get_job, "Get a job");
    api.add(wire::REPLAY_JOB, replay_job, "Try one of the caller's dead letters again");
    api.add(wire::REPLAY_JOBS, replay_jobs, "Try the caller's oldest 1,000 dead letters again");
}

async fn health(service: Service) -> ApiResult<Json<Health>> {
    Ok(Json(Health::new(node::health(&service).await?, service.settings.mode())))
}

async fn liveness() -> Json<Probe> {
    Json(Probe::ok())
}

async fn readiness(service: Service) -> ApiResult<Json<Probe>> {
    Ok(node::check_ready(&service).await.map(|()| Json(Probe::ok()))?)
}

async fn list_jobs(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(JobParams, PageParams)>,
) -> ApiResult<List<Job>> {
    Ok(List::page(node::list_jobs(&service, &caller, params.status, &page.or_limit(500)?).await?, Job::from))
}

async fn get_job(service: Service, Auth(caller): Auth, Id(id): Id<JobId>) -> ApiResult<Json<Job>> {
    Ok(Json(node::get_job(&service, &caller, id).await?.into()))
}

async fn replay_job(service: Service, Auth(caller): Auth, Id(id): Id<JobId>) -> ApiResult<Json<Job>> {
    Ok(Json(node::replay_jobs(&service, &caller, Some(id)).await?.pop().ok_or_else(JobId::not_found)?.into()))
}

async fn replay_jobs(service: Service, Auth(caller): Auth) -> ApiResult<List<Job>> {
    Ok(List::new(node::replay_jobs(&service, &caller, None).await?.into_iter().map(Into::into)))
}
