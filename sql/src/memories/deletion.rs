//! Choosing memories to delete, and deleting them.

use cg_domain::{
    Result,
    access::{AccessAttributes, scope::Scope},
    core::{
        ids::{MemoryId, SessionId},
        principal::Principal,
        time::Timestamp,
    },
    memories::{
        attributes::{ImportMark, OUTCOME, TRACE},
        filters::OriginFilter,
    },
    sessions::{self, KEPT, kept::sequences},
};

use super::access::unlocked;
use crate::{
    Conn, TenantTx,
    db::{
        connection::Params,
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};
use cg_domain::core::ids::JobId;

/// The criteria of a forget by filter. It takes only the memories of the caller's user, or with none, those of no user.
#[derive(Debug, Clone)]
pub struct Selection {
    pub caller: Principal,
    pub scope: Scope,
    pub origin: OriginFilter,
    /// Also teammates' memories that are open to the whole org.
    pub include_teammates: bool,
}

/// The filter's condition. `$3` is the scope, `$4` the source key, and `$5` and `$6` the time range.
macro_rules! matching {
    () => {
        " ($3 = '' or scope = $3 or starts_with(scope, $3 || '/'))
        and ($4::text is null or is_within(source_uri, $4) or is_within(imported_file(source_uri, notes), $4))
        and ($5::timestamptz is null or occurred_at >= $5) and ($6::timestamptz is null or occurred_at < $6) "
    };
}

/// For a memory of the org `$1`. `$2` is the caller, and `$7` says whether teammates' memories count.
macro_rules! deletable {
    () => {
        " (agent_id = $2 or ($7 and (visibility in ('org', 'published') or $1 = any(access_list)))) "
    };
}

impl Selection {
    async fn query(&self, conn: &Conn, sql: &'static str, more: Params<'_>) -> Result<Vec<Row>> {
        let Self { caller, scope, origin, include_teammates } = self;
        let first: Params<'_> = &[
            &caller.org.as_str(),
            &caller.agent.0,
            &scope.as_str(),
            &origin.source_key(),
            &origin.since,
            &origin.until,
            include_teammates,
            &caller.users.stored(),
        ];
        conn.query(sql, &[first, more].concat()).await
    }

    /// How many memories would be deleted, including archived ones, and the newest `limit` of them.
    pub async fn deletable(&self, conn: &Conn, limit: usize) -> Result<(usize, Vec<MemoryId>)> {
        let sql = concat!(
            "select memory_id, count(*) over () as matching from memories where org_id = $1 and",
            deletable!(),
            "and",
            matching!(),
            "and user_id = $8 and cost > -1 order by updated_at desc limit $9"
        );
        let rows = self.query(conn, sql, &[&(limit as i64)]).await?;
        let matching = rows.first().map_or(Ok(0), |row| row.get::<i64>("matching"))?;
        Ok((matching as usize, rows.iter().map(|row| row.id("memory_id")).collect::<Result<_>>()?))
    }

    /// How many matching memories the caller can read but not delete.
    pub async fn count_others(&self, reader: &Conn, other_orgs: bool, now: Timestamp) -> Result<usize> {
        let sql = concat!(
            "select count(*) from (
                select * from memories where org_id = $1 and user_id in ('', $8) and cost > -1 and not (user_id = $8 and",
            deletable!(),
            ") union all select * from memories m where $10 and crosses_orgs and updated_at > '-infinity' and org_id <> $1
                and curation_status = 'active' and (expires_at is null or expires_at > $11) and",
            unlocked!(),
            ") m where",
            super::access::in_audience!("$9"),
            "and",
            matching!()
        );
        let names = self.caller.names();
        let rows = self.query(reader, sql, &[&names.as_slice(), &other_orgs, &now]).await?;
        Ok(rows.first().map_or(Ok(0), |row| row.get::<i64>("count"))? as usize)
    }
}

/// `ids` and their earlier versions. A memory's current version brings all its other versions, except restored ones,
/// which are in use again. An imported section also brings what imports archived under the same heading.
pub async fn with_versions(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<MemoryId>> {
    let sql = "with recursive versions (id, replaced, is_whole) as (
            select memory_id, replaces,
                curation_status = 'active' or (select true from memories where replaces = m.memory_id limit 1) is null
            from memories m where memory_id = any($1)
            union select memory_id, replaces, is_whole from versions, lateral (
                select memory_id, replaces, curation_status, org_id from memories where memory_id = replaced
                union all select memory_id, replaces, curation_status, org_id from memories where replaces = id and is_whole
                offset 0) next
            where curation_status <> 'active' and org_id = (select acting_org()))
        select id from versions union select old.memory_id from (
            select thread, agent_id, array_agg(coalesce(notes ->> 'source_label', '')) as headings from memories
            where memory_id = any($1) and curation_status = 'active' and traits -> 'imported' ? 'section' group by 1, 2) file,
            lateral (select * from memories where thread = file.thread offset 0) old
        where old.agent_id = file.agent_id and curation_reason = 'no longer in its file' and curation_status <> 'active'
            and coalesce(notes ->> 'source_label', '') = any(headings)";
    conn.all(sql, &[&column(ids, |id| id.0)], |row| row.id("id")).await
}

/// A later version of the memory that is still active.
pub async fn active_correction(conn: &Conn, id: MemoryId) -> Result<Option<MemoryId>> {
    let sql = "with recursive later (id, is_active) as (
            select $1::uuid, false union select memory_id, curation_status = 'active'
            from later, lateral (select memory_id, curation_status from memories where replaces = id offset 0) next)
        select id from later where is_active limit 1";
    conn.first(sql, &[&id.0], |row| row.id("id")).await
}

/// What is known of a memory once it has been deleted.
#[derive(Debug)]
pub struct Deleted {
    pub change: Change,
    pub access_attrs: AccessAttributes,
    pub mark: Option<ImportMark>,
    pub is_generated: bool,
    /// A hook's rule or outcome.
    pub is_kept: bool,
    /// Set only if a file or a session could bring the text back.
    pub content: Option<String>,
}

/// Also deletes their claims, mentions and vectors. The caller must have checked permission.
pub async fn delete(tx: &TenantTx, ids: &[MemoryId]) -> Result<Vec<Deleted>> {
    let sql = "delete from memories where memory_id = any($2) and org_id = $1
        returning memory_id, crosses_orgs, user_hash(user_id), org_id, agent_id, user_id, visibility, access_list, price, scope, curation_status,
            traits -> 'imported' as mark, traits ? 'made_by' as is_generated,
            notes ->> 'source_type' in ('session', 'session_outcome') is true as is_kept,
            case when (source_uri ~ '^(/|session:|claude-code:)' or traits ? 'imported') and not traits ? 'made_by' then content end as content";
    let deleted = |row: &Row| {
        Ok(Deleted {
            change: Change::read(row, ChangeKind::Erased)?,
            access_attrs: super::read::access_attrs(row)?,
            mark: row.optional_json("mark")?,
            is_generated: row.get("is_generated")?,
            is_kept: row.get("is_kept")?,
            content: row.get("content")?,
        })
    };
    tx.all(sql, &[&tx.org().as_str(), &column(ids, |id| id.0)], deleted).await
}

/// A memory whose source is a session.
#[derive(Debug, Clone)]
pub struct SessionMemory {
    pub id: MemoryId,
    pub session: SessionId,
    pub scope: Scope,
    pub replaces: Option<MemoryId>,
    pub content: String,
    /// Whether a hook made it of a rule or a turn, or it corrects such a memory.
    pub is_kept: bool,
    pub is_trace: bool,
    pub is_outcome: bool,
    /// For an outcome: the events that it quotes, and its turn's own prompts and answer.
    pub events: Vec<u64>,
    pub said: Vec<u64>,
}

/// `None` for a source that only looks like a session's.
fn of_session(row: &Row) -> Result<Option<SessionMemory>> {
    let Some(session) = sessions::of_source(row.get("source_uri")?) else { return Ok(None) };
    let source_type = row.get::<Option<&str>>("source_type")?;
    Ok(Some(SessionMemory {
        id: row.id("memory_id")?,
        session,
        scope: Scope::stored(row.get("scope")?),
        replaces: row.optional_id("replaces")?,
        content: row.get("content")?,
        is_kept: matches!(source_type, Some(KEPT | OUTCOME)),
        is_outcome: source_type == Some(OUTCOME),
        events: sequences(row.get::<Option<&str>>("events")?.unwrap_or_default()),
        said: sequences(row.get::<Option<&str>>("said")?.unwrap_or_default()),
        is_trace: source_type == Some(TRACE),
    }))
}

macro_rules! of_sessions_where {
    ($condition:literal) => {
        concat!(
            "select memory_id, source_uri, scope, replaces, content, notes ->> 'source_type' as source_type,
                notes #>> '{ingest_metadata,events}' as events, notes #>> '{ingest_metadata,said}' as said from (
                select * from memories where ",
            $condition,
            " offset 0) m where agent_id = $1 and user_id = $2 and source_uri like 'session:%'"
        )
    };
}

/// The author's memories that are from one of `sessions`, or from any session and in exactly this scope.
pub async fn of_sessions(
    conn: &Conn,
    author: &Principal,
    sessions: &[SessionId],
    scope: Option<&Scope>,
) -> Result<Vec<SessionMemory>> {
    let sql =
        of_sessions_where!("agent_id = $1 and source_uri like 'session:%' and (source_uri = any($3) or scope = $4)");
    let sources = column(sessions, |id| sessions::source_uri(*id));
    let found = conn
        .all(sql, &[&author.agent.0, &author.users.stored(), &sources, &scope.map(Scope::as_str)], of_session)
        .await?;
    Ok(found.into_iter().flatten().collect())
}

/// The memories among `ids` that the author's hooks captured.
pub async fn kept_among(conn: &Conn, author: &Principal, ids: &[MemoryId]) -> Result<Vec<SessionMemory>> {
    let sql = of_sessions_where!("memory_id = any($3)");
    let found = conn.all(sql, &[&author.agent.0, &author.users.stored(), &column(ids, |id| id.0)], of_session).await?;
    Ok(found.into_iter().flatten().filter(|it| it.is_kept).collect())
}

/// The author's queued or failed store jobs whose drafts match the filter.
pub async fn pending_store_jobs(
    conn: &Conn,
    author: &Principal,
    scope: &Scope,
    origin: &OriginFilter,
) -> Result<Vec<JobId>> {
    let sql = concat!(
        "select job_id from jobs, jsonb_to_record(payload -> 'draft') d (scope text, source_uri text, notes jsonb, occurred_at timestamptz)
        where created_at > '-infinity' and payload ? 'draft' and org_id = $1 and agent_id = $2 and user_id = $7 and",
        matching!()
    );
    conn.all(
        sql,
        &[
            &author.org.as_str(),
            &author.agent.0,
            &scope.as_str(),
            &origin.source_key(),
            &origin.since,
            &origin.until,
            &author.users.stored(),
        ],
        |row| row.id("job_id"),
    )
    .await
}
