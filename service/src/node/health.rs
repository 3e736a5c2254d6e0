//! Whether the node can serve, and how far its indexes lag.

use cg_domain::{Code, Result};
use cg_sql::{db::logs, memories::rereads, recall::embeddings};

use crate::{
    Service, live,
    payments::{self, PaymentState},
    recall::{self, IndexStatus, ModelStatus},
};

const READY_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Debug)]
pub struct Health {
    pub indexing: bool,
    pub model_name: String,
    pub model: ModelStatus,
    /// The log entries that the embedding worker has yet to read.
    pub unembedded: i64,
    pub index: IndexStatus,
    pub payments: PaymentState,
    /// How many memories the workers have given up on.
    pub set_aside: i64,
}

/// What a node holds in memory.
#[derive(Debug)]
pub struct NodeLoad {
    pub indexes: usize,
    pub index_bytes: usize,
    pub streams: usize,
    pub tenant_actors: usize,
    pub session_actors: usize,
}

/// Whether this node should be sent requests.
pub async fn check_ready(service: &Service) -> Result<()> {
    if service.node.is_leaving.load(std::sync::atomic::Ordering::Relaxed) {
        return Err(Code::Unavailable.because("this node is stopping").retry_after(1));
    }
    cg_sql::db::instance::id(&service.db.system().await?).await?;
    let is_stuck = |_| Code::Unavailable.because("this node has no thread free for a request").retry_after(1);
    tokio::time::timeout(READY_TIMEOUT, service.compute.run(|| ())).await.map_err(is_stuck)?
}

/// Counts what this node holds in memory, for metrics.
pub fn load(service: &Service) -> NodeLoad {
    let (indexes, index_bytes) = recall::indexes_in_memory(service);
    NodeLoad {
        indexes,
        index_bytes,
        streams: live::stream_count(service),
        tenant_actors: service.tenants.registry.len(),
        session_actors: service.sessions.registry.len(),
    }
}

/// `None` when Redis is not configured.
pub async fn is_redis_up(service: &Service) -> Option<bool> {
    Some(service.redis.as_ref()?.probe().await.is_ok())
}

/// The state of the embedding model, the indexes and payments.
pub async fn health(service: &Service) -> Result<Health> {
    // The status first: the model may arrive between the two.
    let model = recall::model_status(service);
    let embedder = recall::embedder(service);
    let system = service.db.system().await?;
    let follower = embedder.as_deref().map_or("", |embedder| embedder.id());
    let unembedded = embeddings::pending(&system, follower).await?;
    let index = recall::meili_status(service, &system).await?;
    let unlinked = !logs::unread_stores(&system, recall::ANNOUNCEMENT_FOLLOWER).await?.is_empty();
    let expects_vectors = embedder.is_some() || matches!(model, ModelStatus::Fetching { .. });
    let indexing = ((unembedded > 0 || unlinked) && expects_vectors)
        || matches!(index, IndexStatus::Starting | IndexStatus::Following(1..))
        || rereads::next_org(&system, "").await?.is_some();
    Ok(Health {
        indexing,
        model_name: service.settings.embedding_model.clone(),
        unembedded: if model == ModelStatus::Off { 0 } else { unembedded },
        model,
        index,
        payments: payments::payment_state(service),
        set_aside: logs::set_aside_count(&system).await?,
    })
}
