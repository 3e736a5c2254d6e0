//! Bounds how much of a node one org can occupy. Its excess requests wait in its own queue, holding no connection and
//! no core, so a flood slows only the org that sends it. Requests of all orgs then pass the node's queue.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use cg_actors::compute;
use cg_domain::{Code, Result, core::ids::OrgId};
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::timeout,
};

use super::wait_queue::WaitQueue;

/// An org's queue has this many places for each core. A request that occupies a whole core takes this many.
const PLACES_PER_CORE: usize = 16;
const BYTES_PER_PLACE: usize = 1 << 10;
/// How many requests the node works on, for each core.
const RUNNING_PER_CORE: usize = 32;
/// The total size of the request bodies that may wait in all queues, in KiB.
const WAITING_KIB_MAX: usize = 128 << 10;
const YIELD_MAX: Duration = Duration::from_millis(50);
const SHARED_FOR: Duration = Duration::from_secs(10);
const SHARED_WRITE_FACTOR: usize = 4;
const WAIT_MAX: Duration = Duration::from_secs(5);
/// The wait for a large body. Those come from imports, whose senders would rather wait than retry.
const BULK_WAIT_MAX: Duration = Duration::from_secs(30);
const SMALL_KIB: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AdmissionClass {
    /// Mostly work for the processor.
    Read,
    /// Mostly a wait for a commit, which many can share.
    Write,
    /// A wait for a facilitator, a chain or a peer, which must not hold up the org's other requests.
    Payment,
}

pub struct Permits {
    queues: Mutex<HashMap<(OrgId, AdmissionClass), Arc<WaitQueue>>>,
    node: WaitQueue,
    waiting_kib: Semaphore,
    /// How many running requests were admitted without waiting. Requests that did wait yield to them.
    unqueued: watch::Sender<usize>,
    /// The org of the latest request, and when it last differed from the one before.
    last_org: Mutex<(Option<OrgId>, Option<Instant>)>,
}

impl Default for Permits {
    fn default() -> Self {
        Self {
            queues: Mutex::default(),
            node: WaitQueue::new(RUNNING_PER_CORE * compute::cores().max(2)),
            waiting_kib: Semaphore::new(WAITING_KIB_MAX),
            unqueued: watch::Sender::default(),
            last_org: Mutex::default(),
        }
    }
}

/// A request's permission to run. Clones share it, and `end` releases it for all of them.
#[derive(Clone, Default)]
pub struct Permit(Arc<Mutex<Option<Places>>>);

impl Permit {
    pub fn end(&self) {
        self.0.lock().take();
    }
}

struct Places {
    _in_org: OwnedSemaphorePermit,
    _on_node: Option<OwnedSemaphorePermit>,
    unqueued: Option<watch::Sender<usize>>,
}

impl Drop for Places {
    fn drop(&mut self) {
        self.unqueued.iter().for_each(|running| running.send_modify(|count| *count -= 1));
    }
}

impl Permits {
    pub async fn take(&self, org: &OrgId, class: AdmissionClass, body_bytes: usize) -> Result<Permit> {
        let open = || Arc::new(WaitQueue::new(PLACES_PER_CORE * compute::cores()));
        let queue = Arc::clone(self.queues.lock().entry((org.clone(), class)).or_insert_with(open));
        let writing = 1 + body_bytes / BYTES_PER_PLACE;
        let places = match (class, self.is_shared(org)) {
            (AdmissionClass::Read, _) => PLACES_PER_CORE,
            (AdmissionClass::Payment, _) => 1,
            (AdmissionClass::Write, false) => writing.min(PLACES_PER_CORE),
            // A commit cannot yield once it has begun, so commits are kept small while other orgs use the node.
            (AdmissionClass::Write, true) => {
                (SHARED_WRITE_FACTOR * writing).min(PLACES_PER_CORE * compute::cores().min(2))
            }
        } as u32;
        let (in_org, has_waited) = match queue.try_enter(places) {
            Some(in_org) => (in_org, false),
            None => {
                let full = Code::QueueFull.because("too many of this org's requests are waiting; try again shortly");
                (self.wait_in(&queue, places, body_bytes).await.ok_or(full.retry_after(1))?, true)
            }
        };
        if has_waited {
            let _may_time_out =
                timeout(YIELD_MAX, self.unqueued.subscribe().wait_for(|count| *count == 0)).await.is_ok();
        }
        let on_node = if class == AdmissionClass::Payment { None } else { Some(self.enter_node(body_bytes).await?) };
        let unqueued = (on_node.is_some() && !has_waited).then(|| self.unqueued.clone());
        unqueued.iter().for_each(|running| running.send_modify(|count| *count += 1));
        Ok(Permit(Arc::new(Mutex::new(Some(Places { _in_org: in_org, _on_node: on_node, unqueued })))))
    }

    async fn enter_node(&self, body_bytes: usize) -> Result<OwnedSemaphorePermit> {
        if let Some(place) = self.node.try_enter(1) {
            return Ok(place);
        }
        let overloaded = || Code::Unavailable.because("this node is overloaded, and did nothing; try again shortly");
        self.wait_in(&self.node, 1, body_bytes).await.ok_or_else(|| overloaded().retry_after(1))
    }

    /// Small bodies are not counted, so that one org's large ones keep no ordinary request from waiting.
    async fn wait_in(&self, queue: &WaitQueue, places: u32, body_bytes: usize) -> Option<OwnedSemaphorePermit> {
        let counted = (body_bytes >> 10).saturating_sub(SMALL_KIB);
        let _room = self.waiting_kib.try_acquire_many(counted as u32).ok()?;
        queue.enter(places, if counted > 0 { BULK_WAIT_MAX } else { WAIT_MAX }).await
    }

    /// Whether the org's writes arrive faster than they are admitted.
    pub fn is_flooding(&self, org: &OrgId) -> bool {
        self.queues.lock().get(&(org.clone(), AdmissionClass::Write)).is_some_and(|queue| queue.is_full())
    }

    /// Records a request from `org`, and returns whether another org has used this node lately.
    fn is_shared(&self, org: &OrgId) -> bool {
        let mut last_org = self.last_org.lock();
        if last_org.0.replace(org.clone()).is_some_and(|before| before != *org) {
            last_org.1 = Some(Instant::now());
        }
        drop(last_org);
        self.has_several_orgs()
    }

    /// Whether more than one org has used this node lately.
    pub fn has_several_orgs(&self) -> bool {
        self.last_org.lock().1.is_some_and(|at| at.elapsed() < SHARED_FOR)
    }

    pub fn forget_idle(&self) {
        self.queues.lock().retain(|_, queue| Arc::strong_count(queue) > 1 || queue.is_in_use());
    }
}
