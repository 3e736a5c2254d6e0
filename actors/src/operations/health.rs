//! Whether the node can serve, and how far its indexes lag.

use cg_domain::{Code, Result};
use cg_sql::{logs, rereads};

use crate::{ModelStatus, Service, workers::IndexState};

const READY_PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Debug)]
pub struct Health {
    pub indexing: bool,
    pub model_name: String,
    pub model: ModelStatus,
    pub index: IndexStatus,
    pub payments: crate::PaymentState,
    /// Memories that a worker has given up on.
    pub set_aside: i64,
}

/// What a node holds in memory.
#[derive(Debug)]
pub struct NodeLoad {
    pub views: usize,
    pub view_bytes: usize,
    pub streams: usize,
    pub tenant_actors: usize,
    pub session_actors: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexStatus {
    Off,
    Starting,
    /// With the log entries that it has yet to take in.
    Following(i64),
    Unavailable,
}

impl Service {
    /// Whether this node should be sent requests.
    pub async fn ready(&self) -> Result<()> {
        if self.is_leaving.load(std::sync::atomic::Ordering::Relaxed) {
            return Err(Code::Unavailable.because("this node is stopping").retry_after(1));
        }
        cg_sql::instance::id(&self.db.system().await?).await?;
        let is_stuck = |_| Code::Unavailable.because("this node has no thread free for a request").retry_after(1);
        tokio::time::timeout(READY_PATIENCE, self.compute.run(|| ())).await.map_err(is_stuck)?
    }

    pub fn load(&self) -> NodeLoad {
        let (views, view_bytes) = self.indexes.held();
        NodeLoad {
            views,
            view_bytes,
            streams: self.hub.streams(),
            tenant_actors: self.tenants.0.len(),
            session_actors: self.sessions.0.len(),
        }
    }

    /// `None` when there is none.
    pub async fn is_redis_up(&self) -> Option<bool> {
        Some(self.folds.redis.as_ref()?.probe().await.is_ok())
    }

    pub fn has_canary_passed(&self) -> Option<bool> {
        self.workers.canary.lock().map(|(has_passed, _)| has_passed)
    }

    /// For the operator: how many jobs wait, and the latest dead letters.
    pub async fn all_jobs(&self, limit: usize) -> Result<(i64, Vec<cg_domain::job::Job>)> {
        cg_sql::jobs::of_all_orgs(&self.db.system().await?, limit).await
    }

    pub async fn health(&self) -> Result<Health> {
        // The status first: the model may arrive between the two.
        let model = self.embedding_model.status();
        let embedder = self.embedding_model.embedder();
        let system = self.db.system().await?;
        let follower = embedder.as_deref().map_or("", |embedder| embedder.id());
        let unembedded = !logs::unread_stores(&system, follower).await?.is_empty();
        let state = self.workers.index.lock().clone();
        let index = match state {
            _ if self.meili.is_none() => IndexStatus::Off,
            IndexState::Unknown => IndexStatus::Starting,
            IndexState::Unreachable => IndexStatus::Unavailable,
            IndexState::Reached(follower) => IndexStatus::Following(
                logs::unread_logs(&system, &follower).await?.iter().map(|(_, cursor, head)| head - cursor).sum(),
            ),
        };
        let indexing = (unembedded && matches!(model, ModelStatus::Ready | ModelStatus::Fetching { .. }))
            || matches!(index, IndexStatus::Starting | IndexStatus::Following(1..))
            || rereads::next_org(&system, "").await?.is_some();
        Ok(Health {
            indexing,
            model_name: self.embedding_model.name.clone(),
            model,
            index,
            payments: self.payments.state(),
            set_aside: logs::set_aside_count(&system).await?,
        })
    }

    /// Throws the Meilisearch index away. It builds itself again, and recall stays right meanwhile.
    pub async fn reindex(&self) -> Result<()> {
        let meili = self
            .meili
            .as_ref()
            .ok_or_else(|| Code::BrokenRule.because("there is no index to rebuild: CG_MEILI_URL is not set"))?;
        meili
            .delete_index()
            .await
            .map_err(|error| Code::Unavailable.because(format!("Meilisearch failed: {error}")).retry_after(5))?;
        *self.workers.index.lock() = IndexState::Unknown;
        Ok(())
    }
}
