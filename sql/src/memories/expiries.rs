//! Expiries that have not been logged yet. Reads do not depend on this: they check `expires_at` themselves.

use cg_domain::{
    Result,
    core::{ids::OrgId, time::Timestamp},
};

use crate::{
    Conn, TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::Row,
    },
};

pub async fn due_orgs(system: &Conn, now: Timestamp) -> Result<Vec<OrgId>> {
    system.all("select distinct org_id from expiries where expires_at <= $1", &[&now], Row::org).await
}

/// Removes up to `limit` due expiries, and returns the changes to log.
pub async fn take(tx: &TenantTx, now: Timestamp, limit: i64) -> Result<Vec<Change>> {
    let sql = "delete from expiries e where org_id = $1 and memory_id = any(array(
            select memory_id from expiries where expires_at <= $2 and org_id = $1 order by expires_at limit $3))
        returning memory_id, (select crosses_orgs from memories m where m.memory_id = e.memory_id)";
    let read = |row: &Row| Change::read(row, ChangeKind::Expired);
    tx.all(sql, &[&tx.org().as_str(), &now, &limit], read).await
}
