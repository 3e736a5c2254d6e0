//! What compact and dream look at, when they are due, and the changes that they and the LLM make.

use cg_domain::{
    Result,
    access::Principal,
    evolution::{Attributes, item::ItemRef},
    ids::{MemoryId, OrgId},
    memory::{CurationStatus, Memory},
    time::Timestamp,
};
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::{
    Conn, TenantTx,
    logs::{Change, ChangeKind},
    memories::reach::in_audience,
    row::{Row, column},
};

fn id(row: &Row) -> Result<MemoryId> {
    row.id("memory_id")
}

fn updated(row: &Row) -> Result<Change> {
    Change::read(row, ChangeKind::Updated)
}

/// The org's active memories that were last changed before `until`, in that order, each with its place in it.
pub async fn page(
    conn: &Conn,
    org: &OrgId,
    after: (Timestamp, Uuid),
    until: Timestamp,
    limit: i64,
) -> Result<Vec<(Timestamp, Uuid)>> {
    let sql = "select updated_at, memory_id from memories where org_id = $1 and updated_at > '-infinity'
        and (updated_at, memory_id) > ($2, $3) and updated_at < $4 and curation_status = 'active' order by updated_at, memory_id limit $5";
    conn.all(sql, &[&org.as_str(), &after.0, &after.1, &until, &limit], |row| {
        Ok((row.get("updated_at")?, row.get("memory_id")?))
    })
    .await
}

/// Those that time alone can move: what has been used this often, and what decays.
pub async fn due_with_time(conn: &Conn, org: &OrgId, uses: i32) -> Result<Vec<MemoryId>> {
    let sql = "select memory_id from boosts where org_id = $1 and uses > -1 and uses > 0 group by memory_id having sum(uses) >= $2::int
        union select memory_id from memories where org_id = $1 and traits ? 'stability' and curation_status = 'active' order by 1";
    conn.all(sql, &[&org.as_str(), &uses], id).await
}

/// The most used, the newest traces and the newest of all, up to `limit` of each. No dream counts among the newest.
/// With an `asker`, only what they can see counts.
pub async fn dream_candidates(
    conn: &Conn,
    org: &OrgId,
    asker: Option<&Principal>,
    limit: i64,
) -> Result<Vec<MemoryId>> {
    let sql = concat!(
        "with seen as not materialized (select * from memories m where $2::uuid is null or",
        in_audience!(),
        ") (select memory_id from boosts b where org_id = $1 and uses > -1 and uses > 0
            and (select true from seen where memory_id = b.memory_id) order by uses desc, item_id limit $4)
        union (select memory_id from seen where org_id = $1 and notes ->> 'source_type' = 'trace_extraction' order by memory_id desc limit $4)
        union (select memory_id from seen where org_id = $1 and updated_at > '-infinity' and not traits ? 'made_by'
            and curation_status = 'active' order by updated_at desc, memory_id desc limit $4)"
    );
    let names = Vec::from_iter(asker.into_iter().flat_map(|it| [it.org.to_string(), it.agent.to_string()]));
    conn.all(sql, &[&org.as_str(), &asker.map(|it| it.agent.0), &names, &limit], id).await
}

/// Those of `ids` that are there.
pub async fn present(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<MemoryId>> {
    conn.all("select memory_id from memories where memory_id = any($1)", &[&column(ids, |id| id.0)], id).await
}

/// Those of `ids` that are there, or that somebody has deleted.
pub async fn made_before(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<MemoryId>> {
    let sql = "select memory_id from memories where memory_id = any($1)
        union all select substr(import_key, 5)::uuid from tombstones where import_key = any($2)";
    conn.all(sql, &[&column(ids, |id| id.0), &column(ids, MemoryId::to_string)], id).await
}

/// This instance's active orgs that were last swept before `before`. Each is handed to one caller alone.
pub async fn take_due(system: &Conn, before: Timestamp, now: Timestamp) -> Result<Option<OrgId>> {
    let sql = "update tenants set swept_at = $2 where org_id = (
            select org_id from tenants where status = 'active' and last_store_seq > 0 and org_id not like '%://%'
                and coalesce(swept_at, created_at) < $1 order by coalesce(swept_at, created_at) limit 1 for no key update skip locked)
        returning org_id";
    system.first(sql, &[&before, &now], Row::org).await
}

/// For an org whose turn ended with work left.
pub async fn make_due(system: &Conn, org: &OrgId, swept_at: Timestamp) -> Result<()> {
    system.run("update tenants set swept_at = $2 where org_id = $1", &[&org.as_str(), &swept_at]).await
}

/// Whether the org last dreamed before `before`. Unless it is a dry run, it has then dreamed now.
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

/// Moves a cursor on, unless another node has.
pub async fn take_entries(system: &Conn, org: &OrgId, follower: &str, from: i64, to: i64) -> Result<bool> {
    system
        .any(
            "update cursors set seq = $4 where org_id = $1 and follower = $2 and seq = $3 returning 1",
            &[&org.as_str(), &follower, &from, &to],
        )
        .await
}

/// Passes over claims that have been challenged meanwhile.
pub async fn promote(tx: &TenantTx, claims: &[ItemRef]) -> Result<Vec<Change>> {
    let sql = "update claims c set promoted = true where claim_id = any($1) and not promoted and review_status <> 'challenged'
        returning memory_id, (select crosses_orgs from memories m where m.memory_id = c.memory_id)";
    tx.all(sql, &[&column(claims, |it| it.id().uuid())], |row| Change::read(row, ChangeKind::Promoted)).await
}

/// Takes active memories out of recall, on the service's own word.
pub async fn withdraw(
    tx: &TenantTx,
    ids: &[MemoryId],
    status: CurationStatus,
    reason: &str,
    now: Timestamp,
) -> Result<Vec<Change>> {
    let sql = "update memories set curation_status = $2, curation_reason = $3, curated_at = $4, updated_at = $4
        where memory_id = any($1) and curation_status = 'active' returning memory_id, crosses_orgs";
    tx.all(sql, &[&column(ids, |id| id.0), &status.as_str(), &reason, &now], updated).await
}

/// Leaves a memory to one agent alone.
pub async fn confine(
    tx: &TenantTx,
    id: MemoryId,
    owner: &Principal,
    owner_name: &str,
    now: Timestamp,
) -> Result<Vec<Change>> {
    let sql = "update memories m set visibility = 'private', access_list = '{}', crosses_orgs = false, agent_id = $2, author_name = $3,
            updated_at = $4, listing_terms = '{}'
        from (select crosses_orgs from memories where memory_id = $1) old where memory_id = $1 returning memory_id, old.crosses_orgs";
    tx.all(sql, &[&id.0, &owner.agent.0, &owner_name, &now], updated).await
}

pub async fn save_attributes(tx: &TenantTx, id: MemoryId, attributes: &Attributes) -> Result<Vec<Change>> {
    tx.all(
        "update memories set traits = $2 where memory_id = $1 returning memory_id, crosses_orgs",
        &[&id.0, &Json(attributes)],
        updated,
    )
    .await
}

/// Saves the wording of its claims, which keep their ids and places.
pub async fn reword(tx: &TenantTx, memory: &Memory) -> Result<()> {
    tx.run("delete from mentions where memory_id = $1", &[&memory.id.0]).await?;
    let sql = "with reworded as (
            update claims c set statement = new.statement, entities = new.entities, fact_key = new.fact_key, context = new.context
            from unnest($2::text[], $3::jsonb[], $4::bigint[], $5::text[])
                with ordinality as new (statement, entities, fact_key, context, number)
            where memory_id = $1 and position = number - 1 returning org_id, position, c.entities)
        insert into mentions (org_id, memory_id, position, alias_key, crosses_orgs)
        select org_id, $1, position, entity ->> 'key', (select crosses_orgs from memories where memory_id = $1)
        from reworded, jsonb_array_elements(entities) entity";
    let claims = &memory.claims;
    tx.run(
        sql,
        &[
            &memory.id.0,
            &column(claims, |it| &it.statement),
            &column(claims, |it| Json(&it.entities)),
            &column(claims, |it| it.fact_key),
            &column(claims, |it| &it.context),
        ],
    )
    .await
}
