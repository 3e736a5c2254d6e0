//! Background work. Each worker is an idempotent step over rows; a notification only saves it from waiting for its
//! timer.

mod jobs;
mod lanes;
mod set_aside;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use cg_actors::clock;
use cg_domain::Result;
use tokio::sync::{Notify, Semaphore};

use crate::Service;

pub(crate) use jobs::find_job;
pub(crate) use lanes::Lanes;
pub(crate) use set_aside::or_set_aside;

/// How soon a worker notices what another node wrote.
pub(crate) const POLL: Duration = Duration::from_secs(1);

/// Whether a step left more to do at once.
#[derive(PartialEq, Eq)]
pub(crate) enum Step {
    More,
    Done,
}

impl Step {
    pub fn after(has_worked: bool) -> Self {
        if has_worked { Self::More } else { Self::Done }
    }
}

pub struct Scheduler {
    pub job_queued: Arc<Notify>,
    /// For jobs that run side by side in lanes: webhooks, compact and dream.
    pub lane_job_queued: Arc<Notify>,
    /// Permits to hold a connection during background computation. They are fewer than the workers' connections.
    pub held_connections: Semaphore,
    /// Names this process in a lease.
    pub node_id: uuid::Uuid,
    stopped: AtomicBool,
}

impl Scheduler {
    pub fn new() -> Self {
        Self {
            job_queued: Arc::default(),
            lane_job_queued: Arc::default(),
            held_connections: Semaphore::new(2),
            node_id: clock::new_id(),
            stopped: AtomicBool::new(false),
        }
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }
}

/// Runs `step` until the node stops: again at once if it has more to do, and else when woken or after `pause`.
pub(crate) fn repeat(
    service: &Arc<Service>,
    name: &'static str,
    wake: Arc<Notify>,
    pause: Duration,
    step: impl AsyncFn(&Service) -> Result<Step> + 'static,
) {
    let service = Arc::clone(service);
    actix::spawn(async move {
        while !service.scheduler.is_stopped() {
            match step(&service).await {
                Ok(Step::More) => {}
                Ok(Step::Done) => drop(tokio::time::timeout(pause, wake.notified()).await),
                Err(error) => {
                    tracing::debug!("{name} will be tried again: {error}");
                    tokio::time::sleep(pause).await;
                }
            }
        }
    });
}
