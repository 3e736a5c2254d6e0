//! API keys.

use cg_domain::{
    Result,
    ids::{AgentId, KeyId},
    keys::{Key, KeyDigest},
};

use crate::{
    Conn, TenantTx,
    row::{Row, column},
};

macro_rules! key_columns {
    () => {
        "k.key_id, k.name as key_name, k.powers, k.created_at as key_created_at"
    };
}
pub(crate) use key_columns;

pub(crate) fn key(row: &Row) -> Result<Key> {
    let powers = row.get::<Vec<&str>>("powers")?.into_iter().filter_map(|power| power.parse().ok()).collect();
    Ok(Key { id: row.id("key_id")?, name: row.get("key_name")?, powers, created_at: row.get("key_created_at")? })
}

pub async fn insert(tx: &TenantTx, agent: AgentId, key: &Key, digest: &KeyDigest) -> Result<()> {
    let sql = "insert into api_keys (digest, org_id, agent_id, key_id, name, powers, created_at) values ($1, $2, $3, $4, $5, $6, $7)";
    let powers = column(&key.powers, |power| power.as_str());
    tx.run(sql, &[&digest.as_slice(), &tx.org().as_str(), &agent.0, &key.id.0, &key.name, &powers, &key.created_at])
        .await
}

/// Oldest first.
pub async fn list(conn: &Conn, agent: AgentId) -> Result<Vec<Key>> {
    conn.all(
        concat!("select ", key_columns!(), " from api_keys k where agent_id = $1 order by created_at"),
        &[&agent.0],
        key,
    )
    .await
}

pub async fn revoke(tx: &TenantTx, agent: AgentId, id: KeyId) -> Result<()> {
    tx.run("delete from api_keys where agent_id = $1 and key_id = $2", &[&agent.0, &id.0]).await
}
