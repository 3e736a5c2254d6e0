//! `cg admin`: the operator's commands.

use std::{thread::sleep, time::Duration};

use anyhow::Result;
use cg_domain::org::OrgStatus;
use clap::{Args, Subcommand};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{settings, usage::Usage};
use crate::{
    cli::{
        connection::connect,
        identity::people::{self, Invitee},
        options::confirm,
        output::{Output, facts, line, note, say},
    },
    client::Client,
    wire::{CreatedOrg, Health, Org, UNLIMITED},
};

#[derive(Args)]
pub struct Quotas {
    /// The most memories, or `none` for no limit
    #[arg(long, value_parser = amount)]
    memories: Option<i64>,
    /// The most bytes of memories and sessions, such as 500MB or 2GiB
    #[arg(long, value_parser = amount)]
    bytes: Option<i64>,
    /// The most agents, with people
    #[arg(long, value_parser = amount)]
    agents: Option<i64>,
    /// The most requests a minute, of all its keys together
    #[arg(long, value_parser = amount)]
    requests_per_minute: Option<i64>,
}

pub fn amount(text: &str) -> Result<i64, &'static str> {
    let text = text.trim().to_lowercase().replace('_', "");
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let factor: i64 = match unit.trim() {
        "none" | "unlimited" if digits.is_empty() => return Ok(UNLIMITED),
        "" | "b" => 1,
        "k" | "kb" => 1_000,
        "m" | "mb" => 1_000_000,
        "g" | "gb" => 1_000_000_000,
        "kib" => 1 << 10,
        "mib" => 1 << 20,
        "gib" => 1 << 30,
        _ => return Err("expected a whole number such as 5000, 500MB or 2GiB, or `none`"),
    };
    digits.parse().ok().and_then(|count| factor.checked_mul(count)).ok_or("expected a whole number")
}

impl Quotas {
    fn fields(&self) -> Value {
        let Self { memories, bytes, agents, requests_per_minute } = self;
        json!({ "memories": memories, "bytes": bytes, "agents": agents, "requests_per_minute": requests_per_minute })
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

pub fn org_path(org: &str, rest: &str) -> String {
    // In a path, `+` is no space.
    format!(
        "/v1/admin/orgs/{}{rest}",
        form_urlencoded::byte_serialize(org.as_bytes()).collect::<String>().replace('+', "%20")
    )
}

impl Admin {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?.into_operator()?;
        let reply = match self {
            Self::Show { org } => client.get(&org_path(&org, ""))?,
            Self::Limit { org, quotas } => client.patch(&org_path(&org, "/quotas"), &quotas.fields())?,
            Self::Suspend { org } => client.post(&org_path(&org, "/suspend"), &json!({}))?,
            Self::Resume { org } => client.post(&org_path(&org, "/resume"), &json!({}))?,
            Self::Erase { org, yes } => return erase(&client, &org, yes, out),
            Self::Create { org, owner, quotas } => {
                let body = json!({ "org_id": org, "owner_email": owner, "quotas": quotas.fields() });
                return out.show(&client.post("/v1/admin/orgs", &body)?, |CreatedOrg { org, invited }| {
                    say!("Created {}.", line(org.org_id.as_str()))?;
                    invited.map_or(Ok(()), |invited| people::invited(&invited, &client.url))
                });
            }
            Self::List => {
                return out.list(&client.all_pages("/v1/admin/orgs", &json!({}))?, "No orgs.", |org: Org| {
                    let [memories, bytes, agents] = settings::amounts(&org);
                    let facts =
                        facts(&[&org.status, &format!("{memories} memories"), &bytes, &format!("{agents} agents")]);
                    say!("{}  {facts}", line(org.org_id.as_str()))
                });
            }
            Self::Invite { org, invitee } => {
                let reply = client.post(&org_path(&org, "/invitations"), &invitee.fields())?;
                return out.show(&reply, |invited| people::invited(&invited, &client.url));
            }
            Self::Usage { org, usage } => {
                return usage.run(&client, "/v1/admin/usage", json!({ "org_id": org }), |it| it.org_id.clone(), out);
            }
            Self::RotateKeys { end_tokens } => {
                client.post("/v1/admin/signing-keys/rotate", &json!({ "end_tokens": end_tokens }))?;
                return out.show(&json!({ "rotated": true }), |_: Value| say!("Rotated the signing keys."));
            }
        };
        out.show(&reply, |org| settings::describe(&org))
    }
}

/// Waits until the org is gone from the tables and from Meilisearch.
fn erase(client: &Client, org: &str, yes: bool, out: Output) -> Result<()> {
    let held = Org::deserialize(client.get(&org_path(org, ""))?)?.holdings;
    confirm(yes, &format!("{} memories and all else that this org holds", held.memories), org)?;
    let mut reply = client.delete(&org_path(org, ""))?;
    while Org::deserialize(&reply)?.status == OrgStatus::Erasing {
        sleep(Duration::from_millis(200));
        reply = client.get(&org_path(org, ""))?;
    }
    // Other orgs' writes may keep the index behind for ever, so this wait has an end.
    let is_behind = || anyhow::Ok(Health::deserialize(client.get("/health")?)?.search_index.is_behind());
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

#[cfg(test)]
mod tests {
    use super::amount;

    #[test]
    fn amounts_take_units_and_nothing_ambiguous() {
        assert_eq!(
            ["5000", "50k", "500 MB", "2GiB", "None"].map(amount),
            [5_000, 50_000, 500_000_000, 2 << 30, -1].map(Ok)
        );
        assert!(["1,500", "1.5GB", "-1", "GB", "", "99999999999GB"].iter().all(|text| amount(text).is_err()));
    }
}
