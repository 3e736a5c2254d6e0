//! Storing through a job, and looking at jobs.

use std::sync::Arc;

use cg_domain::{
    Code, Result,
    access::Principal,
    audit::is_open_to_its_org,
    caller::Caller,
    draft::{Draft, Submission},
    ids::JobId,
    job::{Job, JobStatus, JobType},
    keys::KeyScope,
    listing::{Page, PageRequest},
    memory::Memory,
    org::{RequestCounts, StorageUsage},
};
use cg_sql::jobs;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{IdempotencyKey, Stored, idempotent::IdempotencyGuard, keys::check_may_publish};
use crate::{
    Service, clock,
    tenant::{UnitOfWork, Write},
};

const WAITING_JOBS_MAX: i64 = 10_000;
const REPLAYED_AT_ONCE: i64 = 1_000;

#[derive(Serialize, Deserialize)]
struct StorePayload {
    draft: Draft,
    author_name: String,
}

impl Service {
    /// Checks and masks now, so that a bad request is refused and no secret waits in the queue.
    pub async fn store_later(&self, caller: &Caller, mut submission: Submission, key: &IdempotencyKey) -> Result<Job> {
        caller.must_have(KeyScope::Write)?;
        let guard = key.bind(caller, "store_later", &submission);
        self.resolve_grantees(caller, &mut submission.policy, "").await?;
        let author = caller.agent.clone();
        let now = clock::now();
        let bytes = submission.content.len();
        let rules = self.rules(&caller.org).await?;
        let draft = self.compute.over(bytes, move || Draft::new(submission, &author, &rules, now)).await??;
        check_may_publish(&self.db.tenant(&caller.agent.org).await?, caller, &draft.policy).await?;
        self.payments.must_express(draft.policy.price).await?;
        let visibility = draft.policy.visibility;
        let room = StorageUsage::of_memories(1, draft.stored_bytes());
        let summary = json!({ "content_bytes": bytes, "visibility": visibility, "masked": draft.masked });
        let job = Job::new(clock::new_id(), JobType::StoreMemory, caller.principal(), summary, now);
        let payload = json!(StorePayload { draft, author_name: caller.agent.name.clone() });
        let write =
            Enqueue { job: job.clone(), payload, bytes, room, actor_only: !is_open_to_its_org(visibility), guard };
        let earlier = self.tenants.write(&caller.agent.org, write).await?;
        self.workers.job_queued.notify_one();
        match earlier {
            Some(id) => self.find_job(caller, id).await,
            None => {
                self.meter
                    .count(caller, RequestCounts { memories: 1, bytes: bytes as i64, ..RequestCounts::default() });
                Ok(job)
            }
        }
    }

    pub async fn job(&self, caller: &Caller, id: JobId) -> Result<Job> {
        caller.must_have(KeyScope::Read)?;
        self.find_job(caller, id).await
    }

    async fn find_job(&self, caller: &Caller, id: JobId) -> Result<Job> {
        jobs::get(&self.db.tenant(&caller.agent.org).await?, &caller.principal(), id)
            .await?
            .ok_or_else(JobId::not_found)
    }

    pub async fn jobs(&self, caller: &Caller, status: Option<JobStatus>, page: &PageRequest) -> Result<Page<Job>> {
        caller.must_have(KeyScope::Read)?;
        jobs::list(&self.db.tenant(&caller.agent.org).await?, &caller.principal(), status, page).await
    }

    /// Tries one of the caller's dead letters again, or else its oldest ones.
    pub async fn replay(&self, caller: &Caller, id: Option<JobId>) -> Result<Vec<Job>> {
        caller.must_read_and(KeyScope::Write)?;
        if let Some(id) = id {
            let job = self.find_job(caller, id).await?;
            if (job.status, job.owner.agent) != (JobStatus::DeadLettered, caller.agent.id) {
                return Err(Code::BrokenRule.because("only a dead letter can be replayed, and only by its own agent"));
            }
        }
        let replayed = self.tenants.write(&caller.org.id, Replay { owner: caller.principal(), id }).await?;
        self.workers.job_queued.notify_one();
        self.workers.webhook_due.notify_one();
        Ok(replayed)
    }

    pub(crate) async fn run_store_job(&self, job: &Job, payload: Value) -> Result<()> {
        let StorePayload { draft, author_name } = Job::read_payload(payload)?;
        let owner = job.owner.clone();
        let bytes = draft.content.len();
        let prepare = move || {
            let memory = draft.into_memory(owner, &author_name, clock::now(), clock::new_id);
            Ok((Stored::new(memory.clone(), Default::default())?.tasks().len(), memory.into()))
        };
        let prepared: Result<_> = self.compute.over(bytes, prepare).await?;
        let (task_count, memory) = prepared?;
        self.tenants.write(&job.owner.org, FinishStore { job: job.clone(), memory, task_count }).await
    }
}

struct Replay {
    owner: Principal,
    id: Option<JobId>,
}

impl Write for Replay {
    type Output = Vec<Job>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Vec<Job>> {
        jobs::replay(&unit.tx, &self.owner, self.id, REPLAYED_AT_ONCE, unit.now).await
    }
}

struct Enqueue {
    job: Job,
    payload: Value,
    bytes: usize,
    room: StorageUsage,
    actor_only: bool,
    guard: IdempotencyGuard,
}

impl Write for Enqueue {
    /// The job of an earlier try, if there was one.
    type Output = Option<JobId>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Option<JobId>> {
        if jobs::has_waiting(&unit.tx, None, WAITING_JOBS_MAX).await? {
            return Err(Code::QueueFull.because("too many jobs are waiting; try again shortly").retry_after(5));
        }
        self.guard.reserve(unit, self.room).await?;
        if let Some(earlier) = self.guard.earlier(unit, &[self.job.id.0]).await? {
            return Ok(earlier.first().copied().map(JobId));
        }
        jobs::insert(&unit.tx, &[(&self.job, Some(&self.payload))], self.actor_only).await.map(|()| None)
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

/// The memory and the job's end commit together, so a job that runs twice stores once.
struct FinishStore {
    job: Job,
    memory: Arc<Memory>,
    task_count: usize,
}

impl Write for FinishStore {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let result = json!({
            "memory_id": self.memory.id,
            "claim_count": self.memory.claims.len(),
            "entity_count": self.memory.entities().len(),
            "review_task_count": self.task_count,
        });
        unit.reserve(StorageUsage::of_memories(1, self.memory.stored_bytes())).await?;
        if jobs::succeed(&unit.tx, &self.job, &result, unit.now).await? {
            unit.store(&self.memory);
        }
        Ok(())
    }
}
