//! `cg init` and `cg doctor`.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use console::style;
use serde_json::json;

use super::{checkpoints, selection::SessionArg};
use crate::{
    cli::{
        connection::note_started,
        output::{Output, line, note, say},
    },
    coding::{
        doctor::{self, Check, Status},
        project::Project,
        setup::{self, Tool},
    },
};

#[derive(Args)]
pub struct Init {
    /// Only these tools
    #[arg(long, value_delimiter = ',', value_name = "TOOLS")]
    only: Vec<Tool>,
    /// Undo it. Memories and sessions stay
    #[arg(long)]
    remove: bool,
}

impl Init {
    pub fn run(self, out: Output) -> Result<()> {
        let project = Project::here()?;
        let tools = if self.only.is_empty() { Tool::value_variants() } else { &self.only };
        let (changed, warning) = if self.remove {
            setup::remove(&project, tools, note_started)?
        } else {
            (setup::install(&project, tools, note_started)?, None)
        };
        warning.iter().for_each(|warning| note(warning));
        out.report(&json!({ "scope": project.scope.as_str(), "changed_files": changed }), || {
            for path in &changed {
                say!("Updated {}", path.strip_prefix(&project.root).unwrap_or(path).display())?;
            }
            let names = tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
            match self.remove {
                true => say!("Disconnected: {names}. Memories and sessions are kept."),
                false => say!(
                    "Connected: {names}.\nThis project's scope is {}. Restart the tools; `cg doctor` checks the setup.",
                    project.scope.as_str()
                ),
            }
        })
    }
}

#[derive(Args)]
pub struct Doctor {
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(Subcommand)]
enum Part {
    /// Check whether a session could be resumed well
    Memory(SessionArg),
}

impl Doctor {
    pub fn run(self, out: Output) -> Result<()> {
        if let Some(Part::Memory(session)) = self.part {
            return checkpoints::doctor(&session, out);
        }
        let checks = doctor::run_checks(&Project::here()?)?;
        let describe = |check: &Check| {
            let mark = match check.status {
                Status::Ok => style("ok  ").green(),
                Status::Note => style("note").yellow(),
                Status::Failed => style("FAIL").red(),
            };
            say!("{mark}  {:12} {}", check.name, line(&check.detail))?;
            if check.fix.is_empty() { Ok(()) } else { say!("      {:12} {}", "", style(&check.fix).bold()) }
        };
        out.report(&json!(checks), || checks.iter().try_for_each(describe))?;
        ensure!(checks.iter().all(|check| check.status != Status::Failed), "a check failed");
        Ok(())
    }
}
