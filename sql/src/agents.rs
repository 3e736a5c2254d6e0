//! Agents.

use cg_domain::{
    Result,
    agent::{Agent, Sponsor},
    ids::{AgentId, OrgId},
    listing::{Cursor, Page, PageRequest},
    people::Role,
    policy::Policy,
};

use crate::{
    Conn, TenantTx,
    row::{Row, after},
};

macro_rules! agent_columns {
    () => {
        "a.org_id, a.agent_id, a.name, a.capabilities, a.erc8004_address, a.default_visibility, a.default_access_list,
        a.default_price, a.role, a.status, a.suspension_reason, a.suspended_at, a.last_activity_at, a.created_at,
        a.updated_at"
    };
}
pub(crate) use agent_columns;

pub(crate) fn agent(row: &Row) -> Result<Agent> {
    Ok(Agent {
        id: row.id("agent_id")?,
        org: row.org()?,
        name: row.get("name")?,
        capabilities: row.get("capabilities")?,
        erc8004_address: row.get("erc8004_address")?,
        defaults: row.policy(["default_visibility", "default_access_list", "default_price"])?,
        role: row.get::<Option<&str>>("role")?.and_then(|role| role.parse().ok()),
        status: row.named("status")?,
        suspension_reason: row.get("suspension_reason")?,
        suspended_at: row.get("suspended_at")?,
        last_activity_at: row.get("last_activity_at")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

pub async fn insert(tx: &TenantTx, agent: &Agent, sponsor: &Sponsor) -> Result<()> {
    let (sponsor, registered_by) = match sponsor {
        Sponsor::Admin => ("admin", None),
        Sponsor::Member(member, _) => ("member", Some(member.agent.0)),
        Sponsor::Invitation(inviter) => ("invitation", inviter.map(|agent| agent.0)),
        Sponsor::Founder => ("founder", None),
    };
    let sql = "insert into agents (org_id, agent_id, name, capabilities, erc8004_address, default_visibility,
            default_access_list, default_price, sponsor, registered_by, created_at, updated_at, role)
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11, $12)";
    let Agent { id, org, name, capabilities, erc8004_address, defaults, created_at, .. } = agent;
    let Policy { visibility, access_list, price } = defaults;
    let (org, visibility) = (org.as_str(), visibility.as_str());
    tx.run(
        sql,
        &[
            &org,
            &id.0,
            name,
            capabilities,
            erc8004_address,
            &visibility,
            access_list,
            &price.0,
            &sponsor,
            &registered_by,
            created_at,
            &agent.role.map(Role::as_str),
        ],
    )
    .await
}

/// Whether a memory of `org` with this policy would be open to another org.
pub async fn crosses_orgs(conn: &Conn, org: &OrgId, policy: &Policy) -> Result<bool> {
    conn.any(
        "select where crosses_orgs($1, $2, $3)",
        &[&org.as_str(), &policy.visibility.as_str(), &policy.access_list],
    )
    .await
}

pub async fn get(conn: &Conn, org: &OrgId, id: AgentId) -> Result<Agent> {
    let sql = concat!("select ", agent_columns!(), " from agents a where org_id = $1 and agent_id = $2");
    conn.first(sql, &[&org.as_str(), &id.0], agent).await?.ok_or_else(AgentId::not_found)
}

pub async fn has_another_owner(tx: &TenantTx, than: AgentId) -> Result<bool> {
    let sql =
        "select from agents where org_id = $1 and agent_id <> $2 and role = 'owner' and status = 'active' limit 1";
    tx.any(sql, &[&tx.org().as_str(), &than.0]).await
}

/// Oldest first.
pub async fn list(conn: &Conn, org: &OrgId, page: &PageRequest) -> Result<Page<Agent>> {
    let sql = concat!(
        "select ",
        agent_columns!(),
        " from agents a where org_id = $1 and (created_at, agent_id) > ($2, $3)
          order by created_at, agent_id limit $4"
    );
    let (at, id) = after(page);
    let agents = conn.all(sql, &[&org.as_str(), &at, &id, &page.rows_to_fetch()], agent).await?;
    Ok(Page::cut(agents, page.limit, |agent| Cursor::new(agent.created_at, agent.id.0)))
}

/// Saves all that can change.
pub async fn save(tx: &TenantTx, agent: &Agent) -> Result<()> {
    let sql = "update agents set default_visibility = $3, default_access_list = $4, default_price = $5, role = $6,
        status = $7, suspension_reason = $8, suspended_at = $9, updated_at = $10
        where org_id = $1 and agent_id = $2";
    let Agent { id, org, defaults, role, status, suspension_reason, suspended_at, updated_at, .. } = agent;
    let Policy { visibility, access_list, price } = defaults;
    let (visibility, role, status) = (visibility.as_str(), role.map(Role::as_str), status.as_str());
    tx.run(
        sql,
        &[
            &org.as_str(),
            &id.0,
            &visibility,
            access_list,
            &price.0,
            &role,
            &status,
            suspension_reason,
            suspended_at,
            updated_at,
        ],
    )
    .await
}
