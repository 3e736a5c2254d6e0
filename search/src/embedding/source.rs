//! Finds a model's files: in a folder, in the cache, or on the model hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::download::{Progress, download};

const TOKENIZER: &str = "tokenizer.json";
/// The smaller and faster form first.
const WEIGHTS: [&str; 4] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];

#[derive(Debug, Clone)]
pub struct ModelSource {
    /// A folder, or a name such as `Xenova/all-MiniLM-L6-v2`.
    pub name: String,
    pub hub_url: String,
    pub cache_dir: PathBuf,
}

#[derive(Debug, Clone)]
pub struct ModelFiles {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
}

impl ModelFiles {
    fn inside(folder: &Path) -> Option<Self> {
        let weights = WEIGHTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())?;
        Some(Self { weights, tokenizer: folder.join(TOKENIZER) }).filter(|files| files.tokenizer.is_file())
    }
}

impl ModelSource {
    /// The files, if they are on this machine already.
    pub fn local(&self) -> Option<ModelFiles> {
        ModelFiles::inside(Path::new(&self.name)).or_else(|| ModelFiles::inside(&self.cache_dir.join(&self.name)))
    }

    /// Blocks while it downloads.
    pub fn fetch(&self, progress: &Progress) -> Result<ModelFiles> {
        let Self { name, hub_url, cache_dir } = self;
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let is_hub_name = name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model));
        ensure!(
            is_hub_name && !Path::new(name).is_dir(),
            "{name} is neither a model's name nor a folder with {TOKENIZER} and model.onnx"
        );
        let folder = cache_dir.join(name);
        let hub = hub_url.trim_end_matches('/');
        let fetch = |file: &str| download(&format!("{hub}/{name}/resolve/main/{file}"), &folder.join(file), progress);
        let is_absent = |error: &anyhow::Error| {
            error
                .downcast_ref::<reqwest::Error>()
                .and_then(reqwest::Error::status)
                .is_some_and(|it| it.is_client_error())
        };
        let [quantised, full, ..] = WEIGHTS;
        fetch(TOKENIZER)?;
        fetch(quantised).or_else(|error| if is_absent(&error) { fetch(full) } else { Err(error) })?;
        ModelFiles::inside(&folder).context("the downloaded files are gone")
    }
}
