//! `cg people`.

use anyhow::{Context, Result};
use cg_domain::{
    ids::{AgentId, InvitationId},
    people::Role,
};
use clap::{Args, Subcommand};
use console::style;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    cli::{
        connection::connect,
        options::CursorPaging,
        output::{Output, day, facts, line, note, say},
    },
    client::Client,
    wire::{Agent, Invitation, Invited, Person},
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
    pub fn fields(&self) -> Value {
        json!({ "email": self.email, "role": self.role, "expires_in_days": self.days })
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
            Self::List(paging) => out.list(&client.page("/v1/people", &paging.fields())?, "No people.", describe),
            Self::Invite(invitee) => {
                out.show(&client.post("/v1/invitations", &invitee.fields())?, |it| invited(&it, &client.url))
            }
            Self::Invitations => out.list(&client.get("/v1/invitations")?, "No invitations.", |it: Invitation| {
                say!(
                    "{}  {}",
                    line(&it.email),
                    facts(&[&it.role, &format!("until {}", day(it.expires_at)), &it.invitation_id])
                )
            }),
            Self::Withdraw { id } => {
                client.delete(&format!("/v1/invitations/{id}"))?;
                out.show(&json!({ "invitation_id": id, "withdrawn": true }), |_: Value| say!("Withdrew {id}."))
            }
            Self::Role { person, role } => {
                let reply =
                    client.patch(&format!("/v1/people/{}", find(&client, &person)?), &json!({ "role": role }))?;
                note("A key never gains a scope, so for a higher role they run `cg auth login` again.");
                out.show(&reply, describe)
            }
            Self::Remove { person } => {
                let reply = client.delete(&format!("/v1/agents/{}", find(&client, &person)?))?;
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
    let people = Vec::<Person>::deserialize(client.get("/v1/people?limit=10000")?)?;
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
