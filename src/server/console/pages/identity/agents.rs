//! The org's agents: registering, suspending and removing them.

use cg_domain::{
    core::ids::AgentId,
    identity::{
        agent::{Agent, AgentStatus, Sponsor},
        keys::KeyScope,
    },
};
use cg_service::identity;

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "team_agents.html")]
struct Agents<'a> {
    ctx: &'a PageContext,
    list: Listing<Agent>,
    names: Names,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    caller.must_have(KeyScope::Manage)?;
    let fetch = async |page| identity::list_agents(&ctx.service, caller, &page).await;
    let keep = |agent: &Agent| {
        agent.role.is_none()
            && agent.status != AgentStatus::Deleted
            && ctx.matches(&[&agent.name], agent.status.as_str())
    };
    render(Agents { ctx, list: Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await?, names: Names::load(ctx).await? })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let caller = ctx.caller()?;
    caller.must_have(KeyScope::Manage)?;
    if action != "register" {
        return set_status(ctx, action).await;
    }
    let request: wire::RegisterRequest =
        ctx.form.request(&[], json!({ "name": ctx.form.get("name"), "org_id": caller.org.id }))?;
    let sponsor = Sponsor::Member(caller.principal(), caller.key.clone());
    let registered = identity::register_agent(&ctx.service, sponsor, request.into()).await?;
    Receipt::new(format!("Registered {}. This is its API key.", registered.agent.name))
        .with_secret(registered.api_key)
        .done()
}

/// For an agent or a person.
pub async fn set_status(ctx: &PageContext, action: &str) -> Acted {
    let (status, past_tense) = match action {
        "wake" => (AgentStatus::Active, "Reactivated"),
        "suspend" => (AgentStatus::Suspended, "Suspended"),
        "delete" => (AgentStatus::Deleted, "Removed"),
        _ => return no_action(ctx, action).await,
    };
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id: AgentId = ctx.form.id()?;
    let names = Names::load(ctx).await?;
    let name = names.of(id);
    if names.member(id).is_some_and(|agent| agent.status == status) {
        return refuse(format!("{name} is {status} already"));
    }
    let keys = identity::list_keys(service, caller, Some(id)).await?.len();
    let invitations = identity::list_invitations(service, caller).await?;
    let invited = invitations.iter().filter(|it| it.invited_by == Some(id)).count();
    let question = match status {
        AgentStatus::Active => None,
        AgentStatus::Suspended => Some(
            Question::new(format!("Suspend {name}?"))
                .effect("They cannot use the service until they are reactivated.")
                .counting(keys, "key", "{} will stop working meanwhile."),
        ),
        AgentStatus::Deleted => Some(
            Question::new(format!("Remove {name} for good?"))
                .effect("What they stored stays. Their watches, webhooks and follows end.")
                .counting(keys, "key", "{} will be revoked."),
        ),
    };
    if let Some(question) = question {
        ctx.confirm(question.counting(invited, "open invitation", "{} that they made will be withdrawn."))?;
    }
    identity::set_agent_status(service, caller, id, status, "manual").await?;
    done(format!("{past_tense} {name}."))
}
