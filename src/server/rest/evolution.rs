use actix_web::{HttpRequest, HttpResponse, delete, get, post, web::Json};
use cg_domain::{evolution::item::ItemId, ids::LinkId, job::JobType};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, large};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params},
        x402,
    },
    wire::{
        Boost, Evidence, EvolutionRequest, ExpandRequest, Expanded, FeedbackRequest, ImportRequest, Intake, Job, Link,
        LinkRequest, ScopeParams, ScopeSummary, UsageApplied, UsageReport, item_ids,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(import_records).service(expand).service(give_feedback).service(report_usage).service(add_link);
    app.service(remove_link).service(get_evidence).service(list_scopes).service(compact).service(dream);
}

/// Import files or records. Sending one again changes nothing, or replaces its memory
#[utoipa::path(tag = "evolution", request_body = ImportRequest, responses((status = 200, body = Intake)))]
#[post("/v1/import")]
async fn import_records(service: Service, Auth(caller): Auth, Body(body): Body<ImportRequest>) -> Reply<Json<Intake>> {
    Ok(Json(service.import_records(&caller, body.into()).await?.into()))
}

/// Get the whole text behind hits. What the caller cannot see is left out
#[utoipa::path(tag = "evolution", request_body = ExpandRequest, responses((status = 200, body = [Expanded])))]
#[post("/v1/memory/expand")]
async fn expand(service: Service, Auth(caller): Auth, Body(body): Body<ExpandRequest>) -> Reply<HttpResponse> {
    large(HttpResponse::Ok(), service.expand(&caller, &item_ids(&body.ids)).await?, Expanded::from).await
}

/// Say how useful a memory or a claim was
#[utoipa::path(tag = "evolution", request_body = FeedbackRequest, responses((status = 200, body = Boost)))]
#[post("/v1/feedback")]
async fn give_feedback(service: Service, Auth(caller): Auth, Body(body): Body<FeedbackRequest>) -> Reply<Json<Boost>> {
    let id = body.item_id.parse()?;
    Ok(Json(Boost::new(id, service.give_feedback(&caller, id, body.score, &body.reason.unwrap_or_default()).await?)))
}

/// Say which of a recall's hits were used
#[utoipa::path(tag = "evolution", request_body = UsageReport, responses((status = 200, body = UsageApplied)))]
#[post("/v1/feedback/usage")]
async fn report_usage(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<UsageReport>,
) -> Reply<Json<UsageApplied>> {
    let retrieved = item_ids(&body.retrieved_ids);
    let used = item_ids(&body.used_ids);
    Ok(Json(UsageApplied { updated: service.report_usage(&caller, &retrieved, &used, &body.request_id).await? }))
}

/// Link one of the caller's items to its evidence
#[utoipa::path(tag = "evolution", request_body = LinkRequest, responses((status = 200, body = Link)))]
#[post("/v1/links")]
async fn add_link(service: Service, Auth(caller): Auth, Body(body): Body<LinkRequest>) -> Reply<Json<Link>> {
    let ends = [body.from.parse()?, body.to.parse()?];
    Ok(Json(service.link(&caller, ends, body.relation, body.strength.unwrap_or(1.0)).await?.into()))
}

/// Remove a link that the caller made
#[utoipa::path(tag = "evolution", params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/links/{id}")]
async fn remove_link(service: Service, Auth(caller): Auth, Id(id): Id<LinkId>) -> Reply<HttpResponse> {
    service.unlink(&caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Show what a memory or a claim rests on, and the confidence that this gives it
#[utoipa::path(tag = "evolution", params(("id" = String, Path)), responses((status = 200, body = Evidence)))]
#[get("/v1/items/{id}/evidence")]
async fn get_evidence(service: Service, Auth(caller): Auth, Id(id): Id<ItemId>) -> Reply<Json<Evidence>> {
    Ok(Json(service.evidence(&caller, id).await?.into()))
}

/// List the org's scopes, with counts of what the caller may read
#[utoipa::path(tag = "evolution", params(ScopeParams), responses((status = 200, body = [ScopeSummary])))]
#[get("/v1/scopes")]
async fn list_scopes(service: Service, Auth(caller): Auth, Params(under): Params<ScopeParams>) -> Reply<HttpResponse> {
    large(HttpResponse::Ok(), service.scopes(&caller, under.parse()?).await?, ScopeSummary::from).await
}

/// Settle conflicts, merge repeats, promote, distil and archive
///
/// Waits up to 20 seconds for the job. Once that has succeeded, its `result_summary` is an `EvolutionReport`.
#[utoipa::path(tag = "evolution", request_body = EvolutionRequest, responses((status = 200, body = Job)))]
#[post("/v1/evolution/compact")]
async fn compact(
    service: Service,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<EvolutionRequest>,
) -> Reply<Json<Job>> {
    Ok(Json(service.evolve(&caller, JobType::Compact, &body.parse()?, &x402::turn(&request)).await?.into()))
}

/// Look for patterns, pitfalls and hypotheses
///
/// Answers as compact does.
#[utoipa::path(tag = "evolution", request_body = EvolutionRequest, responses((status = 200, body = Job)))]
#[post("/v1/evolution/dream")]
async fn dream(
    service: Service,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<EvolutionRequest>,
) -> Reply<Json<Job>> {
    Ok(Json(service.evolve(&caller, JobType::Dream, &body.parse()?, &x402::turn(&request)).await?.into()))
}
