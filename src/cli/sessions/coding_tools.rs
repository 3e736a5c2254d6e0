//! `cg init` and `cg doctor`.

use std::io::{IsTerminal, stdin};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use console::style;
use indicatif::ProgressIterator;
use serde_json::json;

use super::{checkpoints, selection::SessionArg};
use crate::{
    cli::{
        connection::note_started,
        options::ask,
        output::{Output, counted, line, note, say},
    },
    client::Client,
    coding::{
        adapters::Tool,
        doctor::{self, Check, Status},
        project::Project,
        setup, transcripts,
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
    /// From now on, share this project's outcomes and rules with your org
    #[arg(long, conflicts_with_all = ["remove", "no_team"])]
    team: bool,
    /// Stop sharing them. What was shared stays so
    #[arg(long, conflicts_with = "remove")]
    no_team: bool,
    /// Read this project's Claude Code transcripts without asking
    #[arg(long, conflicts_with = "remove")]
    transcripts: bool,
}

impl Init {
    pub fn run(self, out: Output) -> Result<()> {
        let project = Project::here()?;
        let tools = if self.only.is_empty() { Tool::value_variants() } else { &self.only };
        let is_first = project.enrolment()?.is_none();
        let (changed, warning) = if self.remove {
            setup::remove(&project, tools, note_started)?
        } else {
            (setup::install(&project, tools, (self.team || self.no_team).then_some(self.team), note_started)?, None)
        };
        warning.iter().for_each(|warning| note(warning));
        let team = project.enrolment()?.is_some_and(|it| it.team);
        let kept = if self.remove { None } else { self.read_transcripts(&project, is_first, team)? };
        let report = json!({ "scope": project.scope.as_str(), "changed_files": changed, "team": team, "memories_from_transcripts": kept });
        out.report(&report, || {
            for path in &changed {
                say!("Updated {}", path.strip_prefix(&project.root).unwrap_or(path).display())?;
            }
            let names = tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
            if self.remove {
                return say!("Disconnected: {names}. Memories and sessions are kept.");
            }
            say!("Connected: {names}.\nThis project's scope is {}.", project.scope.as_str())?;
            if team {
                say!("Its outcomes and rules are shared with your org.")?;
            }
            if let Some(kept) = kept {
                say!(
                    "Earlier sessions gave {}. `cg session history` lists them.",
                    counted(kept, "new memory", "new memories")
                )?;
            }
            if tools.contains(&Tool::Codex) && !setup::has_codex_reviewed_hooks(&project) {
                say!("{}", doctor::CODEX_REVIEW)?;
            }
            say!("Restart the tools; `cg doctor` checks the setup.")
        })
    }

    /// Offers it on the first run. Returns how many memories the transcripts gave, if they were read.
    fn read_transcripts(&self, project: &Project, is_first: bool, team: bool) -> Result<Option<usize>> {
        let paths = if self.transcripts || is_first { transcripts::find(project) } else { Vec::new() };
        if !self.transcripts {
            let found =
                format!("Claude Code has {} of this project", counted(paths.len(), "transcript", "transcripts"));
            let audience = if team { ", and share them with your org" } else { "" };
            let question = format!("{found}. Keep their outcomes and rules{audience}? [y/N] ");
            let is_wanted = !paths.is_empty()
                && stdin().is_terminal()
                && ask(&question, false)?.trim().to_lowercase().starts_with('y');
            if !is_wanted {
                paths
                    .first()
                    .inspect(|_| note(&format!("{found}. `cg init --transcripts` keeps their outcomes and rules.")));
                return Ok(None);
            }
        }
        let client = Client::connect(project.target()?, note_started)?;
        let mut kept = 0;
        for path in paths.iter().progress() {
            let stopped = || format!("stopped at {}; `cg init --transcripts` goes on from there", path.display());
            kept += transcripts::replay(project, &client, path).with_context(stopped)?;
        }
        Ok(Some(kept))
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
