//! `cg history`.

use anyhow::Result;
use cg_domain::core::ids::ClaimId;
use clap::Args;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        options::ReadScopeArgs,
        output::{Output, day, facts, preview, say},
        recall::search::conflict_mark,
    },
    client::Reply,
    wire::{GET_CLAIM_HISTORY, RECALL, RecallRequest, Version},
};

#[derive(Args)]
pub struct History {
    /// A claim's id, or a question whose best hit is meant
    about: String,
    #[command(flatten)]
    read_scope: ReadScopeArgs,
}

impl History {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let id = match self.about.parse::<ClaimId>() {
            Ok(id) => Some(id),
            Err(_) => {
                let filters = self.read_scope.filters().into();
                let request = RecallRequest { query: self.about, limit: Some(1), filters, ..Default::default() };
                client.call(RECALL).json(&request).send()?.part("/0/claim/claim_id").parse()?
            }
        };
        describe_history(&id.map_or(Ok(Reply::new(json!([]))), |id| client.call(GET_CLAIM_HISTORY).id(id).send())?, out)
    }
}

pub fn describe_history(reply: &Reply<Vec<Version>>, out: Output) -> Result<()> {
    out.list(
        reply,
        "Nothing is known about that.",
        |Version { claim, source_agent_name, superseded_by, conflicts_with }| {
            let state = Some(conflict_mark(&superseded_by, &conflicts_with))
                .filter(|state| !state.is_empty())
                .unwrap_or("current");
            say!(
                "{}  {}\n            {}",
                day(claim.occurred_at),
                preview(&claim.statement),
                facts(&[&state, &source_agent_name, &claim.claim_id])
            )
        },
    )
}
