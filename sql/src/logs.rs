//! The change log of each tenant, the one exchange log, and the cursors that follow them.
//!
//! Numbers come from a counter row and not from a sequence, so they have no gaps and commit in order.

use cg_domain::{
    Result,
    ids::{MemoryId, OrgId},
};

use crate::{
    Conn, TenantTx,
    row::{Row, column},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Stored,
    Updated,
    Embedded,
    Erased,
}

impl ChangeKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Stored => "stored",
            Self::Updated => "updated",
            Self::Embedded => "embedded",
            Self::Erased => "erased",
        }
    }
}

/// What a query did to a memory. The transaction must log it before it commits.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Change {
    pub memory: MemoryId,
    pub kind: ChangeKind,
    /// Whether it is, or was until now, open to another org.
    pub crosses_orgs: bool,
}

impl Change {
    pub(crate) fn read(row: &Row, kind: ChangeKind) -> Result<Self> {
        Ok(Self { memory: row.id("memory_id")?, kind, crosses_orgs: row.get("crosses_orgs")? })
    }
}

/// Takes the counters' locks, so call it last in a transaction. Returns the change log's new head.
pub async fn append(tx: &TenantTx, changes: &[Change]) -> Result<i64> {
    let sql = "with head as (
            update tenants set change_seq = change_seq + cardinality($2::uuid[]),
                last_store_seq = coalesce(change_seq + $4, last_store_seq)
            where org_id = $1 returning change_seq - cardinality($2::uuid[]) as before)
        insert into changes (org_id, seq, memory_id, kind)
        select $1, before + number, memory_id, kind
        from head, unnest($2::uuid[], $3::text[]) with ordinality as entry (memory_id, kind, number)
        returning seq";
    let last_store = changes.iter().rposition(|it| it.kind == ChangeKind::Stored).map(|at| at as i64 + 1);
    let (ids, kinds) = (column(changes, |it| it.memory.0), column(changes, |it| it.kind.as_str()));
    let numbers = tx.all(sql, &[&tx.org().as_str(), &ids, &kinds, &last_store], |row| row.get("seq")).await?;
    let head = numbers.into_iter().max().unwrap_or(0);

    let crossing: Vec<_> = changes.iter().filter(|it| it.crosses_orgs).map(|it| it.memory.0).collect();
    if crossing.is_empty() {
        return Ok(head);
    }
    let sql = "with head as (
            update exchange_head set seq = seq + cardinality($2::uuid[]) where only_row
            returning seq - cardinality($2::uuid[]) as before)
        insert into exchange_log (seq, org_id, memory_id)
        select before + number, $1, memory_id from head, unnest($2::uuid[]) with ordinality as entry (memory_id, number)";
    tx.run(sql, &[&tx.org().as_str(), &crossing]).await.map(|()| head)
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub seq: i64,
    pub memory: MemoryId,
    /// Known to have changed nothing but vectors.
    pub is_embedding: bool,
}

fn entry(row: &Row) -> Result<Entry> {
    Ok(Entry { seq: row.get("seq")?, memory: row.id("memory_id")?, is_embedding: row.get("is_embedding")? })
}

pub async fn changes(conn: &Conn, org: &OrgId, after: i64, through: i64) -> Result<Vec<Entry>> {
    let sql = "select seq, memory_id, kind = 'embedded' as is_embedding from changes
        where org_id = $1 and seq > $2 and seq <= $3 order by seq";
    conn.all(sql, &[&org.as_str(), &after, &through], entry).await
}

pub async fn exchanges(conn: &Conn, after: i64, through: i64) -> Result<Vec<Entry>> {
    let sql =
        "select seq, memory_id, false as is_embedding from exchange_log where seq > $1 and seq <= $2 order by seq";
    conn.all(sql, &[&after, &through], entry).await
}

/// The tenants with a memory that `follower` has not read, each with its cursor.
pub async fn unread_stores(system: &Conn, follower: &str) -> Result<Vec<(OrgId, i64)>> {
    let sql = "select t.org_id, coalesce(c.seq, 0) as seq
        from tenants t left join cursors c on c.org_id = t.org_id and c.follower = $1
        where t.last_store_seq > coalesce(c.seq, 0)";
    system.all(sql, &[&follower], |row| Ok((row.org()?, row.get("seq")?))).await
}

pub async fn advance(conn: &Conn, org: Option<&OrgId>, follower: &str, seq: i64) -> Result<()> {
    let sql = "insert into cursors (org_id, follower, seq) values ($1, $2, $3)
        on conflict (org_id, follower) do update set seq = greatest(cursors.seq, excluded.seq)";
    conn.run(sql, &[&org.map_or("", OrgId::as_str), &follower, &seq]).await
}

/// Each log that `follower` has not read to its end, with the cursor and the head. No org stands for the exchange log,
/// whose cursor is kept under the empty name.
pub async fn unread_logs(system: &Conn, follower: &str) -> Result<Vec<(Option<OrgId>, i64, i64)>> {
    let sql = "select nullif(org_id, '') as org_id, coalesce(c.seq, 0) as seq, head
        from (select org_id, change_seq as head from tenants union all select '', seq from exchange_head where only_row) logs
            left join (select org_id, seq from cursors where follower = $1) c using (org_id)
        where head > coalesce(c.seq, 0)";
    let read =
        |row: &Row| Ok((row.get::<Option<&str>>("org_id")?.map(OrgId::stored), row.get("seq")?, row.get("head")?));
    system.all(sql, &[&follower], read).await
}
