//! The org's people, their roles and their invitations.

use cg_domain::{
    core::ids::{AgentId, InvitationId},
    identity::{keys::KeyScope, people::Role},
};
use cg_service::identity::{self, Invited};

use crate::server::{console::pages::prelude::*, request::base_url};

const PEOPLE_MAX: usize = 10_000;

enum Row {
    Member(wire::Person),
    Invited(wire::Invitation),
}

#[derive(Template)]
#[template(path = "people.html")]
struct People<'a> {
    ctx: &'a PageContext,
    list: Listing<Row>,
    /// The roles that the visitor may give.
    roles: Vec<Role>,
    owners: usize,
}

impl People<'_> {
    fn outranks(&self, role: &Role) -> bool {
        *role != Role::Owner || self.ctx.is_owner()
    }

    /// The last owner must stay one.
    fn may_change(&self, person: &wire::Person) -> bool {
        self.outranks(&person.role)
            && !(person.role == Role::Owner && self.owners < 2 && self.ctx.is_me(&person.agent_id))
    }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let invitations = identity::list_invitations(service, caller).await?.into_iter().map(|it| Row::Invited(it.into()));
    let people: Vec<wire::Person> =
        convert_all(identity::list_people(service, caller, &first_page(PEOPLE_MAX)).await?.items);
    let owners = people.iter().filter(|it| it.role == Role::Owner && it.status.as_str() == "active").count();
    let list =
        Listing::of_all(ctx, invitations.chain(people.into_iter().map(Row::Member)).collect(), |row| match row {
            Row::Member(it) => ctx.matches(&[&it.name, &it.email, it.role.as_str()], it.status.as_str()),
            Row::Invited(it) => ctx.matches(&[&it.email, it.role.as_str()], "invited"),
        })?;
    let roles = Role::ALL.iter().copied().filter(|role| caller.must_be_able_to_give(*role).is_ok()).collect();
    render(People { ctx, list, roles, owners })
}

/// Says all that the invited person needs to know, since nothing is sent to them.
pub fn invitation_receipt(ctx: &PageContext, Invited { invitation, code, is_reset }: Invited) -> Receipt {
    let email = &invitation.email;
    let org = &invitation.org;
    let purpose = match is_reset {
        true => format!("{email} is a member of the org “{org}”, and can choose a new password with this code."),
        false => format!("Invited {email} to the org “{org}” as {}.", invitation.role),
    };
    let page = format!("{}{}?with=invitation", base_url(&ctx.service, &ctx.request), sign_in::PATH);
    let until = invitation.expires_at.day();
    Receipt::new(format!("{purpose} No email is sent: give them the code, to enter at {page} by {until}."))
        .with_secret(code)
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    caller.must_have(KeyScope::Manage)?;
    match action {
        "invite" => {
            let request: wire::InvitationRequest = form.request(&["role"], json!({ "email": form.get("email") }))?;
            let email = form.get("email").trim().to_lowercase();
            let open = identity::list_invitations(service, caller).await?;
            if let Some(earlier) = open.iter().find(|it| it.email == email) {
                caller.must_outrank(Some(earlier.role))?;
                let effect = format!("The code that invites them as {} will stop working.", earlier.role);
                ctx.confirm(Question::new(format!("Replace the invitation of {email}?")).effect(effect))?;
            }
            invitation_receipt(ctx, identity::invite(service, caller, request.into()).await?).done()
        }
        "withdraw" => {
            let id = form.id()?;
            let open = identity::list_invitations(service, caller).await?;
            let email = open.into_iter().find(|it| it.id == id).ok_or_else(InvitationId::not_found)?.email;
            ctx.confirm(
                Question::new(format!("Withdraw the invitation of {email}?")).effect("Its code will stop working."),
            )?;
            identity::withdraw_invitation(service, caller, id).await?;
            done(format!("Withdrew the invitation of {email}."))
        }
        "role" => set_role(ctx, form.id()?, form.get("role").parse()?).await,
        _ => super::agents::set_status(ctx, action).await,
    }
}

async fn set_role(ctx: &PageContext, id: AgentId, role: Role) -> Acted {
    let names = Names::load(ctx).await?;
    let name = names.of(id);
    let before = names.member(id).and_then(|agent| agent.role).ok_or_else(AgentId::not_found)?;
    ctx.must_be_unchanged(before.as_str())?;
    if role == before {
        return refuse(format!("the role of {name} is {role} already"));
    }
    if ctx.is_me(&id) || role == Role::Owner {
        let question = Question::new(format!("Change the role of {name} from {before} to {role}?"))
            .effect_if(ctx.is_me(&id), "You may not be able to change your own role back.")
            .effect_if(role == Role::Owner, "An owner can export every private memory, and erase the org.");
        ctx.confirm(question)?;
    }
    identity::set_role(&ctx.service, ctx.caller()?, id, role).await?;
    let keys = if role > before { "Their API keys gain no scopes." } else { "It limits their API keys too." };
    let receipt = Receipt::new(format!("The role of {name} is now {role}, also where they are signed in. {keys}"));
    if ctx.is_me(&id) { receipt.go_to("/console").done() } else { receipt.done() }
}
