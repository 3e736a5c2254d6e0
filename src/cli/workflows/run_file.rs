//! A run that is kept in a file.

use std::{fs::File, io::Write, path::Path};

use anyhow::{Context, Result};
use cg_domain::{
    sessions::chain::time_text,
    workflows::{self, Fault, evaluate::GivenState, schemas::Shape},
};
use cg_service::clock;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    EvaluationInput,
    folder::{LoadedProvider, read_bytes},
};
use crate::{cli::options::merged, local::files};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunFile {
    schema: String,
    id: String,
    provider: String,
    pub graph: String,
    pub entry: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    created_at: String,
    pub updated_at: String,
    #[serde(flatten)]
    pub state: GivenState,
    pub events: Vec<Value>,
}

impl RunFile {
    pub fn start(
        loaded: &LoadedProvider,
        EvaluationInput { graph, entry, mut state, workspace }: EvaluationInput,
    ) -> Result<Self> {
        let now = time_text(clock::now());
        let read = state.read()?;
        if !loaded.provider.graph(&graph)?.entrypoints.contains_key(&entry) {
            Err(Fault::new("entry-missing", format!("the graph {graph} has no entry {entry}")))?;
        }
        state.outcomes = read
            .outcomes
            .into_iter()
            .map(|(key, outcome)| (key, json!({ "outcome": outcome, "recordedAt": now })))
            .collect();
        let id = uuid::Uuid::now_v7().to_string();
        let provider = loaded.provider.manifest.id.clone();
        let workspace = workspace.map(std::path::absolute).transpose()?.map(|it| it.display().to_string());
        let mut run = Self {
            schema: Shape::Run.tag(),
            id,
            provider,
            graph,
            entry,
            workspace,
            created_at: now.clone(),
            updated_at: now,
            state,
            events: Vec::new(),
        };
        run.log("run.started", json!({}));
        Ok(run)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let document = workflows::parse("the run's.json", &read_bytes(path)?)
            .map_err(|_| Fault::new("parse-failed", format!("{} is not JSON", path.display())))?;
        Ok(Shape::Run.require(&path.to_string_lossy(), &document)?)
    }

    pub fn of(self, loaded: &LoadedProvider) -> Result<Self> {
        let is_its = self.provider == loaded.provider.manifest.id;
        Ok(is_its
            .then_some(self)
            .ok_or_else(|| Fault::new("run-provider-mismatch", "this run is of another provider"))?)
    }

    pub fn log(&mut self, kind: &str, more: Value) {
        self.updated_at = time_text(clock::now());
        self.events
            .push(merged(json!({ "sequence": self.events.len() + 1, "at": self.updated_at, "type": kind }), more));
    }

    fn draft(&self, path: &Path) -> Result<tempfile::NamedTempFile> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let mut draft = files::temp_file_for(path)?;
        writeln!(draft, "{:#}", json!(self))?;
        Ok(draft)
    }

    pub fn create(self, path: &Path) -> Result<Self> {
        let draft = self.draft(path)?;
        draft.as_file().sync_all()?;
        draft
            .persist_noclobber(path)
            .map_err(|_| Fault::new("run-target-exists", format!("{} is there already", path.display())))?;
        Ok(self)
    }

    /// Its folder is locked meanwhile, so that two commands at once lose nothing.
    pub fn change(path: &Path, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let folder = File::open(Path::new(".").join(path).with_file_name(""))
            .with_context(|| format!("cannot read {}", path.display()))?;
        folder.lock()?;
        let mut run = Self::read(path)?;
        change(&mut run)?;
        files::persist(run.draft(path)?, path).map(|()| run)
    }
}
