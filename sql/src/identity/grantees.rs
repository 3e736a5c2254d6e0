//! Looks up the agents and orgs that access lists name.

use cg_domain::{
    Result,
    core::ids::{AgentId, OrgId},
    identity::grantees::Teammate,
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

/// The org's agents and people that have not been deleted.
pub async fn teammates(conn: &Conn, org: &OrgId) -> Result<Vec<Teammate>> {
    let sql =
        "select agent_id, name, (select email from people p where (p.org_id, p.agent_id) = (a.org_id, a.agent_id))
        from agents a where org_id = $1 and status <> 'deleted'";
    let read = |row: &Row| Ok(Teammate { id: row.id("agent_id")?, name: row.get("name")?, email: row.get("email")? });
    conn.all(sql, &[&org.as_str()], read).await
}

/// The ids among `ids` that belong to undeleted agents of any org.
pub async fn agents(system: &Conn, ids: &[AgentId]) -> Result<Vec<AgentId>> {
    let sql = "select agent_id from agents where agent_id = any($1) and status <> 'deleted'";
    system.all(sql, &[&column(ids, |id| id.0)], |row| row.id("agent_id")).await
}

/// The names among `names` that are orgs of this instance.
pub async fn orgs(system: &Conn, names: &[&str]) -> Result<Vec<OrgId>> {
    let sql = "select org_id from tenants
        where org_id = any($1) and status in ('active', 'suspended') and org_id not like '%://%'";
    system.all(sql, &[&names], Row::org).await
}

/// The orgs that share memories or workflows with `org`. The `grantee` connection must act for `org`.
pub async fn orgs_sharing_with(grantee: &Conn, org: &OrgId) -> Result<Vec<OrgId>> {
    let sql = "select org_id from memories where visibility = 'shared' and $1 = any(access_list)
        union select org_id from workflows where $1 = any(access_list)";
    grantee.all(sql, &[&org.as_str()], Row::org).await
}

/// The orgs whose defaults, profiles or queued stores name `org`.
pub async fn orgs_naming(system: &Conn, org: &OrgId) -> Result<Vec<OrgId>> {
    let sql = "select org_id from agents where $1 = any(default_access_list || profile_access_list)
        union select org_id from jobs
        where (next_run_at is not null or status = 'dead_lettered') and payload #> '{draft,policy,access_list}' ? $1";
    system.all(sql, &[&org.as_str()], Row::org).await
}

/// Removes the org's grants to orgs that do not exist, and logs the changes. Needs the org's lock.
pub async fn close_absent(tx: &TenantTx) -> Result<()> {
    tx.run("call close_absent_grants()", &[]).await
}
