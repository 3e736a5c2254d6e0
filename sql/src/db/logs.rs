//! The change log of each tenant, the one exchange log, and the cursors that follow them.
//!
//! Numbers come from a counter row and not from a sequence, so they commit in order. Only compaction leaves gaps.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, MemoryId, OrgId},
        user::Users,
    },
    identity::caller::LogHeads,
    named_enum,
};
use uuid::Uuid;

use super::row::{Row, column};
use crate::{Conn, TenantTx};

named_enum! {
    ChangeKind {
        Stored = "stored",
        Updated = "updated",
        /// One of its claims has become knowledge, which is no news.
        Promoted = "promoted",
        Embedded = "embedded",
        Expired = "expired",
        Erased = "erased",
        /// To an org of this instance, or of a peer.
        Sold = "sold",
        SoldToPeer = "sold_to_peer",
        /// Of a claim.
        Reviewed = "reviewed",
        QuorumMet = "quorum_met",
        /// Of an agent, and no memory.
        Registered = "registered",
        Followed = "followed",
    }
}

impl ChangeKind {
    /// Whether the change matters only to streams, and affects no index.
    pub fn is_stream_only(self) -> bool {
        matches!(self, Self::QuorumMet | Self::Registered | Self::Followed)
    }
}

/// What a query did to a memory. The transaction must log it before it commits.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Change {
    pub memory: MemoryId,
    pub kind: ChangeKind,
    pub subject: Option<Uuid>,
    /// Whether the memory is open to another org, or was before this change.
    pub crosses_orgs: bool,
    /// The SQL function `user_hash` of its user. With `None` it is looked up, so a deletion must give it.
    pub user_hash: Option<i32>,
}

impl Change {
    pub fn new(memory: MemoryId, kind: ChangeKind, crosses_orgs: bool) -> Self {
        Self { memory, kind, subject: None, crosses_orgs, user_hash: None }
    }

    pub(crate) fn read(row: &Row, kind: ChangeKind) -> Result<Self> {
        let user_hash = row.get_if_selected("user_hash")?;
        Ok(Self { user_hash, ..Self::new(row.id("memory_id")?, kind, row.get("crosses_orgs")?) })
    }

    pub fn of_agent(kind: ChangeKind, agent: AgentId) -> Self {
        Self { subject: Some(agent.0), ..Self::new(MemoryId(Uuid::nil()), kind, false) }
    }
}

/// Appends to the logs and returns the change log's new head. Locks the counter rows, so call it last in a transaction.
pub async fn append(tx: &TenantTx, changes: &[Change]) -> Result<i64> {
    // The subqueries hide the arrays' lengths. Postgres would otherwise plan anew for each call, at six times the cost.
    let sql = "with head as (
            update tenants set change_seq = change_seq + cardinality($2::uuid[]),
                last_store_seq = coalesce(change_seq + $4, last_store_seq)
            where org_id = $1 returning change_seq - cardinality($2::uuid[]) as before)
        insert into changes (org_id, seq, memory_id, kind, subject, user_hash)
        select $1, before + number, memory_id, kind, subject,
            coalesce(hash, (select user_hash(user_id) from memories m where m.memory_id = entry.memory_id), 0)
        from head, unnest((select $2::uuid[]), (select $3::text[]), (select $5::uuid[]), (select $6::int[]))
            with ordinality as entry (memory_id, kind, subject, hash, number)
        returning seq";
    let last_store = changes.iter().rposition(|it| it.kind == ChangeKind::Stored).map(|at| at as i64 + 1);
    let columns = |changes: &[&Change]| {
        (column(changes, |it| it.memory.0), column(changes, |it| it.kind.as_str()), column(changes, |it| it.subject))
    };
    let (ids, kinds, subjects) = columns(&Vec::from_iter(changes));
    let hashes = column(changes, |it| it.user_hash);
    let numbers =
        tx.all(sql, &[&tx.org().as_str(), &ids, &kinds, &last_store, &subjects, &hashes], |row| row.get("seq")).await?;
    let head = numbers.into_iter().max().unwrap_or(0);

    let (ids, kinds, subjects) = columns(&Vec::from_iter(changes.iter().filter(|it| it.crosses_orgs)));
    if ids.is_empty() {
        return Ok(head);
    }
    let sql = "with head as (
            update exchange_head set seq = seq + cardinality($2::uuid[]) where only_row
            returning seq - cardinality($2::uuid[]) as before)
        insert into exchange_log (seq, org_id, memory_id, kind, subject)
        select before + number, $1, memory_id, kind, subject
        from head, unnest((select $2::uuid[]), (select $3::text[]), (select $4::uuid[]))
            with ordinality as entry (memory_id, kind, subject, number)";
    tx.run(sql, &[&tx.org().as_str(), &ids, &kinds, &subjects]).await.map(|()| head)
}

#[derive(Debug, Clone, Copy)]
pub struct LogEntry {
    pub seq: i64,
    pub memory: MemoryId,
    pub kind: ChangeKind,
    pub subject: Option<Uuid>,
}

/// How much of a log is read at once.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub entries: i64,
    /// The limit on the total cost of the entries' memories. The last entry may exceed it.
    pub cost: usize,
}

/// The next page of the org's change log, or of the exchange log for `None`, and the sequence number that it reaches.
pub async fn next(conn: &Conn, org: Option<&OrgId>, span: (i64, i64), bounds: Bounds) -> Result<(Vec<LogEntry>, i64)> {
    next_of_users(conn, org, &Users::All, span, bounds).await
}

/// Like `next`, without most of the entries that are of other users.
pub async fn next_of_users(
    conn: &Conn,
    org: Option<&OrgId>,
    users: &Users,
    (after, head): (i64, i64),
    bounds: Bounds,
) -> Result<(Vec<LogEntry>, i64)> {
    macro_rules! next_of {
        ($log:literal) => {
            concat!(
                "select *, coalesce((select cost from memories where $5 and memory_id = e.memory_id), 0) as cost from ",
                $log,
                " and seq > $2 and seq <= $3 order by seq limit $4"
            )
        };
    }
    let sql = match (org, users) {
        (None, _) => next_of!("exchange_log e where $1::text is null and $6::text is not null"),
        (_, Users::All) => next_of!("changes e where org_id = $1 and $6::text is not null"),
        (_, Users::None) => next_of!("changes e where org_id = $1 and user_hash = user_hash($6)"),
        (_, Users::One(_)) => {
            next_of!("changes e where org_id = $1 and user_hash <> 0 and user_hash = (select user_hash($6))")
        }
    };
    let mut entries = Vec::<LogEntry>::new();
    let mut cost = 0;
    let needs_costs = bounds.cost < usize::MAX;
    for row in conn
        .query(sql, &[&org.map(OrgId::as_str), &after, &head, &bounds.entries, &needs_costs, &users.stored()])
        .await?
    {
        let seq = row.get("seq")?;
        entries.push(LogEntry {
            seq,
            memory: row.id("memory_id")?,
            kind: row.named("kind")?,
            subject: row.get("subject")?,
        });
        cost += row.get::<i32>("cost")? as usize;
        if cost >= bounds.cost || entries.len() as i64 == bounds.entries {
            return Ok((entries, seq));
        }
    }
    Ok((entries, head))
}

pub(crate) fn heads_of(row: &Row) -> Result<LogHeads> {
    Ok(LogHeads {
        changes: row.get("change_seq")?,
        exchange: row.get("exchange_seq")?,
        notifications: row.get("notification_seq")?,
    })
}

pub async fn heads(system: &Conn, orgs: &[OrgId]) -> Result<Vec<(OrgId, LogHeads)>> {
    let sql =
        "select org_id, change_seq, notification_seq, (select seq from exchange_head where only_row) as exchange_seq
        from tenants where org_id = any($1)";
    system.all(sql, &[&column(orgs, OrgId::as_str)], |row| Ok((row.org()?, heads_of(row)?))).await
}

/// How far `follower` has read the exchange log, and that log's head.
pub async fn exchange_cursor(system: &Conn, follower: &str) -> Result<(i64, i64)> {
    let sql = "select coalesce((select seq from cursors where org_id = '' and follower = $1), 0) as cursor, seq
        from exchange_head where only_row";
    Ok(system.first(sql, &[&follower], |row| Ok((row.get("cursor")?, row.get("seq")?))).await?.unwrap_or_default())
}

pub async fn cursor(conn: &Conn, org: Option<&OrgId>, follower: &str) -> Result<i64> {
    let sql = "select seq from cursors where org_id = $1 and follower = $2";
    Ok(conn.first(sql, &[&org.map_or("", OrgId::as_str), &follower], |row| row.get("seq")).await?.unwrap_or(0))
}

/// Adds `count` to the number of memories that `follower` has given up on.
pub async fn set_aside(conn: &Conn, org: &OrgId, follower: &str, count: i64) -> Result<()> {
    let sql = "insert into cursors (org_id, follower, seq, set_aside) values ($1, $2, 0, $3)
        on conflict (org_id, follower) do update set set_aside = cursors.set_aside + $3";
    conn.run(sql, &[&org.as_str(), &follower, &count]).await
}

/// How many memories have been set aside, across all orgs and followers.
pub async fn set_aside_count(system: &Conn) -> Result<i64> {
    let sql = "select coalesce(sum(set_aside), 0)::bigint as count from cursors";
    Ok(system.first(sql, &[], |row| row.get("count")).await?.unwrap_or(0))
}

pub async fn unread_count(conn: &Conn, org: &OrgId, follower: &str) -> Result<i64> {
    let sql = "select change_seq - coalesce((select seq from cursors where org_id = $1 and follower = $2), 0) as unread
        from tenants where org_id = $1";
    Ok(conn.first(sql, &[&org.as_str(), &follower], |row| row.get("unread")).await?.unwrap_or(0))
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

/// Each log that `follower` has not read to its end, with the cursor and the head. `None` is the exchange log, whose
/// cursor is stored under an empty org id.
pub async fn unread_logs(system: &Conn, follower: &str) -> Result<Vec<(Option<OrgId>, i64, i64)>> {
    let sql = "select nullif(org_id, '') as org_id, coalesce(c.seq, 0) as seq, head
        from (select org_id, change_seq as head from tenants union all select '', seq from exchange_head where only_row) logs
            left join (select org_id, seq from cursors where follower = $1) c using (org_id)
        where head > coalesce(c.seq, 0)";
    let read =
        |row: &Row| Ok((row.get::<Option<&str>>("org_id")?.map(OrgId::stored), row.get("seq")?, row.get("head")?));
    system.all(sql, &[&follower], read).await
}
