//! Loads or fetches the embedding model, and tracks its state. Recall by words never waits for it.

use std::{sync::Arc, time::Duration};

use cg_config::Settings;
use cg_search::{
    download::{self, Progress},
    embedding::{Embedder, Endpoint, ModelSource},
};
use parking_lot::RwLock;
use secrecy::ExposeSecret;
use tokio::sync::Notify;

const RETRY_DELAYS: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(600));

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

pub struct EmbeddingModel {
    pub name: String,
    state: RwLock<State>,
}

impl EmbeddingModel {
    /// Loads a model that is on this machine, and else starts to fetch it. `ready` is notified when it has come.
    pub fn start(settings: &Settings, ready: Arc<Notify>) -> Arc<Self> {
        let name = settings.embedding_model.clone();
        let model = Arc::new(Self { name: name.clone(), state: RwLock::new(State::Off) });
        if name.eq_ignore_ascii_case("none") {
            return model;
        }
        let source =
            ModelSource { name, hub_url: settings.model_hub_url.clone(), cache_dir: settings.model_cache_dir.clone() };
        let endpoint = settings.embedding_url.clone().map(|url| (url, settings.embedding_key.clone()));
        if let Some(files) = source.local().filter(|_| endpoint.is_none()) {
            model.set_outcome(Embedder::load(&files));
            return model;
        }
        let mut progress = if endpoint.is_none() { download::progress_bar(&source.name) } else { Progress::hidden() };
        *model.state.write() = State::Fetching(progress.clone());
        let fetching = Arc::clone(&model);
        std::thread::spawn(move || {
            let (mut delay, longest) = RETRY_DELAYS;
            loop {
                let embedder = match &endpoint {
                    Some((url, key)) => Endpoint::new(url, key.as_ref().map(ExposeSecret::expose_secret), &source.name)
                        .and_then(Embedder::connect),
                    None => source
                        .local()
                        .map_or_else(|| source.fetch(&progress), Ok)
                        .and_then(|files| Embedder::load(&files)),
                };
                progress.finish_and_clear();
                if fetching.set_outcome(embedder) {
                    return ready.notify_one();
                }
                std::thread::sleep(delay);
                (delay, progress) = ((delay * 4).min(longest), Progress::hidden());
            }
        });
        model
    }

    /// Stores the outcome of loading, and returns whether the model is ready.
    fn set_outcome(&self, embedder: anyhow::Result<Embedder>) -> bool {
        let is_ready = embedder.is_ok();
        *self.state.write() = match embedder {
            Ok(embedder) => {
                tracing::info!("recalling by words and by meaning, with {}", self.name);
                State::Ready(Arc::new(embedder))
            }
            Err(error) => {
                tracing::warn!("recalling by words only, without {}: {error:#}", self.name);
                State::Unavailable(format!("{error:#}"))
            }
        };
        is_ready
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
