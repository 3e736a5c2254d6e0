//! Runs due jobs, and retries those that fail with a growing delay.

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::job::{Job, JobType},
};
use cg_sql::db::jobs;
use chrono::TimeDelta;
use futures_util::future::join_all;
use serde_json::Value;

use crate::{Service, evolution, live, memories, scheduler::Step, sessions};

const JOBS_AT_ONCE: i64 = 32;
const LEASE: TimeDelta = TimeDelta::seconds(30);

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let now = clock::now();
    let system = service.background_db.system().await?;
    let mut due = jobs::lease(&system, (now, now + LEASE), &[], JOBS_AT_ONCE).await?;
    if due.len() == JOBS_AT_ONCE as usize {
        // The oldest may all be of one org, with thousands more behind them.
        let served = Vec::from_iter(due.iter().map(|(job, _)| job.owner.org.clone()));
        due.extend(jobs::lease(&system, (now, now + LEASE), &served, JOBS_AT_ONCE).await?);
    }
    drop(system);
    let step = if due.is_empty() { Step::Done } else { Step::More };
    let outcomes = join_all(due.into_iter().map(|(job, payload)| attempt(service, job, payload))).await;
    outcomes.into_iter().collect::<Result<()>>().map(|()| step)
}

pub(super) async fn attempt(service: &Service, job: Job, payload: Value) -> Result<()> {
    let outcome = match job.job_type {
        _ if job.attempt_count > job.max_attempts => Err(Code::Internal.because("every attempt was cut short")),
        JobType::StoreMemory => memories::run_store_job(service, &job, payload).await,
        JobType::DeliverNotification => live::deliver_webhook(service, &job, payload).await,
        JobType::DeliverPublication => sessions::deliver_publication(service, &job, payload).await,
        JobType::Compact | JobType::Dream => evolution::run_job(service, &job, payload).await,
        JobType::SweepExpiredClaims => Err(Code::Internal.because("a sweep is never queued")),
    };
    let Err(error) = outcome else { return Ok(()) };
    let now = clock::now();
    let retry_at = job.retry_at(now);
    jobs::fail(&service.background_db.system().await?, &job, &error.message, retry_at, now).await
}
