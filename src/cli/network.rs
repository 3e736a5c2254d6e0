//! `cg discover`, `cg follow`, `cg feed` and their kin.

use anyhow::Result;
use cg_domain::{agent::AgentStatus, follow::TargetType, ids::SubscriptionId, policy::Visibility, profile::AgentOrder};
use clap::Args;
use serde_json::{Value, json};

use super::{
    connection::connect,
    memories::LOCKED,
    options::{LensArgs, Window, merged},
    output::{Output, day, facts, line, note, preview, say},
};
use crate::wire::{FeedItem, Profile, Subscription, Windowed};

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
    window: Window,
}

impl Discover {
    pub fn run(self, out: Output) -> Result<()> {
        let Self { query, status, org, visibility, min_rep, sort, window } = self;
        let params = json!({ "q": query, "status": status, "org_id": org, "visibility": visibility, "min_reputation": min_rep, "sort_by": sort });
        out.show(
            &connect()?.page("/v1/agents/discover", &merged(params, window.fields()))?,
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

#[derive(Args)]
pub struct Follow {
    /// agent, org, entity or topic
    #[arg(value_name = "TYPE")]
    kind: TargetType,
    /// An agent's id, an org's id, an entity's name, or some words
    id: String,
}

fn describe(it: Subscription) -> Result<()> {
    say!("{:6}  {}  {}", it.target_type, line(&it.target_id), facts(&[&it.subscription_id]))
}

impl Follow {
    pub fn run(self, out: Output) -> Result<()> {
        out.show(&connect()?.post("/v1/follow", &json!({ "target_type": self.kind, "target_id": self.id }))?, describe)
    }
}

pub fn unfollow(id: SubscriptionId, out: Output) -> Result<()> {
    connect()?.delete(&format!("/v1/follow/{id}"))?;
    out.show(&json!({ "subscription_id": id, "active": false }), |_: Value| say!("Ended {id}."))
}

pub fn following(out: Output) -> Result<()> {
    out.list(&connect()?.get("/v1/following")?, "You follow nothing.", describe)
}

pub fn followers(out: Output) -> Result<()> {
    out.list(&connect()?.all_pages("/v1/followers", &json!({}))?, "Nobody follows you.", |it: Subscription| {
        say!("{}  {}", it.follower_agent_id, facts(&[&format!("since {}", day(it.created_at))]))
    })
}

#[derive(Args)]
pub struct Feed {
    #[command(flatten)]
    lens: LensArgs,
    #[command(flatten)]
    window: Window,
}

impl Feed {
    pub fn run(self, out: Output) -> Result<()> {
        let reply = connect()?.page("/v1/feed", &merged(self.lens.fields(), self.window.fields()))?;
        out.list(&reply, "Nothing yet. `cg follow` adds to your feed.", |it: FeedItem| {
            say!("{}", if it.is_locked { LOCKED.into() } else { line(&it.summary) })?;
            let author = format!("{} of {}", it.source_agent_name, it.source_org_id);
            say!(
                "  {}",
                facts(&[
                    &day(it.created_at),
                    &author,
                    &format!("reputation {:.2}", it.source_reputation_score),
                    &it.memory_id
                ])
            )
        })
    }
}
