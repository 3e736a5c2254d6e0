//! `cg agents`.

use anyhow::Result;
use cg_domain::{ids::AgentId, keys::KeyScope};
use clap::Subcommand;
use console::style;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::Client,
    memories::audience,
    options::{Paging, PolicyArgs, confirm, merged},
    output::{Output, day, facts, fields, line, say},
};
use crate::api::wire::{Agent, Registered};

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
        /// What its key may do: read, write, publish, review, manage
        #[arg(long, value_delimiter = ',')]
        scopes: Option<Vec<KeyScope>>,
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
    /// Stop an agent's keys and tokens until it is woken
    Suspend {
        id: AgentId,
        #[arg(long)]
        reason: Option<String>,
    },
    /// Lift an agent's suspension
    #[command(alias = "reactivate")]
    Wake { id: AgentId },
    /// End an agent and its keys for good. What it stored stays
    Delete { id: AgentId },
    /// Erase all that a deleted agent stored. For an owner
    Erase {
        id: AgentId,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

impl Agents {
    pub fn run(self, out: Output) -> Result<()> {
        let client = Client::connect()?;
        let reply = match self {
            Self::Register { name, org, capabilities, scopes, defaults } => {
                let org = org.map_or_else(|| client.me().map(|me| me.org_id.to_string()), Ok)?;
                let body = merged(
                    json!({ "name": name, "org_id": org, "capabilities": capabilities, "scopes": scopes }),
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
                    say!(
                        "{}  {}",
                        line(&agent.name),
                        facts(&[&agent.agent_id, &agent.status, &day(agent.created_at), &capabilities])
                    )
                });
            }
            Self::Suspend { id, reason } => {
                client.post(&format!("/v1/agents/{id}/suspend"), &json!({ "reason": reason }))?
            }
            Self::Wake { id } => client.post(&format!("/v1/agents/{id}/reactivate"), &json!({}))?,
            Self::Delete { id } => client.delete(&format!("/v1/agents/{id}"))?,
            Self::Erase { id, yes } => {
                confirm(yes, "all that this agent stored", &id.to_string())?;
                client.post(&format!("/v1/agents/{id}/erase"), &json!({}))?;
                return out
                    .show(&json!({ "agent_id": id, "erased": true }), |_: Value| say!("Erased what {id} stored."));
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
        ("Role", &if agent.role == "agent" { "" } else { &agent.role }),
        ("Status", &format!("{} {}", agent.status, agent.suspension_reason.as_deref().unwrap_or_default())),
        ("Service", &service),
        ("Can do", &agent.capabilities.join(", ")),
        ("Stores as", &audience(agent.default_visibility, &agent.default_access_list, agent.default_price)),
    ])
}
