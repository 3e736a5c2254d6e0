use actix_web::{HttpResponse, get, post, web::Json};
use cg_service::{memories, trust};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Params},
    },
    wire::{Job, PageParams, QueueItem, ReviewTask, SentinelHealth, Summary, TaskParams, Verdict, VerdictParams},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(review_queue).service(list_reviews).service(list_verdicts).service(sentinel_health);
    app.service(operator_summary).service(expire_claims);
}

/// List the claims that wait for the caller's review: conflicts, then those of high impact, then doubtful ones
#[utoipa::path(tag = "trust", params(TaskParams), responses((status = 200, body = [QueueItem])))]
#[get("/v1/review-queue")]
async fn review_queue(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<TaskParams>,
) -> Reply<Json<Vec<QueueItem>>> {
    Ok(Json(trust::review_queue(&service, &caller, params.limit()?).await?.into_iter().map(Into::into).collect()))
}

/// List the org's review tasks, settled ones too
#[utoipa::path(tag = "trust", params(TaskParams), responses((status = 200, body = [ReviewTask])))]
#[get("/v1/reviews")]
async fn list_reviews(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<TaskParams>,
) -> Reply<Json<Vec<ReviewTask>>> {
    Ok(Json(trust::review_tasks(&service, &caller, false, params.limit()?).await?.iter().map(Into::into).collect()))
}

/// List the sentinels' verdicts on the org's readable claims, newest first
#[utoipa::path(tag = "trust", params(VerdictParams, PageParams), responses((status = 200, body = [Verdict])))]
#[get("/v1/audit/verdicts")]
async fn list_verdicts(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<VerdictParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(
        trust::list_verdicts(&service, &caller, params.claim()?, params.decision, &page.or_limit(100)?).await?,
        Verdict::from,
    ))
}

/// Check that the sentinels work
#[utoipa::path(tag = "trust", responses((status = 200, body = SentinelHealth)))]
#[get("/v1/sentinel/health")]
async fn sentinel_health(service: Service, Auth(caller): Auth) -> Reply<Json<SentinelHealth>> {
    Ok(Json((&trust::sentinel_health(&service, &caller).await?).into()))
}

/// Count the org's claims, open reviews and jobs, as far as the caller may see them
#[utoipa::path(tag = "trust", responses((status = 200, body = Summary)))]
#[get("/v1/operator/summary")]
async fn operator_summary(service: Service, Auth(caller): Auth) -> Reply<Json<Summary>> {
    Ok(Json(Summary::new(trust::org_summary(&service, &caller).await?, caller.org.id)))
}

/// Run the org's expiry sweep now
#[utoipa::path(tag = "trust", responses((status = 200, body = Job)))]
#[post("/v1/maintenance/claims/expire")]
async fn expire_claims(service: Service, Auth(caller): Auth) -> Reply<Json<Job>> {
    Ok(Json(memories::expire_claims(&service, &caller).await?.into()))
}
