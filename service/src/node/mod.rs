//! One process of the service: starting and stopping, health, running jobs, and retention.

mod health;
mod job_runner;
mod jobs;
mod lane_job_runner;
mod lifecycle;
mod log_compaction;
mod retention;

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use crate::{
    Service,
    scheduler::{self, POLL, Step},
};
use lane_job_runner::RunningJobs;

pub use health::{Health, NodeLoad, check_ready, health, is_redis_up, load};
pub use jobs::{get_job, list_all_jobs, list_jobs, replay_jobs};
pub use lifecycle::{drain, start, start_leaving};

const RETENTION_INTERVAL: Duration = Duration::from_secs(3_600);
const COMPACTION_INTERVAL: Duration = Duration::from_secs(60);
const ACTOR_IDLE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct State {
    is_leaving: AtomicBool,
    running_jobs: RunningJobs,
}

fn start_workers(service: &Arc<Service>) {
    scheduler::repeat(service, "running jobs", Arc::clone(&service.scheduler.job_queued), POLL, job_runner::run_once);
    let shared = Arc::clone(service);
    scheduler::repeat(
        service,
        "running jobs in lanes",
        Arc::clone(&service.scheduler.lane_job_queued),
        POLL,
        async move |_| lane_job_runner::run_once(&shared).await,
    );
    scheduler::repeat(service, "sweeping", Arc::default(), RETENTION_INTERVAL, retention::run_once);
    scheduler::repeat(service, "compacting the logs", Arc::default(), COMPACTION_INTERVAL, log_compaction::run_once);
    scheduler::repeat(service, "stopping idle actors", Arc::default(), ACTOR_IDLE, async |service| {
        service.tenants.registry.evict(ACTOR_IDLE);
        service.sessions.registry.evict(ACTOR_IDLE);
        Ok(Step::Done)
    });
}
