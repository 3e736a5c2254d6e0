//! Every version of an org's content policy.

use cg_domain::{
    Result,
    core::{ids::OrgId, sha256::Hash, time::Timestamp},
    orgs::content_policy::ContentPolicy,
};
use tokio_postgres::types::Json;

use crate::{Conn, TenantTx, db::row::Row};

pub struct PolicyVersion {
    pub policy: ContentPolicy,
    pub source: String,
    pub path_key: Vec<u8>,
    pub adopted_at: Timestamp,
}

pub(crate) fn version(row: &Row) -> Result<PolicyVersion> {
    let policy = row.json("policy")?;
    let source = row.get("source")?;
    let path_key = row.get("path_key")?;
    Ok(PolicyVersion { policy, source, path_key, adopted_at: row.get("adopted_at")? })
}

pub async fn get(conn: &Conn, org: &OrgId, hash: Hash) -> Result<Option<PolicyVersion>> {
    conn.first(
        "select * from policies where org_id = $1 and policy_hash = $2",
        &[&org.as_str(), &hash.0.as_slice()],
        version,
    )
    .await
}

pub async fn count(conn: &Conn, org: &OrgId) -> Result<i64> {
    let sql = "select count(*) from policies where org_id = $1";
    Ok(conn.first(sql, &[&org.as_str()], |row| row.get("count")).await?.unwrap_or(0))
}

/// Makes this version the org's current policy. Its path key is used only if the org has none yet.
pub async fn adopt(
    tx: &TenantTx,
    PolicyVersion { policy, source, path_key, adopted_at }: &PolicyVersion,
) -> Result<()> {
    let sql = "with current as (update tenants set policy_hash = $2 where org_id = $1)
        insert into policies values ($1, $2, $3, $4, coalesce((select path_key from policies where org_id = $1 limit 1), $5), $6)
        on conflict (org_id, policy_hash) do update set source = $4, adopted_at = $6";
    let hash = policy.hash();
    tx.run(sql, &[&tx.org().as_str(), &hash.0.as_slice(), &Json(policy), source, path_key, adopted_at]).await
}
