//! A session's chain of events.

use cg_domain::{
    Result,
    core::{
        ids::EventId,
        json::canonical,
        sha256::{
            Hash, {self},
        },
    },
    identity::keys::KeyDigest,
    sessions::{Session, event::Event},
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

/// A page of events stops once its bodies have this many bytes.
const PAGE_BYTES: i64 = 16 << 20;

fn client_key(session: &Session, key: &str) -> KeyDigest {
    sha256::digest(format!("{}\n{key}", session.id))
}

/// Takes each event with the client's deduplication key.
pub async fn insert(tx: &TenantTx, session: &Session, events: &[(Event, Option<String>)]) -> Result<()> {
    let sql = "with bodies as (
            insert into session_event_bodies (session_id, org_id, sequence, salt, body)
            select $1, $2, * from unnest($3::bigint[], $10::bytea[], $11::bytea[]))
        insert into session_events (session_id, org_id, sequence, event_id, header, event_hash, important, client_key, created_at)
        select $1, $2, * from unnest($3::bigint[], $4::uuid[], $5::bytea[], $6::bytea[], $7::bool[], $8::bytea[], $9::timestamptz[])";
    tx.run(
        sql,
        &[
            &session.id.0,
            &tx.org().as_str(),
            &column(events, |(it, _)| it.header.sequence as i64),
            &column(events, |(it, _)| it.header.event_id.parse().ok().map(|id: EventId| id.0)),
            &column(events, |(it, _)| canonical(&it.header)),
            &column(events, |(it, _)| it.hash.0.as_slice()),
            &column(events, |(it, _)| it.important),
            &column(events, |(_, key)| key.as_ref().map(|key| client_key(session, key).to_vec())),
            &column(events, |(it, _)| it.created_at),
            &column(events, |(it, _)| &it.salt),
            &column(events, |(it, _)| canonical(&it.body)),
        ],
    )
    .await
}

/// The client keys that the session has already recorded, each with its event's sequence number.
pub async fn recorded(conn: &Conn, session: &Session, keys: &[&str]) -> Result<Vec<(String, u64)>> {
    let sql = "select key, (select sequence from session_events where client_key = digest) as sequence
        from unnest($1::text[], $2::bytea[]) as given (key, digest)";
    let read = |row: &Row| Ok((row.get::<String>("key")?, row.get::<Option<i64>>("sequence")?));
    let rows = conn.all(sql, &[&keys, &column(keys, |key| client_key(session, key).to_vec())], read).await?;
    Ok(rows.into_iter().filter_map(|(key, sequence)| Some((key, sequence? as u64))).collect())
}

/// A page of the events in `after + 1..=through`, in order.
pub async fn between(conn: &Conn, session: &Session, after: u64, through: u64) -> Result<Vec<Event>> {
    holding(conn, session, after, through, None).await
}

/// Like `between`, but only events whose bodies contain one of `words`, which must be lower-case ASCII.
pub async fn holding(
    conn: &Conn,
    session: &Session,
    after: u64,
    through: u64,
    words: Option<&[String]>,
) -> Result<Vec<Event>> {
    let sql = "select * from (
            select e.sequence, e.header, e.event_hash, e.important, e.created_at, b.salt, b.body,
                sum(octet_length(b.body)) over (order by e.sequence rows between unbounded preceding and 1 preceding) as bytes_before
            from session_events e left join lateral (
                select * from session_event_bodies where session_id = $1 and org_id = $2 and sequence = e.sequence offset 0) b on true
            where e.session_id = $1 and e.org_id = $2 and e.sequence > $3 and e.sequence <= $4
                and ($6::text[] is null or lower(convert_from(b.body, 'UTF8') collate \"C\") like any($6))) page
        where coalesce(bytes_before, 0) < $5 order by sequence";
    let event = |row: &Row| {
        let salt: Option<Vec<u8>> = row.get("salt")?;
        Ok(Event {
            sequence: row.get::<i64>("sequence")? as u64,
            header: row.json_bytes("header")?,
            hash: Hash(row.get::<&[u8]>("event_hash")?.try_into().unwrap_or_default()),
            body: if salt.is_some() { row.json_bytes("body")? } else { Default::default() },
            salt,
            important: row.get("important")?,
            created_at: row.get("created_at")?,
        })
    };
    let patterns = words.map(|words| column(words, |word| format!("%{word}%")));
    conn.all(
        sql,
        &[&session.id.0, &session.owner.org.as_str(), &(after as i64), &(through as i64), &PAGE_BYTES, &patterns],
        event,
    )
    .await
}

pub async fn ids_between(conn: &Conn, session: &Session, after: u64, through: u64) -> Result<Vec<EventId>> {
    let sql = "select event_id from session_events
        where session_id = $1 and org_id = $2 and sequence > $3 and sequence <= $4 order by sequence";
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str(), &(after as i64), &(through as i64)], |row| {
        row.id("event_id")
    })
    .await
}

pub async fn hashes(conn: &Conn, session: &Session, after: u64, through: u64) -> Result<Vec<Hash>> {
    let sql = "select event_hash from session_events
        where session_id = $1 and org_id = $2 and sequence > $3 and sequence <= $4 order by sequence";
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str(), &(after as i64), &(through as i64)], |row| {
        row.bytes("event_hash").map(Hash)
    })
    .await
}

/// Deletes the bodies and their salts, so that a guess cannot be tested against the remaining hashes.
pub async fn erase(tx: &TenantTx, session: &Session, sequences: &[u64]) -> Result<()> {
    let sql = "delete from session_event_bodies where session_id = $1 and org_id = $2 and sequence = any($3)";
    tx.run(sql, &[&session.id.0, &tx.org().as_str(), &column(sequences, |it| *it as i64)]).await
}
