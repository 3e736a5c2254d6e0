//! The operator's page of orgs.

use cg_domain::{
    Code,
    core::ids::OrgId,
    identity::people::{self, Role},
};
use cg_service::{
    identity::{self, Invitee},
    orgs::{self, OrgChange},
};

use crate::server::console::pages::{identity::people::invitation_receipt, prelude::*};

const ORGS_PER_PAGE: usize = 50;

#[derive(Template)]
#[template(path = "orgs.html")]
struct Orgs<'a> {
    ctx: &'a PageContext,
    list: Listing<wire::Org>,
}

/// Each quota's field, label and value. The value is empty for no limit.
fn quota_fields(quotas: &wire::Quotas) -> [(&'static str, &'static str, String); 4] {
    [
        ("memories", "Memories", quotas.memories),
        ("bytes", "Bytes", quotas.bytes),
        ("agents", "Agents", quotas.agents),
        ("requests_per_minute", "Requests a minute", quotas.requests_per_minute),
    ]
    .map(|(name, label, most)| (name, label, if most < 0 { String::new() } else { most.to_string() }))
}

fn describe_quotas(quotas: &wire::Quotas) -> String {
    quota_fields(quotas)
        .map(|(_, label, most)| format!("{}: {}", label.to_lowercase(), most.if_empty("no limit")))
        .join(", ")
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    ctx.must_be_operator()?;
    let fetch = async |after: String| {
        let mut orgs: Vec<wire::Org> = convert_all(orgs::list(&ctx.service, &after, ORGS_PER_PAGE + 1).await?);
        let has_more = orgs.len() > ORGS_PER_PAGE;
        orgs.truncate(ORGS_PER_PAGE);
        let next = orgs.last().filter(|_| has_more).map(|org| org.org_id.to_string());
        Ok((orgs, next))
    };
    let keep = |org: &wire::Org| ctx.matches(&[org.org_id.as_str()], org.status.as_str());
    render(Orgs { ctx, list: Listing::scan(ctx, ORGS_PER_PAGE, fetch, keep).await? })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    ctx.must_be_operator()?;
    let service = &ctx.service;
    let form = &ctx.form;
    if action == "create" {
        let org = OrgId::parse("org", form.get("org"))?;
        let email = people::email(form.get("email"))?;
        orgs::change(service, &org, OrgChange::Create(Default::default())).await?;
        return invite(ctx, &org, email, Role::Owner).await;
    }
    let id = OrgId::parse("org", form.get("id"))?;
    let org = wire::Org::from(orgs::get(service, &id).await?);
    let change = async |change| orgs::change(service, &id, change).await.map(wire::Org::from);
    match action {
        "invite" => invite(ctx, &id, people::email(form.get("email"))?, form.get("role").parse()?).await,
        "limit" => {
            ctx.must_be_unchanged(&describe_quotas(&org.quotas))?;
            let amount = |name| {
                let typed = form.given(name).map_or(Ok(wire::UNLIMITED), wire::parse_amount);
                typed
                    .map(|it| (name, it))
                    .map_err(|problem| Code::InvalidValue.at(name, format!("is no amount: {problem}")))
            };
            let amounts =
                quota_fields(&org.quotas).into_iter().map(|(name, ..)| amount(name)).collect::<Result<Vec<_>>>()?;
            let request: wire::QuotaRequest = form.request(&[], amounts.into_iter().collect())?;
            let quotas = change(OrgChange::Limit(request.parse()?)).await?.quotas;
            done(format!("The quotas of {id} are now {}.", describe_quotas(&quotas)))
        }
        "resume" => done(format!("{id} is now {}.", change(OrgChange::Resume).await?.status)),
        "suspend" => {
            let effect = "Until you resume it, its members can only export its data, revoke keys and see its usage.";
            ctx.confirm(Question::new(format!("Suspend {id}?")).effect(effect))?;
            done(format!("{id} is now {}.", change(OrgChange::Suspend).await?.status))
        }
        "erase" => {
            ctx.confirm(super::settings::erasure_question(&org))?;
            change(OrgChange::Erase).await?;
            done(format!("The keys of {id} no longer work, and its data is being erased."))
        }
        _ => no_action(ctx, action).await,
    }
}

async fn invite(ctx: &PageContext, org: &OrgId, email: String, role: Role) -> Acted {
    invitation_receipt(ctx, identity::invite_as_operator(&ctx.service, org, Invitee { email, role, days: None }).await?)
        .done()
}
