use actix_web::{HttpResponse, get, post, web::Json};
use cg_domain::ids::JobId;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Id, Params},
        observe::get_metrics,
    },
    wire::{Audit, AuditParams, Flag, Health, Job, JobParams, PageParams, Probe},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(health).service(list_jobs).service(get_job).service(list_audit);
    app.service(liveness).service(readiness).service(get_metrics).service(replay_jobs).service(replay_job);
}

/// Check that the service is up
#[utoipa::path(tag = "operations", responses((status = 200, body = Health)), security(()))]
#[get("/health")]
async fn health(service: Service) -> Reply<Json<Health>> {
    Ok(Json(Health::new(service.health().await?, service.settings.mode())))
}

/// Check that the process answers. It does not depend on the database
#[utoipa::path(tag = "operations", responses((status = 200, body = Probe)), security(()))]
#[get("/health/live")]
async fn liveness() -> Json<Probe> {
    Json(Probe::ok())
}

/// Check that the node should be sent requests: it reaches its database, and is not stopping
#[utoipa::path(tag = "operations", responses((status = 200, body = Probe)), security(()))]
#[get("/health/ready")]
async fn readiness(service: Service) -> Reply<Json<Probe>> {
    Ok(service.ready().await.map(|()| Json(Probe::ok()))?)
}

/// List the org's jobs, newest first
#[utoipa::path(tag = "operations", params(JobParams, PageParams), responses((status = 200, body = [Job])))]
#[get("/v1/jobs")]
async fn list_jobs(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<JobParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(service.jobs(&caller, params.status, &page.or_limit(500)?).await?, Job::from))
}

/// Get a job
#[utoipa::path(tag = "operations", params(("id" = String, Path)), responses((status = 200, body = Job)))]
#[get("/v1/jobs/{id}")]
async fn get_job(service: Service, Auth(caller): Auth, Id(id): Id<JobId>) -> Reply<Json<Job>> {
    Ok(Json(service.job(&caller, id).await?.into()))
}

/// Try one of the caller's dead letters again
#[utoipa::path(tag = "operations", params(("id" = String, Path)), responses((status = 200, body = Job)))]
#[post("/v1/jobs/{id}/replay")]
async fn replay_job(service: Service, Auth(caller): Auth, Id(id): Id<JobId>) -> Reply<Json<Job>> {
    Ok(Json(service.replay(&caller, Some(id)).await?.pop().ok_or_else(JobId::not_found)?.into()))
}

/// Try the caller's oldest 1,000 dead letters again
#[utoipa::path(tag = "operations", responses((status = 200, body = [Job])))]
#[post("/v1/jobs/replay")]
async fn replay_jobs(service: Service, Auth(caller): Auth) -> Reply<Json<Vec<Job>>> {
    Ok(Json(service.replay(&caller, None).await?.into_iter().map(Into::into).collect()))
}

/// List the org's audit trail, oldest first
#[utoipa::path(tag = "operations", params(AuditParams, PageParams), responses((status = 200, body = [Audit])))]
#[get("/v1/audit")]
async fn list_audit(
    service: Service,
    Auth(caller): Auth,
    Params(order): Params<AuditParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    let page = service.audit(&caller, order.newest_first == Some(Flag(true)), &page.or_limit(1_000)?).await?;
    Ok(paged(page, Audit::from))
}
