//! The org's people, invitations and agents.

use cg_domain::{
    core::ids::AgentId,
    identity::{
        agent::{AgentStatus, Sponsor},
        keys::KeyScope,
    },
};
use cg_service::identity;

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "team.html")]
struct Team<'a> {
    ctx: &'a PageContext,
    people: Vec<wire::Person>,
    invitations: Vec<wire::Invitation>,
    agents: Vec<wire::Agent>,
    next: Option<String>,
}

pub const INVITATION: &str = "The invitation, which they enter at /console/sign-in?with=invitation";

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let invitations = convert_all(identity::list_invitations(service, caller).await?);
    let Page { mut items, next } = identity::list_agents(service, caller, &ctx.page(100)?).await?;
    items.retain(|agent| agent.role.is_none() && agent.status != AgentStatus::Deleted);
    render(Team {
        ctx,
        people: convert_all(identity::list_people(service, caller, &first_page(1_000)).await?.items),
        invitations,
        agents: convert_all(items),
        next: ctx.next_page(&next),
    })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    caller.must_have(KeyScope::Manage)?;
    let set_status = async |status| {
        identity::set_agent_status(service, caller, form.id()?, status, "manual").await.map(|_| ActionOutcome::Stay)
    };
    let ask = async |verb: &str, effect: &str| {
        Ok(ActionOutcome::Confirm(format!("{verb} {}? {effect}", ctx.names().await?.of(form.id::<AgentId>()?))))
    };
    match action {
        "invite" => {
            let request: wire::InvitationRequest = form.request(&["role"], json!({ "email": form.get("email") }))?;
            Ok(ActionOutcome::ShowSecret(
                INVITATION,
                wire::Invited::from(identity::invite(service, caller, request.into()).await?).invitation,
            ))
        }
        "withdraw" if ctx.is_confirmed() => {
            identity::withdraw_invitation(service, caller, form.id()?).await.map(|()| ActionOutcome::Stay)
        }
        "withdraw" => Ok(ActionOutcome::Confirm("Withdraw this invitation?".into())),
        "role" if !ctx.is_confirmed() && ctx.is_me(&form.id()?) => {
            Ok(ActionOutcome::Confirm("Change your own role? You may not be able to change it back.".into()))
        }
        "role" if !ctx.is_confirmed() && form.is("role", "owner") => {
            ask("Give ownership to", "An owner can export every private memory, and erase the org.").await
        }
        "role" => {
            identity::set_role(service, caller, form.id()?, form.get("role").parse()?).await?;
            Ok(if ctx.is_me(&form.id()?) {
                ActionOutcome::Redirect("/console?done=role".into())
            } else {
                ActionOutcome::Stay
            })
        }
        "register" => {
            let request: wire::RegisterRequest =
                form.request(&[], json!({ "name": form.get("name"), "org_id": caller.org.id }))?;
            let sponsor = Sponsor::Member(caller.principal(), caller.key.clone());
            Ok(ActionOutcome::ShowSecret(
                "The new agent's API key",
                identity::register_agent(service, sponsor, request.into()).await?.api_key,
            ))
        }
        "wake" => set_status(AgentStatus::Active).await,
        "suspend" if ctx.is_confirmed() => set_status(AgentStatus::Suspended).await,
        "suspend" => ask("Suspend", "Their keys stop working until they are woken.").await,
        "delete" if ctx.is_confirmed() => set_status(AgentStatus::Deleted).await,
        "delete" => ask("Remove", "Their keys end for good. What they stored stays.").await,
        _ => no_action(ctx, action).await,
    }
}
