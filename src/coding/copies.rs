//! This machine's copies of sessions: the hook's saved contexts, and each `.contextgraph/` directory.
//!
//! When the erasure counter in a reply has changed, the copies are deleted at once and rewritten later. Nothing here
//! may fail a request, so errors are ignored.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use cg_config::paths;
use cg_domain::{
    core::ids::{AgentId, SessionId},
    sessions::digest::HOOK_CONTEXT_CHARS_MAX,
};
use serde::{Deserialize, Serialize};

use super::{
    directory,
    project::{self, ENROLMENT, Enrolment, Project},
};
use crate::{
    client::{ApiError, Client, erasures::ErasureCount},
    local::files::{self, entries},
};

const SAVED_CONTEXTS: &str = "contexts";
/// A file beside the saved contexts, with a fingerprint of the last key that the service accepted.
const LAST_KEY: &str = "key";
const BRIEF: &str = "brief";
const SAVED_CONTEXTS_MAX: usize = 8;

/// Drops the agent's copies if they were written at another count.
pub fn drop_if_stale(erasures: ErasureCount) {
    // On a machine with no copies, no file is written for the count.
    if !erasures.is_known() && (Project::all_state().exists() || registry().exists()) {
        drop_all(erasures.agent);
        erasures.save();
    }
}

/// Records the count at which a copy was written. If another process saved a later count meanwhile, this lowers it
/// again, so that the next reply drops this copy too.
pub fn note_written(erasures: Option<ErasureCount>, agent: AgentId) {
    let erasures = erasures.unwrap_or(ErasureCount { agent, count: 0 });
    if !erasures.is_known() {
        erasures.save();
    }
}

/// A directory that was written from a session.
#[derive(Serialize, Deserialize)]
struct Written {
    workspace: PathBuf,
    agent_id: AgentId,
    session_id: SessionId,
}

fn registry() -> PathBuf {
    paths::client_dir().join("workspaces")
}

/// The registered directories, each with the path of its registry entry.
fn written() -> impl Iterator<Item = (PathBuf, Written)> {
    entries(&registry()).filter_map(|path| files::read_json(&path).ok()?.map(|written| (path, written)))
}

/// Call this before writing the directory, so that an erasure can always find the copy.
pub fn register(workspace: &Path, agent_id: AgentId, session_id: SessionId) -> Result<()> {
    let workspace = workspace.canonicalize()?;
    let path = registry().join(project::fingerprint(&workspace.to_string_lossy())).with_extension("json");
    files::write_unsynced(&path, &serde_json::to_vec(&Written { workspace, agent_id, session_id })?)
}

/// Deletes the agent's directories and all saved contexts. Contexts are not indexed by agent, and each hook rewrites
/// its own.
pub fn drop_all(agent: AgentId) {
    let (own, others): (Vec<_>, Vec<_>) = written().map(|(_, it)| it).partition(|it| it.agent_id == agent);
    let mut workspaces = Vec::from_iter(own.into_iter().map(|it| it.workspace));
    for state in entries(&Project::all_state()) {
        let _there_may_be_none = fs::remove_dir_all(state.join(SAVED_CONTEXTS));
        // Directories that an older version wrote are not in the registry.
        let roots =
            files::read_json::<Enrolment>(&state.join(ENROLMENT)).ok().flatten().into_iter().flat_map(|it| it.roots);
        workspaces.extend(roots.filter(|root| others.iter().all(|it| it.workspace != *root)));
    }
    workspaces.iter().for_each(|workspace| drop(directory::clear(workspace)));
}

/// Drops the project's copies if a key that once worked gets a 401: its agent or org may have been erased, and no later
/// reply would carry the count. Returns whether it dropped them.
pub fn drop_if_refused(project: &Project, client: &Client, error: &anyhow::Error) -> bool {
    let last_good = || fs::read_to_string(project.state(SAVED_CONTEXTS).join(LAST_KEY)).ok();
    let is_refused = status(error) == Some(401) && last_good() == Some(key_fingerprint(client));
    if is_refused {
        let _there_may_be_none = fs::remove_dir_all(project.state(SAVED_CONTEXTS));
        let _best_effort = directory::clear(&project.root);
    }
    is_refused
}

/// Records that the service accepted the hook's key.
pub fn note_key(project: &Project, client: &Client) -> Result<()> {
    let path = project.state(SAVED_CONTEXTS).join(LAST_KEY);
    let key = key_fingerprint(client);
    if fs::read_to_string(&path).is_ok_and(|known| known == key) {
        Ok(())
    } else {
        files::write_unsynced(&path, key.as_bytes())
    }
}

fn key_fingerprint(client: &Client) -> String {
    project::fingerprint(&format!("{} {}", client.url, client.key.as_deref().unwrap_or_default()))
}

fn status(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<ApiError>().map(|refused| refused.status)
}

/// Rewrites the dropped directories whose sessions still exist.
pub fn rewrite(client: &Client) {
    let Some(ErasureCount { agent, .. }) = client.erasures() else { return };
    for (path, it) in written().filter(|(_, it)| it.agent_id == agent && !directory::is_written(&it.workspace)) {
        let is_wanted = it.workspace.join(directory::NAME).is_dir();
        if !is_wanted
            || directory::sync(client, it.session_id, Some(&it.workspace))
                .is_err_and(|error| status(&error) == Some(404))
        {
            let _it_may_be_gone = files::remove(&path);
        }
    }
}

/// Updates the copies after this client has erased something. That reply still had the old count, so one more request
/// is needed.
pub fn refresh(client: &Client) -> Result<()> {
    client.me()?;
    rewrite(client);
    Ok(())
}

/// The context that the service last gave, for when it cannot be reached.
pub struct SavedContext {
    folder: PathBuf,
    own: PathBuf,
}

impl SavedContext {
    pub fn of(project: &Project, tool_session: &str) -> Self {
        let folder = project.state(SAVED_CONTEXTS);
        Self { own: folder.join(tool_session).with_extension("txt"), folder }
    }

    /// This session's, followed by the project's brief if there is room. A new session has only the brief.
    pub fn read(&self) -> String {
        let [own, brief] =
            [&self.own, &self.folder.join(BRIEF)].map(|path| fs::read_to_string(path).unwrap_or_default());
        let both = format!("{own}\n{brief}");
        if own == brief || both.encode_utf16().count() > HOOK_CONTEXT_CHARS_MAX { own } else { both.trim().into() }
    }

    pub fn write(&self, context: &str, brief: Option<&str>) -> Result<()> {
        if let Some(brief) = brief {
            files::write_unsynced(&self.folder.join(BRIEF), brief.as_bytes())?;
            files::keep_newest(&self.folder, SAVED_CONTEXTS_MAX);
        }
        files::write_unsynced(&self.own, context.as_bytes())
    }

    /// Keeps the agent's latest message until its turn ends. It must be masked.
    pub fn hold_message(&self, message: &str) -> Result<()> {
        files::write_unsynced(&self.own.with_extension("message"), message.as_bytes())
    }

    pub fn take_message(&self) -> Result<String> {
        let path = self.own.with_extension("message");
        let message = files::read_text(&path)?.unwrap_or_default();
        files::remove(&path).map(|()| message)
    }
}
