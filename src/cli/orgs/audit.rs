//! `cg audit`.

use anyhow::Result;
use clap::Args;

use crate::{
    cli::{
        connection::connect,
        options::CursorPaging,
        output::{Output, facts, line, moment, say},
    },
    wire::{self, AuditParams, Flag, LIST_AUDIT},
};

#[derive(Args)]
pub struct Audit {
    #[command(flatten)]
    paging: CursorPaging,
}

impl Audit {
    pub fn run(self, out: Output) -> Result<()> {
        let reply = connect()?
            .call(LIST_AUDIT)
            .query(&(AuditParams { newest_first: Some(Flag(true)) }, self.paging.params()))
            .send()?;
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
