//! `cg checkpoint`, `cg resume`, `cg context-diff`, `cg doctor memory` and `cg memdir`.

use std::path::PathBuf;

use anyhow::Result;
use cg_domain::{core::ids::CheckpointId, sessions::digest::heading};
use clap::{Args, Subcommand};
use console::style;
use serde_json::json;

use super::selection::SessionArg;
use crate::{
    cli::output::{Output, facts, fields, line, note, plain, preview, say},
    coding::directory,
    wire::{
        self, CheckpointRequest, DIAGNOSE_SESSION, DIFF_SESSION, DeltaPack, DiffParams, RESUME_SESSION, Resumed,
        TAKE_CHECKPOINT,
    },
};

pub fn describe_checkpoint(pack: DeltaPack) -> Result<()> {
    let tokens = format!("{} of {} tokens", pack.tokens_used, pack.token_budget);
    say!(
        "Checkpoint {}  {}\n{}",
        pack.sequence,
        facts(&[&pack.checkpoint_id, &pack.checkpoint_reason, &tokens]),
        line(&pack.summary)
    )
}

#[derive(Args)]
pub struct Checkpoint {
    #[arg(long)]
    reason: Option<String>,
    /// The most tokens for the text to resume from
    #[arg(long)]
    token_budget: Option<u32>,
    #[command(flatten)]
    session: SessionArg,
}

impl Checkpoint {
    pub fn run(self, out: Output) -> Result<()> {
        let session = self.session.open()?;
        let request =
            CheckpointRequest { reason: self.reason, token_budget: self.token_budget.map(Into::into), agent_id: None };
        let reply = session.call(TAKE_CHECKPOINT).json(&request).send()?;
        session.sync();
        out.show(&reply, describe_checkpoint)
    }
}

pub fn resume(session: &SessionArg, out: Output) -> Result<()> {
    let session = session.open()?;
    let reply = session.call(RESUME_SESSION).send()?;
    session.sync();
    out.show(&reply, |resumed: Resumed| match resumed.delta_pack {
        Some(pack) => say!("{}", plain(&pack.restoration_prompt)),
        None => {
            note("This session has nothing to resume from yet.");
            Ok(())
        }
    })
}

#[derive(Args)]
pub struct Diff {
    /// The default is the one before
    #[arg(long, value_name = "ID")]
    from_checkpoint: Option<CheckpointId>,
    /// The default is the latest
    #[arg(long, value_name = "ID")]
    to_checkpoint: Option<CheckpointId>,
    #[command(flatten)]
    session: SessionArg,
}

impl Diff {
    pub fn run(self, out: Output) -> Result<()> {
        let session = self.session.open()?;
        let params = DiffParams {
            from_checkpoint_id: self.from_checkpoint.map(Into::into),
            to_checkpoint_id: self.to_checkpoint.map(Into::into),
        };
        out.show(&session.call(DIFF_SESSION).query(&params).send()?, |diff: wire::Diff| {
            for (sign, lists) in
                [(style("+").green(), diff.difference.added), (style("-").red(), diff.difference.dropped)]
            {
                for (bucket, items) in lists {
                    items
                        .iter()
                        .try_for_each(|item| say!("{sign} {}  {}", preview(item), facts(&[&heading(bucket)])))?;
                }
            }
            say!("{}", diff.summary)
        })
    }
}

pub fn doctor(session: &SessionArg, out: Output) -> Result<()> {
    let session = session.open()?;
    out.show(&session.call(DIAGNOSE_SESSION).send()?, |doctor: wire::Doctor| {
        fields(&[
            ("Status", &doctor.status),
            ("Events", &doctor.total_events),
            ("Checkpoints", &doctor.checkpoint_count),
            ("Open tasks", &doctor.unresolved_task_count),
            ("Failures", &doctor.failure_count),
        ])?;
        doctor
            .warnings
            .iter()
            .zip(&doctor.recommendations)
            .try_for_each(|(warning, advice)| say!("{warning} {}", style(advice).bold()))
    })
}

#[derive(Subcommand)]
pub enum Memdir {
    /// Write a session's state into the .contextgraph directory
    Sync {
        /// The default is the session's own
        #[arg(long)]
        workspace: Option<PathBuf>,
        /// Leave out doctor.json
        #[arg(long)]
        no_doctor: bool,
        #[command(flatten)]
        session: SessionArg,
    },
}

impl Memdir {
    pub fn run(self, out: Output) -> Result<()> {
        let Self::Sync { workspace, no_doctor, session } = self;
        let session = session.open()?;
        let synced = directory::write(&session.client, session.id, workspace.as_deref(), !no_doctor)?;
        out.report(&json!(synced), || {
            say!("Wrote {} files in {}.", synced.files_written.len(), synced.directory_path.display())
        })
    }
}
