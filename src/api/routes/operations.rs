use actix_web::{HttpRequest, HttpResponse, get, post, web, web::Json};
use cg_domain::ids::JobId;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::api::{
    Gate,
    error::Reply,
    extract::{Auth, Id, Params},
    wire::{Audit, AuditParams, Flag, Health, Job, PageParams},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(health).service(list_jobs).service(get_job).service(list_audit).service(reindex);
}

/// Check that the service is up
#[utoipa::path(tag = "operations", responses((status = 200, body = Health)), security(()))]
#[get("/health")]
async fn health(service: Service) -> Reply<Json<Health>> {
    Ok(Json(Health::new(service.health().await?, service.settings.mode())))
}

/// List the org's jobs, newest first
#[utoipa::path(tag = "operations", params(PageParams), responses((status = 200, body = [Job])))]
#[get("/v1/jobs")]
async fn list_jobs(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    Ok(paged(service.jobs(&caller, &page.or_limit(500)?).await?, Job::from))
}

/// Get a job
#[utoipa::path(tag = "operations", params(("id" = String, Path)), responses((status = 200, body = Job)))]
#[get("/v1/jobs/{id}")]
async fn get_job(service: Service, Auth(caller): Auth, Id(id): Id<JobId>) -> Reply<Json<Job>> {
    Ok(Json(service.job(&caller, id).await?.into()))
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

/// Rebuild the Meilisearch index
///
/// `/health` shows the progress. Recall stays right meanwhile.
#[utoipa::path(tag = "operations", responses((status = 202, description = "Started")), security(("admin_key" = [])))]
#[post("/v1/admin/reindex")]
async fn reindex(service: Service, gate: web::Data<Gate>, request: HttpRequest) -> Reply<HttpResponse> {
    gate.must_be_admin(&request)?;
    service.reindex().await?;
    Ok(HttpResponse::Accepted().finish())
}
