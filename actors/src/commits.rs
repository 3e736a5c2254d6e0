//! Tells the workers of this node, and through them other nodes, that a change log has grown.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use cg_domain::core::ids::OrgId;
use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Debug, Clone, Copy, Default)]
pub struct Committed {
    pub memories: usize,
    /// Of the change log, or 0 if it did not grow.
    pub head: i64,
}

#[derive(Default)]
pub struct News {
    pub orgs: Mutex<HashSet<OrgId>>,
    pub wake: Arc<Notify>,
}

impl News {
    pub fn add(&self, org: OrgId) {
        self.orgs.lock().insert(org);
        self.wake.notify_one();
    }
}

/// The highest head that each org is known to have reached.
#[derive(Default)]
pub struct Heads(Mutex<HashMap<OrgId, i64>>);

impl Heads {
    pub fn raise(&self, org: OrgId, head: i64) {
        self.0.lock().entry(org).and_modify(|known| *known = head.max(*known)).or_insert(head);
    }

    pub fn take(&self) -> HashMap<OrgId, i64> {
        std::mem::take(&mut self.0.lock())
    }
}

/// This many stores within one pause are a burst.
const BURST_STORES: usize = 25;
const BURST_PAUSE: Duration = Duration::from_millis(100);
const BURST_PAUSES_MAX: usize = 40;

/// Tells the workers of new entries in change logs.
#[derive(Default)]
pub struct CommitNotifier {
    pub wake_embedding: Arc<Notify>,
    /// Memories that this node has stored since each of two workers last looked.
    pub unembedded: AtomicUsize,
    pub unjudged: AtomicUsize,
    pub wake_watches: Arc<Notify>,
    pub wake_publisher: Notify,
    /// What other nodes have yet to be told.
    pub committed: Heads,
    pub wake_telling: Arc<Notify>,
    /// For views, and for streams.
    pub hinted: Heads,
    pub news: News,
}

impl CommitNotifier {
    pub fn add(&self, org: &OrgId, Committed { memories, head }: Committed) {
        if memories > 0 {
            self.unembedded.fetch_add(memories, Relaxed);
            self.unjudged.fetch_add(memories, Relaxed);
            self.wake_embedding.notify_one();
        }
        if head > 0 {
            self.announce(org, head);
            self.wake_watches.notify_one();
            self.wake_publisher.notify_one();
        }
    }

    /// Wakes the org's streams on every node. `head` is 0 for news that is in no change log.
    pub fn announce(&self, org: &OrgId, head: i64) {
        self.committed.raise(org.clone(), head);
        self.wake_telling.notify_one();
        self.hint(org.clone(), head);
    }

    pub fn hint(&self, org: OrgId, head: i64) {
        self.hinted.raise(org.clone(), head);
        self.news.add(org);
    }

    /// A writer waits for its reply and nobody waits for a vector or a verdict, so a burst of stores gets most of the
    /// processor. An org with a small `backlog` is not the one that sends it.
    pub async fn wait_out_a_burst(&self, arrived: &AtomicUsize, backlog: usize) {
        for _ in 0..BURST_PAUSES_MAX {
            if backlog < BURST_STORES || arrived.swap(0, Relaxed) < BURST_STORES {
                return;
            }
            tokio::time::sleep(BURST_PAUSE).await;
        }
    }
}
