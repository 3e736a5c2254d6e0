//! Overrides on which claim supersedes which: those that callers have set, and those that the service has inferred.

use cg_domain::{
    Result,
    core::ids::MemoryId,
    memories::{
        facts::links::SupersessionOverride,
        grant::{Grant, Own},
        item::ItemRef,
    },
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

/// Replaces any earlier override on the two claims, in either direction. If the authors differ, "both are true" only
/// removes the earlier override, so that the conflict shows again.
pub async fn set(
    tx: &TenantTx,
    older: &Grant<Own>,
    newer: MemoryId,
    pair_override: &SupersessionOverride,
    is_one_author: bool,
) -> Result<()> {
    // A separate statement: within one, the insert would still collide with the earlier row in the unique index.
    let sql = "delete from rulings where org_id = $1 and (older_claim, newer_claim) in (($2, $3), ($3, $2))";
    tx.run(sql, &[&tx.org().as_str(), &pair_override.older.0, &pair_override.newer.0]).await?;
    let sql = "insert into rulings select $1, $2, $3, $4, $5, $6 where $6 or $7";
    tx.run(
        sql,
        &[
            &tx.org().as_str(),
            &pair_override.older.0,
            &older.memory().0,
            &pair_override.newer.0,
            &newer.0,
            &pair_override.supersedes,
            &is_one_author,
        ],
    )
    .await
}

/// Does nothing if either memory has been deleted meanwhile.
pub async fn infer(tx: &TenantTx, older: ItemRef, newer: ItemRef) -> Result<()> {
    let sql = "insert into inferred_supersessions select $1, $2, $3, $4, $5
        where (select count(*) from memories where memory_id in ($3, $5)) = 2 on conflict do nothing";
    let claim = |item: ItemRef| item.claim.map(|id| id.0);
    tx.run(sql, &[&tx.org().as_str(), &claim(older), &older.memory.0, &claim(newer), &newer.memory.0]).await
}

/// The overrides on claims of these memories, each with its older and newer memory.
pub async fn touching(conn: &Conn, memories: &[MemoryId]) -> Result<Vec<(SupersessionOverride, [MemoryId; 2])>> {
    let sql = "select * from rulings where older_memory = any($1) union all select * from rulings where newer_memory = any($1)
        union all select *, true from (
            select * from inferred_supersessions where older_memory = any($1)
            union all select * from inferred_supersessions where newer_memory = any($1)) it
        where not exists (select from rulings where older_memory in (it.older_memory, it.newer_memory)
            and (older_claim, newer_claim) in ((it.older_claim, it.newer_claim), (it.newer_claim, it.older_claim)) offset 0)";
    let read = |row: &Row| {
        let pair_override = SupersessionOverride {
            older: row.id("older_claim")?,
            newer: row.id("newer_claim")?,
            supersedes: row.get("supersedes")?,
        };
        Ok((pair_override, [row.id("older_memory")?, row.id("newer_memory")?]))
    };
    conn.all(sql, &[&column(memories, |id| id.0)], read).await
}
