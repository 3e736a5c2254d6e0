//! Orgs and their settings.

use cg_domain::{Result, time::Timestamp};

use crate::TenantTx;

/// Whether the org is new.
pub async fn found(tx: &TenantTx, now: Timestamp) -> Result<bool> {
    let sql = "insert into tenants (org_id, created_at) values ($1, $2) on conflict do nothing returning 1";
    tx.any(sql, &[&tx.org().as_str(), &now]).await
}

pub async fn set_include_other_orgs(tx: &TenantTx, include: bool) -> Result<()> {
    tx.run("update tenants set include_other_orgs = $2 where org_id = $1", &[&tx.org().as_str(), &include]).await
}
