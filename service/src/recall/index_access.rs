//! What other features may ask of the indexes and the embedding model.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use cg_domain::{
    Code, Result,
    core::{ids::OrgId, user::Users},
};
use cg_search::{Partition, embedding::Embedder};
use cg_sql::{Conn, db::logs};

use super::{embedding_model::ModelStatus, indexes::FollowingIndex, meili_worker::IndexState};
use crate::Service;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexStatus {
    Off,
    Starting,
    /// Holds how many log entries Meilisearch has yet to index.
    Following(i64),
    Unavailable,
}

/// Throws the Meilisearch index away. It builds itself again, and recall stays right meanwhile.
pub async fn reindex(service: &Service) -> Result<()> {
    let not_configured = || Code::BrokenRule.because("there is no index to rebuild: CG_MEILI_URL is not set");
    let meili = service.recall.meili.as_ref().ok_or_else(not_configured)?;
    let _held = service.recall.meili_epoch_lock.lock().await;
    meili
        .delete_index()
        .await
        .map_err(|error| Code::Unavailable.because(format!("Meilisearch failed: {error}")).retry_after(5))?;
    *service.recall.meili_state.lock() = IndexState::Unknown;
    Ok(())
}

/// While there are no peers, recall skips the search for their memories.
pub fn set_has_peers(service: &Service, has_peers: bool) {
    service.recall.has_peers.store(has_peers, Relaxed);
}

pub(crate) async fn meili_status(service: &Service, system: &Conn) -> Result<IndexStatus> {
    let state = service.recall.meili_state.lock().clone();
    Ok(match state {
        _ if service.recall.meili.is_none() => IndexStatus::Off,
        IndexState::Unknown => IndexStatus::Starting,
        IndexState::Unreachable => IndexStatus::Unavailable,
        IndexState::Reached(follower) => IndexStatus::Following(
            logs::unread_logs(system, &follower).await?.iter().map(|(_, cursor, head)| head - cursor).sum(),
        ),
    })
}

/// The name of Meilisearch's cursors in Postgres, or `None` without Meilisearch. Fails until it has been reached.
pub(crate) fn meili_follower(service: &Service) -> Result<Option<String>> {
    match service.recall.meili_state.lock().clone() {
        IndexState::Reached(follower) => Ok(Some(follower)),
        _ if service.recall.meili.is_some() => Err(Code::Unavailable.because("Meilisearch is away")),
        _ => Ok(None),
    }
}

pub(crate) fn embedder(service: &Service) -> Option<Arc<Embedder>> {
    service.recall.embedding_model.embedder()
}

pub(crate) fn model_status(service: &Service) -> ModelStatus {
    service.recall.embedding_model.status()
}

/// For background work: the index with every change up to `head`, if it is in memory.
pub(crate) async fn index_at(
    service: &Service,
    partition: &Partition,
    head: i64,
    embedder: Option<&Embedder>,
) -> Result<Option<Arc<FollowingIndex>>> {
    service.recall.indexes.ready(&service.background_db, partition, head, embedder).await
}

/// How many indexes are in memory, and their total bytes.
pub(crate) fn indexes_in_memory(service: &Service) -> (usize, usize) {
    service.recall.indexes.held()
}

pub(crate) fn forget_indexes(service: &Service, org: &OrgId, users: &Users) {
    service.recall.indexes.forget(org, users);
}
