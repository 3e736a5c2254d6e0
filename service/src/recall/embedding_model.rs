//! Loads or fetches the embedding model, and tracks its state. Recall by words never waits for it.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use cg_config::Settings;
use cg_search::{
    download::{self, Progress},
    embedding::{Embedder, Endpoint, ModelSource, Outage, Recipe},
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
    /// Whether this process has queued the memories that were set aside before it started.
    pub has_retried_set_aside: AtomicBool,
    state: RwLock<State>,
}

impl EmbeddingModel {
    /// Loads a model that is on this machine, and else starts to fetch it. `ready` is notified when it has come.
    pub fn start(settings: &Settings, ready: Arc<Notify>) -> Arc<Self> {
        let name = settings.embedding_model.clone();
        let model = Arc::new(Self {
            name: name.clone(),
            has_retried_set_aside: AtomicBool::new(false),
            state: RwLock::new(State::Off),
        });
        if name.eq_ignore_ascii_case("none") {
            return model;
        }
        let source = ModelSource::new(settings);
        let recipe = Recipe::new(settings);
        let endpoint = settings.embedding_url.clone().map(|url| (url, settings.embedding_key.clone()));
        if let Some(files) = source.local().filter(|_| endpoint.is_none()) {
            model.set_outcome(Embedder::load(&files, recipe));
            return model;
        }
        let mut progress = if endpoint.is_none() { download::progress_bar(&source.name) } else { Progress::hidden() };
        *model.state.write() = State::Fetching(progress.clone());
        let fetching = Arc::clone(&model);
        std::thread::spawn(move || {
            let (mut delay, longest) = RETRY_DELAYS;
            loop {
                let embedder = match &endpoint {
                    Some((url, key)) => Endpoint::new(url, key.as_ref().map(ExposeSecret::expose_secret), &name)
                        .and_then(|endpoint| Embedder::connect(endpoint, recipe.clone())),
                    None => source
                        .local()
                        .map_or_else(|| source.fetch(&progress), Ok)
                        .and_then(|files| Embedder::load(&files, recipe.clone())),
                };
                progress.finish_and_clear();
                let outage = embedder.as_ref().err().and_then(|error| error.downcast_ref::<Outage>());
                let wait = outage.map_or(delay, |outage| outage.wait.max(delay));
                if fetching.set_outcome(embedder) {
                    return ready.notify_one();
                }
                std::thread::sleep(wait);
                (delay, progress) = ((delay * 4).min(longest), Progress::hidden());
            }
        });
        model
    }

    /// Stores the outcome of loading, and returns whether the model is ready.
    fn set_outcome(&self, embedder: anyhow::Result<Embedder>) -> bool {
        let is_ready = embedder.is_ok();
        let before = self.status();
        *self.state.write() = match embedder {
            Ok(embedder) => {
                tracing::info!("recalling by words and by meaning, with {}", self.name);
                State::Ready(Arc::new(embedder))
            }
            Err(error) => {
                let cause = format!("{error:#}");
                if !matches!(before, ModelStatus::Unavailable { cause: known } if known == cause) {
                    tracing::warn!("recalling by words only, without {}: {cause}", self.name);
                }
                State::Unavailable(cause)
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
            State::Ready(embedder) => {
                let problem = embedder.endpoint().and_then(Endpoint::problem);
                problem.map_or(ModelStatus::Ready, |cause| ModelStatus::Unavailable { cause })
            }
            State::Unavailable(cause) => ModelStatus::Unavailable { cause: cause.clone() },
        }
    }
}
