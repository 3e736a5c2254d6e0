//! Agents' votes on items, and the boosts that an org's feedback adds up to.

use cg_domain::{
    Result,
    evolution::{item::ItemRef, usage::ItemUsage},
    ids::{AgentId, MemoryId},
    time::Timestamp,
};

use super::place;
use crate::{
    Conn, TenantTx,
    row::{Row, column},
};

pub(crate) fn boost(row: &Row) -> Result<(ItemRef, ItemUsage)> {
    let usage = ItemUsage { boost: row.get("boost")?, uses: row.get("uses")?, last_used_at: row.get("last_used_at")? };
    Ok((place(row, ["memory_id", "claim_id"])?, usage))
}

/// The acting org's, of these memories and their claims.
pub async fn boosts(conn: &Conn, memories: &[MemoryId]) -> Result<Vec<(ItemRef, ItemUsage)>> {
    conn.all("select * from boosts where memory_id = any($1)", &[&column(memories, |id| id.0)], boost).await
}

/// Each item at most once.
pub async fn save_boosts(tx: &TenantTx, all: &[(ItemRef, ItemUsage)]) -> Result<()> {
    let sql = "insert into boosts select $1, * from unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::float8[], $6::int[], $7::timestamptz[])
        on conflict (item_id, org_id) do update set boost = excluded.boost, uses = excluded.uses, last_used_at = excluded.last_used_at";
    let params: crate::connection::Params<'_> = &[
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

#[derive(Debug, Clone, Default)]
pub struct FeedbackVote {
    pub score: f64,
    pub applied: f64,
    pub reason: String,
}

pub async fn vote(conn: &Conn, item: ItemRef, agent: AgentId) -> Result<Option<FeedbackVote>> {
    let read = |row: &Row| {
        Ok(FeedbackVote { score: row.get("score")?, applied: row.get("applied")?, reason: row.get("reason")? })
    };
    conn.first("select * from feedback where item_id = $1 and agent_id = $2", &[&item.id().uuid(), &agent.0], read)
        .await
}

pub async fn save_vote(
    tx: &TenantTx,
    item: ItemRef,
    agent: AgentId,
    vote: &FeedbackVote,
    now: Timestamp,
) -> Result<()> {
    let sql = "insert into feedback values ($1, $2, $3, $4, $5, $6, $7, $8)
        on conflict (item_id, agent_id, org_id) do update set score = $5, applied = $6, reason = $7, at = $8";
    let id = item.id().uuid();
    let FeedbackVote { score, applied, reason } = vote;
    tx.run(sql, &[&tx.org().as_str(), &id, &agent.0, &item.memory.0, score, applied, reason, &now]).await
}

/// The newest votes on a memory and its claims that give a reason.
pub async fn reasons(conn: &Conn, memory: MemoryId, limit: i64) -> Result<Vec<(f64, String)>> {
    let sql = "select * from feedback where memory_id = $1 and reason <> '' order by at desc limit $2";
    conn.all(sql, &[&memory.0, &limit], |row| Ok((row.get("score")?, row.get("reason")?))).await
}
