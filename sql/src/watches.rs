//! Watches and their notifications.

use cg_domain::{
    Result,
    access::Principal,
    caller::LogHeads,
    ids::{NotificationId, WatchId},
    listing::{Cursor, Page, PageRequest},
    time::Timestamp,
    watch::{Notification, Watch},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    row::{Row, before, column},
};

pub(crate) fn watch(row: &Row) -> Result<Watch> {
    Ok(Watch {
        id: row.id("watch_id")?,
        owner: row.principal()?,
        name: row.get("name")?,
        query: row.get("query")?,
        filters: row.json("filters")?,
        active: row.get("active")?,
        seen: LogHeads { changes: row.get("change_seq")?, exchange: row.get("exchange_seq")? },
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

pub async fn insert(tx: &TenantTx, watch: &Watch) -> Result<()> {
    let sql = "insert into watches values ($1, $2, $3, $4, $5, $6, true, $7, $8, $9, $9)";
    let Watch { id, owner, name, query, filters, seen, created_at, .. } = watch;
    tx.run(
        sql,
        &[
            &owner.org.as_str(),
            &owner.agent.0,
            &id.0,
            name,
            query,
            &Json(filters),
            &seen.changes,
            &seen.exchange,
            created_at,
        ],
    )
    .await
}

/// The newest 1,000, newest first.
pub async fn list(conn: &Conn, owner: &Principal, include_inactive: bool) -> Result<Vec<Watch>> {
    let sql = "select * from watches where org_id = $1 and agent_id = $2 and (active or $3) order by watch_id desc limit 1000";
    conn.all(sql, &[&owner.org.as_str(), &owner.agent.0, &include_inactive], watch).await
}

pub async fn deactivate(tx: &TenantTx, owner: &Principal, id: WatchId, now: Timestamp) -> Result<Option<Watch>> {
    let sql = "update watches set active = false, updated_at = $4 where org_id = $1 and agent_id = $2 and watch_id = $3 returning *";
    tx.first(sql, &[&owner.org.as_str(), &owner.agent.0, &id.0, &now], watch).await
}

/// Records what `watches` found up to `seen`. A watch notifies of a claim once.
pub async fn notify(
    tx: &TenantTx,
    owner: &Principal,
    watches: &[WatchId],
    seen: LogHeads,
    found: &[Notification],
) -> Result<()> {
    let sql = "with moved as (
            update watches set change_seq = greatest(change_seq, $4), exchange_seq = greatest(exchange_seq, $5)
            where org_id = $1 and agent_id = $2 and watch_id = any($3))
        insert into notifications (org_id, agent_id, created_at, notification_id, watch_id, memory_id, claim_id)
        select $1, $2, * from unnest($6::timestamptz[], $7::uuid[], $8::uuid[], $9::uuid[], $10::uuid[]) on conflict do nothing";
    tx.run(
        sql,
        &[
            &owner.org.as_str(),
            &owner.agent.0,
            &column(watches, |id| id.0),
            &seen.changes,
            &seen.exchange,
            &column(found, |it| it.created_at),
            &column(found, |it| it.id.0),
            &column(found, |it| it.watch.0),
            &column(found, |it| it.memory.0),
            &column(found, |it| it.claim.0),
        ],
    )
    .await
}

/// Newest first.
pub async fn notifications(
    conn: &Conn,
    owner: &Principal,
    only_new: bool,
    page: &PageRequest,
) -> Result<Page<Notification>> {
    let sql =
        "select * from notifications where org_id = $1 and agent_id = $2 and (created_at, notification_id) < ($3, $4)
        and not ($6 and delivered) order by created_at desc, notification_id desc limit $5";
    let notification = |row: &Row| {
        Ok(Notification {
            id: row.id("notification_id")?,
            watch: row.id("watch_id")?,
            memory: row.id("memory_id")?,
            claim: row.id("claim_id")?,
            delivered: row.get("delivered")?,
            created_at: row.get("created_at")?,
        })
    };
    let (at, id) = before(page);
    let found = conn
        .all(sql, &[&owner.org.as_str(), &owner.agent.0, &at, &id, &page.rows_to_fetch(), &only_new], notification)
        .await?;
    Ok(Page::cut(found, page.limit, |it| Cursor::new(it.created_at, it.id.0)))
}

pub async fn mark_delivered(tx: &TenantTx, owner: &Principal, ids: &[NotificationId]) -> Result<()> {
    let sql =
        "update notifications set delivered = true where org_id = $1 and agent_id = $2 and notification_id = any($3)";
    tx.run(sql, &[&owner.org.as_str(), &owner.agent.0, &column(ids, |id| id.0)]).await
}
