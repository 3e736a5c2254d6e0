//! Which project a folder belongs to, and what this machine keeps for it.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use cg_config::paths;
use cg_domain::{
    access::scope::Scope,
    core::{ids::KeyId, sha256},
};
use serde::{Deserialize, Serialize};

use crate::{
    client::{Target, variable},
    local::files,
    wire::{CaptureRequest, SessionRequest},
};

/// Kept in the `.git` folder, so that it is shared by worktrees, survives a move, and cannot come with a clone.
const SCOPE_FILE: &str = "contextgraph-scope";
pub const ENROLMENT: &str = "enrolment.json";

#[derive(Debug, Clone)]
pub struct Project {
    /// The top of the working tree.
    pub root: PathBuf,
    pub scope: Scope,
}

/// What `cg init` made for a project. It lies in the user's home, never in the repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Enrolment {
    /// `None` for the local service.
    pub server_url: Option<String>,
    pub key_id: KeyId,
    pub api_key: String,
    /// A digest of the key that made this one.
    pub made_with: String,
    /// The working trees that were set up.
    pub roots: Vec<PathBuf>,
    /// Rules and outcomes are shared with the org.
    #[serde(default)]
    pub team: bool,
}

impl Project {
    pub fn here() -> Result<Self> {
        Self::at(&workspace(None)?)
    }

    /// The project of the current folder, if `cg init` has set it up. Unlike `here`, it writes nothing to any other.
    pub fn enrolled() -> Result<Option<Self>> {
        let folder = workspace(None)?;
        let is_marked = |root: &Path| match git_folder(root) {
            Some(git) => Some(git.join(SCOPE_FILE).is_file()),
            None => root.join(".contextgraph/.gitignore").is_file().then_some(true),
        };
        if folder.ancestors().find_map(is_marked) != Some(true) {
            return Ok(None);
        }
        let project = Self::at(&folder)?;
        Ok(project.enrolment()?.map(|_| project))
    }

    pub fn enrolled_scope() -> Result<Option<String>> {
        Ok(Self::enrolled()?.map(|it| it.scope.as_str().into()))
    }

    pub fn at(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;
        // A home folder that is a git repository does not count as the project of the folders under it.
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let above = || folder.ancestors().take_while(|it| *it == folder || Some(*it) != home.as_deref());
        if let Some((root, git)) = above().find_map(|root| Some((root, git_folder(root)?))) {
            return Ok(Self { scope: pinned_scope(root, &git)?, root: root.into() });
        }
        let root = above().find(|root| root.join(".contextgraph/.gitignore").is_file()).unwrap_or(&folder);
        Ok(Self { scope: scope_named(&root.to_string_lossy(), &root.to_string_lossy())?, root: root.into() })
    }

    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn all_state() -> PathBuf {
        paths::client_dir().join("projects")
    }

    /// A file or folder that this machine keeps for the project.
    pub fn state(&self, name: &str) -> PathBuf {
        Self::all_state().join(self.scope.as_str().replace('/', "-")).join(name)
    }

    pub fn enrolment(&self) -> Result<Option<Enrolment>> {
        files::read_json(&self.state(ENROLMENT))
    }

    pub fn save_enrolment(&self, enrolment: &Enrolment) -> Result<()> {
        files::write_json(&self.state(ENROLMENT), enrolment)
    }

    /// The enrolment, unless the environment names another service or another agent.
    fn enrolment_in_force(&self) -> Result<Option<Enrolment>> {
        let url = variable("CG_SERVER_URL");
        let key = variable("CG_AGENT_KEY");
        Ok(self.enrolment()?.filter(|own| {
            key.as_deref().is_none_or(|key| fingerprint(key) == own.made_with)
                && (url.is_none() || url == own.server_url)
        }))
    }

    pub fn target(&self) -> Result<Target> {
        self.enrolment_in_force()?
            .map_or_else(Target::find, |own| Ok(Target { url: own.server_url, key: Some(own.api_key) }))
    }

    /// A request with no events yet. With no `tool_session`, the tool has one session for the workspace.
    pub fn capture_request(&self, source: &str, tool_session: &str) -> CaptureRequest {
        let workspace = self.root.to_string_lossy().into_owned();
        CaptureRequest {
            tool_session: fingerprint(if tool_session.is_empty() { &workspace } else { tool_session }),
            session: SessionRequest {
                title: Some(format!("{} in {source}", self.name())),
                source: Some(source.into()),
                scope: Some(self.scope.as_str().into()),
                metadata: Some([("workspace".into(), workspace)].into()),
                ..SessionRequest::default()
            },
            // A damaged enrolment must not keep an event from the spool. `target` reports it.
            share: self.enrolment_in_force().ok().flatten().is_some_and(|it| it.team),
            ..CaptureRequest::default()
        }
    }
}

/// Where the coding tool works: `CG_WORKSPACE`, else what the tool `said`, else the current folder.
pub fn workspace(said: Option<&Path>) -> Result<PathBuf> {
    let named =
        variable("CG_WORKSPACE").map(PathBuf::from).into_iter().chain(said.map(Into::into)).find(|path| path.is_dir());
    named.map_or_else(|| std::env::current_dir().context("the current folder is gone"), Ok)
}

pub fn fingerprint(text: &str) -> String {
    hex::encode(sha256::digest(text).get(..6).unwrap_or_default())
}

/// The folder that all of a repository's worktrees share.
pub(super) fn git_folder(root: &Path) -> Option<PathBuf> {
    let link = root.join(".git");
    let own =
        if link.is_dir() { link } else { root.join(fs::read_to_string(link).ok()?.strip_prefix("gitdir:")?.trim()) };
    let common = fs::read_to_string(own.join("commondir")).map_or(own.clone(), |path| own.join(path.trim()));
    common.canonicalize().ok().filter(|folder| folder.join("HEAD").is_file())
}

/// Clones of one remote share a scope, and so do teammates. It is chosen once: a remote added later changes nothing.
fn pinned_scope(root: &Path, git: &Path) -> Result<Scope> {
    let pin = git.join(SCOPE_FILE);
    let read = || {
        let parse = |text: String| {
            Scope::parse(cg_domain::text::trim(&text)).with_context(|| format!("cannot read {}", pin.display()))
        };
        anyhow::Ok(files::read_text(&pin)?.map(parse).transpose()?.filter(|scope| !scope.is_empty()))
    };
    if let Some(scope) = read()? {
        return Ok(scope);
    }
    let output = Command::new("git")
        .arg("config")
        .arg("--file")
        .arg(git.join("config"))
        .args(["--get", "remote.origin.url"])
        .output();
    let remote = output.ok().and_then(|output| remote_identity(String::from_utf8_lossy(&output.stdout).trim()));
    let main_tree = git.parent().filter(|_| git.ends_with(".git")).unwrap_or(root).to_string_lossy();
    let scope =
        |identity: &str| scope_named(remote.as_deref().unwrap_or(&main_tree), remote.as_deref().unwrap_or(identity));
    let fresh = scope(&uuid::Uuid::now_v7().to_string())?;
    if let Ok(mut file) = tempfile::NamedTempFile::new_in(git) {
        writeln!(file, "{}", fresh.as_str())?;
        let _another_hook_may_be_first = file.persist_noclobber(&pin);
    }
    // A read-only repository gets a scope derived from its path.
    read()?.map_or_else(|| scope(&git.to_string_lossy()), Ok)
}

/// `host/owner/name`, however the remote is spelled, and without credentials.
fn remote_identity(url: &str) -> Option<String> {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None if url.starts_with('/') => ("", url),
        None => url.split_once(':')?,
    };
    let host = host.rsplit('@').next()?.split(':').next()?;
    Some(format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git").trim_end_matches('/')).to_lowercase())
}

fn scope_named(path: &str, identity: &str) -> Result<Scope> {
    let name =
        path.rsplit('/').next().unwrap_or_default().chars().filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c));
    Ok(Scope::parse(&format!("project/{}-{}", String::from_iter(name.take(40)), fingerprint(identity)))?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn spellings_of_one_remote_agree() {
        for url in [
            "git@example.com:Acme/shop.git",
            "https://me:pw@example.com/acme/shop/",
            "ssh://git@example.com:22/acme/shop.git",
        ] {
            assert_eq!(super::remote_identity(url).as_deref(), Some("example.com/acme/shop"), "{url}");
        }
    }

    #[test]
    fn a_relative_or_missing_remote_has_no_identity() {
        assert_eq!(super::remote_identity("../shop"), None);
        assert_eq!(super::remote_identity(""), None);
    }
}
