//! Orgs, with their settings, quotas and storage usage.

use cg_domain::{
    Result,
    core::{ids::OrgId, sha256::Hash, time::Timestamp},
    orgs::{Org, Quotas, StorageUsage},
};

use super::row::Row;
use crate::{Conn, TenantTx};

macro_rules! org_columns {
    () => {
        "t.status as org_status, t.include_other_orgs, t.use_llm, t.memories_max, t.bytes_max, t.agents_max,
        t.requests_per_minute_max, t.policy_hash, t.created_at as org_created_at"
    };
}
pub(crate) use org_columns;

macro_rules! sums {
    () => {
        "coalesce(sum(memories), 0)::bigint as memories, coalesce(sum(bytes), 0)::bigint as bytes,
        coalesce(sum(agents), 0)::bigint as agents"
    };
}
pub(crate) use sums;

pub(crate) fn org(row: &Row) -> Result<Org> {
    Ok(Org {
        id: row.org()?,
        status: row.named("org_status")?,
        include_other_orgs: row.get("include_other_orgs")?,
        use_llm: row.get("use_llm")?,
        quotas: Quotas {
            memories: row.get("memories_max")?,
            bytes: row.get("bytes_max")?,
            agents: row.get("agents_max")?,
            requests_per_minute: row.get("requests_per_minute_max")?,
        },
        policy_hash: row.get::<Option<&[u8]>>("policy_hash")?.and_then(|it| it.try_into().ok()).map(Hash),
        created_at: row.get("org_created_at")?,
    })
}

pub(crate) fn held(row: &Row) -> Result<StorageUsage> {
    Ok(StorageUsage { memories: row.get("memories")?, bytes: row.get("bytes")?, agents: row.get("agents")? })
}

/// Creates the org if it does not exist. Returns whether it was created.
pub async fn create_if_missing(tx: &TenantTx, now: Timestamp) -> Result<bool> {
    let sql = "insert into tenants (org_id, created_at) values ($1, $2) on conflict do nothing returning 1";
    tx.any(sql, &[&tx.org().as_str(), &now]).await
}

pub async fn get(conn: &Conn, id: &OrgId) -> Result<Option<Org>> {
    conn.first(concat!("select org_id, ", org_columns!(), " from tenants t where org_id = $1"), &[&id.as_str()], org)
        .await
}

/// Locks the org's row, which serialises the org's writes across nodes.
pub async fn lock(tx: &TenantTx) -> Result<Option<Org>> {
    let sql = concat!("select org_id, ", org_columns!(), " from tenants t where org_id = $1 for no key update");
    tx.first(sql, &[&tx.org().as_str()], org).await
}

pub async fn save(tx: &TenantTx, org: &Org, now: Timestamp) -> Result<()> {
    let sql =
        "update tenants set status = $2, status_changed_at = case status when $2 then status_changed_at else $3 end,
        include_other_orgs = $4, memories_max = $5, bytes_max = $6, agents_max = $7, requests_per_minute_max = $8,
        created_at = $9, use_llm = $10
        where org_id = $1";
    let Org { id, status, include_other_orgs, use_llm, quotas, created_at, policy_hash: _ } = org;
    let Quotas { memories, bytes, agents, requests_per_minute: rate } = quotas;
    tx.run(
        sql,
        &[&id.as_str(), &status.as_str(), &now, include_other_orgs, memories, bytes, agents, rate, created_at, use_llm],
    )
    .await
}

/// Also resets the org's settings, so that a later org of the same name does not inherit them.
pub async fn mark_erased(tx: &TenantTx, now: Timestamp) -> Result<()> {
    let sql = "update tenants set status = 'erased', status_changed_at = $2, policy_hash = null, use_llm = false,
            include_other_orgs = true, swept_at = null, dreamed_at = null
        where org_id = $1";
    tx.run(sql, &[&tx.org().as_str(), &now]).await
}

/// A page of this instance's own orgs, not those of peers, ordered by name.
pub async fn list(system: &Conn, after: &str, limit: i64) -> Result<Vec<(Org, StorageUsage)>> {
    let sql = concat!(
        "select org_id, ",
        org_columns!(),
        ", h.* from tenants t, lateral (select ",
        sums!(),
        " from holdings where org_id = t.org_id) h where org_id > $1 and org_id not like '%://%' order by org_id limit $2"
    );
    system.all(sql, &[&after, &limit], |row| Ok((org(row)?, held(row)?))).await
}

/// Up to two open orgs that have this name in any letter case.
pub async fn named_alike(system: &Conn, name: &OrgId) -> Result<Vec<OrgId>> {
    let sql =
        "select org_id from tenants where lower(org_id) = lower($1) and status in ('active', 'suspended') limit 2";
    system.all(sql, &[&name.as_str()], Row::org).await
}

/// The orgs that are being erased, or were erased after `since`.
pub async fn closed(system: &Conn, since: Timestamp) -> Result<Vec<Org>> {
    let sql = concat!(
        "select org_id, ",
        org_columns!(),
        " from tenants t
        where status in ('erasing', 'erased') and (status = 'erasing' or status_changed_at > $1)"
    );
    system.all(sql, &[&since], org).await
}

pub async fn storage_usage(conn: &Conn, org: &OrgId) -> Result<StorageUsage> {
    let sql = concat!("select ", sums!(), " from holdings where org_id = $1");
    Ok(conn.first(sql, &[&org.as_str()], held).await?.unwrap_or_default())
}

/// Adds each connection's counts into slot 0, so that an org has few rows to sum.
pub async fn merge_storage_usage(system: &Conn) -> Result<()> {
    let sql = concat!(
        "with moved as (
            delete from holdings
            where (org_id, slot) in (select org_id, slot from holdings where slot > 0 for update skip locked) returning *)
        insert into holdings select org_id, 0, ", sums!(), " from moved group by org_id order by org_id
        on conflict (org_id, slot) do update set memories = holdings.memories + excluded.memories,
            bytes = holdings.bytes + excluded.bytes, agents = holdings.agents + excluded.agents"
    );
    system.run(sql, &[]).await
}

pub async fn change_head(conn: &Conn, org: &OrgId) -> Result<i64> {
    let sql = "select change_seq from tenants where org_id = $1";
    Ok(conn.first(sql, &[&org.as_str()], |row| row.get("change_seq")).await?.unwrap_or(0))
}

pub async fn founded_before(system: &Conn, before: Timestamp) -> Result<Vec<OrgId>> {
    system.all("select org_id from tenants where created_at < $1", &[&before], Row::org).await
}
