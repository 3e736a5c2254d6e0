//! Compact and dream on request. Each is a job, and the request waits a while for it.

use std::time::{Duration, Instant};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    access::scope::Scope,
    core::job::{Job, JobStatus, JobType},
    evolution::compact::Report,
    identity::{caller::Caller, keys::KeyScope},
    text::terms,
};
use cg_sql::db::{jobs, tenants};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::pass::EvolutionPass;
use crate::{Service, admission::Permit, scheduler};

const WAITING_MAX: i64 = 4;
const WAIT_MAX: Duration = Duration::from_secs(20);
const LEASE: TimeDelta = TimeDelta::seconds(30);
const LEASE_RENEWAL_INTERVAL: Duration = Duration::from_secs(3);

/// Stored as JSON in a job's payload, under these field names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EvolutionParams {
    pub scope: Scope,
    pub dry_run: bool,
    /// Dream even if the cooldown since the last dream has not passed.
    pub force: bool,
}

/// Queues a compact or a dream and waits a while for it. Once the job has succeeded, its result is the report.
pub async fn evolve(
    service: &Service,
    caller: &Caller,
    job_type: JobType,
    params: &EvolutionParams,
    permit: &Permit,
) -> Result<Job> {
    caller.must_read_and(if params.dry_run { KeyScope::Read } else { KeyScope::Write })?;
    let lane = Some(terms::label("evolution", caller.org.id.as_str()).cast_signed());
    let job = Job {
        lane,
        max_attempts: 3,
        ..Job::new(clock::new_id(), job_type, caller.principal(), json!(params), clock::now())
    };
    service.tenants.write(&caller.org.id, EnqueueEvolutionJob(job.clone())).await?;
    service.scheduler.lane_job_queued.notify_one();
    permit.end();
    let started = Instant::now();
    loop {
        tokio::time::sleep((started.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_millis(500))).await;
        let job = scheduler::find_job(service, caller, job.id).await?;
        if !matches!(job.status, JobStatus::Queued | JobStatus::Running) || started.elapsed() > WAIT_MAX {
            return Ok(job);
        }
    }
}

/// What compact would do to the caller's first `limit` memories.
pub async fn preview_compact(service: &Service, caller: &Caller, scope: Scope, limit: usize) -> Result<Report> {
    caller.must_have(KeyScope::Read)?;
    let mut pass = EvolutionPass {
        asker: Some(caller.principal()),
        scope,
        dry_run: true,
        ..EvolutionPass::new(service, caller.org.clone())
    };
    pass.compact_all(limit).await.map(|()| pass.report)
}

pub(crate) async fn run_job(service: &Service, job: &Job, payload: Value) -> Result<()> {
    let EvolutionParams { scope, dry_run, force } = Job::read_payload(payload)?;
    let org = tenants::get(&service.background_db.tenant(&job.owner.org).await?, &job.owner.org).await?;
    let org = org.ok_or_else(|| Error::not_found("org"))?;
    let mut pass = EvolutionPass { asker: Some(job.owner.clone()), scope, dry_run, ..EvolutionPass::new(service, org) };
    let work = async {
        if job.job_type == JobType::Dream { pass.dream(force).await } else { pass.compact_all(usize::MAX).await }
    };
    let keep_lease = async {
        loop {
            tokio::time::sleep(LEASE_RENEWAL_INTERVAL).await;
            if !jobs::extend(&service.background_db.system().await?, job, clock::now() + LEASE).await? {
                return Err(Code::Unavailable.because("another attempt has taken over"));
            }
        }
    };
    tokio::select! { outcome = work => outcome, lost = keep_lease => lost }?;
    service.tenants.write(&job.owner.org, FinishEvolutionJob { job: job.clone(), report: json!(pass.report) }).await
}

struct EnqueueEvolutionJob(Job);

impl Write for EnqueueEvolutionJob {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self(job) = self;
        if jobs::has_waiting(&unit.tx, job.lane, WAITING_MAX).await? {
            return Err(Code::QueueFull
                .because("the org has several passes under way; try again when they end")
                .retry_after(10));
        }
        // Only the caller may see the job, since its report names memories that others may not read.
        jobs::insert(&unit.tx, &[(job, Some(&job.payload_summary))], true).await
    }
}

struct FinishEvolutionJob {
    job: Job,
    report: Value,
}

impl Write for FinishEvolutionJob {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        jobs::succeed(&unit.tx, &self.job, &self.report, unit.now).await.map(drop)
    }
}
