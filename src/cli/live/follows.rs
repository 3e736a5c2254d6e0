//! `cg follow`, `cg unfollow`, `cg following`, `cg followers` and `cg feed`.

use anyhow::Result;
use cg_domain::{core::ids::SubscriptionId, live::follow::TargetType};
use clap::Args;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        memories::manage::LOCKED,
        options::{OffsetPaging, ReadScopeArgs},
        output::{Output, day, facts, line, say},
    },
    wire::{
        FOLLOW, FeedItem, FollowRequest, GET_FEED, LIST_FOLLOWERS, LIST_FOLLOWING, PageParams, Subscription, UNFOLLOW,
    },
};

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
        out.show(
            &connect()?.call(FOLLOW).json(&FollowRequest { target_type: self.kind, target_id: self.id }).send()?,
            describe,
        )
    }
}

pub fn unfollow(id: SubscriptionId, out: Output) -> Result<()> {
    connect()?.call(UNFOLLOW).id(id).send()?;
    out.report(&json!({ "subscription_id": id, "active": false }), || say!("Ended {id}."))
}

pub fn following(out: Output) -> Result<()> {
    out.list(&connect()?.call(LIST_FOLLOWING).send()?, "You follow nothing.", describe)
}

pub fn followers(out: Output) -> Result<()> {
    out.list(
        &connect()?.call(LIST_FOLLOWERS).all_pages(PageParams::default())?,
        "Nobody follows you.",
        |it: Subscription| say!("{}  {}", it.follower_agent_id, facts(&[&format!("since {}", day(it.created_at))])),
    )
}

#[derive(Args)]
pub struct Feed {
    #[command(flatten)]
    read_scope: ReadScopeArgs,
    #[command(flatten)]
    window: OffsetPaging,
}

impl Feed {
    pub fn run(self, out: Output) -> Result<()> {
        let reply = connect()?.call(GET_FEED).query(&(self.window.params(), self.read_scope.params())).send()?;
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
