//! Finds what earlier imports have stored.

use std::collections::HashMap;

use cg_domain::{Result, access::Principal, evolution::Imported, ids::MemoryId, policy::Policy};

use crate::{
    Conn, TenantTx,
    row::{Row, column},
};

#[derive(Debug, Clone)]
pub struct Earlier {
    pub memory: MemoryId,
    pub mark: Imported,
    pub policy: Policy,
}

fn earlier(row: &Row) -> Result<Earlier> {
    Ok(Earlier {
        memory: row.id("memory_id")?,
        mark: row.json("mark")?,
        policy: row.policy(["visibility", "access_list", "price"])?,
    })
}

pub async fn by_key(conn: &Conn, importer: &Principal, keys: &[&str]) -> Result<HashMap<String, Earlier>> {
    let sql = "select memory_id, traits -> 'imported' as mark, visibility, access_list, price from memories
        where import_key = any($1) and org_id = $2";
    let found = conn.all(sql, &[&keys, &importer.org.as_str()], earlier).await?;
    Ok(found.into_iter().map(|it| (it.mark.key.clone(), it)).collect())
}

pub async fn of_threads(conn: &Conn, importer: &Principal, threads: &[i64]) -> Result<Vec<(i64, Earlier)>> {
    let sql = "select thread, memory_id, traits -> 'imported' as mark, visibility, access_list, price
        from (select * from memories where thread = any($1) offset 0) m where import_key is not null and agent_id = $2";
    conn.all(sql, &[&threads, &importer.agent.0], |row| Ok((row.get("thread")?, earlier(row)?))).await
}

/// Frees their keys for what takes their place.
pub async fn release(tx: &TenantTx, ids: &[MemoryId]) -> Result<()> {
    let sql = "update memories set import_key = null, traits = traits - 'imported' where memory_id = any($1)";
    tx.run(sql, &[&column(ids, |id| id.0)]).await
}
