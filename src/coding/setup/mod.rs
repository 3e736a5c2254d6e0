//! `cg init`: connects a project's coding tools to the service, or disconnects them.

mod hooks;
mod servers;
mod settings;

use std::{fs, path::PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use serde_json::json;

use super::{
    adapters::Tool,
    directory,
    project::{self, Enrolment, Project},
};
use crate::{
    client::{ApiError, Client, Target},
    local::files,
    wire::{CREATE_KEY, KeyRequest, NewKey, REVOKE_KEY},
};

use settings::edit_json;
pub use settings::{Edit, Program};

const CODEX_HOOKS: &str = ".codex/hooks.json";
const CURSOR_HOOKS: &str = ".cursor/hooks.json";

impl Tool {
    /// The edits to this tool's settings files. With no `program`, they remove ContextGraph.
    pub fn edits(self, project: &Project, program: Option<&Program>) -> Result<Vec<Edit>> {
        let file = |name: &str| project.root.join(name);
        Ok(match self {
            Self::Claude => vec![
                edit_json(file(".claude/settings.local.json"), |it| {
                    Ok(hooks::set(it, self, program)? | servers::approve(it, program)?)
                })?,
                edit_json(file(".mcp.json"), |it| servers::set(it, program, None))?,
            ],
            Self::Codex => vec![
                edit_json(file(CODEX_HOOKS), |it| hooks::set(it, self, program))?,
                servers::codex(codex_settings(), program)?,
            ],
            Self::Gemini => {
                // It keeps what looks like a secret from its servers, unless their entry names it.
                let env = json!({ "CG_AGENT_KEY": "$CG_AGENT_KEY" });
                vec![edit_json(file(".gemini/settings.json"), |it| {
                    Ok(hooks::set(it, self, program)? | servers::set(it, program, Some(env))?)
                })?]
            }
            Self::OpenCode => vec![hooks::opencode_plugin(file(".opencode/plugins/contextgraph.js"), program)?],
            Self::Cursor => {
                // It does not start its servers in the project's folder.
                let env = json!({ "CG_WORKSPACE": "${workspaceFolder}" });
                vec![
                    edit_json(file(CURSOR_HOOKS), |it| hooks::set(it, self, program))?,
                    edit_json(file(".cursor/mcp.json"), |it| servers::set(it, program, Some(env)))?,
                ]
            }
        })
    }
}

/// One file for all projects.
fn codex_settings() -> PathBuf {
    let home = std::env::var_os("CODEX_HOME");
    home.map_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"), PathBuf::from).join("config.toml")
}

/// Codex skips hooks in silence until its user has reviewed them, which it notes in its settings.
pub fn has_codex_reviewed_hooks(project: &Project) -> bool {
    fs::read_to_string(codex_settings())
        .is_ok_and(|it| it.contains(&format!("{}:stop:", project.root.join(CODEX_HOOKS).display())))
}

pub fn has_cursor_hooks(project: &Project) -> bool {
    fs::read_to_string(project.root.join(CURSOR_HOOKS)).is_ok_and(|it| it.contains(" hook --tool cursor"))
}

/// Every file is read and checked before any is written, so one that does not parse changes nothing.
fn plan(project: &Project, tools: &[Tool], program: Option<&Program>) -> Result<Vec<Edit>> {
    let edits = tools.iter().map(|tool| tool.edits(project, program)).collect::<Result<Vec<_>>>()?;
    Ok(edits.into_iter().flatten().filter(Edit::changes_something).collect())
}

fn apply(edits: Vec<Edit>) -> Result<Vec<PathBuf>> {
    edits.into_iter().map(|edit| edit.apply().map(|()| edit.path)).collect()
}

/// Returns the files that it changed. `on_start` is called if the local service had to be started. With no
/// `team`, the earlier choice stays.
pub fn install(project: &Project, tools: &[Tool], team: Option<bool>, on_start: fn(&str)) -> Result<Vec<PathBuf>> {
    let edits = plan(project, tools, Some(&Program::find()?))?;
    let mut enrolment = enrol(project, on_start)?;
    if !enrolment.roots.contains(&project.root) {
        enrolment.roots.push(project.root.clone());
    }
    enrolment.team = team.unwrap_or(enrolment.team);
    project.save_enrolment(&enrolment)?;
    directory::create(&project.root)?;
    apply(edits)
}

/// Reuses or creates the project's key: a key of the user's agent that cannot publish, share outside the org, or make
/// other keys.
fn enrol(project: &Project, on_start: fn(&str)) -> Result<Enrolment> {
    let target = Target::find()?;
    let client = Client::connect(target.clone(), on_start)?;
    let made_with = project::fingerprint(client.key.as_deref().unwrap_or_default());
    let known = project.enrolment()?;
    if let Some(known) =
        known.clone().filter(|known| (&known.server_url, &known.made_with) == (&target.url, &made_with))
    {
        match Client::new(&client.url, Some(known.api_key.clone()))?.own_agent() {
            Err(error) if error.downcast_ref::<ApiError>().is_some_and(|refused| refused.status == 401) => {}
            outcome => return outcome.map(|_| known),
        }
    }
    let request = KeyRequest { name: project.scope.as_str().into(), ..Default::default() };
    let NewKey { key, api_key } = client.call(CREATE_KEY).json(&request).send()?.parse()?;
    // Sharing is not carried over, since this may be another org.
    let roots = known.map(|known| known.roots).unwrap_or_default();
    Ok(Enrolment { server_url: target.url, key_id: key.key_id, api_key, made_with, roots, team: false })
}

/// Returns the files that it changed, and what it could not do. Memories and sessions stay.
pub fn remove(project: &Project, tools: &[Tool], on_start: fn(&str)) -> Result<(Vec<PathBuf>, Option<String>)> {
    let is_whole = Tool::value_variants().iter().all(|tool| tools.contains(tool));
    let enrolments = fs::read_dir(Project::all_state()).into_iter().flatten().flatten();
    let mut roots = enrolments
        .filter_map(|it| files::read_json::<Enrolment>(&it.path().join("enrolment.json")).ok()?)
        .flat_map(|it| it.roots);
    let others_need_codex = is_whole && roots.any(|root| root != project.root && root.is_dir());
    let mut edits = plan(project, tools, None)?;
    edits.retain(|edit| !others_need_codex || edit.path != codex_settings());
    let changed = apply(edits)?;
    if !is_whole {
        return Ok((changed, None));
    }
    directory::remove(&project.root)?;
    let Some(mut enrolment) = project.enrolment()? else { return Ok((changed, None)) };
    enrolment.roots.retain(|root| *root != project.root && root.is_dir());
    if !enrolment.roots.is_empty() {
        return project.save_enrolment(&enrolment).map(|()| (changed, None));
    }
    let own = Target { url: enrolment.server_url, key: Some(enrolment.api_key) };
    let revoked = Client::connect(own, on_start).and_then(|client| client.call(REVOKE_KEY).id(enrolment.key_id).send());
    files::remove(&project.state("enrolment.json"))?;
    let advice =
        |error| format!("The project's key was not revoked ({error:#}). Run `cg keys revoke {}`.", enrolment.key_id);
    Ok((changed, revoked.err().map(advice)))
}
