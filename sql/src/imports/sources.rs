//! The files that an agent has imported, read from the memories that they gave.

use cg_domain::{
    Result,
    core::{principal::Principal, time::Timestamp},
};

use crate::{Conn, db::row::Row};

#[derive(Debug, Clone)]
pub struct ImportedSource {
    pub source: String,
    pub scope: String,
    /// `document`, `messages` or `records`.
    pub kind: String,
    pub memories: i64,
    pub without_vectors: i64,
    pub imported_at: Timestamp,
}

/// The sources of the importer's active memories that start with `prefix`, in order of source and scope from `first` on.
pub async fn list(
    conn: &Conn,
    importer: &Principal,
    prefix: &str,
    first: &(String, String),
    limit: usize,
) -> Result<Vec<ImportedSource>> {
    let sql = "select source, scope, min(kind) as kind, count(*) as memories, max(created_at) as imported_at,
            count(*) filter (where not exists (select from embeddings e where e.memory_id = m.memory_id offset 0)) as without_vectors
        from (
            select memory_id, scope collate \"C\", created_at,
                coalesce(case when not traits -> 'imported' ? 'section' then imported_file(source_uri, notes) end,
                    nullif(source_uri, ''), notes ->> 'source_label', '') collate \"C\" as source,
                case when traits -> 'imported' ? 'section' then 'document'
                    when notes #> '{ingest_metadata,file}' is not null then 'messages' else 'records' end as kind
            from memories where agent_id = $1 and created_at > '-infinity' and user_id = $2 and import_key is not null
                and curation_status = 'active' and source_uri not like 'conversation:%' offset 0) m
        where starts_with(source, $3) and (source, scope) >= ($4, $5) group by source, scope order by source, scope limit $6";
    let source = |row: &Row| {
        Ok(ImportedSource {
            source: row.get("source")?,
            scope: row.get("scope")?,
            kind: row.get("kind")?,
            memories: row.get("memories")?,
            without_vectors: row.get("without_vectors")?,
            imported_at: row.get("imported_at")?,
        })
    };
    conn.all(sql, &[&importer.agent.0, &importer.users.stored(), &prefix, &first.0, &first.1, &(limit as i64)], source)
        .await
}
