//! The embedding model's life: off, on its way, ready or not to be had. Recall by words never waits for it.

use std::{sync::Arc, time::Duration};

use cg_config::Settings;
use cg_search::{
    download::{self, Progress},
    embedding::{Embedder, ModelFiles, ModelSource},
};
use parking_lot::RwLock;
use tokio::sync::Notify;

const RETRY_DELAYS: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(3_600));

enum State {
    Off,
    Fetching(Progress),
    Ready(Arc<Embedder>),
    Unavailable(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelStatus {
    Off,
    Fetching { bytes: u64, total_bytes: u64 },
    Ready,
    Unavailable { cause: String },
}

pub struct Meaning {
    pub name: String,
    state: RwLock<State>,
}

impl Meaning {
    /// Loads a model that is on this machine, and else starts to fetch it. `ready` is notified when it has come.
    pub fn start(settings: &Settings, ready: Arc<Notify>) -> Arc<Self> {
        let name = settings.embedding_model.clone();
        let meaning = Arc::new(Self { name: name.clone(), state: RwLock::new(State::Off) });
        if name.eq_ignore_ascii_case("none") {
            return meaning;
        }
        let source =
            ModelSource { name, hub_url: settings.model_hub_url.clone(), cache_dir: settings.model_cache_dir.clone() };
        match source.local() {
            Some(files) => meaning.load(Ok(files)),
            None => {
                let progress = download::progress_bar(&source.name);
                *meaning.state.write() = State::Fetching(progress.clone());
                let meaning = Arc::clone(&meaning);
                std::thread::spawn(move || {
                    meaning.fetch(&source, progress);
                    ready.notify_one();
                });
            }
        }
        meaning
    }

    fn fetch(&self, source: &ModelSource, mut progress: Progress) {
        let (mut delay, longest) = RETRY_DELAYS;
        loop {
            let files = source.fetch(&progress);
            progress.finish_and_clear();
            let fetched = files.is_ok();
            self.load(files);
            if fetched {
                return;
            }
            std::thread::sleep(delay);
            (delay, progress) = ((delay * 4).min(longest), Progress::hidden());
        }
    }

    fn load(&self, files: anyhow::Result<ModelFiles>) {
        let state = match files.and_then(|files| Embedder::load(&files)) {
            Ok(embedder) => {
                tracing::info!("recalling by words and by meaning, with {}", self.name);
                State::Ready(Arc::new(embedder))
            }
            Err(error) => {
                tracing::warn!("recalling by words only, without {}: {error:#}", self.name);
                State::Unavailable(format!("{error:#}"))
            }
        };
        *self.state.write() = state;
    }

    pub fn embedder(&self) -> Option<Arc<Embedder>> {
        match &*self.state.read() {
            State::Ready(embedder) => Some(Arc::clone(embedder)),
            _ => None,
        }
    }

    pub fn status(&self) -> ModelStatus {
        match &*self.state.read() {
            State::Off => ModelStatus::Off,
            State::Fetching(bar) => {
                ModelStatus::Fetching { bytes: bar.position(), total_bytes: bar.length().unwrap_or(0) }
            }
            State::Ready(_) => ModelStatus::Ready,
            State::Unavailable(cause) => ModelStatus::Unavailable { cause: cause.clone() },
        }
    }
}
