//! The expiry sweep. Recall already ignores an expired memory; the sweep logs the expiry for streams and indexes.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::{
        ids::OrgId,
        job::{Job, JobStatus, JobType},
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::ValidationStatus,
};
use cg_sql::{
    db::jobs,
    memories::{authored, expiries},
};
use serde_json::json;

use crate::{Service, scheduler::Step};

const MEMORIES_AT_ONCE: i64 = 500;

/// Sweeps the caller's org now. The job counts the claims that the caller may read.
pub async fn expire_claims(service: &Service, caller: &Caller) -> Result<Job> {
    caller.must_read_and(KeyScope::Write)?;
    sweep_expired(service, &caller.org.id).await?;
    let read_context = caller.read_context(&ReadOptions::default(), clock::now());
    let counts =
        authored::count_claims(&service.db.reader(&read_context.reader).await?, &read_context, &caller.org.id, None)
            .await?;
    let job = Job {
        status: JobStatus::Succeeded,
        attempt_count: 1,
        next_run_at: None,
        result_summary: json!({ "scanned_claims": counts.of(ValidationStatus::ALL), "expired_claims": counts.of(&[ValidationStatus::Expired]) }),
        ..Job::new(clock::new_id(), JobType::SweepExpiredClaims, read_context.reader, json!({}), read_context.now)
    };
    service.tenants.write(&caller.org.id, InsertSweepJob(job.clone())).await.map(|()| job)
}

pub(super) async fn sweep_due_expiries(service: &Service) -> Result<Step> {
    let due = expiries::due_orgs(&service.background_db.system().await?, clock::now()).await?;
    for org in &due {
        sweep_expired(service, org).await?;
    }
    Ok(Step::Done)
}

async fn sweep_expired(service: &Service, org: &OrgId) -> Result<()> {
    while service.tenants.write(org, LogExpiries).await? {}
    Ok(())
}

struct LogExpiries;

impl Write for LogExpiries {
    /// Whether more may be due.
    type Output = bool;
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<bool> {
        let expired = expiries::take(&unit.tx, unit.now, MEMORIES_AT_ONCE).await?;
        let is_more = expired.len() as i64 == MEMORIES_AT_ONCE;
        unit.log(expired);
        Ok(is_more)
    }
}

struct InsertSweepJob(Job);

impl Write for InsertSweepJob {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        jobs::insert(&unit.tx, &[(&self.0, None)], true).await
    }
}
