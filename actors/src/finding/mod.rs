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
    /// Whether it is for the memories of peers, or for all but those.
    pub of_peers: bool,
    /// The answer must take in the log up to here.
    pub head: i64,
    pub reach: Arc<Reach>,
    pub inquiry: Arc<Inquiry>,
    pub embedder: Option<Arc<Embedder>>,
    pub count: usize,
}

impl Quest {
    fn access(&self, standing: &Standing, expired: bool) -> Access {
        let org = &standing.owner.org;
        // The reader's own org is answered for by its own log.
        let is_own = self.source == Source::Exchange && *org == self.reach.reader.org;
        match self.reach.access(standing, expired) {
            // A locked memory is found by its listing alone, or guessing would read it.
            access if access == Access::Locked || is_own || org.is_remote() != self.of_peers => Access::Denied,
            access => access,
        }
    }

    fn put_to(&self, view: &View, count: usize) -> Findings {
        view.search(&self.inquiry, count, |standing, expired| self.access(standing, expired))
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
