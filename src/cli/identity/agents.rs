//! `cg agents`.

use anyhow::Result;
use cg_domain::{access::policy::Visibility, core::ids::AgentId, identity::keys::KeyScope};
use clap::Subcommand;
use console::style;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        memories::manage::audience,
        options::{Access, CursorPaging, OffsetPaging, PolicyArgs, confirm, pair},
        output::{Output, day, facts, fields, line, moment, preview, say},
        payments::trade,
        trust::discover::each_of,
    },
    wire::{
        Activity, Agent, DELETE_AGENT, DefaultsRequest, ERASE_AGENT, GET_AGENT, GET_TRUST, LIST_ACTIVITY, LIST_AGENTS,
        Profile, ProfileRequest, REACTIVATE_AGENT, REGISTER_AGENT, RegisterRequest, Registered, SUSPEND_AGENT,
        SeenAgent, SuspensionRequest, Trust, UPDATE_AGENT_DEFAULTS, UPDATE_PROFILE,
    },
};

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
    List(CursorPaging),
    /// Show the agent that you act as
    Me,
    /// Show an agent
    Show { id: AgentId },
    /// Show how an agent's claims have been reviewed
    Trust { id: AgentId },
    /// List what an agent has done
    Activity {
        id: AgentId,
        #[command(flatten)]
        window: OffsetPaging,
    },
    /// Show or change your profile
    Profile {
        /// Who may see it: private, org, shared or published
        #[arg(long)]
        visibility: Option<Visibility>,
        #[arg(long)]
        summary: Option<String>,
        /// Agent ids and org ids. Implies `--visibility shared`
        #[arg(long, value_delimiter = ',', value_name = "ID,ID")]
        access_list: Option<Vec<String>>,
        /// May be repeated. Together they replace the links that it has
        #[arg(long = "link", value_name = "LABEL=URL", value_parser = pair)]
        links: Vec<(String, String)>,
    },
    /// Prove that you hold an ERC-8004 identity, with the key in CG_WALLET_KEY
    Verify {
        /// Its id in the service's registry
        token_id: u64,
    },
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
        let client = connect()?;
        let reply = match self {
            Self::Register { name, org, capabilities, scopes, defaults } => {
                let org = org.map_or_else(|| client.me().map(|me| me.org_id.to_string()), Ok)?;
                let Access { visibility, access_list, price } = defaults.parse()?;
                let request = RegisterRequest {
                    name,
                    org_id: org,
                    capabilities: Some(capabilities),
                    erc8004_address: None,
                    default_visibility: visibility,
                    default_access_list: access_list,
                    default_price: price,
                    scopes,
                };
                let reply = client.call(REGISTER_AGENT).json(&request).with_admin_key().send()?;
                return out.show(&reply, |Registered { agent, api_key }| {
                    say!("Registered {} in {} as {}.", line(&agent.name), line(agent.org_id.as_str()), agent.agent_id)?;
                    say!("Its key is shown only this once:\n\n  CG_AGENT_KEY={}\n", style(api_key).bold())
                });
            }
            Self::List(paging) => {
                return out.list(
                    &client.call(LIST_AGENTS).query(&paging.params()).send()?,
                    "No agents.",
                    |agent: Agent| {
                        let capabilities = agent.capabilities.join(", ");
                        say!(
                            "{}  {}",
                            line(&agent.name),
                            facts(&[&agent.agent_id, &agent.status, &day(agent.created_at), &capabilities])
                        )
                    },
                );
            }
            Self::Suspend { id, reason } => {
                client.call(SUSPEND_AGENT).id(id).json(&SuspensionRequest { reason }).send()?
            }
            Self::Wake { id } => client.call(REACTIVATE_AGENT).id(id).send()?,
            Self::Delete { id } => client.call(DELETE_AGENT).id(id).send()?,
            Self::Erase { id, yes } => {
                confirm(yes, "all that this agent stored", &id.to_string())?;
                client.call(ERASE_AGENT).id(id).send()?;
                return out.report(&json!({ "agent_id": id, "erased": true }), || say!("Erased what {id} stored."));
            }
            Self::Me => client.own_agent()?,
            Self::Show { id } => {
                return out.show(&client.call(GET_AGENT).id(id).send()?, |seen| match seen {
                    SeenAgent::Teammate(agent) => describe(&agent, ""),
                    SeenAgent::Stranger(profile) => describe_profile(&profile, &[]),
                });
            }
            Self::Trust { id } => return out.show(&client.call(GET_TRUST).id(id).send()?, describe_trust),
            Self::Activity { id, window } => {
                return out.show(&client.call(LIST_ACTIVITY).id(id).query(&window.params()).send()?, |page| {
                    each_of(page, "No activity.", |it: Activity| {
                        let text = it.claim.map(|claim| preview(&claim.statement)).unwrap_or_default();
                        say!("{}  {:22}  {text}", moment(it.timestamp), line(&it.event_type))
                    })
                });
            }
            Self::Profile { visibility: None, summary: None, access_list: None, links } if links.is_empty() => {
                client.own_agent()?
            }
            Self::Profile { visibility, summary, access_list, links } => {
                let body = ProfileRequest {
                    profile_visibility: visibility.or(access_list.as_ref().map(|_| Visibility::Shared)),
                    profile_access_list: access_list,
                    profile_summary: summary,
                    profile_links: (!links.is_empty()).then(|| links.into_iter().collect()),
                };
                client.call(UPDATE_PROFILE).id(client.me()?.agent_id).json(&body).send()?
            }
            Self::Verify { token_id } => return trade::verify(&client, token_id, out),
            Self::Defaults(defaults) => {
                let id = client.me()?.agent_id;
                let Access { visibility, access_list, price } = defaults.parse()?;
                let request = DefaultsRequest {
                    default_visibility: visibility,
                    default_access_list: access_list,
                    default_price: price,
                };
                client.call(UPDATE_AGENT_DEFAULTS).id(id).json(&request).send()?
            }
        };
        out.show(&reply, |agent| describe(&agent, ""))
    }
}

pub fn describe(agent: &Agent, service: &str) -> Result<()> {
    let more: [(_, &dyn ToString); 4] = [
        ("Role", &if agent.role == "agent" { "" } else { &agent.role }),
        ("Reason", &agent.suspension_reason.as_deref().unwrap_or_default()),
        ("Service", &service),
        ("Stores as", &audience(agent.default_visibility, &agent.default_access_list, agent.default_price)),
    ];
    describe_profile(agent, &more)
}

fn describe_profile(profile: &Profile, more: &[(&str, &dyn ToString)]) -> Result<()> {
    let links: Vec<_> = profile.profile_links.iter().map(|(label, url)| format!("{label} {url}")).collect();
    let own: [(_, &dyn ToString); 8] = [
        ("Agent", &format!("{} ({})", profile.name, profile.agent_id)),
        ("Org", &profile.org_id),
        ("About", &profile.profile_summary),
        ("Links", &links.join(", ")),
        ("Can do", &profile.capabilities.join(", ")),
        ("Profile", &audience(profile.profile_visibility, &profile.profile_access_list, 0.0)),
        ("Status", &profile.status),
        ("Identity", &if profile.identity_verified { "verified on chain" } else { "" }),
    ];
    fields(&[&own, more].concat())
}

fn describe_trust(it: Trust) -> Result<()> {
    let claims = format!(
        "{}: {} attested, {} challenged, {} unreviewed",
        it.total_claims, it.attested_claims, it.challenged_claims, it.unreviewed_claims
    );
    fields(&[
        ("Reputation", &format!("{:.2}", it.reputation_score)),
        ("Claims", &claims),
        ("Followers", &it.followers_count),
    ])
}
