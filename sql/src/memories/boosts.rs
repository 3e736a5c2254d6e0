//! The boosts that an org's feedback adds up to.

use cg_domain::{
    Result,
    core::ids::MemoryId,
    memories::{item::ItemRef, usage::ItemUsage},
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column, place},
};

pub(crate) fn boost(row: &Row) -> Result<(ItemRef, ItemUsage)> {
    let usage = ItemUsage { boost: row.get("boost")?, uses: row.get("uses")?, last_used_at: row.get("last_used_at")? };
    Ok((place(row, ["memory_id", "claim_id"])?, usage))
}

/// The acting org's boosts of these memories and their claims.
pub async fn boosts(conn: &Conn, memories: &[MemoryId]) -> Result<Vec<(ItemRef, ItemUsage)>> {
    conn.all("select * from boosts where memory_id = any($1)", &[&column(memories, |id| id.0)], boost).await
}

/// Each item may appear only once.
pub async fn save_boosts(tx: &TenantTx, all: &[(ItemRef, ItemUsage)]) -> Result<()> {
    let sql = "insert into boosts select $1, * from unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::float8[], $6::int[], $7::timestamptz[])
        on conflict (item_id, org_id) do update set boost = excluded.boost, uses = excluded.uses, last_used_at = excluded.last_used_at";
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &column(all, |it| it.0.id().uuid()),
        &column(all, |it| it.0.memory.0),
        &column(all, |it| it.0.claim.map(|id| id.0)),
        &column(all, |it| it.1.boost),
        &column(all, |it| it.1.uses),
        &column(all, |it| it.1.last_used_at),
    ];
    tx.run(sql, params).await
}
