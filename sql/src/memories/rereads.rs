//! The queue of memories whose text must be parsed again. Upgrades and org imports fill it.

use cg_domain::{
    Result,
    core::ids::{MemoryId, OrgId},
    memories::Memory,
    payments::listing,
};

use crate::{
    Conn, TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};

/// The first org after `after` that has queued memories, so that orgs are served round-robin.
pub async fn next_org(system: &Conn, after: &str) -> Result<Option<OrgId>> {
    system.first("select org_id from rereads where org_id > $1 order by org_id limit 1", &[&after], Row::org).await
}

pub async fn waiting(conn: &Conn, org: &OrgId, limit: i64) -> Result<Vec<MemoryId>> {
    let sql = "select memory_id from rereads where org_id = $1 order by memory_id limit $2";
    conn.all(sql, &[&org.as_str(), &limit], |row| row.id("memory_id")).await
}

pub async fn finish(tx: &TenantTx, ids: &[MemoryId]) -> Result<()> {
    let sql = "delete from rereads where org_id = $1 and memory_id = any($2)";
    tx.run(sql, &[&tx.org().as_str(), &column(ids, |id| id.0)]).await
}

/// Saves the digests of imported sections, which an export and earlier versions do not have.
pub async fn save_section_digests(tx: &TenantTx, digests: &[(MemoryId, i64)]) -> Result<()> {
    let sql = "update memories set section_digest = digest from unnest($2::uuid[], $3::bigint[]) as new (id, digest)
        where memory_id = id and org_id = $1";
    tx.run(sql, &[&tx.org().as_str(), &column(digests, |it| it.0.0), &column(digests, |it| it.1)]).await
}

/// Recomputes the terms that a priced memory is listed under, and returns the change to log.
pub async fn relist(tx: &TenantTx, memory: &Memory) -> Result<Vec<Change>> {
    let sql = "update memories set listing_terms = $3 where memory_id = $1 and org_id = $2 and listing_terms <> $3
        returning memory_id, crosses_orgs";
    let changed = |row: &Row| Change::read(row, ChangeKind::Updated);
    tx.all(sql, &[&memory.id.0, &tx.org().as_str(), &listing::keys(memory)], changed).await
}
