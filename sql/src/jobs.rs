//! Jobs as rows. A worker leases one, so the job of a worker that died comes due again.

use cg_domain::{
    Result,
    access::Principal,
    ids::JobId,
    job::{Job, JobStatus},
    listing::{Cursor, Page, PageRequest},
    time::Timestamp,
};
use serde_json::Value;

use crate::{
    Conn, TenantTx,
    row::{Row, before},
};

macro_rules! columns {
    () => {
        "org_id, job_id, agent_id, job_type, status, attempt_count, next_run_at, payload_summary, result_summary, error,
         created_at, updated_at"
    };
}

pub(crate) fn job(row: &Row) -> Result<Job> {
    Ok(Job {
        id: row.id("job_id")?,
        job_type: row.named("job_type")?,
        owner: row.principal()?,
        status: row.named("status")?,
        attempt_count: row.get("attempt_count")?,
        next_run_at: row.get("next_run_at")?,
        payload_summary: row.get("payload_summary")?,
        result_summary: row.get("result_summary")?,
        error: row.get("error")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

/// Whether the org has `count` or more jobs that are not over.
pub async fn has_waiting(tx: &TenantTx, count: i64) -> Result<bool> {
    let sql = "select from jobs where org_id = $1 and next_run_at is not null order by next_run_at offset $2 limit 1";
    tx.any(sql, &[&tx.org().as_str(), &(count - 1)]).await
}

/// `actor_only` hides the job from the rest of the org.
pub async fn enqueue(tx: &TenantTx, job: &Job, payload: &Value, actor_only: bool) -> Result<()> {
    let sql = "insert into jobs (org_id, job_id, agent_id, job_type, status, next_run_at, payload, payload_summary,
        actor_only, created_at, updated_at) values ($1, $2, $3, $4, 'queued', $8, $5, $6, $7, $8, $8)";
    let Job { id, job_type, owner, payload_summary, created_at, .. } = job;
    let (org, kind) = (owner.org.as_str(), job_type.as_str());
    tx.run(sql, &[&org, &id.0, &owner.agent.0, &kind, payload, payload_summary, &actor_only, created_at]).await
}

/// Starts an attempt at up to `limit` due jobs, and returns each with its payload, oldest first.
pub async fn lease(system: &Conn, now: Timestamp, until: Timestamp, limit: i64) -> Result<Vec<(Job, Value)>> {
    let sql = concat!(
        "with due as materialized (
            select org_id, job_id from jobs where next_run_at <= $1 order by next_run_at limit $3 for update skip locked),
         leased as (
            update jobs set status = 'running', attempt_count = attempt_count + 1, next_run_at = $2, updated_at = $1
            where (org_id, job_id) in (select * from due) returning payload, ",
        columns!(),
        ") select * from leased order by created_at"
    );
    system.all(sql, &[&now, &until, &limit], |row| Ok((job(row)?, row.get("payload")?))).await
}

/// Ends the job and drops its payload. False when a later attempt has taken it over.
pub async fn succeed(tx: &TenantTx, job: &Job, result: &Value, now: Timestamp) -> Result<bool> {
    let sql = "update jobs set status = 'succeeded', next_run_at = null, payload = null, error = null,
            result_summary = $4, updated_at = $5
        where org_id = $1 and job_id = $2 and attempt_count = $3 and status = 'running' returning 1";
    tx.any(sql, &[&tx.org().as_str(), &job.id.0, &job.attempt_count, result, &now]).await
}

/// With no `retry_at` the job becomes a dead letter, and keeps its payload.
pub async fn fail(system: &Conn, job: &Job, error: &str, retry_at: Option<Timestamp>, now: Timestamp) -> Result<()> {
    let sql = "update jobs set status = $4, next_run_at = $5, error = $6, updated_at = $7
        where org_id = $1 and job_id = $2 and attempt_count = $3 and status = 'running'";
    let status = if retry_at.is_some() { JobStatus::Retrying } else { JobStatus::DeadLettered }.as_str();
    system.run(sql, &[&job.owner.org.as_str(), &job.id.0, &job.attempt_count, &status, &retry_at, &error, &now]).await
}

pub async fn get(conn: &Conn, reader: &Principal, id: JobId) -> Result<Option<Job>> {
    let sql = concat!(
        "select ",
        columns!(),
        " from jobs where org_id = $1 and job_id = $2 and (not actor_only or agent_id = $3)"
    );
    conn.first(sql, &[&reader.org.as_str(), &id.0, &reader.agent.0], job).await
}

/// Newest first.
pub async fn list(conn: &Conn, reader: &Principal, page: &PageRequest) -> Result<Page<Job>> {
    let sql = concat!(
        "select ",
        columns!(),
        " from jobs where org_id = $1 and (not actor_only or agent_id = $2) and created_at > '-infinity'
          and (created_at, job_id) < ($3, $4)
          order by created_at desc, job_id desc limit $5"
    );
    let (at, id) = before(page);
    let jobs = conn.all(sql, &[&reader.org.as_str(), &reader.agent.0, &at, &id, &page.rows_to_fetch()], job).await?;
    Ok(Page::cut(jobs, page.limit, |job| Cursor::new(job.created_at, job.id.0)))
}

pub async fn sweep(system: &Conn, before: Timestamp) -> Result<()> {
    system.run("delete from jobs where status = 'succeeded' and updated_at < $1", &[&before]).await
}
