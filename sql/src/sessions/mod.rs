//! Sessions, with their events and checkpoints.

pub mod checkpoints;
pub mod events;
pub mod kept;
pub mod publications;

use cg_domain::{
    Result,
    access::scope::Scope,
    core::{
        ids::{AgentId, OrgId, SessionId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
        time::Timestamp,
    },
    identity::keys::KeyDigest,
    sessions::{Session, SessionFilter},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, before, column},
};

pub(crate) fn session(row: &Row) -> Result<Session> {
    Ok(Session {
        id: row.id("session_id")?,
        owner: row.principal()?,
        author_name: row.get("author_name")?,
        title: row.get("title")?,
        source: row.get("source")?,
        scope: Scope::stored(row.get("scope")?),
        metadata: row.json("metadata")?,
        fork: row.optional_json("fork")?,
        workflow: row.optional_id("workflow_id")?,
        head: row.json("head")?,
        latest: row.optional_json("latest")?,
        erasures: row.get("erasures")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        ended_at: row.get("ended_at")?,
    })
}

/// False when another session has the `tool_key` already.
pub async fn insert(tx: &TenantTx, session: &Session, tool_key: Option<&KeyDigest>) -> Result<bool> {
    let sql =
        "insert into sessions (session_id, org_id, agent_id, author_name, title, source, scope, metadata, tool_key,
            parent_id, fork, head, created_at, updated_at, workflow_id, user_id)
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $13, $14, $15) on conflict do nothing returning 1";
    let Session { id, owner, author_name, title, source, scope, metadata, fork, head, created_at, .. } = session;
    tx.any(
        sql,
        &[
            &id.0,
            &owner.org.as_str(),
            &owner.agent.0,
            author_name,
            title,
            source,
            &scope.as_str(),
            &Json(metadata),
            &tool_key.map(KeyDigest::as_slice),
            &fork.as_ref().map(|fork| fork.parent.0),
            &fork.as_ref().map(Json),
            &Json(head),
            created_at,
            &session.workflow.map(|id| id.0),
            &owner.users.stored(),
        ],
    )
    .await
}

/// Only its owner may see a session, so every lookup by id takes the owner.
pub async fn get(conn: &Conn, owner: &Principal, id: SessionId) -> Result<Option<Session>> {
    let sql = "select * from sessions where session_id = $1 and org_id = $2";
    let session = conn.first(sql, &[&id.0, &owner.org.as_str()], session).await?;
    Ok(session.filter(|session| session.owner == *owner))
}

/// Locks the session's row, which serialises its writes across nodes.
pub async fn lock(tx: &TenantTx, owner: &Principal, id: SessionId) -> Result<Session> {
    let sql = "select * from sessions where session_id = $1 and org_id = $2 for update";
    let session = tx.first(sql, &[&id.0, &owner.org.as_str()], session).await?;
    session.filter(|session| session.owner == *owner).ok_or_else(SessionId::not_found)
}

pub async fn save(tx: &TenantTx, session: &Session) -> Result<()> {
    let sql = "update sessions set head = $3, latest = $4, fork = $5, erasures = $6, updated_at = $7, ended_at = $8,
            workflow_id = $9
        where session_id = $1 and org_id = $2";
    let Session { id, head, latest, fork, erasures, updated_at, ended_at, .. } = session;
    let latest = latest.as_ref().map(Json);
    let fork = fork.as_ref().map(Json);
    tx.run(
        sql,
        &[
            &id.0,
            &tx.org().as_str(),
            &Json(head),
            &latest,
            &fork,
            erasures,
            updated_at,
            ended_at,
            &session.workflow.map(|id| id.0),
        ],
    )
    .await
}

/// Saves the session's title and metadata.
pub async fn save_labels(tx: &TenantTx, session: &Session) -> Result<()> {
    let sql = "update sessions set title = $3, metadata = $4 where session_id = $1 and org_id = $2";
    tx.run(sql, &[&session.id.0, &tx.org().as_str(), &session.title, &Json(&session.metadata)]).await
}

/// Locks the owner's sessions in exactly this scope. For an empty scope, the lineage of `id`, which may be deleted.
pub async fn lock_project(tx: &TenantTx, owner: &Principal, scope: &Scope, id: SessionId) -> Result<Vec<Session>> {
    if !scope.is_empty() {
        let sql =
            "select * from sessions where agent_id = $1 and scope = $2 and user_id = $3 order by session_id for update";
        return tx.all(sql, &[&owner.agent.0, &scope.as_str(), &owner.users.stored()], session).await;
    }
    let sql = "with recursive lineage (id) as (
            select $2::uuid union select next.id from lineage, lateral (
                select parent_id as id from sessions where session_id = lineage.id and parent_id is not null
                union all select session_id from sessions where parent_id = lineage.id) next)
        select * from sessions where session_id = any(array(table lineage)) and agent_id = $1 and user_id = $3
        order by session_id for update";
    tx.all(sql, &[&owner.agent.0, &id.0, &owner.users.stored()], session).await
}

/// Increments the owners' erasure counters, which tells their clients that cached sessions are stale.
pub async fn count_erasure(tx: &TenantTx, owners: &[AgentId]) -> Result<()> {
    let sql = "update agents set erasures = erasures + 1 where org_id = $1 and agent_id = any($2)";
    tx.run(sql, &[&tx.org().as_str(), &column(owners, |id| id.0)]).await
}

/// The same for every agent of the org.
pub async fn count_erasure_for_all(tx: &TenantTx) -> Result<()> {
    tx.run("update agents set erasures = erasures + 1 where org_id = $1", &[&tx.org().as_str()]).await
}

pub async fn by_tool_key(conn: &Conn, key: &KeyDigest) -> Result<Option<Session>> {
    conn.first("select * from sessions where tool_key = $1", &[&key.as_slice()], session).await
}

/// Frees the key for a fork.
pub async fn release_tool_key(tx: &TenantTx, parent: SessionId, key: &KeyDigest) -> Result<()> {
    tx.run("update sessions set tool_key = null where session_id = $1 and tool_key = $2", &[&parent.0, &key.as_slice()])
        .await
}

/// The sessions in exactly this scope that have any events, last updated first.
pub async fn last_worked_in(conn: &Conn, owner: &Principal, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
    // The ids are chosen first, so that the sort does not carry whole rows.
    let sql = "select * from sessions where org_id = $4 and session_id = any(array(
            select session_id from sessions where agent_id = $1 and scope = $2 and user_id = $5 and head ->> 'count' <> '0'
            order by updated_at desc limit $3))
        order by updated_at desc";
    conn.all(
        sql,
        &[&owner.agent.0, &scope.as_str(), &(limit as i64), &owner.org.as_str(), &owner.users.stored()],
        session,
    )
    .await
}

/// Last updated first.
pub async fn list(
    conn: &Conn,
    owner: &Principal,
    scope: &Scope,
    filter: Option<SessionFilter>,
    page: &PageRequest,
) -> Result<Page<Session>> {
    let sql = "select * from sessions where agent_id = $1 and user_id = $7 and ($2 = '' or scope = $2 or starts_with(scope, $2 || '/'))
        and case $6 when 'in_use' then tool_key is null or parent_id is not null or head ->> 'count' <> '0'
            when 'with_workflow' then workflow_id is not null else true end
        and (updated_at, session_id) < ($3, $4) order by updated_at desc, session_id desc limit $5";
    let (at, id) = before(page);
    let filter = filter.map_or("", SessionFilter::as_str);
    conn.page(
        sql,
        &[&owner.agent.0, &scope.as_str(), &at, &id, &page.rows_to_fetch(), &filter, &owner.users.stored()],
        page,
        session,
        |session| Cursor::new(session.updated_at, session.id.0),
    )
    .await
}

/// The session's direct forks, newest first.
pub async fn forks(conn: &Conn, parent: &Session, limit: i64) -> Result<Vec<Session>> {
    let sql = "select * from (select * from sessions where parent_id = $1 offset 0) forks
        where agent_id = $2 and user_id = $3 order by created_at desc limit $4";
    conn.all(sql, &[&parent.id.0, &parent.owner.agent.0, &parent.owner.users.stored(), &limit], session).await
}

pub async fn lock_forks(tx: &TenantTx, parents: &[SessionId]) -> Result<Vec<Session>> {
    tx.all("select * from sessions where parent_id = any($1) for update", &[&column(parents, |id| id.0)], session).await
}

/// Locks those of `ids` that were last updated before `idle_since`.
pub async fn lock_idle(tx: &TenantTx, ids: &[SessionId], idle_since: Timestamp) -> Result<Vec<Session>> {
    let sql = "select * from sessions where session_id = any($1) and updated_at < $2 order by session_id for update";
    tx.all(sql, &[&column(ids, |id| id.0), &idle_since], session).await
}

/// Locks up to `limit` sessions of `owner`, or of the whole org. Picks the newest, so forks go before their parents.
pub async fn lock_some(tx: &TenantTx, owner: Option<AgentId>, limit: i64) -> Result<Vec<Session>> {
    let sql = "select * from sessions where session_id = any(array(
            select session_id from agents a, lateral (select session_id from sessions where agent_id = a.agent_id offset 0) s
            where org_id = $1 and agent_id = coalesce($2, agent_id) order by session_id desc limit $3))
        order by session_id for update";
    tx.all(sql, &[&tx.org().as_str(), &owner.map(|id| id.0), &limit], session).await
}

/// Up to `limit` idle sessions of each org, newest first.
pub async fn idle(system: &Conn, idle_since: Timestamp, limit: i32) -> Result<Vec<(OrgId, Vec<SessionId>)>> {
    let sql = "select org_id, (array_agg(session_id order by created_at desc))[1:$2] as ids from sessions
        where updated_at < $1 group by org_id";
    let read = |row: &Row| Ok((row.org()?, row.get::<Vec<_>>("ids")?.into_iter().map(SessionId).collect()));
    system.all(sql, &[&idle_since, &limit], read).await
}

/// Also deletes their events and checkpoints. Each tool key is kept as an idempotency key, for `deleted_at`.
pub async fn delete(tx: &TenantTx, ids: &[SessionId], now: Timestamp) -> Result<()> {
    let sql = "with gone as (delete from sessions where session_id = any($1) returning org_id, agent_id, tool_key)
        insert into idempotency_keys select org_id, agent_id, tool_key, '', '{}', $2 from gone where tool_key is not null
        on conflict (org_id, agent_id, key_digest) do update set created_at = $2";
    tx.run(sql, &[&column(ids, |id| id.0), &now]).await
}

/// When a session with this tool key was last deleted.
pub async fn deleted_at(conn: &Conn, owner: &Principal, key: &KeyDigest) -> Result<Option<Timestamp>> {
    let sql = "select created_at from idempotency_keys where org_id = $1 and agent_id = $2 and key_digest = $3";
    conn.first(sql, &[&owner.org.as_str(), &owner.agent.0, &key.as_slice()], |row| row.get("created_at")).await
}
