//! Vectors, kept apart by the model that made them.

use cg_domain::{
    Result,
    ids::{MemoryId, OrgId},
};

use crate::{
    Conn, TenantTx,
    logs::{Change, ChangeKind},
    row::{Row, column},
};

#[derive(Debug)]
pub struct Unread {
    pub seq: i64,
    pub memory: MemoryId,
    /// `None` when the memory has been erased, or has its vectors already.
    pub content: Option<String>,
}

/// The next stores in the change log.
pub async fn unread(conn: &Conn, org: &OrgId, model: &str, after: i64, limit: i64) -> Result<Vec<Unread>> {
    let sql = "select c.seq, c.memory_id, (
            select content from memories m where m.memory_id = c.memory_id and m.org_id = $1 and not exists (
                select from embeddings e where e.memory_id = c.memory_id and e.org_id = $1 and e.model = $2)) as content
        from changes c where c.org_id = $1 and c.seq > $3 and c.kind = 'stored' order by c.seq limit $4";
    let unread =
        |row: &Row| Ok(Unread { seq: row.get("seq")?, memory: row.id("memory_id")?, content: row.get("content")? });
    conn.all(sql, &[&org.as_str(), &model, &after, &limit], unread).await
}

/// Passes over memories that were erased while their vectors were being made.
pub async fn insert(tx: &TenantTx, model: &str, vectors: &[(MemoryId, Vec<u8>)]) -> Result<Vec<Change>> {
    let sql = "with present as (
            select memory_id, crosses_orgs from memories where memory_id = any($3) and org_id = $1 for share),
        inserted as (
            insert into embeddings (memory_id, org_id, model, vectors)
            select memory_id, $1, $2, vectors from unnest($3::uuid[], $4::bytea[]) as new (memory_id, vectors)
            where memory_id in (select memory_id from present) on conflict do nothing)
        select * from present";
    let (ids, bytes) = (column(vectors, |it| it.0.0), column(vectors, |it| it.1.as_slice()));
    tx.all(sql, &[&tx.org().as_str(), &model, &ids, &bytes], |row| Change::read(row, ChangeKind::Embedded)).await
}
