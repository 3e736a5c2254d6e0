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

/// This many stores within one pause are a burst.
const BURST_STORES: usize = 25;
const BURST_PAUSE: Duration = Duration::from_millis(100);
const BURST_PAUSES_MAX: usize = 40;

/// What a transaction added to its org.
#[derive(Debug, Clone, Copy, Default)]
pub struct Committed {
    pub memories: usize,
    /// The new head of the change log, or 0 if the log did not grow.
    pub head: i64,
}

/// The orgs whose streams need waking.
#[derive(Default)]
pub struct StreamWakeups {
    pub orgs: Mutex<HashSet<OrgId>>,
    pub wake: Arc<Notify>,
}

impl StreamWakeups {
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

/// Tells the workers of new entries in change logs.
#[derive(Default)]
pub struct CommitNotifier {
    pub wake_embedding: Arc<Notify>,
    /// How many memories this node has stored since the embedding worker, or the sentinels, last looked.
    pub unembedded: AtomicUsize,
    pub unchecked_stores: AtomicUsize,
    pub wake_watches: Arc<Notify>,
    pub wake_publisher: Notify,
    /// The heads that have yet to be announced to other nodes.
    pub committed: Heads,
    pub wake_announcer: Arc<Notify>,
    /// The heads that the memory indexes should catch up to.
    pub hinted: Heads,
    pub stream_wakeups: StreamWakeups,
}

impl CommitNotifier {
    pub fn add(&self, org: &OrgId, Committed { memories, head }: Committed) {
        if memories > 0 {
            self.unembedded.fetch_add(memories, Relaxed);
            self.unchecked_stores.fetch_add(memories, Relaxed);
            self.wake_embedding.notify_one();
        }
        if head > 0 {
            self.announce(org, head);
            self.wake_watches.notify_one();
            self.wake_publisher.notify_one();
        }
    }

    /// Wakes the org's streams on every node. `head` is 0 for an event that is in no change log, such as a
    /// notification.
    pub fn announce(&self, org: &OrgId, head: i64) {
        self.committed.raise(org.clone(), head);
        self.wake_announcer.notify_one();
        self.hint(org.clone(), head);
    }

    /// Tells this node's indexes and streams that the org's log has reached `head`.
    pub fn hint(&self, org: OrgId, head: i64) {
        self.hinted.raise(org.clone(), head);
        self.stream_wakeups.add(org);
    }

    /// Pauses a worker during a burst of stores, since clients wait for those and nobody waits for a vector or a
    /// verdict. An org with a small `backlog` did not cause the burst, and is not paused.
    pub async fn wait_out_a_burst(&self, arrived: &AtomicUsize, backlog: usize) {
        for _ in 0..BURST_PAUSES_MAX {
            if backlog < BURST_STORES || arrived.swap(0, Relaxed) < BURST_STORES {
                return;
            }
            tokio::time::sleep(BURST_PAUSE).await;
        }
    }
}
