//! API keys and logins, and the callers that they authenticate.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, KeyId},
        principal::Principal,
        time::Timestamp,
        user::UserId,
    },
    identity::{
        caller::Caller,
        keys::{Key, KeyDigest, KeyScope},
        people::Role,
    },
    orgs::OrgStatus,
};

use super::agents::{self, agent_columns};
use crate::{
    Conn, TenantTx,
    db::{
        row::{Row, column},
        tenants::{self, org_columns},
    },
};

macro_rules! key_columns {
    () => {
        "k.key_id, k.name as key_name, k.scopes, k.makes_keys, k.user_id as key_user_id, k.is_grant,
        k.digest is null and not k.is_grant as is_login, k.expires_at, k.last_used_at, k.created_at as key_created_at"
    };
}

/// Also selects the heads of the logs, so that a read needs no extra round trip to learn whether an index is behind.
macro_rules! callers_where {
    ($condition:literal) => {
        concat!(
            "select ",
            agent_columns!(),
            ", ",
            key_columns!(),
            ", ",
            org_columns!(),
            ", a.erasures, t.change_seq, t.notification_seq, (select seq from exchange_head where only_row) as exchange_seq
            from api_keys k join agents a using (org_id, agent_id) join tenants t using (org_id)
            where t.status in ('active', 'suspended') and ",
            $condition
        )
    };
}

fn key(row: &Row) -> Result<Key> {
    let scopes: Vec<_> = row.get::<Vec<&str>>("scopes")?.into_iter().filter_map(|scope| scope.parse().ok()).collect();
    Ok(Key {
        id: row.id("key_id")?,
        name: row.get("key_name")?,
        scopes: KeyScope::common(&scopes, KeyScope::ALL),
        makes_keys: row.get("makes_keys")?,
        is_login: row.get("is_login")?,
        is_grant: row.get("is_grant")?,
        user: UserId::stored(row.get("key_user_id")?),
        expires_at: row.get("expires_at")?,
        last_used_at: row.get("last_used_at")?,
        created_at: row.get("key_created_at")?,
    })
}

fn caller(row: &Row) -> Result<Caller> {
    let agent = agents::agent(row)?;
    // A key from an export may claim more than a user's key can have.
    let mut key = key(row)?.bound_to(None);
    key.scopes.retain(|scope| agent.role.is_none_or(|role| role.scopes().contains(scope)));
    Ok(Caller {
        is_in_console: false,
        agent,
        org: tenants::org(row)?,
        users: key.user.clone().into(),
        key,
        token_signer: None,
        heads: crate::db::logs::heads_of(row)?,
        erasures: row.get("erasures")?,
    })
}

/// The key may have expired, and its agent may be suspended.
pub async fn caller_by_digest(system: &Conn, digest: &KeyDigest) -> Result<Option<Caller>> {
    system.first(callers_where!("k.digest = $1"), &[&digest.as_slice()], caller).await
}

/// Like `caller_by_digest`, for the key id in a token.
pub async fn caller_by_id(system: &Conn, id: KeyId) -> Result<Option<Caller>> {
    system.first(callers_where!("k.key_id = $1"), &[&id.0], caller).await
}

/// The keys among `ids` that are still valid, each with its agent's role and its org's status.
pub async fn still_good(
    system: &Conn,
    ids: &[KeyId],
    now: Timestamp,
) -> Result<Vec<(KeyId, (Option<Role>, OrgStatus))>> {
    let sql = "select key_id, role, (select status from tenants t where t.org_id = k.org_id) as org_status
        from api_keys k, lateral (select role from agents where agent_id = k.agent_id and status = 'active' offset 0) a
        where key_id = any($1) and (expires_at is null or expires_at > $2)";
    let read = |row: &Row| Ok((row.id("key_id")?, (row.optional_named("role")?, row.named("org_status")?)));
    system.all(sql, &[&column(ids, |id| id.0), &now], read).await
}

/// A login or a grant has no `digest`.
pub async fn insert(tx: &TenantTx, agent: AgentId, key: &Key, digest: Option<&KeyDigest>) -> Result<()> {
    let sql =
        "insert into api_keys (digest, org_id, agent_id, key_id, name, scopes, makes_keys, expires_at, created_at, user_id,
            is_grant)
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
    let Key { id, name, scopes, makes_keys, expires_at, created_at, .. } = key;
    let digest = digest.map(KeyDigest::as_slice);
    let scopes = column(scopes, |scope| scope.as_str());
    let user = key.user.as_ref().map_or("", UserId::as_str);
    tx.run(
        sql,
        &[
            &digest,
            &tx.org().as_str(),
            &agent.0,
            &id.0,
            name,
            &scopes,
            makes_keys,
            expires_at,
            created_at,
            &user,
            &key.is_grant,
        ],
    )
    .await
}

/// Oldest first, and without logins.
pub async fn list(conn: &Conn, agent: AgentId) -> Result<Vec<Key>> {
    let sql = concat!(
        "select ",
        key_columns!(),
        " from api_keys k where agent_id = $1 and (digest is not null or is_grant) order by created_at"
    );
    conn.all(sql, &[&agent.0], key).await
}

/// The key and the agent that owns it.
pub async fn get(conn: &Conn, id: KeyId) -> Result<(AgentId, Key)> {
    let sql = concat!("select agent_id, ", key_columns!(), " from api_keys k where key_id = $1");
    conn.first(sql, &[&id.0], |row| Ok((row.id("agent_id")?, key(row)?))).await?.ok_or_else(KeyId::not_found)
}

/// Brings the key's expiry forward to `at`. Never postpones it.
pub async fn expire(tx: &TenantTx, id: KeyId, at: Timestamp) -> Result<()> {
    tx.run("update api_keys set expires_at = least(expires_at, $2) where key_id = $1", &[&id.0, &at]).await
}

pub async fn revoke(tx: &TenantTx, id: KeyId) -> Result<()> {
    tx.run("delete from api_keys where key_id = $1", &[&id.0]).await
}

pub async fn revoke_all(tx: &TenantTx, agent: AgentId) -> Result<()> {
    tx.run("delete from api_keys where agent_id = $1", &[&agent.0]).await
}

pub async fn end_logins(tx: &TenantTx, agent: AgentId, but: Option<KeyId>) -> Result<()> {
    let sql =
        "delete from api_keys where agent_id = $1 and digest is null and not is_grant and key_id is distinct from $2";
    tx.run(sql, &[&agent.0, &but.map(|id| id.0)]).await
}

/// Records last-use times. Skips locked rows, since the times are only hints and must not wait or deadlock.
pub async fn record_use(system: &Conn, uses: &[(&Principal, KeyId, Timestamp)]) -> Result<()> {
    let sql = "with used as (
            select * from unnest($1::uuid[], $2::uuid[], $3::timestamptz[]) as used (agent_id, key_id, at)),
        keys as (
            update api_keys k set last_used_at = greatest(last_used_at, used.at) from used
            where k.key_id = used.key_id
                and k.key_id = any(array(select key_id from api_keys where key_id = any($2) for no key update skip locked)))
        update agents a set last_activity_at = greatest(last_activity_at, latest.at)
        from (select agent_id, max(at) as at from used group by agent_id) latest
        where a.agent_id = latest.agent_id
            and a.agent_id = any(array(select agent_id from agents where agent_id = any($1) for no key update skip locked))";
    system.run(sql, &[&column(uses, |it| it.0.agent.0), &column(uses, |it| it.1.0), &column(uses, |it| it.2)]).await
}

/// Deletes expired logins and grants, and keys that expired before `keys_before`.
pub async fn sweep(system: &Conn, now: Timestamp, keys_before: Timestamp) -> Result<()> {
    let sql = "delete from api_keys where expires_at < case when digest is null then $1::timestamptz else $2 end";
    system.run(sql, &[&now, &keys_before]).await
}
