//! `cg history`.

use anyhow::Result;
use cg_domain::ids::ClaimId;
use clap::Args;
use serde_json::{Value, json};

use crate::{
    cli::{
        connection::connect,
        options::{ReadScopeArgs, merged},
        output::{Output, day, facts, preview, say},
        recall::search::conflict_mark,
    },
    wire::Version,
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
            Ok(id) => Some(id.to_string()),
            Err(_) => {
                let hits = client.post(
                    "/v1/memory/recall",
                    &merged(json!({ "query": self.about, "limit": 1 }), self.read_scope.fields()),
                )?;
                hits.pointer("/0/claim/claim_id").and_then(Value::as_str).map(Into::into)
            }
        };
        describe_history(&id.map_or(Ok(json!([])), |id| client.get(&format!("/v1/claims/{id}/history")))?, out)
    }
}

pub fn describe_history(reply: &Value, out: Output) -> Result<()> {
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
