//! The org's people, invitations and agents.

use cg_domain::{
    core::ids::AgentId,
    identity::{
        agent::{AgentStatus, Sponsor},
        keys::KeyScope,
    },
};
use cg_service::identity;

use super::prelude::*;

#[derive(Template)]
#[template(path = "team.html")]
struct Team<'a> {
    v: &'a Visit,
    people: Vec<wire::Person>,
    invitations: Vec<wire::Invitation>,
    agents: Vec<wire::Agent>,
    next: Option<String>,
}

pub const INVITATION: &str = "The invitation, which they enter at /console/sign-in?with=invitation";

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    let invitations = shown(identity::list_invitations(service, caller).await?);
    let Page { mut items, next } = identity::list_agents(service, caller, &v.page(100)?).await?;
    items.retain(|agent| agent.role.is_none() && agent.status != AgentStatus::Deleted);
    render(Team {
        v,
        people: shown(identity::list_people(service, caller, &first(1_000)).await?.items),
        invitations,
        agents: shown(items),
        next: v.next_page(&next),
    })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let caller = v.caller()?;
    let form = &v.form;
    caller.must_have(KeyScope::Manage)?;
    let set_status = async |status| {
        identity::set_agent_status(service, caller, form.id()?, status, "manual").await.map(|_| Done::Stay)
    };
    let ask = async |verb: &str, effect: &str| {
        Ok(Done::Ask(format!("{verb} {}? {effect}", v.names().await?.of(form.id::<AgentId>()?))))
    };
    match action {
        "invite" => {
            let request: wire::InvitationRequest = form.request(&["role"], json!({ "email": form.get("email") }))?;
            Ok(Done::Reveal(
                INVITATION,
                wire::Invited::from(identity::invite(service, caller, request.into()).await?).invitation,
            ))
        }
        "withdraw" if v.is_confirmed() => {
            identity::withdraw_invitation(service, caller, form.id()?).await.map(|()| Done::Stay)
        }
        "withdraw" => Ok(Done::Ask("Withdraw this invitation?".into())),
        "role" if !v.is_confirmed() && v.is_me(&form.id()?) => {
            Ok(Done::Ask("Change your own role? You may not be able to change it back.".into()))
        }
        "role" if !v.is_confirmed() && form.is("role", "owner") => {
            ask("Give ownership to", "An owner can export every private memory, and erase the org.").await
        }
        "role" => {
            identity::set_role(service, caller, form.id()?, form.get("role").parse()?).await?;
            Ok(if v.is_me(&form.id()?) { Done::Go("/console?done=role".into()) } else { Done::Stay })
        }
        "register" => {
            let request: wire::RegisterRequest =
                form.request(&[], json!({ "name": form.get("name"), "org_id": caller.org.id }))?;
            let sponsor = Sponsor::Member(caller.principal(), caller.key.clone());
            Ok(Done::Reveal(
                "The new agent's API key",
                identity::register_agent(service, sponsor, request.into()).await?.api_key,
            ))
        }
        "wake" => set_status(AgentStatus::Active).await,
        "suspend" if v.is_confirmed() => set_status(AgentStatus::Suspended).await,
        "suspend" => ask("Suspend", "Their keys stop working until they are woken.").await,
        "delete" if v.is_confirmed() => set_status(AgentStatus::Deleted).await,
        "delete" => ask("Remove", "Their keys end for good. What they stored stays.").await,
        _ => no_action(v, action).await,
    }
}
