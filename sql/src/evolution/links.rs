//! Links between items. Callers must apply the access rule to both ends of each link returned.

use cg_domain::{
    Result,
    core::ids::{LinkId, MemoryId},
    evolution::link::Link,
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column, place},
};

pub(crate) fn link(row: &Row) -> Result<Link> {
    Ok(Link {
        id: row.id("link_id")?,
        from: place(row, ["memory_id", "claim_id"])?,
        relation: row.named("relation")?,
        to: place(row, ["to_memory", "to_claim"])?,
        strength: row.get("strength")?,
        created_by: row.optional_id("created_by")?,
        created_at: row.get("created_at")?,
    })
}

/// Inserts the links, or updates the strength of existing ones. Skips links from an erased memory.
pub async fn save(tx: &TenantTx, links: &[Link]) -> Result<()> {
    let sql = "insert into links select $1, new.*
        from unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::text[], $6::uuid[], $7::uuid[], $8::float8[], $9::uuid[], $10::timestamptz[])
            as new (link_id, memory_id)
        where (select true from memories m where m.memory_id = new.memory_id and org_id = $1)
        on conflict (link_id, org_id) do update set strength = excluded.strength";
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &column(links, |it| it.id.0),
        &column(links, |it| it.from.memory.0),
        &column(links, |it| it.from.claim.map(|id| id.0)),
        &column(links, |it| it.relation.as_str()),
        &column(links, |it| it.to.memory.0),
        &column(links, |it| it.to.claim.map(|id| id.0)),
        &column(links, |it| it.strength),
        &column(links, |it| it.created_by.map(|id| id.0)),
        &column(links, |it| it.created_at),
    ];
    if links.is_empty() { Ok(()) } else { tx.run(sql, params).await }
}

pub async fn get(conn: &Conn, id: LinkId) -> Result<Option<Link>> {
    conn.first("select * from links where link_id = $1", &[&id.0], link).await
}

pub async fn delete(tx: &TenantTx, ids: &[LinkId]) -> Result<()> {
    tx.run("delete from links where link_id = any($1)", &[&column(ids, |id| id.0)]).await
}

/// The links from these memories and their claims, oldest first.
pub async fn from(conn: &Conn, memories: &[MemoryId]) -> Result<Vec<Link>> {
    let sql = "select * from links where memory_id = any($1) order by created_at, link_id";
    conn.all(sql, &[&column(memories, |id| id.0)], link).await
}

/// The acting org's links to these memories and their claims, each with whether its source memory is hidden.
pub async fn to(conn: &Conn, memories: &[MemoryId]) -> Result<Vec<(Link, bool)>> {
    let sql = "select *, (select curation_status = 'hidden' from memories m where m.memory_id = l.memory_id) as is_hidden
        from (select * from links where to_memory = any($1) offset 0) l where org_id = (select acting_org()) order by created_at, link_id";
    conn.all(sql, &[&column(memories, |id| id.0)], |row| Ok((link(row)?, row.get("is_hidden")?))).await
}

/// Deletes the boosts, feedback and incoming links of erased memories, which no foreign key cascades to.
pub async fn forget(tx: &TenantTx, erased: &[MemoryId]) -> Result<()> {
    let sql = "with boosts as (delete from boosts where memory_id = any($1)), votes as (delete from feedback where memory_id = any($1))
        delete from links where to_memory = any($1)";
    tx.run(sql, &[&column(erased, |id| id.0)]).await
}
