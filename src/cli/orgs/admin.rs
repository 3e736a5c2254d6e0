//! `cg admin`: the operator's commands.

use std::{thread::sleep, time::Duration};

use anyhow::Result;
use cg_domain::{core::ids::OrgId, orgs::OrgStatus};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{settings, usage::Usage};
use crate::{
    cli::{
        connection::connect,
        identity::people::{self, Invitee},
        options::confirm,
        output::{Output, facts, line, note, say},
    },
    client::Client,
    wire::{
        ADMIN_CREATE_ORG, ADMIN_ERASE_ORG, ADMIN_GET_ORG, ADMIN_INVITE_TO_ORG, ADMIN_LIST_ORGS, ADMIN_RESUME_ORG,
        ADMIN_SET_ORG_QUOTAS, ADMIN_SUSPEND_ORG, CreatedOrg, HEALTH, NewOrgRequest, Org, PageParams, QuotaRequest,
        ROTATE_SIGNING_KEYS, SigningRotationRequest, parse_amount,
    },
};

#[derive(Args)]
pub struct Quotas {
    /// The most memories, or `none` for no limit
    #[arg(long, value_parser = parse_amount)]
    memories: Option<i64>,
    /// The most bytes of memories and sessions, such as 500MB or 2GiB
    #[arg(long, value_parser = parse_amount)]
    bytes: Option<i64>,
    /// The most agents, with people
    #[arg(long, value_parser = parse_amount)]
    agents: Option<i64>,
    /// The most requests a minute, of all its keys together
    #[arg(long, value_parser = parse_amount)]
    requests_per_minute: Option<i64>,
}

impl Quotas {
    fn request(self) -> QuotaRequest {
        let Self { memories, bytes, agents, requests_per_minute } = self;
        QuotaRequest { memories, bytes, agents, requests_per_minute }
    }
}

#[derive(Subcommand)]
pub enum Admin {
    /// Create an org
    Create {
        org: String,
        /// Invite this address as its owner
        #[arg(long, value_name = "EMAIL")]
        owner: Option<String>,
        #[command(flatten)]
        quotas: Quotas,
    },
    /// List all orgs
    List,
    /// Show an org
    Show { org: String },
    /// Set an org's quotas. Those not named stay as they are
    Limit {
        org: String,
        #[command(flatten)]
        quotas: Quotas,
    },
    /// Suspend an org. It can still export its data
    Suspend { org: String },
    /// Lift a suspension
    Resume { org: String },
    /// Erase an org and all that it holds, for good
    Erase {
        org: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Invite a person to an org, or let one of its people choose a new password
    Invite {
        org: String,
        #[command(flatten)]
        invitee: Invitee,
    },
    /// Show each org's usage by day
    Usage {
        /// Only this org
        #[arg(long)]
        org: Option<String>,
        #[command(flatten)]
        usage: Usage,
    },
    /// Sign tokens and checkpoints with new keys from now on
    RotateKeys {
        /// Also end every token that is out
        #[arg(long)]
        end_tokens: bool,
    },
}

/// The name is not checked here, so that the service says what is wrong with it.
pub fn org_id(name: &str) -> OrgId {
    OrgId::stored(name)
}

impl Admin {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?.into_operator()?;
        let reply = match self {
            Self::Show { org } => client.call(ADMIN_GET_ORG).id(org_id(&org)).send()?,
            Self::Limit { org, quotas } => {
                client.call(ADMIN_SET_ORG_QUOTAS).id(org_id(&org)).json(&quotas.request()).send()?
            }
            Self::Suspend { org } => client.call(ADMIN_SUSPEND_ORG).id(org_id(&org)).send()?,
            Self::Resume { org } => client.call(ADMIN_RESUME_ORG).id(org_id(&org)).send()?,
            Self::Erase { org, yes } => return erase(&client, &org, yes, out),
            Self::Create { org, owner, quotas } => {
                let body = NewOrgRequest { org_id: org, owner_email: owner, quotas: Some(quotas.request()) };
                return out.show(&client.call(ADMIN_CREATE_ORG).json(&body).send()?, |CreatedOrg { org, invited }| {
                    say!("Created {}.", line(org.org_id.as_str()))?;
                    invited.map_or(Ok(()), |invited| people::invited(&invited, &client.url))
                });
            }
            Self::List => {
                return out.list(
                    &client.call(ADMIN_LIST_ORGS).all_pages(PageParams::default())?,
                    "No orgs.",
                    |org: Org| {
                        let [memories, bytes, agents] = settings::amounts(&org);
                        let facts =
                            facts(&[&org.status, &format!("{memories} memories"), &bytes, &format!("{agents} agents")]);
                        say!("{}  {facts}", line(org.org_id.as_str()))
                    },
                );
            }
            Self::Invite { org, invitee } => {
                let reply = client.call(ADMIN_INVITE_TO_ORG).id(org_id(&org)).json(&invitee.request()).send()?;
                return out.show(&reply, |invited| people::invited(&invited, &client.url));
            }
            Self::Usage { org, usage } => return usage.of_all_orgs(&client, org, out),
            Self::RotateKeys { end_tokens } => {
                client
                    .call(ROTATE_SIGNING_KEYS)
                    .json(&SigningRotationRequest { end_tokens: Some(end_tokens) })
                    .send()?;
                return out.report(&json!({ "rotated": true }), || say!("Rotated the signing keys."));
            }
        };
        out.show(&reply, |org| settings::describe(&org))
    }
}

/// Waits until the org is gone from the tables and from Meilisearch.
fn erase(client: &Client, org: &str, yes: bool, out: Output) -> Result<()> {
    let held = client.call(ADMIN_GET_ORG).id(org_id(org)).send()?.parse()?.holdings;
    confirm(yes, &format!("{} memories and all else that this org holds", held.memories), org)?;
    let mut reply = client.call(ADMIN_ERASE_ORG).id(org_id(org)).send()?;
    while reply.parse()?.status == OrgStatus::Erasing {
        sleep(Duration::from_millis(200));
        reply = client.call(ADMIN_GET_ORG).id(org_id(org)).send()?;
    }
    // Other orgs' writes can keep the index behind indefinitely, so the wait is limited to 30 seconds.
    let is_behind = || anyhow::Ok(client.call(HEALTH).send()?.parse()?.search_index.is_behind());
    for _ in 0..150 {
        if !is_behind()? {
            break;
        }
        sleep(Duration::from_millis(200));
    }
    if is_behind()? {
        note("Meilisearch is behind or away. It drops the org's words as it catches up.");
    }
    out.show(&reply, |org: Org| say!("Erased {}.", line(org.org_id.as_str())))
}
