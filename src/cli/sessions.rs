//! `cg session`, `cg checkpoint`, `cg resume`, `cg context-diff` and `cg memdir`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cg_domain::{
    ids::{CheckpointId, SessionId},
    session::digest::heading,
};
use clap::{Args, Subcommand};
use console::style;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    connection::connect,
    event::NewEvent,
    options::Paging,
    output::{Output, counted, facts, fields, line, moment, note, plain, preview, say},
};
use crate::{
    client::{Client, login::Login},
    coding::{copies, directory, project::Project},
    wire::{self, DeltaPack, Resumed},
};

#[derive(Args)]
pub struct Which {
    /// The default is the active session, or else this project's latest
    #[arg(long, value_name = "ID")]
    pub session: Option<SessionId>,
}

impl Which {
    pub fn open(&self) -> Result<Opened> {
        let client = connect()?;
        let Login { session_id, session_folder, .. } = Login::load()?;
        let active = session_id.and_then(|id| id.parse().ok());
        let here = std::env::current_dir()?;
        // In another project, that one's own session is likelier meant.
        let mut id = self.session.or(active.filter(|_| session_folder.is_none_or(|folder| here.starts_with(folder))));
        if id.is_none() {
            let latest = client.get(&format!("/v1/sessions?limit=1&scope={}", Project::here()?.scope.as_str()))?;
            id = Vec::<wire::Session>::deserialize(latest)?.pop().map(|it| it.session_id).or(active);
        }
        let id = id.context("no session is active; run `cg session start`, or give --session")?;
        Ok(Opened { client, id })
    }
}

pub struct Opened {
    pub client: Client,
    pub id: SessionId,
}

impl Opened {
    pub fn path(&self, tail: &str) -> String {
        format!("/v1/sessions/{}{tail}", self.id)
    }

    pub fn get(&self, tail: &str) -> Result<Value> {
        self.client.get(&self.path(tail))
    }

    pub fn post(&self, tail: &str, body: &Value) -> Result<Value> {
        self.client.post(&self.path(tail), body)
    }

    /// A session need not have a workspace, so only `cg memdir sync` takes a failure for an error.
    pub fn sync(&self) {
        let _best_effort = directory::sync(&self.client, self.id, None);
    }
}

#[derive(Subcommand)]
pub enum Session {
    /// Start a session, and make it the active one
    Start {
        #[arg(long)]
        title: Option<String>,
        /// The tool that it runs in
        #[arg(long, default_value = "cli")]
        source: String,
        /// The folder in which to keep a .contextgraph directory
        #[arg(long)]
        workspace: Option<PathBuf>,
        #[arg(long)]
        no_activate: bool,
    },
    /// Record an event
    Event(Box<NewEvent>),
    /// Show a session
    Show(Which),
    /// List your sessions, last updated first
    List(Paging),
    /// List a session's events, in order
    Events {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        paging: Paging,
    },
    /// Branch a session at a checkpoint, and make the branch the active one
    Fork {
        /// The default is the latest
        #[arg(long, value_name = "ID")]
        from_checkpoint: Option<CheckpointId>,
        #[arg(long)]
        title: Option<String>,
        #[arg(long)]
        no_activate: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Delete a session for good, with the memories kept from it and what its forks inherited
    Delete { id: SessionId },
    #[command(flatten)]
    Provenance(super::provenance::Provenance),
}

impl Session {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Start { title, source, workspace, no_activate } => {
                let workspace = workspace
                    .map(|it| it.canonicalize().with_context(|| format!("cannot find {}", it.display())))
                    .transpose()?;
                let scope = workspace.as_deref().map(Project::at).transpose()?.map(|project| project.scope);
                let metadata = workspace.map(|workspace| json!({ "workspace": workspace }));
                let client = connect()?;
                let reply = client.post(
                    "/v1/sessions",
                    &json!({ "title": title, "source": source, "scope": scope, "metadata": metadata }),
                )?;
                begun(client, &reply, !no_activate, out)
            }
            Self::Fork { from_checkpoint, title, no_activate, which } => {
                let parent = which.open()?;
                let reply = parent.post("/fork", &json!({ "from_checkpoint_id": from_checkpoint, "title": title }))?;
                begun(parent.client, &reply, !no_activate, out)
            }
            Self::Event(event) => event.run(out),
            Self::Provenance(command) => command.run(out),
            Self::Show(which) => {
                let session = which.open()?;
                out.show(&session.get("")?, describe)
            }
            Self::List(paging) => {
                out.list(&connect()?.page("/v1/sessions", &paging.fields())?, "No sessions.", |it: wire::Session| {
                    let events = counted(it.event_count as usize, "event", "events");
                    say!(
                        "{}\n  {}",
                        preview(&it.title),
                        facts(&[&it.session_id, &moment(it.updated_at), &events, &it.scope])
                    )
                })
            }
            Self::Events { which, paging } => {
                let session = which.open()?;
                out.list(
                    &session.client.page(&session.path("/events"), &paging.fields())?,
                    "No events.",
                    |event: wire::Event| {
                        let said = if event.erased { "(erased)".into() } else { event.gist() };
                        say!(
                            "{:5}  {}  {}",
                            event.sequence,
                            style(format!("{:16}", event.event_type)).dim(),
                            preview(&said)
                        )
                    },
                )
            }
            Self::Delete { id } => {
                delete(&Opened { client: connect()?, id })?;
                out.show(&json!({ "session_id": id, "deleted": true }), |_: Value| say!("Deleted {id}."))
            }
        }
    }
}

fn begun(client: Client, reply: &Value, activate: bool, out: Output) -> Result<()> {
    let id = wire::Session::deserialize(reply)?.session_id;
    if activate {
        Login { session_id: Some(id.into()), session_folder: std::env::current_dir().ok(), ..Login::load()? }.save()?;
    }
    Opened { client, id }.sync();
    out.show(reply, describe)
}

fn delete(session: &Opened) -> Result<()> {
    session.client.delete(&session.path(""))?;
    copies::refresh(&session.client)?;
    super::bundle::note_unchanged(|id| id == session.id)?;
    let login = Login::load()?;
    if login.session_id == Some(session.id.into()) { Login { session_id: None, ..login }.save() } else { Ok(()) }
}

fn describe(session: wire::Session) -> Result<()> {
    fields(&[
        ("Session", &session.session_id),
        ("Title", &session.title),
        ("Status", &session.status),
        ("Source", &session.source),
        ("Scope", &session.scope),
        ("Fork of", &session.parent_session_id),
        ("Events", &session.event_count),
        ("Checkpoints", &session.checkpoint_count),
        ("Updated", &moment(session.updated_at)),
    ])
}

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
    which: Which,
}

impl Checkpoint {
    pub fn run(self, out: Output) -> Result<()> {
        let session = self.which.open()?;
        let reply =
            session.post("/checkpoint", &json!({ "reason": self.reason, "token_budget": self.token_budget }))?;
        session.sync();
        out.show(&reply, describe_checkpoint)
    }
}

pub fn resume(which: &Which, out: Output) -> Result<()> {
    let session = which.open()?;
    let reply = session.get("/resume")?;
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
    which: Which,
}

impl Diff {
    pub fn run(self, out: Output) -> Result<()> {
        let session = self.which.open()?;
        let params = json!({ "from_checkpoint_id": self.from_checkpoint, "to_checkpoint_id": self.to_checkpoint });
        out.show(&session.client.page(&session.path("/diff"), &params)?, |diff: wire::Diff| {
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

pub fn doctor(which: &Which, out: Output) -> Result<()> {
    let session = which.open()?;
    out.show(&session.get("/doctor")?, |doctor: wire::Doctor| {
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
        which: Which,
    },
}

impl Memdir {
    pub fn run(self, out: Output) -> Result<()> {
        let Self::Sync { workspace, no_doctor, which } = self;
        let session = which.open()?;
        let synced = directory::write(&session.client, session.id, workspace.as_deref(), !no_doctor)?;
        out.show(&json!(synced), |_: Value| {
            say!("Wrote {} files in {}.", synced.files_written.len(), synced.directory_path.display())
        })
    }
}
