//! `cg expand` and `cg scopes`.

use anyhow::{Result, ensure};
use cg_domain::evolution::item::ItemId;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        output::{Output, counted, day, facts, line, plain, say},
    },
    wire::{Expanded, ScopeSummary},
};

pub fn expand(ids: &[ItemId], out: Output) -> Result<()> {
    let reply = connect()?.post("/v1/memory/expand", &json!({ "ids": ids }))?;
    out.list(&reply, "", |it: Expanded| {
        let text = if it.locked { "It is priced; see `cg buy`.".into() } else { plain(&it.content) };
        say!("{}\n{text}\n", facts(&[&it.memory_id, &it.source_agent_name, &it.source_uri, &it.source_label]))
    })?;
    let missing = ids.len() - reply.as_array().map_or(0, Vec::len);
    ensure!(missing == 0, "{} not found", counted(missing, "id was", "ids were"));
    Ok(())
}

pub fn scopes(under: Option<String>, out: Output) -> Result<()> {
    out.list(&connect()?.page("/v1/scopes", &json!({ "scope": under }))?, "No memories.", |it: ScopeSummary| {
        let counts = it.stages.iter().filter(|(_, count)| **count > 0).map(|(stage, count)| format!("{count} {stage}"));
        let name = if it.scope.is_empty() { "(no scope)".into() } else { line(&it.scope) };
        say!("{name:32}  {}", facts(&[&Vec::from_iter(counts).join(", "), &day(it.last_write)]))
    })
}
