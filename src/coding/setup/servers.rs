//! Adds our MCP server to a coding tool's settings, or with no program removes it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::settings::{Edit, Program, array, elements, input, object, remove_if_empty};

const SERVER: &str = "contextgraph";
/// What `cg mcp` reads from its environment. Codex passes on only the variables that its entry names.
const VARIABLES: [&str; 7] =
    ["CG_SERVER_URL", "CG_AGENT_KEY", "CG_WORKSPACE", "CG_MCP_TOOLS", "CG_DATA_DIR", "CG_PORT", "CG_TLS_CA_FILE"];

/// An existing entry keeps the fields that the user added. Returns whether anything changed.
pub fn set(settings: &CstObject, program: Option<&Program>, env: Option<Value>) -> Result<bool> {
    let entry = settings.object_value("mcpServers").and_then(|servers| servers.get(SERVER));
    let Some(program) = program else {
        let was_there = entry.map(|entry| entry.remove()).is_some();
        remove_if_empty(settings, "mcpServers");
        return Ok(was_there);
    };
    let Some(entry) = entry else {
        let mut server = json!({ "command": program.portable, "args": ["mcp"] });
        server.as_object_mut().zip(env).map(|(server, env)| server.insert("env".into(), env));
        object(settings, "mcpServers")?.append(SERVER, input(&server));
        return Ok(true);
    };
    let command = entry.object_value().and_then(|entry| entry.get("command"));
    let outdated = command.filter(|it| it.to_serde_value() != Some(program.portable.as_str().into()));
    Ok(outdated.map(|command| command.set_value(input(&program.portable.as_str().into()))).is_some())
}

/// Tells Claude Code that it may start the server. Returns whether anything changed.
pub fn approve(settings: &CstObject, program: Option<&Program>) -> Result<bool> {
    const APPROVED: &str = "enabledMcpjsonServers";
    let approval =
        elements(Some(settings.clone()), APPROVED).into_iter().find(|it| it.to_serde_value() == Some(SERVER.into()));
    let changed = approval.is_some() != program.is_some();
    match (approval, program) {
        (None, Some(_)) => drop(array(settings, APPROVED)?.append(input(&SERVER.into()))),
        (Some(approval), None) => approval.remove(),
        _ => {}
    }
    remove_if_empty(settings, APPROVED);
    Ok(changed)
}

pub fn codex(path: PathBuf, program: Option<&Program>) -> Result<Edit> {
    const SERVERS: &str = "mcp_servers";
    Edit::of(path, |text| {
        let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| anyhow!("{error}"))?;
        let entry = document.get(SERVERS).and_then(|servers| servers.get(SERVER));
        let command = entry.and_then(|entry| entry.get("command")?.as_str());
        let passed_on = entry.and_then(|entry| entry.get("env_vars")?.as_array()).cloned().unwrap_or_default();
        let missing =
            Vec::from_iter(VARIABLES.into_iter().filter(|name| passed_on.iter().all(|it| it.as_str() != Some(name))));
        // An entry with no command is one that the user has pointed at a URL.
        let is_current =
            |program: &Program| entry.is_some() && command.is_none_or(|it| it == program.path && missing.is_empty());
        if program.map_or(entry.is_none(), is_current) {
            return Ok(text.into());
        }
        let mut headless = Table::new();
        headless.set_implicit(true);
        let servers = document
            .entry(SERVERS)
            .or_insert(headless.into())
            .as_table_like_mut()
            .context("`mcp_servers` is not a table")?;
        match program {
            Some(program) => {
                let server = servers
                    .entry(SERVER)
                    .or_insert(Item::Table(Table::new()))
                    .as_table_like_mut()
                    .context("its entry is not a table")?;
                server.insert("command", toml_edit::value(&program.path));
                server.entry("args").or_insert(toml_edit::value(toml_edit::Array::from_iter(["mcp"])));
                let mut passed_on = passed_on;
                passed_on.extend(missing);
                server.insert("env_vars", toml_edit::value(passed_on));
            }
            None => drop(servers.remove(SERVER)),
        }
        let changed = document.to_string();
        Ok(if text.contains("\r\n") { changed.replace("\r\n", "\n").replace('\n', "\r\n") } else { changed })
    })
}
