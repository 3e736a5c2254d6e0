//! Agents.

use cg_domain::{
    Result,
    agent::{Agent, Caller, LogHeads, Sponsor},
    ids::{AgentId, OrgId},
    keys::KeyDigest,
    listing::{Cursor, Page, PageRequest},
    policy::Policy,
    time::Timestamp,
};

use crate::{
    Conn, TenantTx,
    keys::{self, key_columns},
    row::{Row, after},
};

macro_rules! columns {
    () => {
        "a.org_id, a.agent_id, a.name, a.capabilities, a.erc8004_address, a.default_visibility as visibility,
         a.default_access_list as access_list, a.default_price as price, a.created_at, a.updated_at"
    };
}

fn agent(row: &Row) -> Result<Agent> {
    Ok(Agent {
        id: row.id("agent_id")?,
        org: row.org()?,
        name: row.get("name")?,
        capabilities: row.get("capabilities")?,
        erc8004_address: row.get("erc8004_address")?,
        defaults: row.policy()?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

/// The key's owner, with the heads of both logs, so that a read needs no further round trip to know if it is behind.
pub async fn authenticate(system: &Conn, key: &KeyDigest) -> Result<Option<Caller>> {
    let sql = concat!(
        "select ",
        columns!(),
        ", ",
        key_columns!(),
        ", t.include_other_orgs, t.change_seq, (select seq from exchange_head where only_row) as exchange_seq
         from api_keys k join agents a using (org_id, agent_id) join tenants t using (org_id) where k.digest = $1"
    );
    let caller = |row: &Row| {
        let heads = LogHeads { changes: row.get("change_seq")?, exchange: row.get("exchange_seq")? };
        Ok(Caller {
            agent: agent(row)?,
            key: keys::key(row)?,
            include_other_orgs: row.get("include_other_orgs")?,
            heads,
        })
    };
    system.first(sql, &[&key.as_slice()], caller).await
}

pub async fn insert(tx: &TenantTx, agent: &Agent, sponsor: &Sponsor) -> Result<()> {
    let (sponsor, registered_by) = match sponsor {
        Sponsor::Admin => ("admin", None),
        Sponsor::Member(member, _) => ("member", Some(member.agent.0)),
        Sponsor::Founder => ("founder", None),
    };
    let sql = "insert into agents (org_id, agent_id, name, capabilities, erc8004_address, default_visibility,
            default_access_list, default_price, sponsor, registered_by, created_at, updated_at)
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)";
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

pub async fn get(conn: &Conn, org: &OrgId, id: AgentId) -> Result<Option<Agent>> {
    let sql = concat!("select ", columns!(), " from agents a where org_id = $1 and agent_id = $2");
    conn.first(sql, &[&org.as_str(), &id.0], agent).await
}

pub async fn lock(tx: &TenantTx, id: AgentId) -> Result<Option<Agent>> {
    let sql = concat!("select ", columns!(), " from agents a where org_id = $1 and agent_id = $2 for no key update");
    tx.first(sql, &[&tx.org().as_str(), &id.0], agent).await
}

/// Oldest first.
pub async fn list(conn: &Conn, org: &OrgId, page: &PageRequest) -> Result<Page<Agent>> {
    let sql = concat!(
        "select ",
        columns!(),
        " from agents a where org_id = $1 and (created_at, agent_id) > ($2, $3)
          order by created_at, agent_id limit $4"
    );
    let (at, id) = after(page);
    let agents = conn.all(sql, &[&org.as_str(), &at, &id, &page.rows_to_fetch()], agent).await?;
    Ok(Page::cut(agents, page.limit, |agent| Cursor::new(agent.created_at, agent.id.0)))
}

pub async fn set_defaults(tx: &TenantTx, id: AgentId, defaults: &Policy, now: Timestamp) -> Result<()> {
    let sql = "update agents set default_visibility = $3, default_access_list = $4, default_price = $5, updated_at = $6
        where org_id = $1 and agent_id = $2";
    let Policy { visibility, access_list, price } = defaults;
    tx.run(sql, &[&tx.org().as_str(), &id.0, &visibility.as_str(), access_list, &price.0, &now]).await
}
