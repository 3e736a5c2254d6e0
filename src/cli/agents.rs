//! `cg agents`, `cg keys` and `cg org`.

use anyhow::Result;
use cg_domain::{
    ids::{AgentId, KeyId},
    keys::Power,
};
use clap::{Args, Subcommand};
use console::style;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::Client,
    memories::audience,
    options::{Paging, PolicyArgs, merged},
    output::{Output, day, facts, fields, line, say},
};
use crate::api::wire::{self, Agent, Registered};

#[derive(Subcommand)]
pub enum Agents {
    /// Register an agent and print its key. The policy options set its defaults
    Register {
        name: String,
        /// The default is your own org. Another needs CG_ADMIN_KEY on a hosted service
        #[arg(long)]
        org: Option<String>,
        /// What it can do; may be repeated
        #[arg(long = "capability", value_name = "NAME")]
        capabilities: Vec<String>,
        #[command(flatten)]
        defaults: PolicyArgs,
    },
    /// List your org's agents
    List(Paging),
    /// Show the agent that you act as
    Me,
    /// Show an agent
    Show { id: AgentId },
    /// Set the policy that your stores get by default
    Defaults(PolicyArgs),
}

impl Agents {
    pub fn run(self, out: Output) -> Result<()> {
        let client = Client::connect()?;
        let reply = match self {
            Self::Register { name, org, capabilities, defaults } => {
                let org = org.map_or_else(|| client.me().map(|me| me.org_id.to_string()), Ok)?;
                let body = merged(
                    json!({ "name": name, "org_id": org, "capabilities": capabilities }),
                    defaults.fields(&client, "default_")?,
                );
                let request = client.admin_request(Method::POST, "/v1/agents/register").json(&body);
                return out.show(&client.send(request)?, |Registered { agent, api_key }| {
                    say!("Registered {} in {} as {}.", line(&agent.name), line(agent.org_id.as_str()), agent.agent_id)?;
                    say!("Its key is shown only this once:\n\n  CG_AGENT_KEY={}\n", style(api_key).bold())
                });
            }
            Self::List(paging) => {
                return out.list(&client.page("/v1/agents", &paging.fields())?, "No agents.", |agent: Agent| {
                    let capabilities = agent.capabilities.join(", ");
                    say!("{}  {}", line(&agent.name), facts(&[&agent.agent_id, &day(agent.created_at), &capabilities]))
                });
            }
            Self::Me => client.get("/v1/agents/me")?,
            Self::Show { id } => client.get(&format!("/v1/agents/{id}"))?,
            Self::Defaults(defaults) => client.patch(
                &format!("/v1/agents/{}/defaults", client.me()?.agent_id),
                &defaults.fields(&client, "default_")?,
            )?,
        };
        out.show(&reply, |agent| describe(&agent, ""))
    }
}

pub fn describe(agent: &Agent, service: &str) -> Result<()> {
    fields(&[
        ("Agent", &format!("{} ({})", agent.name, agent.agent_id)),
        ("Org", &agent.org_id),
        ("Service", &service),
        ("Can do", &agent.capabilities.join(", ")),
        ("Stores as", &audience(agent.default_visibility, &agent.default_access_list, agent.default_price)),
    ])
}

#[derive(Args)]
pub struct Org {
    /// Whether reads take in what other orgs publish or share with yours
    #[arg(long, value_name = "true|false")]
    include_other_orgs: Option<bool>,
}

impl Org {
    pub fn run(self, out: Output) -> Result<()> {
        let client = Client::connect()?;
        let reply = match self.include_other_orgs {
            Some(include) => client.patch("/v1/org", &json!({ "include_other_orgs": include }))?,
            None => client.get("/v1/org")?,
        };
        out.show(&reply, |org: wire::Org| {
            let others = if org.include_other_orgs { "included in reads" } else { "left out of reads" };
            fields(&[("Org", &org.org_id), ("Other orgs", &others)])
        })
    }
}

#[derive(Subcommand)]
pub enum Keys {
    /// Make another key for your agent, and print it. It reads and writes within your org
    Create {
        name: String,
        /// What else it may do: publish, manage
        #[arg(long, value_delimiter = ',')]
        powers: Vec<Power>,
    },
    /// List your agent's keys
    List,
    /// Revoke a key
    Revoke { id: KeyId },
}

impl Keys {
    pub fn run(self, out: Output) -> Result<()> {
        let client = Client::connect()?;
        match self {
            Self::Create { name, powers } => {
                out.show(&client.post("/v1/keys", &json!({ "name": name, "powers": powers }))?, |new: wire::NewKey| {
                    say!(
                        "Made {}. It is shown only this once:\n\n  CG_AGENT_KEY={}\n",
                        new.key.key_id,
                        style(new.api_key).bold()
                    )
                })
            }
            Self::List => out.list(&client.get("/v1/keys")?, "No keys.", |key: wire::Key| {
                let powers: Vec<_> = key.powers.iter().map(|power| power.as_str()).collect();
                say!("{}  {}", line(&key.name), facts(&[&key.key_id, &day(key.created_at), &powers.join(", ")]))
            }),
            Self::Revoke { id } => {
                client.delete(&format!("/v1/keys/{id}"))?;
                out.show(&json!({ "key_id": id, "revoked": true }), |_: Value| say!("Revoked {id}."))
            }
        }
    }
}
