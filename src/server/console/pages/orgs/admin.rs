//! The operator's page of orgs.

use cg_domain::{
    core::ids::OrgId,
    identity::people::{self, Role},
};
use cg_service::{
    identity::{self, Invitee},
    orgs::{self, OrgChange},
};

use crate::server::console::pages::{identity::team::INVITATION, prelude::*};

const ORGS_PER_PAGE: usize = 50;

#[derive(Template)]
#[template(path = "orgs.html")]
struct Orgs<'a> {
    ctx: &'a PageContext,
    orgs: Vec<wire::Org>,
    next: Option<String>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    ctx.must_be_operator()?;
    let orgs: Vec<wire::Org> = convert_all(orgs::list(&ctx.service, ctx.query.get("after"), ORGS_PER_PAGE).await?);
    let next = orgs.get(ORGS_PER_PAGE - 1).map(|last| ctx.url_with("after", last.org_id.as_str()));
    render(Orgs { ctx, orgs, next })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    ctx.must_be_operator()?;
    let form = &ctx.form;
    let org = OrgId::parse("org", ctx.form.get("org"))?;
    let change = match action {
        "create" => {
            let email = people::email(form.get("email"))?;
            orgs::change(&ctx.service, &org, OrgChange::Create(Default::default())).await?;
            let invited =
                identity::invite_as_operator(&ctx.service, &org, Invitee { email, role: Role::Owner, days: None })
                    .await?;
            return Ok(ActionOutcome::ShowSecret(INVITATION, wire::Invited::from(invited).invitation));
        }
        "limit" => {
            let limit = |name| form.number(name).map(|it| it.unwrap_or(wire::UNLIMITED));
            let quotas = json!({ "memories": limit("memories")?, "bytes": limit("bytes")?, "agents": limit("agents")?, "requests_per_minute": limit("rate")? });
            OrgChange::Limit(form.request::<wire::QuotaRequest>(&[], quotas)?.parse()?)
        }
        "resume" => OrgChange::Resume,
        "suspend" if ctx.is_confirmed() => OrgChange::Suspend,
        "suspend" => return Ok(ActionOutcome::Confirm(format!("Suspend {org}? It can then only export its data."))),
        "erase" if ctx.is_confirmed() => OrgChange::Erase,
        "erase" => return Ok(ActionOutcome::Confirm(format!("Erase {org} and all that it holds, for good?"))),
        _ => return no_action(ctx, action).await,
    };
    orgs::change(&ctx.service, &org, change).await.map(|_| ActionOutcome::Stay)
}
