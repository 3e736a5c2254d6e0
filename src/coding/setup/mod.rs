//! `cg init`: connects a project's coding tools to the service, or disconnects them.

mod settings;

use std::{fs, path::PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::{
    directory,
    project::{self, Enrolment, Project},
};
use crate::{
    client::{ApiError, Client, Target},
    local::files,
    wire::{CREATE_KEY, KeyRequest, NewKey, REVOKE_KEY},
};

pub use settings::{Edit, Program};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Tool {
    Claude,
    Codex,
    Cursor,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
        }
    }

    /// The edits to this tool's settings files. With no `program`, they remove ContextGraph.
    pub fn edits(self, project: &Project, program: Option<&Program>) -> Result<Vec<Edit>> {
        let root = &project.root;
        Ok(match self {
            Self::Claude => vec![
                settings::claude_hooks(root.join(".claude/settings.local.json"), program)?,
                settings::mcp_json(root.join(".mcp.json"), program, None)?,
            ],
            // Cursor does not start its servers in the project's folder.
            Self::Cursor => {
                vec![settings::mcp_json(root.join(".cursor/mcp.json"), program, Some("${workspaceFolder}"))?]
            }
            Self::Codex => {
                let home = std::env::var_os("CODEX_HOME")
                    .map_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"), PathBuf::from);
                vec![settings::codex(home.join("config.toml"), program)?]
            }
        })
    }
}

/// Every file is read and checked before any is written, so one that does not parse changes nothing.
fn plan(project: &Project, tools: &[Tool], program: Option<&Program>) -> Result<Vec<Edit>> {
    let edits = tools.iter().map(|tool| tool.edits(project, program)).collect::<Result<Vec<_>>>()?;
    Ok(edits.into_iter().flatten().filter(Edit::changes_something).collect())
}

fn apply(edits: Vec<Edit>) -> Result<Vec<PathBuf>> {
    edits.into_iter().map(|edit| edit.apply().map(|()| edit.path)).collect()
}

/// Returns the files that it changed. `on_start` is called if the local service had to be started.
pub fn install(project: &Project, tools: &[Tool], on_start: fn(&str)) -> Result<Vec<PathBuf>> {
    let edits = plan(project, tools, Some(&Program::find()?))?;
    let mut enrolment = enrol(project, on_start)?;
    if !enrolment.roots.contains(&project.root) {
        enrolment.roots.push(project.root.clone());
    }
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
    let roots = known.map(|known| known.roots).unwrap_or_default();
    Ok(Enrolment { server_url: target.url, key_id: key.key_id, api_key, made_with, roots })
}

/// Returns the files that it changed, and what it could not do. Memories and sessions stay.
pub fn remove(project: &Project, tools: &[Tool], on_start: fn(&str)) -> Result<(Vec<PathBuf>, Option<String>)> {
    let is_whole = Tool::value_variants().iter().all(|tool| tools.contains(tool));
    // Codex has one file for all projects.
    let enrolments = fs::read_dir(Project::all_state()).into_iter().flatten().flatten();
    let mut roots = enrolments
        .filter_map(|it| files::read_json::<Enrolment>(&it.path().join("enrolment.json")).ok()?)
        .flat_map(|it| it.roots);
    let others_need_codex = is_whole && roots.any(|root| root != project.root && root.is_dir());
    let tools: Vec<_> = tools.iter().copied().filter(|tool| *tool != Tool::Codex || !others_need_codex).collect();
    let changed = apply(plan(project, &tools, None)?)?;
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
