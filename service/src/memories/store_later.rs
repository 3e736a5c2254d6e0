//! Storing through a background job.

use std::sync::Arc;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::{
        ids::JobId,
        job::{Job, JobType},
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::{
        Memory,
        draft::{Draft, Submission},
    },
    orgs::{RequestCounts, StorageUsage, audit::is_open_to_its_org},
};
use cg_sql::db::jobs;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    idempotency::{IdempotencyGuard, IdempotencyKey},
    store::Stored,
};
use crate::{Service, core, identity, scheduler};

const WAITING_JOBS_MAX: i64 = 10_000;

#[derive(Serialize, Deserialize)]
struct StorePayload {
    draft: Draft,
    author_name: String,
}

/// Queues a store. It validates and masks at once, so that a bad request is refused and no secret waits in the queue.
pub async fn store_later(
    service: &Service,
    caller: &Caller,
    mut submission: Submission,
    key: &IdempotencyKey,
) -> Result<Job> {
    caller.must_have(KeyScope::Write)?;
    if !submission.replaces.is_empty() {
        return Err(cg_domain::Code::InvalidValue.at("replaces", "needs a store that is not queued"));
    }
    let caller = &caller.for_user(submission.user.take())?;
    submission.user = caller.users.id().cloned();
    let guard = key.bind(caller, "store_later", &submission);
    identity::resolve_grantees(service, caller, &mut submission.policy, "").await?;
    let author = caller.agent.clone();
    let now = clock::now();
    let bytes = submission.content.len();
    let rules = core::content_rules(service, &caller.org).await?;
    let draft = service.compute.over(bytes, move || Draft::new(submission, &author, &rules, now)).await??;
    identity::check_may_publish(&service.db.tenant(&caller.agent.org).await?, caller, &draft.policy).await?;
    core::must_be_payable(service, draft.policy.price).await?;
    let visibility = draft.policy.visibility;
    let room = StorageUsage::of_memories(1, draft.stored_bytes());
    let summary = json!({ "content_bytes": bytes, "visibility": visibility, "masked": draft.masked });
    let job = Job::new(clock::new_id(), JobType::StoreMemory, caller.principal(), summary, now);
    let payload = json!(StorePayload { draft, author_name: caller.agent.name.clone() });
    let write =
        EnqueueStoreJob { job: job.clone(), payload, bytes, room, actor_only: !is_open_to_its_org(visibility), guard };
    let earlier = service.tenants.write(&caller.agent.org, write).await?;
    service.scheduler.job_queued.notify_one();
    match earlier {
        Some(id) => scheduler::find_job(service, caller, id).await,
        None => {
            service.usage.count(caller, RequestCounts { memories: 1, bytes: bytes as i64, ..RequestCounts::default() });
            Ok(job)
        }
    }
}

pub(crate) async fn run_store_job(service: &Service, job: &Job, payload: Value) -> Result<()> {
    let StorePayload { draft, author_name } = Job::read_payload(payload)?;
    let owner = job.owner.clone();
    let bytes = draft.content.len();
    let prepare = move || {
        let memory = draft.into_memory(owner, &author_name, clock::now(), clock::new_id);
        Ok((Stored::new(memory.clone(), Default::default())?.tasks().len(), memory.into()))
    };
    let prepared: Result<_> = service.compute.over(bytes, prepare).await?;
    let (task_count, memory) = prepared?;
    service.tenants.write(&job.owner.org, FinishStoreJob { job: job.clone(), memory, task_count }).await
}

struct EnqueueStoreJob {
    job: Job,
    payload: Value,
    bytes: usize,
    room: StorageUsage,
    actor_only: bool,
    guard: IdempotencyGuard,
}

impl Write for EnqueueStoreJob {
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
struct FinishStoreJob {
    job: Job,
    memory: Arc<Memory>,
    task_count: usize,
}

impl Write for FinishStoreJob {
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
