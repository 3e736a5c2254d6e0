//! Background work. Each worker is an idempotent step over rows; a notification only saves it from waiting for its timer.

mod close;
mod embed;
mod hints;
mod index;
mod jobs;
mod sweep;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use cg_domain::{Result, ids::OrgId};
pub use index::IndexState;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{Service, tenant::Committed};

/// How soon a worker notices what another node wrote.
const POLL: Duration = Duration::from_secs(1);
const HINT_INTERVAL: Duration = Duration::from_millis(250);
/// Well within the second in which a revocation must reach a stream.
const VIGIL_INTERVAL: Duration = Duration::from_millis(250);
const METER_INTERVAL: Duration = Duration::from_secs(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(3_600);
const ACTOR_IDLE: Duration = Duration::from_secs(60);

/// Whether a step left more to do at once.
#[derive(PartialEq, Eq)]
enum Step {
    More,
    Done,
}

/// Tells the workers of new entries in change logs.
#[derive(Default)]
pub struct Arrivals {
    /// Wakes the embedding worker.
    pub wake: Arc<Notify>,
    /// Memories that this node has stored lately.
    count: AtomicUsize,
    committed: hints::Heads,
    hinted: hints::Heads,
}

impl Arrivals {
    pub fn add(&self, org: &OrgId, Committed { memories, head }: Committed) {
        if memories > 0 {
            self.count.fetch_add(memories, Relaxed);
            self.wake.notify_one();
        }
        if head > 0 {
            self.committed.raise(org.clone(), head);
        }
    }
}

pub struct Workers {
    stored: Arc<Arrivals>,
    pub job_queued: Arc<Notify>,
    pub index: Mutex<IndexState>,
    /// Names this process in a lease.
    pub node: uuid::Uuid,
    stopped: AtomicBool,
}

impl Workers {
    pub fn new(stored: Arc<Arrivals>) -> Self {
        Self {
            stored,
            job_queued: Arc::default(),
            index: Mutex::default(),
            node: crate::clock::new_id(),
            stopped: AtomicBool::new(false),
        }
    }

    pub fn start(service: &Arc<Service>) {
        let Self { stored, job_queued, .. } = &service.workers;
        repeat(service, "embedding", Arc::clone(&stored.wake), POLL, embed::run_once);
        repeat(service, "running jobs", Arc::clone(job_queued), POLL, jobs::run_once);
        repeat(service, "indexing", Arc::default(), POLL, index::run_once);
        repeat(service, "following hints", Arc::default(), HINT_INTERVAL, hints::run_once);
        if let Some(redis) = service.folds.redis.clone() {
            let arrivals = Arc::clone(stored);
            actix::spawn(async move { redis.listen(|org, head| arrivals.hinted.raise(org, head)).await });
        }
        repeat(service, "erasing orgs", Arc::default(), POLL, close::run_once);
        repeat(service, "checking streams' keys", Arc::default(), VIGIL_INTERVAL, async |service| {
            service.vigil.check(&service.background_db).await.map(|()| Step::Done)
        });
        repeat(service, "saving usage", Arc::default(), METER_INTERVAL, async |service| {
            service.meter.save(&service.background_db).await.map(|()| Step::Done)
        });
        repeat(service, "sweeping", Arc::default(), SWEEP_INTERVAL, sweep::run_once);
        repeat(service, "letting go of the idle", Arc::default(), ACTOR_IDLE, async |service| {
            service.tenants.0.evict(ACTOR_IDLE);
            service.sessions.0.evict(ACTOR_IDLE);
            service.limiter.forget_closed_windows();
            service.turns.forget_idle();
            Ok(Step::Done)
        });
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }
}

fn repeat(
    service: &Arc<Service>,
    name: &'static str,
    wake: Arc<Notify>,
    pause: Duration,
    step: impl AsyncFn(&Service) -> Result<Step> + 'static,
) {
    let service = Arc::clone(service);
    actix::spawn(async move {
        while !service.workers.stopped.load(Relaxed) {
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
