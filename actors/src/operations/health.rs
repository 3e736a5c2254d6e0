//! Whether the node can serve, and whether vectors lag.

use cg_domain::Result;
use cg_sql::logs;

use crate::{ModelStatus, Service};

#[derive(Debug)]
pub struct Health {
    pub indexing: bool,
    pub model_name: String,
    pub model: ModelStatus,
}

impl Service {
    pub async fn health(&self) -> Result<Health> {
        // The status first: the model may arrive between the two.
        let (model, embedder) = (self.meaning.status(), self.meaning.embedder());
        let follower = embedder.as_deref().map_or("", |embedder| embedder.id());
        let unembedded = !logs::unread_stores(&self.db.system().await?, follower).await?.is_empty();
        let indexing = unembedded && matches!(model, ModelStatus::Ready | ModelStatus::Fetching { .. });
        Ok(Health { indexing, model_name: self.meaning.name.clone(), model })
    }
}
