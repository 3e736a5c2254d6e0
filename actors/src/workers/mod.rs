//! Background work. Each worker is an idempotent step over rows; a notification only saves it from waiting for its timer.

mod announce;
mod close;
mod deliver;
mod embed;
mod evolve;
mod hints;
mod index;
mod jobs;
mod judge;
mod lanes;
mod logs;
mod reread;
mod set_aside;
mod sweep;
mod watch;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use cg_domain::{Result, ids::OrgId, time::Timestamp};
pub use index::IndexState;
pub use judge::FOLLOWER as SENTINELS;
use lanes::Lanes;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};

use crate::{Service, tenant::Committed};

/// How soon a worker notices what another node wrote.
const POLL: Duration = Duration::from_secs(1);
const HINT_INTERVAL: Duration = Duration::from_millis(250);
/// Well within the second in which a revocation must reach a stream.
const VIGIL_INTERVAL: Duration = Duration::from_millis(250);
const METER_INTERVAL: Duration = Duration::from_secs(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(3_600);
const COMPACTION_INTERVAL: Duration = Duration::from_secs(60);
const CANARY_INTERVAL: Duration = Duration::from_secs(600);
const PROBE_INTERVAL: Duration = Duration::from_secs(15);
const JUDGING_INTERVAL: Duration = Duration::from_millis(500);
/// This many stores within one pause are a burst.
const BURST_STORES: usize = 25;
const BURST_PAUSE: Duration = Duration::from_millis(100);
const BURST_PAUSES_MAX: usize = 40;
const ACTOR_IDLE: Duration = Duration::from_secs(60);

/// Whether a step left more to do at once.
#[derive(PartialEq, Eq)]
enum Step {
    More,
    Done,
}

impl Step {
    fn after(has_worked: bool) -> Self {
        if has_worked { Self::More } else { Self::Done }
    }
}

/// Tells the workers of new entries in change logs.
#[derive(Default)]
pub struct CommitNotifier {
    /// Wakes the embedding worker.
    pub wake: Arc<Notify>,
    /// Memories that this node has stored since each of two workers last looked.
    unembedded: AtomicUsize,
    unjudged: AtomicUsize,
    wake_watches: Arc<Notify>,
    pub wake_publisher: Notify,
    /// What other nodes have yet to be told.
    committed: hints::Heads,
    wake_telling: Arc<Notify>,
    /// For views, and for streams.
    hinted: hints::Heads,
    news: announce::News,
}

impl CommitNotifier {
    pub fn add(&self, org: &OrgId, Committed { memories, head }: Committed) {
        if memories > 0 {
            self.unembedded.fetch_add(memories, Relaxed);
            self.unjudged.fetch_add(memories, Relaxed);
            self.wake.notify_one();
        }
        if head > 0 {
            self.announce(org, head);
            self.wake_watches.notify_one();
            self.wake_publisher.notify_one();
        }
    }

    fn announce(&self, org: &OrgId, head: i64) {
        self.committed.raise(org.clone(), head);
        self.wake_telling.notify_one();
        self.hint(org.clone(), head);
    }

    fn hint(&self, org: OrgId, head: i64) {
        self.hinted.raise(org.clone(), head);
        self.news.add(org);
    }

    /// A writer waits for its reply and nobody waits for a vector or a verdict, so a burst of stores gets most of the
    /// processor. An org with a small `backlog` is not the one that sends it.
    async fn wait_out_a_burst(&self, arrived: &AtomicUsize, backlog: usize) {
        for _ in 0..BURST_PAUSES_MAX {
            if backlog < BURST_STORES || arrived.swap(0, Relaxed) < BURST_STORES {
                return;
            }
            tokio::time::sleep(BURST_PAUSE).await;
        }
    }
}

pub struct Workers {
    pub stored: Arc<CommitNotifier>,
    pub job_queued: Arc<Notify>,
    pub webhook_due: Arc<Notify>,
    deliveries: deliver::Running,
    /// For keeping a connection while background work runs. There are fewer than the workers have connections.
    pub long_holds: Semaphore,
    /// Whether the sentinels' last canary passed, and when.
    pub canary: Mutex<Option<(bool, Timestamp)>>,
    pub index: Mutex<IndexState>,
    /// Names this process in a lease.
    pub node: uuid::Uuid,
    stopped: AtomicBool,
}

impl Workers {
    pub fn new(stored: Arc<CommitNotifier>) -> Self {
        Self {
            stored,
            job_queued: Arc::default(),
            webhook_due: Arc::default(),
            deliveries: deliver::Running::default(),
            long_holds: Semaphore::new(2),
            canary: Mutex::default(),
            index: Mutex::default(),
            node: crate::clock::new_id(),
            stopped: AtomicBool::new(false),
        }
    }

    pub fn start(service: &Arc<Service>) {
        let Self { stored, job_queued, webhook_due, .. } = &service.workers;
        let embedding = Lanes { name: "embedding", count: 4, wake: Arc::clone(&stored.wake), pause: POLL };
        embedding.start(service, embed::due, embed::take_turn);
        repeat(service, "running jobs", Arc::clone(job_queued), POLL, jobs::run_once);
        repeat(service, "reading anew", Arc::default(), POLL, reread::run_once);
        repeat(service, "indexing", Arc::default(), POLL, index::run_once);
        repeat(service, "following hints", Arc::default(), HINT_INTERVAL, hints::run_once);
        if let Some(redis) = service.folds.redis.clone() {
            let commits = Arc::clone(stored);
            actix::spawn(async move { redis.listen(|org, head| commits.hint(org, head)).await });
        }
        repeat(service, "telling other nodes", Arc::clone(&stored.wake_telling), POLL, announce::tell_other_nodes);
        repeat(service, "waking streams", Arc::clone(&stored.news.wake), POLL, announce::wake_streams);
        repeat(service, "polling for streams", Arc::default(), HINT_INTERVAL, async |service| {
            service.hub.refresh(&service.background_db, None).await.map(|()| Step::Done)
        });
        repeat(service, "matching watches", Arc::clone(&stored.wake_watches), POLL, watch::run_once);
        let shared = Arc::clone(service);
        repeat(service, "delivering webhooks", Arc::clone(webhook_due), POLL, async move |_| {
            deliver::run_once(&shared).await
        });
        let judging = Lanes { name: "judging", count: 2, wake: Arc::default(), pause: JUDGING_INTERVAL };
        judging.start(service, judge::due, judge::take_turn);
        repeat(service, "running the canary", Arc::default(), CANARY_INTERVAL, judge::run_canary);
        if service.settings.evolution_seconds > 0 {
            let pause = Duration::from_secs(service.settings.evolution_seconds.into()).min(PROBE_INTERVAL);
            repeat(service, "evolving", Arc::default(), pause, evolve::run_once);
        }
        if service.llm.is_some() {
            repeat(service, "refining", Arc::default(), POLL, async |service| {
                crate::evolution::refine::next(service).await.map(Step::after)
            });
        }
        let expiry_interval = Duration::from_secs(service.settings.claim_expiry_sweep_seconds.get().into());
        repeat(service, "sweeping expiries", Arc::default(), expiry_interval, sweep::expire);
        if service.settings.chain_rpc_url.is_some() {
            repeat(service, "probing payments", Arc::default(), PROBE_INTERVAL, async |service| {
                service.payments.probe().await;
                Ok(Step::Done)
            });
            repeat(service, "resolving payments", Arc::default(), POLL, async |service| {
                service.resolve_pending_payments().await.map(Step::after)
            });
        }
        repeat(service, "checking identities", Arc::default(), PROBE_INTERVAL, async |service| {
            service.check_identities().await.map(Step::after)
        });
        repeat(service, "erasing orgs", Arc::default(), POLL, close::run_once);
        repeat(service, "checking streams' keys", Arc::default(), VIGIL_INTERVAL, async |service| {
            service.revocations.check(&service.background_db).await.map(|()| Step::Done)
        });
        repeat(service, "saving usage", Arc::default(), METER_INTERVAL, async |service| {
            service.meter.save(&service.background_db).await.map(|()| Step::Done)
        });
        repeat(service, "sweeping", Arc::default(), SWEEP_INTERVAL, sweep::run_once);
        repeat(service, "sweeping the audit trail", Arc::default(), SWEEP_INTERVAL, sweep::audited_reads);
        repeat(service, "compacting the logs", Arc::default(), COMPACTION_INTERVAL, logs::run_once);
        repeat(service, "letting go of the idle", Arc::default(), ACTOR_IDLE, async |service| {
            service.tenants.0.evict(ACTOR_IDLE);
            service.sessions.0.evict(ACTOR_IDLE);
            service.limiter.forget_closed_windows();
            service.turns.forget_idle();
            Ok(Step::Done)
        });
    }

    /// Wakes the org's streams on every node, for news that is in no change log.
    pub fn announce(&self, org: &OrgId) {
        self.stored.announce(org, 0);
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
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
        while !service.workers.is_stopped() {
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
