//! Orgs: settings, administration, usage, audit, content policy, export and restore.

use actix_web::{
    HttpResponse,
    web::{self, Json},
};
use cg_domain::{
    Code,
    core::{
        ids::OrgId,
        limits::{self, PAGE_ITEMS_MAX},
    },
    identity::people::{self, Role},
    orgs::content_policy::ContentPolicy,
};
use cg_service::{
    identity::{self, Invitee},
    orgs::{self, OrgChange},
};
use futures_util::TryStreamExt;

use super::Service;
use crate::{
    server::{
        downloads::export_file,
        error::ApiResult,
        extract::{Admin, Auth, Body, OrgInPath, ParamGroups, Params, Text},
        openapi::JSON,
        reply::{Accepted, Created, List},
        routes::Routes,
    },
    wire::{
        self, Audit, AuditParams, CreatedOrg, ErasureRequest, Flag, Imported, InvitationRequest, Invited,
        NewOrgRequest, Org, OrgParams, OrgRequest, PageParams, PolicyParams, PolicyVersion, QuotaRequest,
        RestoreParams, Usage, UsageFormat, UsageParams,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("orgs");
    api.add(wire::GET_ORG, get_org, "Get the org's settings and quotas, and what it holds");
    api.add(wire::UPDATE_ORG, update_org, "Change the org's settings");
    api.add(wire::ERASE_OWN_ORG, erase_own_org, "Erase the caller's org for good. For an owner");
    api.add(wire::GET_USAGE, get_usage, "List what each key did on each day")
        .details("The whole org's with the scope `manage`, and else the caller's own.")
        .produces::<String>("text/csv");
    api.add(wire::EXPORT_ORG, export_org, "Export the org, as JSON Lines")
        .details("An owner gets everything. Anyone else gets what they may read, and the first line says `partial`.")
        .produces::<String>("application/jsonl");

    let mut api = routes.group("admin");
    api.add(wire::ADMIN_CREATE_ORG, create_org, "Create an org, and invite its owner");
    api.add(wire::ADMIN_LIST_ORGS, list_orgs, "List orgs, by name");
    api.add(wire::ADMIN_GET_ORG, show_org, "Get an org");
    api.add(wire::ADMIN_SET_ORG_QUOTAS, limit_org, "Set an org's quotas");
    api.add(wire::ADMIN_SUSPEND_ORG, suspend_org, "Suspend an org. It can still sign in, export and erase itself");
    api.add(wire::ADMIN_RESUME_ORG, resume_org, "Lift an org's suspension");
    api.add(wire::ADMIN_ERASE_ORG, erase_org, "Erase an org for good")
        .details("Its keys end at once, and its status goes from `erasing` to `erased`.");
    api.add(
        wire::ADMIN_INVITE_TO_ORG,
        invite_to_org,
        "Invite a person to an org, or let one of its people choose a new password",
    );
    api.add(wire::ADMIN_GET_USAGE, all_usage, "List what each key of every org did on each day")
        .produces::<String>("text/csv");
    api.add(wire::ADMIN_RESTORE_ORG, import_org, "Import an org's export, all of it or nothing")
        .consumes::<String>("application/jsonl");

    let mut api = routes.group("provenance");
    api.add(wire::GET_CONTENT_POLICY, get_policy, "Get the org's content policy");
    api.add(wire::SET_CONTENT_POLICY, set_policy, "Replace the org's content policy")
        .consumes::<ContentPolicy>(JSON)
        .consumes::<String>("application/yaml");

    let mut api = routes.group("operations");
    api.add(wire::LIST_AUDIT, list_audit, "List the org's audit trail, oldest first");
}

async fn get_org(service: Service, Auth(caller): Auth) -> ApiResult<Json<Org>> {
    Ok(Json(orgs::get_own(&service, &caller).await?.into()))
}

async fn update_org(service: Service, Auth(caller): Auth, Body(body): Body<OrgRequest>) -> ApiResult<Json<Org>> {
    Ok(Json(orgs::set_settings(&service, &caller, body.into()).await?.into()))
}

async fn erase_own_org(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ErasureRequest>,
) -> ApiResult<Accepted<Org>> {
    Ok(Accepted::new(Org::from(orgs::erase_own(&service, &caller, &body.org_id).await?)))
}

async fn get_usage(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(UsageParams, PageParams)>,
) -> ApiResult<List<Usage>> {
    usage_reply(orgs::list_usage(&service, &caller, &params.days()?, &page.or_limit(10_000)?).await?, params.format)
}

async fn export_org(service: Service, Auth(caller): Auth) -> ApiResult<HttpResponse> {
    Ok(export_file(HttpResponse::Ok(), &service, &caller).await?)
}

async fn create_org(service: Service, _: Admin, Body(body): Body<NewOrgRequest>) -> ApiResult<Created<CreatedOrg>> {
    let id = OrgId::parse("org_id", &body.org_id)?;
    let owner = body.owner_email.as_deref().map(people::email).transpose()?;
    let org = orgs::change(&service, &id, OrgChange::Create(body.quotas.unwrap_or_default().parse()?)).await?.into();
    let invited = match owner {
        Some(email) => Some(
            identity::invite_as_operator(&service, &id, Invitee { email, role: Role::Owner, days: None }).await?.into(),
        ),
        None => None,
    };
    Ok(Created::new(CreatedOrg { org, invited }))
}

async fn list_orgs(service: Service, _: Admin, Params(page): Params<PageParams>) -> ApiResult<List<Org>> {
    let limit = limits::count("limit", page.limit, 1_000, PAGE_ITEMS_MAX)?;
    let after = hex::decode(page.cursor.unwrap_or_default()).ok().and_then(|name| String::from_utf8(name).ok());
    let after = after.filter(|name| !name.contains('\0')).ok_or_else(cg_domain::core::paging::unreadable_cursor)?;
    let mut orgs = orgs::list(&service, &after, limit + 1).await?;
    let is_more = orgs.len() > limit;
    orgs.truncate(limit);
    let next = orgs.last().filter(|_| is_more).map(|(org, _)| hex::encode(org.id.as_str()));
    Ok(List::with_cursor(orgs.into_iter().map(Org::from), next))
}

async fn show_org(service: Service, _: Admin, OrgInPath(id): OrgInPath) -> ApiResult<Json<Org>> {
    Ok(Json(orgs::get(&service, &id).await?.into()))
}

async fn limit_org(
    service: Service,
    _: Admin,
    OrgInPath(id): OrgInPath,
    Body(body): Body<QuotaRequest>,
) -> ApiResult<Json<Org>> {
    Ok(Json(orgs::change(&service, &id, OrgChange::Limit(body.parse()?)).await?.into()))
}

async fn suspend_org(service: Service, _: Admin, OrgInPath(id): OrgInPath) -> ApiResult<Json<Org>> {
    Ok(Json(orgs::change(&service, &id, OrgChange::Suspend).await?.into()))
}

async fn resume_org(service: Service, _: Admin, OrgInPath(id): OrgInPath) -> ApiResult<Json<Org>> {
    Ok(Json(orgs::change(&service, &id, OrgChange::Resume).await?.into()))
}

async fn erase_org(service: Service, _: Admin, OrgInPath(id): OrgInPath) -> ApiResult<Accepted<Org>> {
    Ok(Accepted::new(Org::from(orgs::change(&service, &id, OrgChange::Erase).await?)))
}

async fn invite_to_org(
    service: Service,
    _: Admin,
    OrgInPath(id): OrgInPath,
    Body(body): Body<InvitationRequest>,
) -> ApiResult<Created<Invited>> {
    Ok(Created::new(Invited::from(identity::invite_as_operator(&service, &id, body.into()).await?)))
}

async fn all_usage(
    service: Service,
    _: Admin,
    ParamGroups((only, params, page)): ParamGroups<(OrgParams, UsageParams, PageParams)>,
) -> ApiResult<List<Usage>> {
    let org = only.org_id.map(|name| OrgId::parse("org_id", &name)).transpose()?;
    usage_reply(
        orgs::list_all_usage(&service, org.as_ref(), &params.days()?, &page.or_limit(10_000)?).await?,
        params.format,
    )
}

async fn import_org(
    service: Service,
    _: Admin,
    Params(params): Params<RestoreParams>,
    file: web::Payload,
) -> ApiResult<Json<Imported>> {
    let mut file = file.map_err(|_| Code::InvalidExport.because("the upload broke off; nothing was imported"));
    let outcome = orgs::import(&service, &mut file, params.merge == Some(Flag(true)), params.grants).await;
    // A client that is still sending would get a broken connection in place of the refusal.
    while let Ok(Ok(Some(_))) = tokio::time::timeout(std::time::Duration::from_secs(5), file.try_next()).await {}
    Ok(Json(outcome?.into()))
}

async fn get_policy(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<PolicyParams>,
) -> ApiResult<Json<PolicyVersion>> {
    Ok(Json(orgs::get_content_policy(&service, &caller, params.hash).await?.into()))
}

async fn set_policy(service: Service, Auth(caller): Auth, Text(body): Text) -> ApiResult<Json<PolicyVersion>> {
    Ok(Json(orgs::set_content_policy(&service, &caller, body).await?.into()))
}

async fn list_audit(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((order, page)): ParamGroups<(AuditParams, PageParams)>,
) -> ApiResult<List<Audit>> {
    let page =
        orgs::list_audit_entries(&service, &caller, order.newest_first == Some(Flag(true)), &page.or_limit(1_000)?)
            .await?;
    Ok(List::page(page, Audit::from))
}

fn usage_reply(
    page: cg_domain::core::paging::Page<cg_domain::orgs::KeyUsage>,
    format: Option<UsageFormat>,
) -> ApiResult<List<Usage>> {
    Ok(match format {
        Some(UsageFormat::Csv) => List::csv(Usage::csv(page.items.into_iter().map(Into::into))?, page.next),
        None | Some(UsageFormat::Json) => List::page(page, Usage::from),
    })
}
