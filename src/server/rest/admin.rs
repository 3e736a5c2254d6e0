//! The operator's routes.

use actix_web::{HttpResponse, delete, get, patch, post, web, web::Json};
use cg_actors::operations::{Invitee, OrgChange};
use cg_domain::{
    Code,
    ids::OrgId,
    limits::{self, PAGE_ITEMS_MAX},
    people::{self, Role},
};
use futures_util::TryStreamExt;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, orgs::usage_reply, paging};
use crate::{
    server::{
        error::Reply,
        extract::{Admin, Body, NamedOrg, Params},
    },
    wire::{
        CreatedOrg, Flag, Imported, InvitationRequest, Invited, NewOrgRequest, Org, OrgParams, PageParams,
        QuotaRequest, RestoreParams, SigningRotationRequest, Usage, UsageParams,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(create_org).service(list_orgs).service(show_org).service(limit_org).service(erase_org);
    app.service(suspend_org).service(resume_org).service(invite_to_org).service(all_usage).service(import_org);
    app.service(rotate_signing_keys).service(reindex);
}

/// Create an org, and invite its owner
#[utoipa::path(tag = "admin", request_body = NewOrgRequest, responses((status = 201, body = CreatedOrg)),
    security(("admin_key" = [])))]
#[post("/v1/admin/orgs")]
async fn create_org(service: Service, _: Admin, Body(body): Body<NewOrgRequest>) -> Reply<HttpResponse> {
    let id = OrgId::parse("org_id", &body.org_id)?;
    let owner = body.owner_email.as_deref().map(people::email).transpose()?;
    let org = service.change_org(&id, OrgChange::Create(body.quotas.unwrap_or_default().parse()?)).await?.into();
    let invited = match owner {
        Some(email) => {
            Some(service.invite_as_operator(&id, Invitee { email, role: Role::Owner, days: None }).await?.into())
        }
        None => None,
    };
    Ok(HttpResponse::Created().json(CreatedOrg { org, invited }))
}

/// List orgs, by name
#[utoipa::path(tag = "admin", params(PageParams), responses((status = 200, body = [Org])), security(("admin_key" = [])))]
#[get("/v1/admin/orgs")]
async fn list_orgs(service: Service, _: Admin, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    let limit = limits::count("limit", page.limit, 1_000, PAGE_ITEMS_MAX)?;
    let after = hex::decode(page.cursor.unwrap_or_default()).ok().and_then(|name| String::from_utf8(name).ok());
    let after = after.filter(|name| !name.contains('\0')).ok_or_else(cg_domain::listing::unreadable_cursor)?;
    let mut orgs = service.orgs(&after, limit + 1).await?;
    let is_more = orgs.len() > limit;
    orgs.truncate(limit);
    let next = orgs.last().filter(|_| is_more).map(|(org, _)| hex::encode(org.id.as_str()));
    Ok(paging(next).json(orgs.into_iter().map(Org::from).collect::<Vec<_>>()))
}

/// Get an org
#[utoipa::path(tag = "admin", params(("org" = String, Path)), responses((status = 200, body = Org)), security(("admin_key" = [])))]
#[get("/v1/admin/orgs/{org}")]
async fn show_org(service: Service, _: Admin, NamedOrg(id): NamedOrg) -> Reply<Json<Org>> {
    Ok(Json(service.org(&id).await?.into()))
}

/// Set an org's quotas
#[utoipa::path(tag = "admin", params(("org" = String, Path)), request_body = QuotaRequest,
    responses((status = 200, body = Org)), security(("admin_key" = [])))]
#[patch("/v1/admin/orgs/{org}/quotas")]
async fn limit_org(
    service: Service,
    _: Admin,
    NamedOrg(id): NamedOrg,
    Body(body): Body<QuotaRequest>,
) -> Reply<Json<Org>> {
    Ok(Json(service.change_org(&id, OrgChange::Limit(body.parse()?)).await?.into()))
}

/// Suspend an org. It can still sign in, export and erase itself
#[utoipa::path(tag = "admin", params(("org" = String, Path)), responses((status = 200, body = Org)), security(("admin_key" = [])))]
#[post("/v1/admin/orgs/{org}/suspend")]
async fn suspend_org(service: Service, _: Admin, NamedOrg(id): NamedOrg) -> Reply<Json<Org>> {
    Ok(Json(service.change_org(&id, OrgChange::Suspend).await?.into()))
}

/// Lift an org's suspension
#[utoipa::path(tag = "admin", params(("org" = String, Path)), responses((status = 200, body = Org)), security(("admin_key" = [])))]
#[post("/v1/admin/orgs/{org}/resume")]
async fn resume_org(service: Service, _: Admin, NamedOrg(id): NamedOrg) -> Reply<Json<Org>> {
    Ok(Json(service.change_org(&id, OrgChange::Resume).await?.into()))
}

/// Erase an org for good
///
/// Its keys end at once, and its status goes from `erasing` to `erased`.
#[utoipa::path(tag = "admin", params(("org" = String, Path)), responses((status = 202, body = Org)), security(("admin_key" = [])))]
#[delete("/v1/admin/orgs/{org}")]
async fn erase_org(service: Service, _: Admin, NamedOrg(id): NamedOrg) -> Reply<HttpResponse> {
    Ok(HttpResponse::Accepted().json(Org::from(service.change_org(&id, OrgChange::Erase).await?)))
}

/// Invite a person to an org, or let one of its people choose a new password
#[utoipa::path(tag = "admin", params(("org" = String, Path)), request_body = InvitationRequest,
    responses((status = 201, body = Invited)), security(("admin_key" = [])))]
#[post("/v1/admin/orgs/{org}/invitations")]
async fn invite_to_org(
    service: Service,
    _: Admin,
    NamedOrg(id): NamedOrg,
    Body(body): Body<InvitationRequest>,
) -> Reply<HttpResponse> {
    Ok(HttpResponse::Created().json(Invited::from(service.invite_as_operator(&id, body.into()).await?)))
}

/// List what each key of every org did on each day
#[utoipa::path(tag = "admin", params(OrgParams, UsageParams, PageParams), security(("admin_key" = [])),
    responses((status = 200, content(([Usage] = "application/json"), (String = "text/csv")))))]
#[get("/v1/admin/usage")]
async fn all_usage(
    service: Service,
    _: Admin,
    Params(only): Params<OrgParams>,
    Params(params): Params<UsageParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    let org = only.org_id.map(|name| OrgId::parse("org_id", &name)).transpose()?;
    usage_reply(service.all_usage(org.as_ref(), &params.days()?, &page.or_limit(10_000)?).await?, params.format)
}

/// Import an org's export, all of it or nothing
#[utoipa::path(tag = "admin", params(RestoreParams), request_body(content = String, content_type = "application/jsonl"),
    responses((status = 200, body = Imported)), security(("admin_key" = [])))]
#[post("/v1/admin/import")]
async fn import_org(
    service: Service,
    _: Admin,
    Params(params): Params<RestoreParams>,
    file: web::Payload,
) -> Reply<Json<Imported>> {
    let mut file = file.map_err(|_| Code::InvalidExport.because("the upload broke off; nothing was imported"));
    let outcome = service.import(&mut file, params.merge == Some(Flag(true))).await;
    // A client that is still sending would get a broken connection in place of the refusal.
    while let Ok(Ok(Some(_))) = tokio::time::timeout(std::time::Duration::from_secs(5), file.try_next()).await {}
    Ok(Json(outcome?.into()))
}

/// Sign tokens and checkpoints with new keys from now on
#[utoipa::path(tag = "admin", request_body = SigningRotationRequest, responses((status = 204, description = "Rotated")),
    security(("admin_key" = [])))]
#[post("/v1/admin/signing-keys/rotate")]
async fn rotate_signing_keys(
    service: Service,
    _: Admin,
    Body(body): Body<SigningRotationRequest>,
) -> Reply<HttpResponse> {
    service.rotate_signing_keys(body.end_tokens.unwrap_or(false)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Rebuild the Meilisearch index
///
/// `/health` shows the progress. Recall stays right meanwhile.
#[utoipa::path(tag = "admin", responses((status = 202, description = "Started")), security(("admin_key" = [])))]
#[post("/v1/admin/reindex")]
async fn reindex(service: Service, _: Admin) -> Reply<HttpResponse> {
    service.reindex().await?;
    Ok(HttpResponse::Accepted().finish())
}
