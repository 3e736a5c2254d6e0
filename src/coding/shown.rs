//! Which memories the model of one session has been given, so that it gets each once.

use std::{fs, io::Write, path::PathBuf};

use anyhow::Result;
use cg_domain::core::ids::MemoryId;
use cg_service::sessions::SHOWN_MAX;

use super::project::Project;
use crate::local::files;

const SESSIONS_MAX: usize = 32;

/// A file of ids, one on each line.
pub struct Shown {
    folder: PathBuf,
    path: PathBuf,
}

impl Shown {
    pub fn of(project: &Project, tool_session: &str) -> Self {
        let folder = project.state("shown");
        Self { path: folder.join(tool_session).with_extension("txt"), folder }
    }

    pub fn read(&self) -> Vec<MemoryId> {
        let all = fs::read_to_string(&self.path).unwrap_or_default();
        all.lines().rev().filter_map(|line| line.parse().ok()).take(SHOWN_MAX).collect()
    }

    pub fn add(&self, ids: &[MemoryId]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        files::create_private_dir(&self.folder)?;
        let lines = String::from_iter(ids.iter().map(|id| format!("{id}\n")));
        Ok(files::open_private(&self.path)?.write_all(lines.as_bytes())?)
    }

    /// For when the model's context has been emptied or compacted. It also drops the lists of old sessions.
    pub fn clear(&self) -> Result<()> {
        files::keep_newest(&self.folder, SESSIONS_MAX);
        files::remove(&self.path)
    }
}
