//! `cg org`.

use anyhow::Result;
use cg_domain::orgs::OrgStatus;
use clap::{Args, Subcommand};
use indicatif::DecimalBytes;

use crate::{
    cli::{
        connection::connect,
        options::confirm,
        output::{Output, fields, line, say},
    },
    wire::{self, ERASE_OWN_ORG, ErasureRequest, GET_ORG, OrgRequest, UNLIMITED, UPDATE_ORG},
};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Org {
    /// Whether reads take in what other orgs publish or share with yours
    #[arg(long, value_name = "true|false")]
    include_other_orgs: Option<bool>,
    /// Whether your org's text may be sent to the operator's LLM
    #[arg(long, value_name = "true|false")]
    use_llm: Option<bool>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Erase your org and all that it holds, for good. For an owner
    Erase {
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

impl Org {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let reply = match (self.action, self.include_other_orgs.or(self.use_llm)) {
            (Some(Action::Erase { yes }), _) => {
                let org = client.me()?.profile.org_id;
                confirm(yes, "all that this org holds", org.as_str())?;
                let reply = client.call(ERASE_OWN_ORG).json(&ErasureRequest { org_id: org.to_string() }).send()?;
                return out
                    .report(&reply.json, || say!("Its keys have ended, and {} is being erased.", line(org.as_str())));
            }
            (None, Some(_)) => client
                .call(UPDATE_ORG)
                .json(&OrgRequest { include_other_orgs: self.include_other_orgs, use_llm: self.use_llm })
                .send()?,
            (None, None) => client.call(GET_ORG).send()?,
        };
        out.show(&reply, |org| describe(&org))
    }
}

/// The org's count of memories, bytes and agents, each with its quota if it has one.
pub fn amounts(wire::Org { quotas, holdings, .. }: &wire::Org) -> [String; 3] {
    let against = |held, quota, show: fn(i64) -> String| match quota {
        UNLIMITED => show(held),
        _ => format!("{} of {}", show(held), show(quota)),
    };
    [
        against(holdings.memories, quotas.memories, |count| count.to_string()),
        against(holdings.bytes, quotas.bytes, |bytes| DecimalBytes(bytes as u64).to_string()),
        against(holdings.agents, quotas.agents, |count| count.to_string()),
    ]
}

pub fn describe(org: &wire::Org) -> Result<()> {
    let [memories, bytes, agents] = amounts(org);
    let rate = org.quotas.requests_per_minute;
    fields(&[
        ("Org", &org.org_id),
        ("Status", &if org.status == OrgStatus::Active { "" } else { org.status.as_str() }),
        ("Memories", &memories),
        ("Size", &bytes),
        ("Agents", &agents),
        ("Requests", &if rate == UNLIMITED { String::new() } else { format!("up to {rate} a minute") }),
        ("Other orgs", &if org.include_other_orgs { "included in reads" } else { "left out of reads" }),
        ("LLM", &if org.use_llm { "in use" } else { "" }),
    ])
}
