//! The audit trail.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, OrgId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
        time::Timestamp,
    },
    orgs::audit::AuditEntry,
};
use tokio_postgres::types::Json;

use super::row::{Row, after, before, column};
use crate::{Conn, TenantTx};

const SWEPT_AT_ONCE: i64 = 20_000;

pub(crate) fn entry(row: &Row) -> Result<AuditEntry> {
    Ok(AuditEntry {
        id: row.id("audit_id")?,
        action: row.get("action")?,
        actor: row.id("actor")?,
        target: row.optional_id("target")?,
        details: row.json("details")?,
        actor_only: row.get("actor_only")?,
        at: row.get("at")?,
    })
}

pub async fn append(tx: &TenantTx, entries: &[AuditEntry]) -> Result<()> {
    let sql = "insert into audit (org_id, at, audit_id, action, actor, target, details, actor_only)
        select $1, * from unnest($2::timestamptz[], $3::uuid[], $4::text[], $5::uuid[], $6::uuid[], $7::jsonb[], $8::bool[])";
    tx.run(
        sql,
        &[
            &tx.org().as_str(),
            &column(entries, |it| it.at),
            &column(entries, |it| it.id.0),
            &column(entries, |it| &it.action),
            &column(entries, |it| it.actor.0),
            &column(entries, |it| it.target.map(|target| target.0)),
            &column(entries, |it| Json(&it.details)),
            &column(entries, |it| it.actor_only),
        ],
    )
    .await
}

/// Commits a read's entry by itself. It takes no lock, so a read does not wait for the org's writes.
pub async fn record_read(conn: &Conn, org: &OrgId, entry: &AuditEntry) -> Result<()> {
    let sql = "insert into audit (org_id, at, audit_id, action, actor, details, actor_only)
        select org_id, $2, $3, $4, $5, $6, false from tenants where org_id = $1 and status in ('active', 'suspended')";
    conn.run(sql, &[&org.as_str(), &entry.at, &entry.id.0, &entry.action, &entry.actor.0, &Json(&entry.details)]).await
}

pub async fn list(conn: &Conn, reader: &Principal, newest_first: bool, page: &PageRequest) -> Result<Page<AuditEntry>> {
    let sql = if newest_first {
        "select * from audit where org_id = $1 and (not actor_only or actor = $2)
         and (at, audit_id) < ($3, $4) order by at desc, audit_id desc limit $5"
    } else {
        "select * from audit where org_id = $1 and (not actor_only or actor = $2)
         and (at, audit_id) > ($3, $4) order by at, audit_id limit $5"
    };
    let (at, id) = if newest_first { before(page) } else { after(page) };
    conn.page(sql, &[&reader.org.as_str(), &reader.agent.0, &at, &id, &page.rows_to_fetch()], page, entry, |entry| {
        Cursor::new(entry.at, entry.id.0)
    })
    .await
}

/// How many entries by `actor` the reader may see, and the newest `limit` of them.
pub async fn by_actor(
    conn: &Conn,
    reader: &Principal,
    actor: AgentId,
    limit: usize,
) -> Result<(usize, Vec<AuditEntry>)> {
    let sql = "select *, count(*) over () as total from audit where org_id = $1 and actor = $3 and (not actor_only or actor = $2)
        order by at desc, audit_id desc limit $4";
    let rows = conn.query(sql, &[&reader.org.as_str(), &reader.agent.0, &actor.0, &(limit as i64)]).await?;
    Ok((
        rows.first().map_or(Ok(0), |row| row.get::<i64>("total"))? as usize,
        rows.iter().map(entry).collect::<Result<_>>()?,
    ))
}

/// Deletes a batch of the org's read entries older than `before`. Returns whether more may be left.
pub async fn sweep_reads(conn: &Conn, org: &OrgId, before: Timestamp) -> Result<bool> {
    let sql = "with gone as (delete from audit where ctid = any(array(
            select ctid from audit where org_id = $1 and at < $2 and action in ('recall', 'explain_recall', 'relate', 'expand')
            limit $3)) returning 1)
        select from gone having count(*) = $3";
    conn.any(sql, &[&org.as_str(), &before, &SWEPT_AT_ONCE]).await
}
