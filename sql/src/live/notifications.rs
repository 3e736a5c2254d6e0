//! Notifications of watch matches. A row holds only ids, and is shown only while its claim is readable.

use cg_domain::{
    Result,
    core::{
        ids::{NotificationId, OrgId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
        time::Timestamp,
    },
    live::watch::Notification,
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, before, column},
};

pub(crate) fn notification(row: &Row) -> Result<Notification> {
    Ok(Notification {
        id: row.id("notification_id")?,
        owner: row.principal()?,
        watch: row.id("watch_id")?,
        memory: row.id("memory_id")?,
        claim: row.id("claim_id")?,
        delivered: row.get("delivered")?,
        created_at: row.get("created_at")?,
    })
}

/// Returns the ids of the rows inserted. A watch notifies once for each claim, and only while it is active.
pub async fn insert(tx: &TenantTx, found: &[&Notification]) -> Result<Vec<NotificationId>> {
    let sql = "with added as (
            insert into notifications (org_id, agent_id, created_at, notification_id, watch_id, memory_id, claim_id, user_id, seq)
            select $1, agent_id, created_at, id, watch_id, memory_id, claim_id, user_id,
                (select notification_seq from tenants where org_id = $1) + number
            from unnest($2::uuid[], $3::timestamptz[], $4::uuid[], $5::uuid[], $6::uuid[], $7::uuid[], $8::text[])
                with ordinality as new (agent_id, created_at, id, watch_id, memory_id, claim_id, user_id, number)
            where (select active from watches w where (org_id, w.agent_id, w.watch_id) = ($1, new.agent_id, new.watch_id))
            on conflict do nothing returning notification_id, seq),
        counted as (update tenants set notification_seq = (select max(seq) from added) where org_id = $1 and exists (select from added))
        select notification_id from added";
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &column(found, |it| it.owner.agent.0),
        &column(found, |it| it.created_at),
        &column(found, |it| it.id.0),
        &column(found, |it| it.watch.0),
        &column(found, |it| it.memory.0),
        &column(found, |it| it.claim.0),
        &column(found, |it| it.owner.users.stored()),
    ];
    tx.all(sql, params, |row| row.id("notification_id")).await
}

/// Newest first.
pub async fn list(
    conn: &Conn,
    owner: &Principal,
    only_new: bool,
    only_own_org: bool,
    page: &PageRequest,
) -> Result<Page<Notification>> {
    let sql = "select * from notifications n
        where org_id = $1 and agent_id = $2 and user_id = $8 and (created_at, notification_id) < ($3, $4) and not ($6 and delivered)
            and (not $7 or (select m.org_id = $1 from memories m where m.memory_id = n.memory_id))
        order by created_at desc, notification_id desc limit $5";
    let (at, id) = before(page);
    conn.page(
        sql,
        &[
            &owner.org.as_str(),
            &owner.agent.0,
            &at,
            &id,
            &page.rows_to_fetch(),
            &only_new,
            &only_own_org,
            &owner.users.stored(),
        ],
        page,
        notification,
        |it| Cursor::new(it.created_at, it.id.0),
    )
    .await
}

/// Up to `limit` of the org's notifications in `after + 1..=through`, each with its sequence number.
pub async fn between(
    conn: &Conn,
    org: &OrgId,
    after: i64,
    through: i64,
    limit: i64,
) -> Result<Vec<(i64, Notification)>> {
    let sql =
        "select * from notifications where org_id = $1 and seq > 0 and seq > $2 and seq <= $3 order by seq limit $4";
    conn.all(sql, &[&org.as_str(), &after, &through, &limit], |row| Ok((row.get("seq")?, notification(row)?))).await
}

pub async fn get(
    conn: &Conn,
    owner: &Principal,
    created_at: Timestamp,
    id: NotificationId,
) -> Result<Option<Notification>> {
    let sql = "select * from notifications where (org_id, agent_id, created_at, notification_id) = ($1, $2, $3, $4)";
    conn.first(sql, &[&owner.org.as_str(), &owner.agent.0, &created_at, &id.0], notification).await
}

pub async fn mark_delivered(tx: &TenantTx, all: &[Notification]) -> Result<()> {
    let sql = "update notifications n set delivered = true
        from unnest($2::uuid[], $3::timestamptz[], $4::uuid[]) as given (agent_id, created_at, id)
        where (org_id, n.agent_id, n.created_at, notification_id) = ($1, given.agent_id, given.created_at, given.id)";
    let agents = column(all, |it| it.owner.agent.0);
    let times = column(all, |it| it.created_at);
    let ids = column(all, |it| it.id.0);
    tx.run(sql, &[&tx.org().as_str(), &agents, &times, &ids]).await
}

/// Deletes notifications older than `before`, and watches that ended before then.
pub async fn sweep(conn: &Conn, org: &OrgId, before: Timestamp) -> Result<()> {
    let sql = "with ended as (delete from watches where org_id = $1 and not active and updated_at < $2)
        delete from notifications where org_id = $1 and created_at < $2";
    conn.run(sql, &[&org.as_str(), &before]).await
}
