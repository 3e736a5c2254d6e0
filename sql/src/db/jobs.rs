//! The job queue. Workers lease jobs, so a job comes due again if its worker dies.

use cg_domain::{
    Result,
    core::{
        ids::{JobId, OrgId},
        job::{Job, JobStatus},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
        time::Timestamp,
    },
};
use serde_json::Value;

use super::row::{Row, before, column};
use crate::{Conn, TenantTx};

macro_rules! columns {
    () => {
        "org_id, job_id, agent_id, user_id, job_type, status, attempt_count, max_attempts, lane, next_run_at, payload_summary, result_summary, error,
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
        max_attempts: row.get("max_attempts")?,
        lane: row.get("lane")?,
        next_run_at: row.get("next_run_at")?,
        payload_summary: row.get("payload_summary")?,
        result_summary: row.get("result_summary")?,
        error: row.get("error")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

/// Whether at least `count` jobs are unfinished in `lane`. `None` counts the org's jobs that have no lane.
pub async fn has_waiting(tx: &TenantTx, lane: Option<i64>, count: i64) -> Result<bool> {
    let sql = match lane {
        Some(_) => "select from jobs where lane = $2 and org_id = $1 and next_run_at is not null offset $3 limit 1",
        None => {
            "select from jobs where org_id = $1 and next_run_at is not null and coalesce(lane, $2) is null
            order by next_run_at offset $3 limit 1"
        }
    };
    tx.any(sql, &[&tx.org().as_str(), &lane, &(count - 1)]).await
}

/// Inserts jobs with their payloads. `actor_only` hides them from the rest of the org.
pub async fn insert(tx: &TenantTx, jobs: &[(&Job, Option<&Value>)], actor_only: bool) -> Result<()> {
    let sql =
        "insert into jobs (org_id, actor_only, job_id, agent_id, job_type, status, attempt_count, max_attempts, lane,
            next_run_at, payload, payload_summary, result_summary, error, created_at, updated_at, user_id)
        select $1, $2, * from unnest($3::uuid[], $4::uuid[], $5::text[], $6::text[], $7::int[], $8::int[], $9::bigint[],
            $10::timestamptz[], $11::jsonb[], $12::jsonb[], $13::jsonb[], $14::text[], $15::timestamptz[], $15, $16::text[])";
    let params: super::connection::Params<'_> = &[
        &tx.org().as_str(),
        &actor_only,
        &column(jobs, |it| it.0.id.0),
        &column(jobs, |it| it.0.owner.agent.0),
        &column(jobs, |it| it.0.job_type.as_str()),
        &column(jobs, |it| it.0.status.as_str()),
        &column(jobs, |it| it.0.attempt_count),
        &column(jobs, |it| it.0.max_attempts),
        &column(jobs, |it| it.0.lane),
        &column(jobs, |it| it.0.next_run_at),
        &column(jobs, |it| it.1),
        &column(jobs, |it| &it.0.payload_summary),
        &column(jobs, |it| &it.0.result_summary),
        &column(jobs, |it| &it.0.error),
        &column(jobs, |it| it.0.created_at),
        &column(jobs, |it| it.0.owner.users.stored()),
    ];
    tx.run(sql, params).await
}

/// Starts an attempt at each job that the query `due` picks. `$1` is now, and `$2` the end of the lease.
macro_rules! lease_sql {
    ($due:literal) => {
        concat!(
            "with due as materialized (", $due, "), leased as (
                update jobs set status = 'running', attempt_count = attempt_count + 1, next_run_at = $2, updated_at = $1
                where (org_id, job_id) in (select org_id, job_id from due) returning payload, ", columns!(),
            ") select * from leased order by created_at"
        )
    };
}

fn with_payload(row: &Row) -> Result<(Job, Value)> {
    Ok((job(row)?, row.get::<Option<_>>("payload")?.unwrap_or_default()))
}

/// Leases up to `limit` due jobs that have no lane, oldest first, with their payloads. Skips the orgs in `served`.
pub async fn lease(
    system: &Conn,
    (now, until): (Timestamp, Timestamp),
    served: &[OrgId],
    limit: i64,
) -> Result<Vec<(Job, Value)>> {
    let sql = lease_sql!(
        "select org_id, job_id from jobs where next_run_at <= $1 and lane is null and org_id <> all($4)
        order by next_run_at limit $3 for update skip locked"
    );
    system.all(sql, &[&now, &until, &limit, &column(served, OrgId::as_str)], with_payload).await
}

/// Like `lease`, for jobs that have a lane: at most one per lane, skipping `full_lanes` and `full_orgs`.
pub async fn lease_in_lanes(
    system: &Conn,
    (now, until): (Timestamp, Timestamp),
    (full_lanes, full_orgs): (&[i64], &[OrgId]),
    limit: i64,
) -> Result<Vec<(Job, Value)>> {
    let sql = lease_sql!(
        "select distinct on (lane) org_id, job_id from (
            select org_id, job_id, lane, next_run_at from jobs
            where next_run_at <= $1 and lane is not null and lane <> all($4) and org_id <> all($5)
            order by next_run_at limit $3 for update skip locked) oldest
        order by lane, next_run_at, job_id"
    );
    system.all(sql, &[&now, &until, &limit, &full_lanes, &column(full_orgs, OrgId::as_str)], with_payload).await
}

/// Requeues the owner's dead-lettered job `id`, or with `None` up to `limit` such jobs, and resets their attempts.
pub async fn replay(
    tx: &TenantTx,
    owner: &Principal,
    id: Option<JobId>,
    limit: i64,
    now: Timestamp,
) -> Result<Vec<Job>> {
    let sql = concat!(
        "update jobs set status = 'queued', attempt_count = 0, next_run_at = $5, updated_at = $5
        where org_id = $1 and job_id = any(array(
            select job_id from jobs where org_id = $1 and created_at > '-infinity' and agent_id = $2 and user_id = $6
                and job_id = coalesce($3, job_id) and status = 'dead_lettered' order by created_at limit $4))
        returning ",
        columns!()
    );
    tx.all(sql, &[&owner.org.as_str(), &owner.agent.0, &id.map(|id| id.0), &limit, &now, &owner.users.stored()], job)
        .await
}

/// Deletes the jobs among `ids` that have not succeeded. Returns how many.
pub async fn cancel(tx: &TenantTx, ids: &[JobId]) -> Result<usize> {
    let sql = "delete from jobs where job_id = any($1) and org_id = $2 and status <> 'succeeded' returning 1";
    Ok(tx.query(sql, &[&column(ids, |id| id.0), &tx.org().as_str()]).await?.len())
}

pub async fn count_by_status(conn: &Conn, reader: &Principal) -> Result<Vec<(JobStatus, i64)>> {
    let sql = "select status, count(*) from jobs
        where org_id = $1 and created_at > '-infinity' and (not actor_only or agent_id = $2) and user_id = $3 group by status";
    conn.all(sql, &[&reader.org.as_str(), &reader.agent.0, &reader.users.stored()], |row| {
        Ok((row.named("status")?, row.get("count")?))
    })
    .await
}

/// Extends the job's lease. False if a later attempt has taken the job over.
pub async fn extend(system: &Conn, job: &Job, until: Timestamp) -> Result<bool> {
    let sql = "update jobs set next_run_at = $4 where org_id = $1 and job_id = $2 and attempt_count = $3 and status = 'running' returning 1";
    system.any(sql, &[&job.owner.org.as_str(), &job.id.0, &job.attempt_count, &until]).await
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
        " from jobs where org_id = $1 and job_id = $2 and (not actor_only or agent_id = $3) and user_id = $4"
    );
    conn.first(sql, &[&reader.org.as_str(), &id.0, &reader.agent.0, &reader.users.stored()], job).await
}

/// Newest first.
pub async fn list(conn: &Conn, reader: &Principal, status: Option<JobStatus>, page: &PageRequest) -> Result<Page<Job>> {
    let sql = concat!(
        "select ",
        columns!(),
        " from jobs where org_id = $1 and (not actor_only or agent_id = $2) and created_at > '-infinity'
          and (created_at, job_id) < ($3, $4)
            and status = coalesce($6, status) and user_id = $7
          order by created_at desc, job_id desc limit $5"
    );
    let (at, id) = before(page);
    conn.page(
        sql,
        &[
            &reader.org.as_str(),
            &reader.agent.0,
            &at,
            &id,
            &page.rows_to_fetch(),
            &status.map(JobStatus::as_str),
            &reader.users.stored(),
        ],
        page,
        job,
        |job| Cursor::new(job.created_at, job.id.0),
    )
    .await
}

pub async fn sweep(system: &Conn, before: Timestamp) -> Result<()> {
    // A dead-lettered webhook expires like its notification. A dead-lettered store holds a memory, so it is kept.
    system.run("delete from jobs where (status = 'succeeded' or (status = 'dead_lettered' and lane is not null)) and updated_at < $1", &[&before]).await
}

/// Across all orgs: the number of unfinished jobs, and the latest dead letters.
pub async fn of_all_orgs(system: &Conn, limit: usize) -> Result<(i64, Vec<Job>)> {
    let waiting =
        system.first("select count(*) from jobs where next_run_at is not null", &[], |row| row.get("count")).await?;
    let sql =
        concat!("select ", columns!(), " from jobs where status = 'dead_lettered' order by updated_at desc limit $1");
    Ok((waiting.unwrap_or(0), system.all(sql, &[&(limit as i64)], job).await?))
}
