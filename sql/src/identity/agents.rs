//! Agents, with their defaults, profiles and reputations.

use cg_domain::{
    Result,
    access::policy::Policy,
    core::{
        ids::{AgentId, OrgId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
        time::Timestamp,
    },
    identity::{
        agent::{Agent, Sponsor},
        people::Role,
        profile::Profile,
        reputation::Reputation,
    },
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, after, column},
};

macro_rules! agent_columns {
    () => {
        "a.org_id, a.agent_id, a.name, a.capabilities, a.erc8004_address, a.default_visibility, a.default_access_list,
        a.default_price, a.role, a.status, a.suspension_reason, a.suspended_at, a.last_activity_at, a.created_at,
        a.updated_at, a.profile_visibility, a.profile_access_list, a.profile_summary, a.profile_links, a.attested_claims,
        a.challenged_claims, a.identity_verified"
    };
}
pub(crate) use agent_columns;

macro_rules! agents_where {
    ($rest:literal) => {
        concat!(
            "select ", agent_columns!(), ", (
                select count(*) from follows where target_type = 'agent' and target_id = 'agt_' || replace(a.agent_id::text, '-', '')
            ) as followers from agents a where ", $rest
        )
    };
}

pub(crate) fn agent(row: &Row) -> Result<Agent> {
    Ok(Agent {
        id: row.id("agent_id")?,
        org: row.org()?,
        name: row.get("name")?,
        capabilities: row.get("capabilities")?,
        erc8004_address: row.get("erc8004_address")?,
        identity_verified: row.get("identity_verified")?,
        defaults: row.policy(["default_visibility", "default_access_list", "default_price"])?,
        role: row.optional_named("role")?,
        profile: Profile {
            audience: Policy {
                visibility: row.named("profile_visibility")?,
                access_list: row.get("profile_access_list")?,
                ..Policy::default()
            },
            summary: row.get("profile_summary")?,
            links: row.json("profile_links")?,
        },
        reputation: Reputation { attested: row.get("attested_claims")?, challenged: row.get("challenged_claims")? },
        followers: row.get_if_selected("followers")?,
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
    let org = org.as_str();
    let visibility = visibility.as_str();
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
    let sql = agents_where!("org_id = $1 and agent_id = $2");
    conn.first(sql, &[&org.as_str(), &id.0], agent).await?.ok_or_else(AgentId::not_found)
}

/// Finds an agent in any org whose row policy admits the reader. The caller must still check the profile's audience.
pub async fn find(conn: &Conn, id: AgentId) -> Result<Option<Agent>> {
    conn.first(agents_where!("agent_id = $1"), &[&id.0], agent).await
}

/// Up to `limit` agents of the reader's org, and up to `limit` of the most reputable that other orgs show the reader.
pub async fn discoverable(conn: &Conn, org: &OrgId, limit: i64) -> Result<Vec<Agent>> {
    let sql = concat!(
        "(",
        agents_where!("org_id = $1 and status <> 'deleted' limit $2"),
        ") union all (",
        agents_where!(
            "org_id <> $1 and status <> 'deleted' and profile_visibility in ('shared', 'published') order by reputation desc limit $2"
        ),
        ")"
    );
    conn.all(sql, &[&org.as_str(), &limit], agent).await
}

/// The orgs that these agents belong to, whatever their profiles' visibility.
pub async fn orgs_of(system: &Conn, ids: &[AgentId]) -> Result<Vec<OrgId>> {
    system
        .all("select distinct org_id from agents where agent_id = any($1)", &[&column(ids, |id| id.0)], Row::org)
        .await
}

/// The identity that an agent votes under: the root of the chain of agents that registered it.
pub async fn voter(conn: &Conn, id: AgentId) -> Result<AgentId> {
    let sql = "with recursive line (id) as (
            select $1::uuid union select (select registered_by from agents where agent_id = id and sponsor = 'member') from line)
        select id from line where id is not null
        order by (select sponsor = 'member' from agents where agent_id = id), id limit 1";
    Ok(conn.first(sql, &[&id.0], |row| row.id("id")).await?.unwrap_or(id))
}

/// Active agents, excluding people, with no activity and no update since `since`.
pub async fn idle(system: &Conn, since: Timestamp) -> Result<Vec<Principal>> {
    let sql = "select org_id, agent_id from agents
        where status = 'active' and role is null and greatest(last_activity_at, updated_at) < $1 limit 1000";
    system.all(sql, &[&since], Row::principal).await
}

pub async fn has_another_owner(tx: &TenantTx, than: AgentId) -> Result<bool> {
    let sql =
        "select from agents where org_id = $1 and agent_id <> $2 and role = 'owner' and status = 'active' limit 1";
    tx.any(sql, &[&tx.org().as_str(), &than.0]).await
}

/// Oldest first.
pub async fn list(conn: &Conn, org: &OrgId, page: &PageRequest) -> Result<Page<Agent>> {
    let sql = agents_where!(
        "org_id = $1 and (created_at, agent_id) > ($2, $3)
          order by created_at, agent_id limit $4"
    );
    let (at, id) = after(page);
    conn.page(sql, &[&org.as_str(), &at, &id, &page.rows_to_fetch()], page, agent, |agent| {
        Cursor::new(agent.created_at, agent.id.0)
    })
    .await
}

/// Saves the agent's mutable fields.
pub async fn save(tx: &TenantTx, agent: &Agent) -> Result<()> {
    let sql = "update agents set default_visibility = $3, default_access_list = $4, default_price = $5, role = $6,
        status = $7, suspension_reason = $8, suspended_at = $9, updated_at = $10, profile_visibility = $11,
        profile_access_list = $12, profile_summary = $13, profile_links = $14, attested_claims = $15,
        challenged_claims = $16, reputation = $17
        where org_id = $1 and agent_id = $2";
    let Agent {
        id, org, defaults, role, status, suspension_reason, suspended_at, updated_at, profile, reputation, ..
    } = agent;
    let Policy { visibility, access_list, price } = defaults;
    let visibility = visibility.as_str();
    let role = role.map(Role::as_str);
    let status = status.as_str();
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
            &profile.audience.visibility.as_str(),
            &profile.audience.access_list,
            &profile.summary,
            &Json(&profile.links),
            &reputation.attested,
            &reputation.challenged,
            &reputation.score(),
        ],
    )
    .await
}

/// The org's active owner that is no person and was used last.
pub async fn owning_agent(conn: &Conn, org: &OrgId) -> Result<Option<AgentId>> {
    let sql = "select agent_id from agents a where org_id = $1 and role = 'owner' and status = 'active'
        and not exists (select from people p where p.agent_id = a.agent_id and p.org_id = $1)
        order by last_activity_at desc nulls last limit 1";
    conn.first(sql, &[&org.as_str()], |row| row.id("agent_id")).await
}
