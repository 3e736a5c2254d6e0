//! `cg audit`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, merged},
        output::{Output, facts, line, moment, say},
    },
    wire,
};

#[derive(Args)]
pub struct Audit {
    #[command(flatten)]
    paging: CursorPaging,
}

impl Audit {
    pub fn run(self, out: Output) -> Result<()> {
        let reply = connect()?.page("/v1/audit", &merged(json!({ "newest_first": true }), self.paging.fields()))?;
        out.list(&reply, "No entries.", |entry: wire::Audit| {
            let details: Vec<_> = entry.details.iter().map(|(key, value)| format!("{key}={value}")).collect();
            say!(
                "{}  {:22}  {}",
                moment(entry.timestamp),
                line(&entry.action),
                facts(&[&entry.actor_agent_id, &details.join(" ")])
            )
        })
    }
}
