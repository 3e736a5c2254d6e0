//! Bounds how much of a node one org can occupy. Its further requests wait in a line of their own, where they hold no
//! connection and no core, so a flood slows the org that sends it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use cg_domain::{Code, Result, ids::OrgId};
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::timeout,
};

use crate::compute;

/// The places of one lane. A request that has a core to itself takes `CORE`.
const CORE: usize = 16;
const BYTES_PER_PLACE: usize = 1 << 10;
const WAITING_MAX: usize = 512;
const GIVING_WAY_MAX: Duration = Duration::from_millis(50);
const SHARED_FOR: Duration = Duration::from_secs(10);
const SHARED_WRITE_FACTOR: usize = 4;
const WAIT_MAX: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    /// Mostly work for the processor.
    Asking,
    /// Mostly a wait for a commit, which many can share.
    Writing,
    /// A wait for a facilitator, a chain or a peer, which must not hold up the org's other requests.
    Paying,
}

#[derive(Default)]
pub struct Turns {
    lines: Mutex<HashMap<(OrgId, Lane), Arc<Semaphore>>>,
    /// How many requests are running that did not have to wait. Those that did give way to them.
    unqueued: watch::Sender<usize>,
    /// Whose request came last, and when that last changed.
    last_org: Mutex<(Option<OrgId>, Option<Instant>)>,
}

/// A request's place in a lane. Its clones are the same turn.
#[derive(Clone, Default)]
pub struct Turn(Arc<Mutex<Option<Places>>>);

impl Turn {
    fn of(places: OwnedSemaphorePermit, unqueued: Option<watch::Sender<usize>>) -> Self {
        Self(Arc::new(Mutex::new(Some(Places { _places: places, unqueued }))))
    }

    pub fn end(&self) {
        self.0.lock().take();
    }
}

struct Places {
    _places: OwnedSemaphorePermit,
    unqueued: Option<watch::Sender<usize>>,
}

impl Drop for Places {
    fn drop(&mut self) {
        self.unqueued.iter().for_each(|running| running.send_modify(|count| *count -= 1));
    }
}

impl Turns {
    pub async fn take(&self, org: &OrgId, lane: Lane, body_bytes: usize) -> Result<Turn> {
        let open = || Arc::new(Semaphore::new(CORE * compute::cores()));
        let line = Arc::clone(self.lines.lock().entry((org.clone(), lane)).or_insert_with(open));
        let writing = 1 + body_bytes / BYTES_PER_PLACE;
        let places = match (lane, self.is_shared(org)) {
            (Lane::Asking, _) => CORE,
            (Lane::Paying, _) => 1,
            (Lane::Writing, false) => writing.min(CORE),
            // A commit cannot give way once it has begun, so among other orgs commits are kept small.
            (Lane::Writing, true) => (SHARED_WRITE_FACTOR * writing).min(CORE * compute::cores().min(2)),
        } as u32;
        if let Ok(places) = Arc::clone(&line).try_acquire_many_owned(places) {
            let running = (lane != Lane::Paying).then(|| self.unqueued.clone());
            running.iter().for_each(|running| running.send_modify(|count| *count += 1));
            return Ok(Turn::of(places, running));
        }
        let full =
            || Code::QueueFull.because("too many of this org's requests are waiting; try again shortly").retry_after(1);
        if Arc::strong_count(&line) > WAITING_MAX {
            return Err(full());
        }
        let places =
            timeout(WAIT_MAX, line.acquire_many_owned(places)).await.ok().and_then(Result::ok).ok_or_else(full)?;
        let _on_a_busy_node_they_never_end =
            timeout(GIVING_WAY_MAX, self.unqueued.subscribe().wait_for(|count| *count == 0)).await.is_ok();
        Ok(Turn::of(places, None))
    }

    /// Whether the org's writes come faster than they are let in.
    pub fn is_flooding(&self, org: &OrgId) -> bool {
        self.lines.lock().get(&(org.clone(), Lane::Writing)).is_some_and(|line| line.available_permits() == 0)
    }

    /// Whether another org has used this node lately.
    fn is_shared(&self, org: &OrgId) -> bool {
        let (last, changed) = &mut *self.last_org.lock();
        if last.replace(org.clone()).is_some_and(|before| before != *org) {
            *changed = Some(Instant::now());
        }
        changed.is_some_and(|at| at.elapsed() < SHARED_FOR)
    }

    pub fn forget_idle(&self) {
        self.lines.lock().retain(|_, line| Arc::strong_count(line) > 1);
    }
}
