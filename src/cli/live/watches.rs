//! `cg watch` and `cg notifications`.

use anyhow::Result;
use cg_domain::{core::ids::WatchId, live::watch::Fields};
use cg_service::live::Channel;
use clap::{Args, Subcommand};
use serde_json::Value;

use super::stream;
use crate::{
    cli::{
        connection::connect,
        options::CursorPaging,
        output::{Output, facts, moment, preview, say},
    },
    wire::{
        self, CREATE_WATCH, DEACTIVATE_WATCH, DeliveryMode, Flag, LIST_NOTIFICATIONS, LIST_WATCHES, MatchBy,
        NotificationParams, PageParams, WatchParams, WatchRequest,
    },
};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Watch {
    /// Print events as they come: claims (the default), feed or notifications
    #[arg(short, long, value_name = "STREAM", num_args = 0..=1, default_missing_value = "claims")]
    follow: Option<Channel>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Watch for claims that share a word with a query
    Create {
        #[arg(default_value = "")]
        query: String,
        /// Match by meaning instead
        #[arg(long)]
        meaning: bool,
        /// How close in meaning, from 0 to 1
        #[arg(long, requires = "meaning")]
        min_similarity: Option<f64>,
        /// Conditions, such as {"entities": ["Acme Corp"], "min_confidence": 0.7}
        #[arg(long, value_parser = |text: &str| serde_json::from_str::<Fields>(text), value_name = "JSON")]
        pattern: Option<Fields>,
        /// Also post each notification to this address
        #[arg(long, value_name = "URL")]
        webhook: Option<String>,
        #[arg(long)]
        name: Option<String>,
    },
    /// List your watches
    List {
        /// Also those that have ended
        #[arg(long)]
        all: bool,
    },
    /// End a watch
    Delete { id: WatchId },
}

impl Watch {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let describe = |watch: wire::Watch| {
            let name = if watch.name.is_empty() { Value::from(watch.pattern).to_string() } else { watch.name };
            say!(
                "{}  {}",
                preview(&name),
                facts(&[
                    &watch.query_id,
                    &watch.status,
                    &format!("by {}", watch.r#match),
                    &watch.delivery_mode,
                    &watch.problem
                ])
            )
        };
        match self.action {
            None => stream::run(&client, self.follow.unwrap_or(Channel::Claims), out),
            Some(Action::Create { query, meaning, min_similarity, pattern, webhook, name }) => {
                let body = WatchRequest {
                    query: Some(query),
                    r#match: meaning.then_some(MatchBy::Meaning),
                    min_similarity,
                    name,
                    delivery_mode: webhook.is_some().then_some(DeliveryMode::Webhook),
                    filters: webhook.map(|url| Fields::from_iter([("webhook_url".into(), url.into())])),
                    pattern,
                    agent_id: None,
                };
                out.show(&client.call(CREATE_WATCH).json(&body).send()?, |wire::NewWatch { watch, webhook_secret }| {
                    describe(watch)?;
                    if webhook_secret.is_empty() {
                        return Ok(());
                    }
                    say!(
                        "Deliveries are signed with this secret, which is shown only this once:\n\n  {webhook_secret}\n"
                    )
                })
            }
            Some(Action::List { all }) => {
                let params = (WatchParams { include_inactive: Some(Flag(all)) }, PageParams::default());
                out.list(&client.call(LIST_WATCHES).all_pages(params)?, "No watches.", describe)
            }
            Some(Action::Delete { id }) => out.show(&client.call(DEACTIVATE_WATCH).id(id).send()?, describe),
        }
    }
}

#[derive(Args)]
pub struct Notifications {
    /// Mark those shown as delivered
    #[arg(long)]
    mark_read: bool,
    #[command(flatten)]
    paging: CursorPaging,
}

impl Notifications {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let params = (NotificationParams { mark_delivered: Some(Flag(self.mark_read)) }, self.paging.params());
        out.list(
            &client.call(LIST_NOTIFICATIONS).id(client.me()?.agent_id).query(&params).send()?,
            "No notifications.",
            |it: wire::Notification| {
                let state = if it.delivered { "" } else { "new" };
                say!(
                    "{}\n  {}",
                    preview(&it.message),
                    facts(&[&state, &moment(it.created_at), &it.source_agent_name, &it.claim_id, &it.query_id])
                )
            },
        )
    }
}
