use actix_web::{
    HttpResponse, get, patch, post,
    web::{Bytes, Json},
};
use futures_util::TryStreamExt;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged, paging};
use crate::{
    server::{
        error::{Refusal, Reply},
        extract::{Auth, Body, Params},
    },
    wire::{ErasureRequest, Org, OrgRequest, PageParams, Usage, UsageFormat, UsageParams},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(get_org).service(update_org).service(erase_own_org).service(get_usage).service(export_org);
}

/// Get the org's settings and quotas, and what it holds
#[utoipa::path(tag = "orgs", responses((status = 200, body = Org)))]
#[get("/v1/org")]
async fn get_org(service: Service, Auth(caller): Auth) -> Reply<Json<Org>> {
    Ok(Json(service.own_org(&caller).await?.into()))
}

/// Change the org's settings
#[utoipa::path(tag = "orgs", request_body = OrgRequest, responses((status = 200, body = Org)))]
#[patch("/v1/org")]
async fn update_org(service: Service, Auth(caller): Auth, Body(body): Body<OrgRequest>) -> Reply<Json<Org>> {
    Ok(Json(service.set_org_settings(&caller, body.into()).await?.into()))
}

/// Erase the caller's org for good. For an owner
#[utoipa::path(tag = "orgs", request_body = ErasureRequest, responses((status = 202, body = Org)))]
#[post("/v1/org/erase")]
async fn erase_own_org(service: Service, Auth(caller): Auth, Body(body): Body<ErasureRequest>) -> Reply<HttpResponse> {
    Ok(HttpResponse::Accepted().json(Org::from(service.erase_own_org(&caller, &body.org_id).await?)))
}

/// List what each key did on each day
///
/// The whole org's with the scope `manage`, and else the caller's own.
#[utoipa::path(tag = "orgs", params(UsageParams, PageParams),
    responses((status = 200, content(([Usage] = "application/json"), (String = "text/csv")))))]
#[get("/v1/usage")]
async fn get_usage(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<UsageParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    usage_reply(service.usage(&caller, &params.days()?, &page.or_limit(10_000)?).await?, params.format)
}

pub(super) fn usage_reply(
    page: cg_domain::listing::Page<cg_domain::org::Usage>,
    format: Option<UsageFormat>,
) -> Reply<HttpResponse> {
    if format != Some(UsageFormat::Csv) {
        return Ok(paged(page, Usage::from));
    }
    Ok(paging(page.next)
        .content_type("text/csv; charset=utf-8")
        .body(Usage::csv(page.items.into_iter().map(Into::into))?))
}

/// Export the org, as JSON Lines
///
/// An owner gets everything. Anyone else gets what they may read, and the first line says `partial`.
#[utoipa::path(tag = "orgs", responses((status = 200, body = String, content_type = "application/jsonl")))]
#[get("/v1/export")]
async fn export_org(service: Service, Auth(caller): Auth) -> Reply<HttpResponse> {
    Ok(export_file(HttpResponse::Ok(), &service, &caller).await?)
}

pub async fn export_file(
    mut response: actix_web::HttpResponseBuilder,
    service: &Service,
    caller: &cg_domain::caller::Caller,
) -> cg_domain::Result<HttpResponse> {
    let file = service.export(caller).await?.map_ok(Bytes::from).map_err(Refusal::from);
    Ok(response.content_type("application/jsonl").insert_header(("Cache-Control", "no-store")).streaming(file))
}
