//! Selects the memories that compact, dream and the LLM worker process, and tracks when each org is due.

use cg_domain::{
    Result,
    core::{
        ids::{MemoryId, OrgId},
        limits::USER_ID_CHARS_MAX,
        principal::Principal,
        time::Timestamp,
        user::Users,
    },
};
use uuid::Uuid;

use crate::{
    Conn,
    db::row::{Row, column},
    memories::access::in_audience,
};

fn id(row: &Row) -> Result<MemoryId> {
    row.id("memory_id")
}

/// A memory's place in the order of `page`: its user, the time of its last update, and its id.
pub type Position = (String, Timestamp, Uuid);

/// A page of the org's active memories of `users` that were last updated before `until`. One user's come together, so
/// that a pass loads each user's index once.
pub async fn page(
    conn: &Conn,
    org: &OrgId,
    users: &Users,
    after: &Position,
    until: Timestamp,
    limit: i64,
) -> Result<Vec<Position>> {
    let sql = "select user_id, updated_at, memory_id from memories where org_id = $1 and cost > -1
        and (user_id, updated_at, memory_id) > ($2, $3, $4) and user_id <= $7 and updated_at < $5 and curation_status = 'active'
        order by user_id, updated_at, memory_id limit $6";
    let last_user = users.filter().map_or_else(|| char::MAX.to_string().repeat(USER_ID_CHARS_MAX), Into::into);
    conn.all(sql, &[&org.as_str(), &after.0, &after.1, &after.2, &until, &limit, &last_user], |row| {
        Ok((row.get("user_id")?, row.get("updated_at")?, row.get("memory_id")?))
    })
    .await
}

/// The memories whose state can change with time alone: those used at least `uses` times, and those that decay.
pub async fn due_with_time(conn: &Conn, org: &OrgId, uses: i32) -> Result<Vec<MemoryId>> {
    let sql = "select memory_id from boosts where org_id = $1 and uses > -1 and uses > 0 group by memory_id having sum(uses) >= $2::int
        union select memory_id from memories where org_id = $1 and traits ? 'stability' and curation_status = 'active' order by 1";
    conn.all(sql, &[&org.as_str(), &uses], id).await
}

/// Up to `limit` each of the most used memories, the newest traces, and the newest that the service did not generate.
/// With an `asker`, only memories visible to the asker count.
pub async fn dream_candidates(
    conn: &Conn,
    org: &OrgId,
    asker: Option<&Principal>,
    limit: i64,
) -> Result<Vec<MemoryId>> {
    let sql = concat!(
        "with seen as not materialized (select * from memories m where $2::uuid is null or user_id = '' and",
        in_audience!(),
        ") (select memory_id from boosts b where org_id = $1 and uses > -1 and uses > 0
            and (select true from seen where memory_id = b.memory_id) order by uses desc, item_id limit $4)
        union (select memory_id from seen where org_id = $1 and notes ->> 'source_type' = 'trace_extraction' order by memory_id desc limit $4)
        union (select memory_id from seen where org_id = $1 and updated_at > '-infinity' and not traits ? 'made_by'
            and curation_status = 'active' order by updated_at desc, memory_id desc limit $4)"
    );
    let names = Vec::from_iter(asker.into_iter().flat_map(Principal::names));
    conn.all(sql, &[&org.as_str(), &asker.map(|it| it.agent.0), &names, &limit], id).await
}

/// The ids among `ids` that exist, or that were deleted and left a tombstone.
pub async fn made_before(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<MemoryId>> {
    let sql = "select memory_id from memories where memory_id = any($1)
        union all select substr(import_key, 5)::uuid from tombstones where import_key = any($2)";
    conn.all(sql, &[&column(ids, |id| id.0), &column(ids, MemoryId::to_string)], id).await
}

/// Claims one active local org last swept before `before`, and marks it swept, so that no other caller gets it.
pub async fn take_due(system: &Conn, before: Timestamp, now: Timestamp) -> Result<Option<OrgId>> {
    let sql = "update tenants set swept_at = $2 where org_id = (
            select org_id from tenants where status = 'active' and last_store_seq > 0 and org_id not like '%://%'
                and coalesce(swept_at, created_at) < $1 order by coalesce(swept_at, created_at) limit 1 for no key update skip locked)
        returning org_id";
    system.first(sql, &[&before, &now], Row::org).await
}

/// Backdates the org's last sweep, so that an org with work left comes due again.
pub async fn make_due(system: &Conn, org: &OrgId, swept_at: Timestamp) -> Result<()> {
    system.run("update tenants set swept_at = $2 where org_id = $1", &[&org.as_str(), &swept_at]).await
}

/// Whether the org's last dream was no later than `before`. If so, records `now`, which is `None` for a dry run.
pub async fn take_dream(conn: &Conn, org: &OrgId, before: Timestamp, now: Option<Timestamp>) -> Result<bool> {
    let sql = "update tenants set dreamed_at = coalesce($3, dreamed_at) where org_id = $1 and (dreamed_at is null or dreamed_at <= $2) returning 1";
    conn.any(sql, &[&org.as_str(), &before, &now]).await
}

/// The active orgs that have opted in to the LLM, and have a store that `follower` has not read.
pub async fn awaiting_llm(system: &Conn, follower: &str) -> Result<Vec<(OrgId, i64, i64)>> {
    let sql = "select org_id, c.seq, last_store_seq from tenants join cursors c using (org_id)
        where use_llm and status = 'active' and follower = $1 and last_store_seq > c.seq";
    system.all(sql, &[&follower], |row| Ok((row.org()?, row.get("seq")?, row.get("last_store_seq")?))).await
}

/// Moves the cursor from `from` to `to`. False if another node moved it first.
pub async fn take_entries(system: &Conn, org: &OrgId, follower: &str, from: i64, to: i64) -> Result<bool> {
    system
        .any(
            "update cursors set seq = $4 where org_id = $1 and follower = $2 and seq = $3 returning 1",
            &[&org.as_str(), &follower, &from, &to],
        )
        .await
}
