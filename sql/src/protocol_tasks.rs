//! A2A tasks and UCP checkouts.

use cg_domain::{
    Result,
    core::{ids::ProtocolTaskId, principal::Principal, time::Timestamp},
    protocol_tasks::ProtocolTask,
};
use serde_json::Value;
use tokio_postgres::types::Json;

use crate::{Conn, TenantTx, db::row::Row};

fn task(row: &Row) -> Result<ProtocolTask> {
    Ok(ProtocolTask { id: row.id("errand_id")?, body: row.json("body")?, created_at: row.get("created_at")? })
}

pub async fn save(tx: &TenantTx, owner: &Principal, task: &ProtocolTask) -> Result<()> {
    let sql = "insert into errands values ($1, $2, $3, $4, $5, $6)
        on conflict (org_id, agent_id, errand_id) do update set body = excluded.body";
    tx.run(
        sql,
        &[&tx.org().as_str(), &owner.agent.0, &task.id.0, &Json(&task.body), &task.created_at, &owner.users.stored()],
    )
    .await
}

pub async fn get(conn: &Conn, owner: &Principal, id: ProtocolTaskId) -> Result<Option<ProtocolTask>> {
    let sql = "select * from errands where org_id = $1 and agent_id = $2 and errand_id = $3 and user_id = $4";
    conn.first(sql, &[&owner.org.as_str(), &owner.agent.0, &id.0, &owner.users.stored()], task).await
}

/// A page of the tasks whose bodies contain `like`, by descending id, and the total number of such tasks.
pub async fn list(
    conn: &Conn,
    owner: &Principal,
    like: &Value,
    before: Option<ProtocolTaskId>,
    limit: usize,
) -> Result<(Vec<ProtocolTask>, i64)> {
    let org = owner.org.as_str();
    let user = owner.users.stored();
    let before = before.map_or(uuid::Uuid::max(), |id| id.0);
    let sql =
        "select * from errands where org_id = $1 and agent_id = $2 and body @> $3 and errand_id < $4 and user_id = $6
        order by errand_id desc limit $5";
    let tasks = conn.all(sql, &[&org, &owner.agent.0, like, &before, &(limit as i64), &user], task).await?;
    let sql = "select count(*) from errands where org_id = $1 and agent_id = $2 and body @> $3 and user_id = $4";
    Ok((tasks, conn.first(sql, &[&org, &owner.agent.0, like, &user], |row| row.get("count")).await?.unwrap_or(0)))
}

pub async fn sweep(system: &Conn, before: Timestamp) -> Result<()> {
    system.run("delete from errands where created_at < $1", &[&before]).await
}
