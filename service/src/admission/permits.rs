//! Bounds how much of a node one org can occupy. Its further requests wait in a line of their own, where they hold no
//! connection and no core, so a flood slows the org that sends it. All orgs together then pass the node's line.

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

/// The places of one lane. A request that has a core to itself takes `CORE`.
const CORE: usize = 16;
const BYTES_PER_PLACE: usize = 1 << 10;
/// How many requests the node works on, for each core.
const RUNNING: usize = 32;
/// The bodies that wait in all lines, in KiB.
const WAITING_KIB_MAX: usize = 128 << 10;
const GIVING_WAY_MAX: Duration = Duration::from_millis(50);
const SHARED_FOR: Duration = Duration::from_secs(10);
const SHARED_WRITE_FACTOR: usize = 4;
const PATIENCE: Duration = Duration::from_secs(5);
/// For a body that is not small. Those come in imports, whose senders would rather wait than try again.
const BULK_PATIENCE: Duration = Duration::from_secs(30);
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
    /// How many requests are running that did not have to wait. Those that did give way to them.
    unqueued: watch::Sender<usize>,
    /// Whose request came last, and when that last changed.
    last_org: Mutex<(Option<OrgId>, Option<Instant>)>,
}

impl Default for Permits {
    fn default() -> Self {
        Self {
            queues: Mutex::default(),
            node: WaitQueue::new(RUNNING * compute::cores().max(2)),
            waiting_kib: Semaphore::new(WAITING_KIB_MAX),
            unqueued: watch::Sender::default(),
            last_org: Mutex::default(),
        }
    }
}

/// A request's place in a lane. Its clones are the same turn.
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
        let open = || Arc::new(WaitQueue::new(CORE * compute::cores()));
        let queue = Arc::clone(self.queues.lock().entry((org.clone(), class)).or_insert_with(open));
        let writing = 1 + body_bytes / BYTES_PER_PLACE;
        let places = match (class, self.is_shared(org)) {
            (AdmissionClass::Read, _) => CORE,
            (AdmissionClass::Payment, _) => 1,
            (AdmissionClass::Write, false) => writing.min(CORE),
            // A commit cannot give way once it has begun, so among other orgs commits are kept small.
            (AdmissionClass::Write, true) => (SHARED_WRITE_FACTOR * writing).min(CORE * compute::cores().min(2)),
        } as u32;
        let (in_org, has_waited) = match queue.try_enter(places) {
            Some(in_org) => (in_org, false),
            None => {
                let full = Code::QueueFull.because("too many of this org's requests are waiting; try again shortly");
                (self.wait_in(&queue, places, body_bytes).await.ok_or(full.retry_after(1))?, true)
            }
        };
        if has_waited {
            let _on_a_busy_node_they_never_end =
                timeout(GIVING_WAY_MAX, self.unqueued.subscribe().wait_for(|count| *count == 0)).await.is_ok();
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
        queue.enter(places, if counted > 0 { BULK_PATIENCE } else { PATIENCE }).await
    }

    /// Whether the org's writes come faster than they are let in.
    pub fn is_flooding(&self, org: &OrgId) -> bool {
        self.queues.lock().get(&(org.clone(), AdmissionClass::Write)).is_some_and(|queue| queue.is_full())
    }

    /// Whether another org has used this node lately.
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
