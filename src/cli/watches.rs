//! `cg watch` and `cg notifications`.

use anyhow::Result;
use cg_domain::ids::WatchId;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{
    client::Client,
    options::{Paging, merged},
    output::{Output, facts, moment, preview, say},
};
use crate::api::wire;

#[derive(Subcommand)]
pub enum Watch {
    /// Watch for claims that share a word with a query
    Create {
        #[arg(default_value = "")]
        query: String,
        /// Filters, as an object of strings
        #[arg(long, value_parser = |text: &str| serde_json::from_str::<Value>(text), value_name = "JSON")]
        pattern: Option<Value>,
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
        let client = Client::connect()?;
        let describe =
            |watch: wire::Watch| say!("{}  {}", preview(&watch.name), facts(&[&watch.query_id, &watch.status]));
        match self {
            Self::Create { query, pattern, name } => out.show(
                &client.post("/v1/watch", &json!({ "query": query, "filters": pattern, "name": name }))?,
                describe,
            ),
            Self::List { all } => {
                out.list(&client.get(&format!("/v1/watch?include_inactive={all}"))?, "No watches.", describe)
            }
            Self::Delete { id } => out.show(&client.post(&format!("/v1/watch/{id}/deactivate"), &json!({}))?, describe),
        }
    }
}

#[derive(Args)]
pub struct Notifications {
    /// Mark those shown as delivered
    #[arg(long)]
    mark_read: bool,
    #[command(flatten)]
    paging: Paging,
}

impl Notifications {
    pub fn run(self, out: Output) -> Result<()> {
        let client = Client::connect()?;
        let params = merged(json!({ "mark_delivered": self.mark_read }), self.paging.fields());
        out.list(
            &client.page(&format!("/v1/notifications/{}", client.me()?.agent_id), &params)?,
            "No notifications.",
            |it: wire::Notification| {
                let state = if it.delivered { "" } else { "new" };
                say!(
                    "{}\n  {}",
                    preview(&it.message),
                    facts(&[&state, &moment(it.created_at), &it.source_agent_name, &it.claim_id])
                )
            },
        )
    }
}
