//! `cg people`.

use anyhow::{Context, Result};
use cg_domain::{
    core::ids::{AgentId, InvitationId},
    identity::people::Role,
};
use clap::{Args, Subcommand};
use console::style;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, first_items},
        output::{Output, day, facts, line, note, say},
    },
    client::Client,
    wire::{
        Agent, CREATE_INVITATION, DELETE_AGENT, Invitation, InvitationRequest, Invited, LIST_INVITATIONS, LIST_PEOPLE,
        Person, RoleRequest, SET_ROLE, WITHDRAW_INVITATION,
    },
};

#[derive(Args)]
pub struct Invitee {
    email: String,
    /// viewer, member, admin or owner
    #[arg(long, default_value = "member")]
    role: Role,
    /// How many days the invitation lasts
    #[arg(long, default_value_t = 7)]
    days: u32,
}

impl Invitee {
    pub fn request(self) -> InvitationRequest {
        InvitationRequest { email: self.email, role: Some(self.role), expires_in_days: Some(self.days.into()) }
    }
}

#[derive(Subcommand)]
pub enum People {
    /// List your org's people
    List(CursorPaging),
    /// Invite a person, and print the command with which they join
    Invite(Invitee),
    /// List the invitations that are open
    Invitations,
    /// Withdraw an invitation
    Withdraw { id: InvitationId },
    /// Change a person's role
    Role {
        /// Their address or agent id
        person: String,
        /// viewer, member, admin or owner
        role: Role,
    },
    /// Remove a person. Their keys end, and their memories stay
    Remove {
        /// Their address or agent id
        person: String,
    },
}

impl People {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let describe =
            |it: Person| say!("{}  {}", line(&it.name), facts(&[&it.email, &it.role, &it.status, &it.agent_id]));
        match self {
            Self::List(paging) => {
                out.list(&client.call(LIST_PEOPLE).query(&paging.params()).send()?, "No people.", describe)
            }
            Self::Invite(invitee) => out
                .show(&client.call(CREATE_INVITATION).json(&invitee.request()).send()?, |it| invited(&it, &client.url)),
            Self::Invitations => {
                out.list(&client.call(LIST_INVITATIONS).send()?, "No invitations.", |it: Invitation| {
                    say!(
                        "{}  {}",
                        line(&it.email),
                        facts(&[&it.role, &format!("until {}", day(it.expires_at)), &it.invitation_id])
                    )
                })
            }
            Self::Withdraw { id } => {
                client.call(WITHDRAW_INVITATION).id(id).send()?;
                out.report(&json!({ "invitation_id": id, "withdrawn": true }), || say!("Withdrew {id}."))
            }
            Self::Role { person, role } => {
                let reply = client.call(SET_ROLE).id(find(&client, &person)?).json(&RoleRequest { role }).send()?;
                note("A key never gains a scope, so for a higher role they run `cg auth login` again.");
                out.show(&reply, describe)
            }
            Self::Remove { person } => {
                let reply = client.call(DELETE_AGENT).id(find(&client, &person)?).send()?;
                out.show(&reply, |it: Agent| {
                    say!(
                        "Removed {}. An owner can erase what they stored: cg agents erase {}",
                        line(&it.name),
                        it.agent_id
                    )
                })
            }
        }
    }
}

fn find(client: &Client, name: &str) -> Result<AgentId> {
    let people = client.call(LIST_PEOPLE).query(&first_items(10_000)).send()?.parse()?;
    let is_meant = |it: &&Person| it.email == name.trim().to_lowercase() || it.agent_id.to_string() == name;
    Ok(people
        .iter()
        .find(is_meant)
        .with_context(|| format!("nobody in your org is {name}; see `cg people list`"))?
        .agent_id)
}

pub fn invited(Invited { details, invitation }: &Invited, url: &str) -> Result<()> {
    let Invitation { org_id, email, role, expires_at, .. } = details;
    say!(
        "Invited {} to {} as {role}, until {}. Send them this; it works once:",
        line(email),
        line(org_id.as_str()),
        day(*expires_at)
    )?;
    say!("\n  cg auth join {} --url {url}\n", style(invitation).bold())
}
