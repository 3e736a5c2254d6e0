//! Finds the rules and outcomes that hooks have kept for a project. Callers still apply the access rule.

use cg_domain::{
    Result,
    access::scope::Scope,
    core::{
        ids::{MemoryId, SessionId},
        principal::Principal,
        time::Timestamp,
    },
    sessions,
};

use crate::{Conn, db::row::Row, memories::access::in_audience};

#[derive(Debug, Clone, Copy)]
pub struct Kept {
    pub id: MemoryId,
    pub session: SessionId,
    /// An outcome whose answer tells little.
    pub is_minor: bool,
}

/// Newest first. Each source type is spelled out, so that its index applies.
macro_rules! newest {
    ($source_type:literal, $condition:literal) => {
        concat!(
            "select memory_id, source_uri, notes -> 'ingest_metadata' ? 'minor' is true as is_minor
            from memories m where org_id = $1 and notes ->> 'source_type' = '",
            $source_type,
            "' and source_uri like 'session:%' and user_id in ('', $6) and",
            in_audience!(),
            "and ",
            $condition,
            " order by occurred_at desc limit $5"
        )
    };
}

async fn find(conn: &Conn, sql: &'static str, reader: &Principal, within: &str, limit: usize) -> Result<Vec<Kept>> {
    let names = reader.names();
    let read = |row: &Row| {
        let Some(session) = sessions::of_source(row.get("source_uri")?) else { return Ok(None) };
        Ok(Some(Kept { id: row.id("memory_id")?, session, is_minor: row.get("is_minor")? }))
    };
    let found = conn
        .all(
            sql,
            &[
                &reader.org.as_str(),
                &reader.agent.0,
                &names.as_slice(),
                &within,
                &(limit as i64),
                &reader.users.stored(),
            ],
            read,
        )
        .await?;
    Ok(found.into_iter().flatten().collect())
}

/// Also archived ones, whose copies in sessions must not come back.
pub async fn rules(conn: &Conn, reader: &Principal, scope: &Scope, limit: usize) -> Result<Vec<MemoryId>> {
    let found = find(conn, newest!("session", "scope = $4"), reader, scope.as_str(), limit).await?;
    Ok(found.into_iter().map(|it| it.id).collect())
}

/// Those of exactly this scope, or with an empty one, of any.
pub async fn outcomes(conn: &Conn, reader: &Principal, scope: &Scope, limit: usize) -> Result<Vec<Kept>> {
    let sql = match scope.is_empty() {
        true => newest!("session_outcome", "$4 = '' and curation_status = 'active'"),
        false => newest!("session_outcome", "scope = $4 and curation_status = 'active'"),
    };
    find(conn, sql, reader, scope.as_str(), limit).await
}

pub async fn outcomes_of(conn: &Conn, reader: &Principal, session: SessionId, limit: usize) -> Result<Vec<Kept>> {
    let sql = newest!("session_outcome", "source_uri = $4 and curation_status = 'active'");
    find(conn, sql, reader, &sessions::source_uri(session), limit).await
}

/// Whether the author has a rule or an outcome from about that time which holds the text.
pub async fn has_one_holding(
    conn: &Conn,
    author: &Principal,
    scope: &Scope,
    at: Timestamp,
    text: &str,
) -> Result<bool> {
    let sql = "select from (
            select agent_id, user_id, content from memories where org_id = $1 and scope = $3 and occurred_at between $4 and $5
                and notes ->> 'source_type' = 'session'
            union all select agent_id, user_id, content from memories where org_id = $1 and scope = $3 and occurred_at between $4 and $5
                and notes ->> 'source_type' = 'session_outcome') kept
        where agent_id = $2 and user_id = $7 and strpos(content, $6) > 0 limit 1";
    // A hook runs a moment after the transcript's line is written.
    let margin = std::time::Duration::from_secs(10);
    conn.any(
        sql,
        &[
            &author.org.as_str(),
            &author.agent.0,
            &scope.as_str(),
            &(at - margin),
            &(at + margin),
            &text,
            &author.users.stored(),
        ],
    )
    .await
}
