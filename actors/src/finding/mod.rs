//! Finds the memories to propose for a question: in a view where one is held, and else in a pool gathered for it.

mod log;
mod pool;
mod spelling;
mod views;

use std::sync::Arc;

use cg_domain::{
    Result,
    access::{Access, Reach, Standing},
};
use cg_search::{
    Source,
    embedding::Embedder,
    view::{Findings, Inquiry, View},
};
pub use log::{connect, read_log};
pub use views::Views;

use crate::Service;

/// One question, put to the memories of one log.
#[derive(Clone)]
pub struct Quest {
    pub source: Source,
    /// The answer must take in the log up to here.
    pub head: i64,
    pub reach: Arc<Reach>,
    pub inquiry: Arc<Inquiry>,
    pub embedder: Option<Arc<Embedder>>,
    pub count: usize,
}

impl Quest {
    fn put_to(&self, view: &View, count: usize) -> Findings {
        // The reader's own org is answered for by its own log.
        let is_own =
            |standing: &Standing| self.source == Source::Exchange && standing.owner.org == self.reach.reader.org;
        view.search(&self.inquiry, count, |standing, expired| {
            if is_own(standing) { Access::Denied } else { self.reach.access(standing, expired) }
        })
    }
}

impl Service {
    pub(crate) async fn find(&self, quest: Quest) -> Result<Findings> {
        match self.views.ready(&self.db, &quest.source, quest.head, quest.embedder.as_deref()).await? {
            Some(follower) => self.compute.run(move || quest.put_to(&follower.view.read(), quest.count)).await,
            None => self.find_in_pool(quest).await,
        }
    }
}
