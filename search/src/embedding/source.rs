//! Finds a model's files: in a folder, in the cache, or on the model hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cg_config::Settings;
use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretString};

use super::recipe;
use crate::download::{DownloadOptions, Progress, download};

pub const MULTILINGUAL: &str = "multilingual";
const TOKENIZER: &str = "tokenizer.json";
const CONFIG: &str = "config.json";
const SAFETENSORS: &str = "model.safetensors";
/// The smaller and faster form first.
const WEIGHTS: [&str; 5] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx", SAFETENSORS];
/// What exporters add to an ONNX file's name, for the file that holds its tensors.
const EXTERNAL_DATA: [&str; 2] = ["_data", ".data"];

/// A model whose files we know.
struct Pinned {
    name: &'static str,
    revision: &'static str,
    /// Each with its SHA-256. The weights come last.
    files: &'static [(&'static str, &'static str)],
}

const ENGLISH_MODEL: Pinned = Pinned {
    name: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    files: &[
        (TOKENIZER, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
        ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
    ],
};

const MULTILINGUAL_MODEL: Pinned = Pinned {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files: &[
        (TOKENIZER, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
        (CONFIG, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
        (SAFETENSORS, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
    ],
};

#[derive(Debug, Clone)]
pub struct ModelSource {
    /// A folder, or a name such as `Xenova/all-MiniLM-L6-v2`.
    pub name: String,
    hub_url: String,
    hub_token: Option<SecretString>,
    cache_dir: PathBuf,
}

#[derive(Debug, Clone)]
pub struct ModelFiles {
    pub folder: PathBuf,
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
}

impl ModelFiles {
    fn inside(folder: &Path) -> Option<Self> {
        let weights = WEIGHTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())?;
        let files = Self { folder: folder.into(), weights, tokenizer: folder.join(TOKENIZER) };
        files.tokenizer.is_file().then_some(files)
    }

    /// The file that describes the architecture, if the weights do not.
    pub fn config(&self) -> Option<PathBuf> {
        self.weights.ends_with(SAFETENSORS).then(|| self.folder.join(CONFIG))
    }

    pub fn external_data(&self) -> impl Iterator<Item = PathBuf> {
        let paths = EXTERNAL_DATA.iter().map(|end| PathBuf::from(format!("{}{end}", self.weights.display())));
        paths.filter(|path| path.is_file())
    }
}

impl ModelSource {
    pub fn new(settings: &Settings) -> Self {
        let name = settings.embedding_model.as_str();
        Self {
            name: if name.eq_ignore_ascii_case(MULTILINGUAL) { MULTILINGUAL_MODEL.name } else { name }.into(),
            hub_url: settings.model_hub_url.trim_end_matches('/').into(),
            hub_token: settings.model_hub_token.clone(),
            cache_dir: settings.model_cache_dir.clone(),
        }
    }

    /// The files, if they are on this machine already.
    pub fn local(&self) -> Option<ModelFiles> {
        ModelFiles::inside(Path::new(&self.name)).or_else(|| ModelFiles::inside(&self.cache_dir.join(&self.name)))
    }

    /// Blocks while it downloads. The weights come last, so a folder that has them is complete.
    pub fn fetch(&self, progress: &Progress) -> Result<ModelFiles> {
        let name = &self.name;
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let is_hub_name = name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model));
        ensure!(
            is_hub_name && !Path::new(name).is_dir(),
            "{name} is neither a model's name nor a folder with {TOKENIZER} and weights; check CG_EMBEDDING_MODEL"
        );
        let is_found = match [ENGLISH_MODEL, MULTILINGUAL_MODEL].iter().find(|pinned| pinned.name == name) {
            Some(pinned) => self.fetch_pinned(pinned, progress)?,
            None => self.fetch_latest(progress)?,
        };
        ensure!(
            is_found,
            "the hub has no model {name} with {TOKENIZER} and weights; check CG_EMBEDDING_MODEL, and set HF_TOKEN for a private model"
        );
        ModelFiles::inside(&self.cache_dir.join(name)).context("the downloaded files are gone")
    }

    fn fetch_pinned(&self, pinned: &Pinned, progress: &Progress) -> Result<bool> {
        for (file, checksum) in pinned.files {
            let fetch = |revision| self.fetch_file(revision, file, Some(checksum), progress);
            // A mirror may have only the main branch. The checksum holds either way.
            if !fetch(pinned.revision)? && !fetch("main")? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fetch_latest(&self, progress: &Progress) -> Result<bool> {
        let fetch = |file: &str| self.fetch_file("main", file, None, progress);
        if !fetch(TOKENIZER)? {
            return Ok(false);
        }
        for file in recipe::FILES.into_iter().chain([CONFIG]) {
            fetch(file)?;
        }
        for weights in WEIGHTS {
            for end in EXTERNAL_DATA.iter().filter(|_| weights != SAFETENSORS) {
                fetch(&format!("{weights}{end}"))?;
            }
            if fetch(weights)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the hub has the file.
    fn fetch_file(&self, revision: &str, file: &str, checksum: Option<&str>, progress: &Progress) -> Result<bool> {
        let Self { name, hub_url, hub_token, cache_dir } = self;
        let url = format!("{hub_url}/{name}/resolve/{revision}/{file}");
        let options = DownloadOptions { bearer: hub_token.as_ref().map(ExposeSecret::expose_secret), checksum };
        let Err(error) = download(&url, &cache_dir.join(name).join(file), options, progress) else { return Ok(true) };
        match error.downcast_ref::<reqwest::Error>().and_then(reqwest::Error::status) {
            Some(StatusCode::UNAUTHORIZED) if hub_token.is_some() => {
                bail!("the hub refuses the token for {name}; check HF_TOKEN or CG_MODEL_HUB_TOKEN")
            }
            // Hugging Face answers 401 for a name that it does not know.
            Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => Ok(false),
            _ => Err(error),
        }
    }
}
