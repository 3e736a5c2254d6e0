//! Callers' word on which claims supersede which.

use cg_domain::{
    Result,
    core::ids::MemoryId,
    memories::{
        facts::links::SupersessionOverride,
        grant::{Grant, Own},
    },
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

/// Replaces any earlier ruling on the two claims, in either direction. Between two authors, "both are true" only lifts
/// the earlier ruling, so that their dispute comes back.
pub async fn set(
    tx: &TenantTx,
    older: &Grant<Own>,
    newer: MemoryId,
    pair_override: &SupersessionOverride,
    is_one_author: bool,
) -> Result<()> {
    // Apart from the insert, which within one statement would still meet the earlier row in the unique index.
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

/// The rulings on claims of these memories, each with its two memories.
pub async fn touching(conn: &Conn, memories: &[MemoryId]) -> Result<Vec<(SupersessionOverride, [MemoryId; 2])>> {
    let sql = "select * from rulings where older_memory = any($1) union all select * from rulings where newer_memory = any($1)";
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
