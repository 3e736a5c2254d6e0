//! Bounds how much of a node one org can occupy. Its further requests wait in a line of their own, where they hold no
//! connection and no core, so a flood slows the org that sends it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use cg_domain::{Code, Result, ids::OrgId};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::compute;

/// The places of one lane. A request that has a core to itself takes `CORE`.
const CORE: usize = 16;
const BYTES_PER_PLACE: usize = 1 << 10;
const WAITING_MAX: usize = 512;
const WAIT_MAX: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    /// Mostly work for the processor.
    Asking,
    /// Mostly a wait for a commit, which many can share.
    Writing,
}

#[derive(Default)]
pub struct Turns(Mutex<HashMap<(OrgId, Lane), Arc<Semaphore>>>);

pub struct Turn {
    _places: OwnedSemaphorePermit,
}

impl Turns {
    pub async fn take(&self, org: &OrgId, lane: Lane, body_bytes: usize) -> Result<Turn> {
        let full =
            || Code::QueueFull.because("too many of this org's requests are waiting; try again shortly").retry_after(1);
        let line = Arc::clone(
            self.0.lock().entry((org.clone(), lane)).or_insert_with(|| Semaphore::new(CORE * compute::cores()).into()),
        );
        if Arc::strong_count(&line) > WAITING_MAX {
            return Err(full());
        }
        let places = if lane == Lane::Asking { CORE } else { CORE.min(1 + body_bytes / BYTES_PER_PLACE) };
        let taken = tokio::time::timeout(WAIT_MAX, line.acquire_many_owned(places as u32)).await;
        Ok(Turn { _places: taken.ok().and_then(Result::ok).ok_or_else(full)? })
    }

    pub fn forget_idle(&self) {
        self.0.lock().retain(|_, line| Arc::strong_count(line) > 1);
    }
}
