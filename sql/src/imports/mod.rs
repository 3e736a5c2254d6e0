//! Finds what earlier imports have stored.

pub mod moved_sections;
pub mod sources;
pub mod tombstones;

use std::collections::HashMap;

use cg_domain::{
    Result,
    access::policy::Policy,
    core::{ids::MemoryId, principal::Principal, time::Timestamp, user::UserId},
    memories::{Memory, attributes::ImportMark},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};

/// A memory that an earlier import stored.
#[derive(Debug, Clone)]
pub struct EarlierImport {
    pub memory: MemoryId,
    pub user: Option<UserId>,
    pub mark: ImportMark,
    pub policy: Policy,
    pub description: String,
    pub is_withdrawn: bool,
    /// Set only by `sections`, and only if some piece of the section is hidden or archived.
    pub text: Option<String>,
}

impl EarlierImport {
    /// Whether importing `mark` can be skipped: the text is unchanged, or someone has hidden or archived the memory.
    pub fn makes_redundant(&self, mark: &ImportMark) -> bool {
        self.is_withdrawn || self.mark.digest == mark.digest
    }
}

fn earlier_import(row: &Row) -> Result<EarlierImport> {
    Ok(EarlierImport {
        memory: row.id("memory_id")?,
        user: UserId::stored(row.get("user_id")?),
        mark: row.json("mark")?,
        description: row.get("description")?,
        text: None,
        is_withdrawn: row.get::<&str>("curation_status")? != "active",
        policy: row.policy(["visibility", "access_list", "price"])?,
    })
}

pub async fn by_key(conn: &Conn, importer: &Principal, keys: &[&str]) -> Result<HashMap<String, EarlierImport>> {
    let sql =
        "select memory_id, user_id, traits -> 'imported' as mark, curation_status, visibility, access_list, price, description
        from memories where import_key = any($1) and org_id = $2";
    let found = conn.all(sql, &[&keys, &importer.org.as_str()], earlier_import).await?;
    Ok(found.into_iter().map(|it| (it.mark.key.clone(), it)).collect())
}

/// The imported sections of the files with these threads, without records that only cite such a file. The key is empty
/// for a memory that was restored from an export while another memory had its key.
pub async fn sections(conn: &Conn, importer: &Principal, threads: &[i64]) -> Result<Vec<(i64, EarlierImport)>> {
    let sql = "select thread, memory_id, user_id, curation_status, visibility, access_list, price, description,
            (traits -> 'imported') || jsonb_build_object('key', coalesce(import_key, '')) as mark,
            case when bool_or(curation_status <> 'active') over (partition by traits #>> '{imported,section}') then content end as text
        from (select * from memories where thread = any($1) offset 0) m where agent_id = $2 and traits -> 'imported' ? 'section'";
    let read = |row: &Row| Ok((row.get("thread")?, EarlierImport { text: row.get("text")?, ..earlier_import(row)? }));
    conn.all(sql, &[&threads, &importer.agent.0], read).await
}

/// The active texts that have one of these keys or belong to one of these sections, each with its import mark.
pub async fn texts(
    conn: &Conn,
    keys: &[&str],
    threads: &[i64],
    sections: &[&str],
) -> Result<Vec<(ImportMark, String)>> {
    let sql = "select traits -> 'imported' as mark, content from (
            select * from memories where import_key = any($1) union all select * from memories where thread = any($2) offset 0) m
        where org_id = (select acting_org()) and curation_status = 'active'
            and (import_key = any($1) or traits #>> '{imported,section}' = any($3))";
    conn.all(sql, &[&keys, &threads, &sections], |row| Ok((row.json("mark")?, row.get("content")?))).await
}

/// Frees the memories' import keys for their replacements, and makes the memories private, since a later import could
/// not narrow their audience. The readers are noted, in case the text has moved. A hidden or archived memory keeps its key, so that its text is not imported again.
pub async fn release(tx: &TenantTx, ids: &[MemoryId]) -> Result<Vec<Change>> {
    let sql = "update memories m set import_key = case when curation_status <> 'active' then import_key end,
            traits = case when curation_status <> 'active' then traits
                when visibility = 'private' then traits - 'imported'
                else traits - 'imported' || jsonb_build_object('readers_before', jsonb_build_array(visibility, access_list)) end,
            visibility = 'private', access_list = '{}', crosses_orgs = false, listing_terms = '{}'
        from (select memory_id as id, crosses_orgs from memories where memory_id = any($1) offset 0) old
        where memory_id = old.id returning memory_id, old.crosses_orgs";
    tx.all(sql, &[&column(ids, |id| id.0)], |row| Change::read(row, ChangeKind::Updated)).await
}

pub async fn with_later_versions(conn: &Conn, id: MemoryId) -> Result<Vec<MemoryId>> {
    let sql = "with recursive later (id) as (
            select $1::uuid union select memory_id from later, lateral (select memory_id from memories where replaces = id offset 0) next)
        table later";
    conn.all(sql, &[&id.0], |row| row.id("id")).await
}

/// Saves the memory's new scope, source and import mark. A memory that has given up its key gets none.
pub async fn save_move(tx: &TenantTx, memory: &Memory, now: Timestamp) -> Result<Vec<Change>> {
    let sql = "update memories set scope = $3, thread = $4, traits = $5, updated_at = $6, source_uri = $7,
            import_key = case when import_key is not null then $5::jsonb #>> '{imported,key}' end
        where memory_id = $1 and org_id = $2 returning memory_id, crosses_orgs";
    let scope = memory.access_attrs.scope.as_str();
    let params: crate::db::connection::Params<'_> = &[
        &memory.id.0,
        &tx.org().as_str(),
        &scope,
        &memory.thread(),
        &Json(&memory.attributes),
        &now,
        &memory.source_uri,
    ];
    tx.all(sql, params, |row| Change::read(row, ChangeKind::Updated)).await
}
