//! `cg session`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cg_domain::core::ids::{CheckpointId, SessionId};
use clap::Subcommand;
use console::style;
use serde_json::json;

use super::{
    bundle,
    event::NewEvent,
    history,
    selection::{SelectedSession, SessionArg},
};
use crate::{
    cli::{
        connection::connect,
        options::CursorPaging,
        output::{Output, counted, facts, fields, moment, preview, say},
    },
    client::{Client, Reply, login::SavedLogin},
    coding::{copies, project::Project},
    wire::{
        self, CREATE_SESSION, DELETE_SESSION, FORK_SESSION, ForkRequest, GET_SESSION, LIST_EVENTS, LIST_SESSIONS,
        SessionParams, SessionRequest,
    },
};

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
    Show(SessionArg),
    /// List your sessions, last updated first
    List(CursorPaging),
    /// List or search what past coding sessions did
    History(history::History),
    /// Show what this project's next session will be told
    Brief,
    /// List a session's events, in order
    Events {
        #[command(flatten)]
        session: SessionArg,
        #[command(flatten)]
        paging: CursorPaging,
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
        session: SessionArg,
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
                let scope = workspace.as_deref().map(Project::at).transpose()?.map(|it| it.scope.as_str().into());
                let metadata = workspace.map(|path| [("workspace".into(), path.to_string_lossy().into())].into());
                let request = SessionRequest { title, source: Some(source), scope, metadata, ..Default::default() };
                let client = connect()?;
                let reply = client.call(CREATE_SESSION).json(&request).send()?;
                show_started(client, &reply, !no_activate, out)
            }
            Self::Fork { from_checkpoint, title, no_activate, session } => {
                let parent = session.open()?;
                let request =
                    ForkRequest { from_checkpoint_id: from_checkpoint.map(Into::into), title, agent_id: None };
                let reply = parent.call(FORK_SESSION).json(&request).send()?;
                show_started(parent.client, &reply, !no_activate, out)
            }
            Self::History(history) => history.run(out),
            Self::Brief => history::brief(out),
            Self::Event(event) => event.run(out),
            Self::Provenance(command) => command.run(out),
            Self::Show(session) => {
                let session = session.open()?;
                out.show(&session.call(GET_SESSION).send()?, describe)
            }
            Self::List(paging) => out.list(
                &connect()?.call(LIST_SESSIONS).query(&(SessionParams::default(), paging.params())).send()?,
                "No sessions.",
                |it: wire::Session| {
                    let events = counted(it.event_count as usize, "event", "events");
                    say!(
                        "{}\n  {}",
                        preview(&it.title),
                        facts(&[&it.session_id, &moment(it.updated_at), &events, &it.scope])
                    )
                },
            ),
            Self::Events { session, paging } => {
                let session = session.open()?;
                out.list(
                    &session.call(LIST_EVENTS).query(&paging.params()).send()?,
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
                delete(&SelectedSession { client: connect()?, id })?;
                out.report(&json!({ "session_id": id, "deleted": true }), || say!("Deleted {id}."))
            }
        }
    }
}

fn show_started(client: Client, reply: &Reply<wire::Session>, activate: bool, out: Output) -> Result<()> {
    let id = reply.parse()?.session_id;
    if activate {
        SavedLogin { session_id: Some(id.into()), session_folder: std::env::current_dir().ok(), ..SavedLogin::load()? }
            .save()?;
    }
    SelectedSession { client, id }.sync();
    out.show(reply, describe)
}

fn delete(session: &SelectedSession) -> Result<()> {
    session.call(DELETE_SESSION).send()?;
    copies::refresh(&session.client)?;
    bundle::note_unchanged(|id| id == session.id)?;
    let login = SavedLogin::load()?;
    if login.session_id == Some(session.id.into()) { SavedLogin { session_id: None, ..login }.save() } else { Ok(()) }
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
