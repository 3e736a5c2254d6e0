//! End users: listing them, erasing one, and giving memories a user.

use cg_domain::{
    Result,
    access::scope::Scope,
    core::{
        ids::{AgentId, MemoryId, OrgId},
        time::Timestamp,
        user::UserId,
    },
    memories::{Memory, attributes::ImportMark},
    sessions::Session,
    users::profile,
};

use crate::{
    Conn, TenantTx,
    db::{
        connection::Params,
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
    sessions::session,
};

#[derive(Debug, Clone)]
pub struct UserSummary {
    pub id: String,
    pub memories: i64,
    pub sessions: i64,
    pub last_active_at: Option<Timestamp>,
}

/// The users who have a memory, a session, a watch or a saved pack, by id. Each step is one lookup in each index.
pub async fn list(conn: &Conn, org: &OrgId, prefix: &str, after: &str, limit: usize) -> Result<Vec<UserSummary>> {
    let sql = "with recursive users (id, is_start) as (
            select $3::text collate \"C\", true
            union all select least(
                (select min(user_id) from memories where org_id = $1 and user_id > id and user_id >= $2 and cost > -1),
                (select min(user_id) from sessions where org_id = $1 and user_id > id and user_id >= $2 and user_id > ''),
                (select min(user_id) from watches where org_id = $1 and user_id > id and user_id >= $2 and user_id > ''),
                (select min(user_id) from packs where org_id = $1 and user_id > id and user_id >= $2 and user_id > '')), false
            from users where is_start or starts_with(id, $2))
        select id, memories, sessions, greatest(m.at, s.at) as at
        from (select id from users where not is_start and starts_with(id, $2) limit $4) page,
            lateral (select count(*) as memories, max(updated_at) as at from memories
                where org_id = $1 and user_id = id and cost > -1) m,
            lateral (select count(*) as sessions, max(updated_at) as at from sessions
                where org_id = $1 and user_id = id and user_id > '') s
        order by id";
    let summary = |row: &Row| {
        Ok(UserSummary {
            id: row.get("id")?,
            memories: row.get("memories")?,
            sessions: row.get("sessions")?,
            last_active_at: row.get("at")?,
        })
    };
    conn.all(sql, &[&org.as_str(), &prefix, &after, &(limit as i64)], summary).await
}

/// How many of a user's records there are, or were.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct UserRecords {
    pub memories: i64,
    pub sessions: i64,
    pub packs: i64,
    pub jobs: i64,
    pub watches: i64,
    pub keys: i64,
}

pub async fn count(conn: &Conn, org: &OrgId, user: &UserId) -> Result<UserRecords> {
    let sql = "select (select count(*) from memories where org_id = $1 and user_id = $2 and cost > -1) as memories,
        (select count(*) from sessions where org_id = $1 and user_id = $2 and user_id > '') as sessions,
        (select count(*) from packs where org_id = $1 and user_id = $2 and user_id > '') as packs,
        (select count(*) from jobs where org_id = $1 and user_id = $2 and user_id > '') as jobs,
        (select count(*) from watches where org_id = $1 and user_id = $2 and user_id > '') as watches,
        (select count(*) from api_keys where org_id = $1 and user_id = $2 and user_id > '') as keys";
    let records = |row: &Row| {
        Ok(UserRecords {
            memories: row.get("memories")?,
            sessions: row.get("sessions")?,
            packs: row.get("packs")?,
            jobs: row.get("jobs")?,
            watches: row.get("watches")?,
            keys: row.get("keys")?,
        })
    };
    Ok(conn.first(sql, &[&org.as_str(), &user.as_str()], records).await?.unwrap_or_default())
}

/// Up to `limit` of the user's memories, whoever may read them.
pub async fn some_memories(tx: &TenantTx, user: &UserId, limit: i64) -> Result<Vec<MemoryId>> {
    let sql = "select memory_id from memories where org_id = $1 and user_id = $2 and cost > -1 limit $3";
    tx.all(sql, &[&tx.org().as_str(), &user.as_str(), &limit], |row| row.id("memory_id")).await
}

/// Locks up to `limit` of the user's sessions. Picks the newest, so forks go before their parents.
pub async fn lock_some_sessions(tx: &TenantTx, user: &UserId, limit: i64) -> Result<Vec<Session>> {
    let sql = "select * from sessions where session_id = any(array(
            select session_id from sessions where org_id = $1 and user_id = $2 and user_id > ''
            order by session_id desc limit $3))
        order by session_id for update";
    tx.all(sql, &[&tx.org().as_str(), &user.as_str(), &limit], session).await
}

/// Deletes all of the user's rows but their memories and sessions.
pub async fn delete_records(tx: &TenantTx, user: &UserId) -> Result<()> {
    macro_rules! delete_from {
        ($($table:literal),+) => {
            [$(concat!("delete from ", $table, " where org_id = $1 and user_id = $2 and user_id > ''")),+]
        };
    }
    for sql in delete_from!("api_keys", "jobs", "notifications", "watches", "packs", "errands", "tombstones") {
        tx.run(sql, &[&tx.org().as_str(), &user.as_str()]).await?;
    }
    Ok(())
}

/// Records an erasure under a digest of the user's id, so that their tokens end.
pub async fn note_erasure(tx: &TenantTx, user: &UserId, now: Timestamp) -> Result<()> {
    let sql = "insert into erased_users values ($1, sha256($2), $3)
        on conflict (org_id, user_digest) do update set erased_at = excluded.erased_at";
    tx.run(sql, &[&tx.org().as_str(), &user.as_str().as_bytes(), &now]).await
}

pub async fn was_erased_since(system: &Conn, org: &OrgId, user: &UserId, since: Timestamp) -> Result<bool> {
    let sql = "select from erased_users where org_id = $1 and user_digest = sha256($2) and erased_at >= $3";
    system.any(sql, &[&org.as_str(), &user.as_str().as_bytes(), &since]).await
}

pub async fn sweep_erasures(system: &Conn, before: Timestamp) -> Result<()> {
    system.run("delete from erased_users where erased_at < $1", &[&before]).await
}

/// The marks of the user's and the assistant's last messages that `author` has stored in a thread, newest first.
pub async fn latest_messages(conn: &Conn, author: AgentId, thread: i64) -> Result<Vec<ImportMark>> {
    let sql = "select mark from (
            select distinct on (notes ->> 'source_type') memory_id, traits -> 'imported' as mark
            from (select * from memories where thread = $1 offset 0) m where agent_id = $2 and traits ? 'imported'
            order by notes ->> 'source_type', memory_id desc) latest
        order by memory_id desc";
    conn.all(sql, &[&thread, &author.0], |row| row.json("mark")).await
}

/// What decides which user a memory of no user gets.
#[derive(Debug, Clone)]
pub struct Unassigned {
    pub id: MemoryId,
    pub updated_at: Timestamp,
    pub scope: Scope,
    /// Its `metadata.user_id`, or for what the service made, that of a memory that it was made from.
    pub label: Option<String>,
    pub crosses_orgs: bool,
}

/// A page of the org's memories of no user, whoever may read them, last updated first.
pub async fn unassigned(conn: &Conn, org: &OrgId, after: Option<&Unassigned>, limit: i64) -> Result<Vec<Unassigned>> {
    let sql = "select memory_id, updated_at, scope, crosses_orgs, coalesce(notes #>> '{metadata,user_id}', (
                select min(source.notes #>> '{metadata,user_id}') from links l,
                    lateral (select notes from memories where memory_id = l.to_memory and org_id = $1 offset 0) source
                where l.memory_id = m.memory_id and m.traits ? 'made_by')) as label
        from memories m where org_id = $1 and user_id = '' and cost > -1
            and (updated_at, memory_id) < (coalesce($2::timestamptz, 'infinity'), $3)
        order by updated_at desc, memory_id desc limit $4";
    let read = |row: &Row| {
        Ok(Unassigned {
            id: row.id("memory_id")?,
            updated_at: row.get("updated_at")?,
            scope: Scope::stored(row.get("scope")?),
            label: row.get("label")?,
            crosses_orgs: row.get("crosses_orgs")?,
        })
    };
    let id = after.map_or(uuid::Uuid::max(), |it| it.id.0);
    conn.all(sql, &[&org.as_str(), &after.map(|it| it.updated_at), &id, &limit], read).await
}

/// Saves the memories' users and all that follows from them. One that has a user, or is open to another org, is left.
pub async fn assign(tx: &TenantTx, memories: &[Memory]) -> Result<Vec<Change>> {
    let sql = "with assigned as (
            update memories m set user_id = new.user_id, thread = new.thread, profile_priority = new.priority
            from unnest($2::uuid[], $3::text[], $4::bigint[], $5::smallint[]) as new (id, user_id, thread, priority)
            where memory_id = id and org_id = $1 and m.user_id = '' and not crosses_orgs returning memory_id, crosses_orgs),
        renewed as (
            update claims c set fact_key = new.fact_key
            from unnest($6::uuid[], $7::int[], $8::bigint[]) as new (id, position, fact_key)
            where memory_id = id and c.position = new.position and org_id = $1 and id in (select memory_id from assigned))
        table assigned";
    let claims: Vec<_> = (memories.iter())
        .flat_map(|memory| memory.claims.iter().zip(0_i32..).map(|(claim, position)| (memory.id, position, claim)))
        .filter(|(.., claim)| claim.fact_key.is_some())
        .collect();
    let params: Params<'_> = &[
        &tx.org().as_str(),
        &column(memories, |it| it.id.0),
        &column(memories, |it| it.access_attrs.owner.users.stored()),
        &column(memories, Memory::thread),
        &column(memories, profile::priority),
        &column(&claims, |it| it.0.0),
        &column(&claims, |it| it.1),
        &column(&claims, |it| it.2.fact_key),
    ];
    let changes = tx.all(sql, params, |row| Change::read(row, ChangeKind::Updated)).await?;
    // Each leaves the index of what is no user's, and enters its user's.
    Ok(changes.into_iter().flat_map(|change| [Change { user_hash: Some(0), ..change }, change]).collect())
}
