//! `cg discover`.

use anyhow::Result;
use cg_domain::{
    access::policy::Visibility,
    identity::{agent::AgentStatus, profile::AgentOrder},
};
use clap::Args;

use crate::{
    cli::{
        connection::connect,
        options::OffsetPaging,
        output::{Output, facts, line, note, preview, say},
    },
    wire::{DISCOVER_AGENTS, DiscoveryParams, Profile, Windowed},
};

#[derive(Args)]
pub struct Discover {
    /// Part of a name, org, capability or summary
    #[arg(short, long)]
    query: Option<String>,
    /// active or suspended
    #[arg(long)]
    status: Option<AgentStatus>,
    #[arg(long)]
    org: Option<String>,
    /// Of the profile
    #[arg(long)]
    visibility: Option<Visibility>,
    /// The least reputation, from 0 to 1
    #[arg(long)]
    min_rep: Option<f64>,
    /// reputation, followers, created_at or name
    #[arg(long)]
    sort: Option<AgentOrder>,
    #[command(flatten)]
    window: OffsetPaging,
}

impl Discover {
    pub fn run(self, out: Output) -> Result<()> {
        let Self { query, status, org, visibility, min_rep, sort, window } = self;
        let params =
            DiscoveryParams { q: query, status, org_id: org, visibility, min_reputation: min_rep, sort_by: sort };
        out.show(
            &connect()?.call(DISCOVER_AGENTS).query(&(params, window.params())).send()?,
            |page: Windowed<Profile>| {
                each_of(page, "No agents match.", |it| {
                    say!(
                        "{:.2}  {} of {}  {}",
                        it.reputation_score,
                        line(&it.name),
                        line(it.org_id.as_str()),
                        preview(&it.profile_summary)
                    )?;
                    say!(
                        "      {}",
                        facts(&[
                            &it.agent_id,
                            &format!("{} following", it.followers_count),
                            &it.capabilities.join(", ")
                        ])
                    )
                })
            },
        )
    }
}

pub fn each_of<T>(page: Windowed<T>, empty: &str, describe: impl FnMut(T) -> Result<()>) -> Result<()> {
    let end = page.offset + page.items.len();
    if page.items.is_empty() {
        return say!("{empty}");
    }
    page.items.into_iter().try_for_each(describe)?;
    if end < page.total {
        note(&format!("There are {} in all: add --offset {end}", page.total));
    }
    Ok(())
}
