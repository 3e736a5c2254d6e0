//! Saved context packs.

use cg_domain::{Result, access::Principal, ids::PackId, pack::SavedPack, time::Timestamp};
use tokio_postgres::types::Json;

use crate::{Conn, TenantTx};

pub async fn insert(tx: &TenantTx, owner: &Principal, pack: &SavedPack) -> Result<()> {
    let sql = "insert into packs (org_id, pack_id, agent_id, body, created_at) values ($1, $2, $3, $4, $5)";
    tx.run(sql, &[&owner.org.as_str(), &pack.id.0, &owner.agent.0, &Json(pack), &pack.generated_at]).await
}

pub async fn get(conn: &Conn, owner: &Principal, id: PackId) -> Result<Option<SavedPack>> {
    let sql = "select body from packs where org_id = $1 and pack_id = $2 and agent_id = $3";
    conn.first(sql, &[&owner.org.as_str(), &id.0, &owner.agent.0], |row| row.json("body")).await
}

pub async fn sweep(system: &Conn, before: Timestamp) -> Result<()> {
    system.run("delete from packs where created_at < $1", &[&before]).await
}
