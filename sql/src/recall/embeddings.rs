//! Vectors, stored separately for each model.

use cg_domain::{
    Result,
    core::ids::{MemoryId, OrgId},
    memories::Embedding,
};

use crate::{
    Conn, TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};

#[derive(Debug)]
pub struct UnembeddedMemory {
    pub seq: i64,
    pub memory: MemoryId,
    /// `None` when the memory has been erased, or has its vectors already.
    pub content: Option<String>,
}

/// The sequence number of the org's last store, and the next stores in its change log. `with_words` says that the model
/// also gives word vectors.
pub async fn unread(
    conn: &Conn,
    org: &OrgId,
    model: &str,
    with_words: bool,
    after: i64,
    limit: i64,
) -> Result<(i64, Vec<UnembeddedMemory>)> {
    let sql = "select last_store_seq from tenants where org_id = $1";
    let last_store = conn.first(sql, &[&org.as_str()], |row| row.get("last_store_seq")).await?.unwrap_or(after);
    let sql = "select c.seq, c.memory_id, (
            select content from memories m where m.memory_id = c.memory_id and m.org_id = $1 and not exists (
                select from embeddings e where e.memory_id = c.memory_id and e.org_id = $1 and e.model = $2
                    and (e.words is not null or not $5))) as content
        from changes c where c.org_id = $1 and c.seq > $3 and c.kind = 'stored' order by c.seq limit $4";
    let unread = |row: &Row| {
        Ok(UnembeddedMemory { seq: row.get("seq")?, memory: row.id("memory_id")?, content: row.get("content")? })
    };
    Ok((last_store, conn.all(sql, &[&org.as_str(), &model, &after, &limit, &with_words], unread).await?))
}

/// Skips memories that were erased while their vectors were being computed.
pub async fn insert(tx: &TenantTx, model: &str, vectors: &[(MemoryId, Embedding)]) -> Result<Vec<Change>> {
    let sql = "with present as (
            select memory_id, crosses_orgs from memories where memory_id = any($3) and org_id = $1 for share),
        inserted as (
            insert into embeddings (memory_id, org_id, model, vectors, words)
            select memory_id, $1, $2, vectors, words
            from unnest($3::uuid[], $4::bytea[], $5::bytea[]) as new (memory_id, vectors, words)
            where memory_id in (select memory_id from present)
            on conflict (memory_id, org_id, model) do update set words = excluded.words)
        select * from present";
    let mut vectors: Vec<_> = vectors.iter().collect();
    // A peer's memory can be in the log twice, and one statement may not update a row twice.
    vectors.sort_by_key(|it| it.0);
    vectors.dedup_by_key(|it| it.0);
    let ids = column(&vectors, |it| it.0.0);
    let passages = column(&vectors, |it| it.1.passages.as_slice());
    let words = column(&vectors, |it| it.1.words.as_slice());
    tx.all(sql, &[&tx.org().as_str(), &model, &ids, &passages, &words], |row| Change::read(row, ChangeKind::Embedded))
        .await
}

/// The log entries between `model`'s cursors and each org's last store.
pub async fn pending(system: &Conn, model: &str) -> Result<i64> {
    let sql = "select coalesce(sum(t.last_store_seq - coalesce(c.seq, 0)), 0)::bigint as pending
        from tenants t left join cursors c on c.org_id = t.org_id and c.follower = $1
        where t.last_store_seq > coalesce(c.seq, 0)";
    Ok(system.first(sql, &[&model], |row| row.get("pending")).await?.unwrap_or(0))
}

/// Has `model` read again the logs in which it set a memory aside.
pub async fn retry_set_aside(system: &Conn, model: &str) -> Result<()> {
    system.run("update cursors set seq = 0, set_aside = 0 where follower = $1 and set_aside > 0", &[&model]).await
}

/// Moves `model`'s cursor from `after` to `through`, unless another node has moved it meanwhile, perhaps back.
pub async fn advance(tx: &TenantTx, model: &str, after: i64, through: i64, set_aside: i64) -> Result<()> {
    let sql = "insert into cursors (org_id, follower, seq, set_aside) values ($1, $2, $4, $5)
        on conflict (org_id, follower) do update set seq = $4, set_aside = cursors.set_aside + $5
        where cursors.seq = $3";
    tx.run(sql, &[&tx.org().as_str(), &model, &after, &through, &set_aside]).await
}
