//! Orgs and their settings.

use cg_domain::{Result, ids::OrgId, time::Timestamp};

use crate::{Conn, TenantTx};

/// Whether the org is new.
pub async fn found(tx: &TenantTx, now: Timestamp) -> Result<bool> {
    let sql = "insert into tenants (org_id, created_at) values ($1, $2) on conflict do nothing returning 1";
    tx.any(sql, &[&tx.org().as_str(), &now]).await
}

pub async fn set_include_other_orgs(tx: &TenantTx, include: bool) -> Result<()> {
    tx.run("update tenants set include_other_orgs = $2 where org_id = $1", &[&tx.org().as_str(), &include]).await
}

pub async fn change_head(conn: &Conn, org: &OrgId) -> Result<i64> {
    let sql = "select change_seq from tenants where org_id = $1";
    Ok(conn.first(sql, &[&org.as_str()], |row| row.get("change_seq")).await?.unwrap_or(0))
}
