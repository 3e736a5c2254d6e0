//! Chooses the session that a command acts on.

use anyhow::{Context, Result};
use cg_domain::{core::ids::SessionId, sessions::SessionFilter};
use clap::Args;

use crate::{
    cli::{connection::connect, options::first_items},
    client::{Call, Client, login::SavedLogin},
    coding::{directory, project::Project},
    wire::{Endpoint, LIST_SESSIONS, SessionParams},
};

#[derive(Args)]
pub struct SessionArg {
    /// The default is the active session, or else this project's latest
    #[arg(long, value_name = "ID")]
    pub session: Option<SessionId>,
}

impl SessionArg {
    pub fn open(&self) -> Result<SelectedSession> {
        self.open_among(SessionFilter::InUse)
    }

    /// The project's latest is the latest of those `preferred`, if there is one.
    pub fn open_among(&self, preferred: SessionFilter) -> Result<SelectedSession> {
        let client = connect()?;
        let SavedLogin { session_id, session_folder, .. } = SavedLogin::load()?;
        let active = session_id.and_then(|id| id.parse().ok());
        let here = std::env::current_dir()?;
        // The active session applies only under the folder where it was started. Elsewhere the project's latest comes
        // first.
        let mut id = self.session.or(active.filter(|_| session_folder.is_none_or(|folder| here.starts_with(folder))));
        for only in [Some(preferred), None] {
            if id.is_none() {
                let filter = SessionParams { scope: Some(Project::here()?.scope.as_str().into()), only };
                id = client
                    .call(LIST_SESSIONS)
                    .query(&(filter, first_items(1)))
                    .send()?
                    .parse()?
                    .pop()
                    .map(|it| it.session_id);
            }
        }
        let id = id.or(active).context("no session is active; run `cg session start`, or give --session")?;
        Ok(SelectedSession { client, id })
    }
}

pub struct SelectedSession {
    pub client: Client,
    pub id: SessionId,
}

impl SelectedSession {
    pub fn call<Query, Body, Output>(
        &self,
        endpoint: Endpoint<SessionId, Query, Body, Output>,
    ) -> Call<'_, (), Query, Body, Output> {
        self.client.call(endpoint).id(self.id)
    }

    /// Rewrites the `.contextgraph` directory. Errors are ignored, because a session need not have a workspace.
    pub fn sync(&self) {
        let _best_effort = directory::sync(&self.client, self.id, None);
    }
}
