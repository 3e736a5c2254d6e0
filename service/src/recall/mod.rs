//! Recall and packs, with the indexes and the embedding model behind them. `pipeline.rs` has the steps in order.

mod announcements;
mod changes;
mod embedding_model;
mod embedding_worker;
mod fallback;
mod index_access;
mod index_warmer;
mod indexes;
mod languages;
mod log_reader;
mod meili_worker;
mod offers;
mod packs;
mod pipeline;
mod profile;
mod relate;
mod retrieval;
mod spelling;

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use cg_actors::{commits::CommitNotifier, compute::Compute};
use cg_config::Settings;
use cg_search::meili::Meili;
use cg_sql::Db;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use uuid::Uuid;

use crate::{
    Service,
    scheduler::{self, Lanes, POLL},
};
use embedding_model::EmbeddingModel;
use indexes::MemoryIndexes;
use meili_worker::IndexState;

pub(crate) use announcements::ANNOUNCEMENT_FOLLOWER;
pub(crate) use changes::may_replace;
pub use changes::store_and_check;
pub use embedding_model::ModelStatus;
pub use index_access::{IndexStatus, reindex, set_has_peers};
pub(crate) use index_access::{
    embedder, forget_indexes, index_at, indexes_in_memory, meili_follower, meili_status, model_status,
};
pub use languages::{LanguageCheck, check_languages};
pub(crate) use log_reader::{connect_to_log, is_before_cut};
pub(crate) use meili_worker::release_meili_lease;
pub(crate) use offers::find_listings;
pub use offers::{OFFERS_MAX, explain, recall_with_offers};
pub use packs::{PackQuery, compile_pack, get_pack};
pub use pipeline::{RecallOptions, RecallQuery, Recalled};
pub(crate) use pipeline::{audited_recall, propose};
pub use profile::get_profile;
pub use relate::relate;
pub(crate) use retrieval::{SearchRequest, search_index};

const LINKING_INTERVAL: Duration = Duration::from_millis(500);
const WARMING_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct State {
    indexes: MemoryIndexes,
    embedding_model: Arc<EmbeddingModel>,
    meili: Option<Meili>,
    meili_state: Mutex<IndexState>,
    /// Held to delete the Meilisearch index or to read its epoch, so that `meili_state` never names a deleted one.
    meili_epoch_lock: tokio::sync::Mutex<()>,
    has_peers: AtomicBool,
}

impl State {
    /// Starts to load or fetch the embedding model.
    pub fn new(
        settings: &Settings,
        instance: Uuid,
        background_db: Db,
        compute: Compute,
        commits: &CommitNotifier,
    ) -> anyhow::Result<Self> {
        let meili_key = settings.meili_key.as_ref().map(ExposeSecret::expose_secret);
        let connect = |url: &String| Meili::new(url, meili_key, &instance.simple().to_string());
        let meili = settings.meili_url.as_ref().map(connect).transpose()?;
        let bytes_max = settings.view_memory_mb.saturating_mul(1 << 20);
        Ok(Self {
            indexes: MemoryIndexes::new(background_db, compute, bytes_max, meili.is_some()),
            embedding_model: EmbeddingModel::start(settings, Arc::clone(&commits.wake_embedding)),
            meili,
            meili_state: Mutex::default(),
            meili_epoch_lock: tokio::sync::Mutex::default(),
            has_peers: AtomicBool::new(false),
        })
    }
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    let embedding =
        Lanes { name: "embedding", count: 4, wake: Arc::clone(&service.commits.wake_embedding), pause: POLL };
    embedding.start(service, embedding_worker::due, embedding_worker::take_turn);
    let linking = Lanes { name: "linking changes", count: 2, wake: Arc::default(), pause: LINKING_INTERVAL };
    linking.start(service, announcements::due, announcements::take_turn);
    scheduler::repeat(service, "indexing", Arc::default(), POLL, meili_worker::run_once);
    scheduler::repeat(service, "following hints", Arc::default(), WARMING_INTERVAL, index_warmer::run_once);
    // The vocabulary takes a moment to load, which the first pack should not wait for.
    std::thread::spawn(|| cg_domain::text::tokens::count("ready"));
}
