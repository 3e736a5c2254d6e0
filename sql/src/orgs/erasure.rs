//! Deletes what is left of an org or an agent once its memories and sessions are gone.

use std::sync::LazyLock;

use cg_domain::{Result, core::ids::AgentId};

use crate::{
    TenantTx,
    db::catalog::{Erasure, Path, TABLES},
};

const ROWS_AT_ONCE: usize = 5_000;

/// In reverse catalog order, since later tables refer to earlier ones.
static STATEMENTS: LazyLock<Vec<(Erasure, String)>> = LazyLock::new(|| {
    let statement = |table: &crate::db::catalog::Table| {
        let whose = match table.erasure {
            Erasure::ByAgent => "agent_id = coalesce($1::uuid, agent_id)",
            Erasure::ByOrg => "$1::uuid is null",
            _ => return None,
        };
        let (name, Path::Direct(indexed)) = (table.name, table.path) else {
            panic!("{} has no index by org", table.name)
        };
        let some = format!("select ctid from {name} where org_id = (select acting_org()) and {indexed} and {whose}");
        Some((
            table.erasure,
            format!("delete from {name} where ctid = any(array({some} limit {ROWS_AT_ONCE})) returning 1"),
        ))
    };
    TABLES.iter().rev().filter_map(statement).collect()
});

/// Deletes a batch of the rows of `agent`, or for `None` of the whole org. False once none are left.
pub async fn delete_some(tx: &TenantTx, agent: Option<AgentId>) -> Result<bool> {
    for (_, sql) in STATEMENTS.iter().filter(|(erasure, _)| agent.is_none() || *erasure == Erasure::ByAgent) {
        if tx.query(sql, &[&agent.map(|id| id.0)]).await?.len() == ROWS_AT_ONCE {
            return Ok(true);
        }
    }
    Ok(false)
}
