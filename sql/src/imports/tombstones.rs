//! The fingerprints of deleted text.

use cg_domain::{
    Result,
    core::{ids::AgentId, principal::Principal},
    imports::tombstone::{Fingerprints, Tombstone},
};
use tokio_postgres::types::Json;
use uuid::Uuid;

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

pub(crate) fn tombstone(row: &Row) -> Result<Tombstone> {
    Ok(Tombstone {
        import_key: row.get("import_key")?,
        section: row.get("section")?,
        scope_digest: row.get("scope_digest")?,
        sentences: row.get("sentences")?,
    })
}

/// Takes each tombstone with its author. The id is a digest of the row, so deleting a text again adds nothing.
pub async fn insert(tx: &TenantTx, tombstones: &[(Principal, Tombstone)]) -> Result<()> {
    let sql = "insert into tombstones
        select $1, agent_id, encode(substr(sha256(convert_to(new::text, 'UTF8')), 1, 16), 'hex')::uuid, import_key, section,
            scope_digest, array(select jsonb_array_elements_text(sentences)::bigint), (sentences ->> 0)::bigint, user_id
        from unnest($2::uuid[], $3::text[], $4::text[], $5::bigint[], $6::jsonb[], $7::text[])
            as new (agent_id, import_key, section, scope_digest, sentences, user_id)
        on conflict do nothing";
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &column(tombstones, |(author, _)| author.agent.0),
        &column(tombstones, |(_, it)| &it.import_key),
        &column(tombstones, |(_, it)| &it.section),
        &column(tombstones, |(_, it)| it.scope_digest),
        &column(tombstones, |(_, it)| Json(&it.sentences)),
        &column(tombstones, |(author, _)| author.users.stored()),
    ];
    if tombstones.is_empty() { Ok(()) } else { tx.run(sql, params).await }
}

/// The author's tombstones that share a key, a section or their longest sentence with one of `texts`, each with its id.
pub async fn near(conn: &Conn, author: &Principal, texts: &[Fingerprints]) -> Result<Vec<(Uuid, Tombstone)>> {
    let sql = "select * from (
            select * from tombstones where import_key = any($3) union select * from tombstones where section = any($4)
            union select * from tombstones where anchor = any($5) offset 0) near
        where org_id = $1 and agent_id = $2 and (user_id = $6 or import_key = any($3))";
    let keys = Vec::from_iter(texts.iter().filter_map(Fingerprints::import_key));
    let sections = Vec::from_iter(texts.iter().filter_map(Fingerprints::section));
    let digests = Vec::from_iter(texts.iter().flat_map(Fingerprints::digests));
    let read = |row: &Row| Ok((row.get("tombstone_id")?, tombstone(row)?));
    conn.all(sql, &[&author.org.as_str(), &author.agent.0, &keys, &sections, &digests, &author.users.stored()], read)
        .await
}

/// Those of `keys` whose memories were deleted.
pub async fn keys_among(conn: &Conn, keys: &[&str]) -> Result<Vec<String>> {
    let sql = "select import_key from tombstones where import_key = any($1)";
    conn.all(sql, &[&keys], |row| row.get("import_key")).await
}

pub async fn exist(conn: &Conn, author: &Principal) -> Result<bool> {
    let sql = "select from tombstones where org_id = $1 and agent_id = $2 limit 1";
    conn.any(sql, &[&author.org.as_str(), &author.agent.0]).await
}

pub async fn delete(tx: &TenantTx, author: AgentId, ids: &[Uuid]) -> Result<()> {
    let sql = "delete from tombstones where org_id = $1 and agent_id = $2 and tombstone_id = any($3)";
    if ids.is_empty() { Ok(()) } else { tx.run(sql, &[&tx.org().as_str(), &author.0, &ids]).await }
}
