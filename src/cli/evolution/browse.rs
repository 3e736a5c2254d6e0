//! `cg expand` and `cg scopes`.

use anyhow::{Result, ensure};
use cg_domain::memories::item::ItemId;

use crate::{
    cli::{
        connection::connect,
        output::{Output, counted, day, facts, line, plain, say},
    },
    wire::{EXPAND, ExpandRequest, Expanded, LIST_SCOPES, ScopeParams, ScopeSummary},
};

pub fn expand(ids: &[ItemId], out: Output) -> Result<()> {
    let request = ExpandRequest { ids: ids.iter().map(ToString::to_string).collect() };
    let reply = connect()?.call(EXPAND).json(&request).send()?;
    out.list(&reply, "", |it: Expanded| {
        let text = if it.locked { "It is priced; see `cg buy`.".into() } else { plain(&it.content) };
        say!("{}\n{text}\n", facts(&[&it.memory_id, &it.source_agent_name, &it.source_uri, &it.source_label]))
    })?;
    let missing = ids.len() - reply.json.as_array().map_or(0, Vec::len);
    ensure!(missing == 0, "{} not found", counted(missing, "id was", "ids were"));
    Ok(())
}

pub fn scopes(under: Option<String>, out: Output) -> Result<()> {
    out.list(
        &connect()?.call(LIST_SCOPES).query(&ScopeParams { scope: under }).send()?,
        "No memories.",
        |it: ScopeSummary| {
            let counts =
                it.stages.iter().filter(|(_, count)| **count > 0).map(|(stage, count)| format!("{count} {stage}"));
            let name = if it.scope.is_empty() { "(no scope)".into() } else { line(&it.scope) };
            say!("{name:32}  {}", facts(&[&Vec::from_iter(counts).join(", "), &day(it.last_write)]))
        },
    )
}
