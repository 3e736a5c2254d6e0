//! Listing jobs, and replaying dead letters.

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Code, Result,
    core::{
        ids::JobId,
        job::{Job, JobStatus},
        paging::{Page, PageRequest},
        principal::Principal,
    },
    identity::{caller::Caller, keys::KeyScope},
};
use cg_sql::db::jobs;

use crate::{Service, scheduler};

const REPLAYED_AT_ONCE: i64 = 1_000;

/// For the operator: how many jobs wait, and the latest dead letters.
pub async fn list_all_jobs(service: &Service, limit: usize) -> Result<(i64, Vec<Job>)> {
    jobs::of_all_orgs(&service.db.system().await?, limit).await
}

pub async fn get_job(service: &Service, caller: &Caller, id: JobId) -> Result<Job> {
    caller.must_have(KeyScope::Read)?;
    scheduler::find_job(service, caller, id).await
}

pub async fn list_jobs(
    service: &Service,
    caller: &Caller,
    status: Option<JobStatus>,
    page: &PageRequest,
) -> Result<Page<Job>> {
    caller.must_have(KeyScope::Read)?;
    jobs::list(&service.db.tenant(&caller.agent.org).await?, &caller.principal(), status, page).await
}

/// Queues one of the caller's dead letters again, or with no `id` its oldest ones.
pub async fn replay_jobs(service: &Service, caller: &Caller, id: Option<JobId>) -> Result<Vec<Job>> {
    caller.must_read_and(KeyScope::Write)?;
    if let Some(id) = id {
        let job = scheduler::find_job(service, caller, id).await?;
        if (job.status, job.owner.agent) != (JobStatus::DeadLettered, caller.agent.id) {
            return Err(Code::BrokenRule.because("only a dead letter can be replayed, and only by its own agent"));
        }
    }
    let replayed = service.tenants.write(&caller.org.id, ReplayJobs { owner: caller.principal(), id }).await?;
    service.scheduler.job_queued.notify_one();
    service.scheduler.lane_job_queued.notify_one();
    Ok(replayed)
}

struct ReplayJobs {
    owner: Principal,
    id: Option<JobId>,
}

impl Write for ReplayJobs {
    type Output = Vec<Job>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Vec<Job>> {
        jobs::replay(&unit.tx, &self.owner, self.id, REPLAYED_AT_ONCE, unit.now).await
    }
}
