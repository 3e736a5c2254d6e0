//! Agents' votes on items, and the boosts that an org's feedback adds up to.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, MemoryId},
        time::Timestamp,
    },
    memories::item::ItemRef,
};

use crate::{Conn, TenantTx, db::row::Row};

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

/// The score and reason of the newest votes on a memory or its claims. Votes without a reason are left out.
pub async fn reasons(conn: &Conn, memory: MemoryId, limit: i64) -> Result<Vec<(f64, String)>> {
    let sql = "select * from feedback where memory_id = $1 and reason <> '' order by at desc limit $2";
    conn.all(sql, &[&memory.0, &limit], |row| Ok((row.get("score")?, row.get("reason")?))).await
}
