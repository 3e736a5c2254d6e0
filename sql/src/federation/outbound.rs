//! The outbound log. It holds ids, and a body is read from its memory each time that it is sent.
//!
//! Except for the opt-in, these queries need a connection in the exchange role.

use cg_domain::{
    Result,
    access::policy::Price,
    core::{
        ids::{MemoryId, OrgId},
        time::Timestamp,
    },
    federation::{EntryKind, Publication},
};
use uuid::Uuid;

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

/// A log with fewer obsolete entries is not compacted, since compaction makes every peer pull everything again.
pub const HISTORY_ENTRIES_MIN: i64 = 10_000;

/// The only rule for whether memory `m` may be sent to peers at time `$2`.
macro_rules! may_send {
    () => {
        " m.visibility = 'published' and (m.price = 0 or m.description <> '') and m.curation_status = 'active'
            and (m.expires_at is null or m.expires_at > $2)
            and (select is_opted_in from federating_orgs o where o.org_id = m.org_id) "
    };
}

/// Returns whether the setting changed.
pub async fn set_opted_in(tx: &TenantTx, is_opted_in: bool) -> Result<bool> {
    let sql = if is_opted_in {
        "insert into federating_orgs values ($1, true, true) on conflict (org_id) do update
            set is_opted_in = true, is_walking = true, walked_at = null, walked_id = null
            where not federating_orgs.is_opted_in returning 1"
    } else {
        "update federating_orgs set is_opted_in = false, is_walking = true where org_id = $1 and is_opted_in returning 1"
    };
    tx.any(sql, &[&tx.org().as_str()]).await
}

/// The opted-in orgs that the connection can see. An org's own connection sees only that org.
pub async fn opted_in(conn: &Conn, org: Option<&OrgId>) -> Result<Vec<OrgId>> {
    let sql = "select org_id from federating_orgs where org_id >= $1 and ($1 = '' or org_id = $1) and is_opted_in order by org_id";
    conn.all(sql, &[&org.map_or("", OrgId::as_str)], Row::org).await
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Head {
    pub seq: i64,
    /// Whether there are changes that the outbound log has not recorded yet.
    pub is_behind: bool,
}

pub async fn head(conn: &Conn) -> Result<Head> {
    let sql = "select seq, exchange_seq < (select seq from exchange_head where only_row)
            or exists (select from federating_orgs where is_walking) as is_behind
        from outbound_head where only_row";
    let head = |row: &Row| Ok(Head { seq: row.get("seq")?, is_behind: row.get("is_behind")? });
    Ok(conn.first(sql, &[], head).await?.unwrap_or_default())
}

/// How far the publisher has read the exchange log. `None` if no org has ever opted in, so no entry matters.
pub async fn exchange_cursor(conn: &Conn) -> Result<Option<i64>> {
    let sql = "select exchange_seq from outbound_head where only_row and exists (select from federating_orgs)";
    conn.first(sql, &[], |row| row.get("exchange_seq")).await
}

/// Locks the outbound log and consumes up to `limit` exchange log entries. Returns the memories that they affect.
pub async fn take_changes(tx: &Conn, limit: i64) -> Result<Vec<MemoryId>> {
    tx.run("select from outbound_head where only_row for update", &[]).await?;
    let sql = "with span as (
            update outbound_head new set exchange_seq = least(old.exchange_seq + $1, (select seq from exchange_head where only_row))
            from outbound_head old where new.only_row and old.only_row
            returning old.exchange_seq as after, new.exchange_seq as through)
        select memory_id from exchange_log e
        where seq > (select after from span) and seq <= (select through from span)
            and kind in ('stored', 'updated', 'expired', 'erased', 'sold_to_peer')
            and (select true from federating_orgs o where o.org_id = e.org_id)
        order by seq";
    tx.all(sql, &[&limit], |row| row.id("memory_id")).await
}

/// The next batch of memories of an org that has opted in or out. Orgs that opted out come first.
pub async fn take_opt_in_changes(tx: &Conn, limit: i64) -> Result<Vec<MemoryId>> {
    let sql = "select * from federating_orgs where is_walking order by is_opted_in limit 1 for update";
    let Some(walk) = tx.query(sql, &[]).await?.pop() else { return Ok(Vec::new()) };
    let org: &str = walk.get("org_id")?;
    let step = |row: &Row| Ok((row.get::<Option<Timestamp>>("updated_at")?, row.get::<Uuid>("memory_id")?));
    let steps = if walk.get("is_opted_in")? {
        let sql = "select memory_id, updated_at from memories
            where org_id = $1 and updated_at > '-infinity' and (updated_at, memory_id) > ($3, $4)
            order by updated_at, memory_id limit $2";
        let at = walk.get::<Option<Timestamp>>("walked_at")?.or(Timestamp::from_timestamp(-1 << 37, 0));
        tx.all(sql, &[&org, &limit, &at, &walk.get::<Option<Uuid>>("walked_id")?.unwrap_or_default()], step).await?
    } else {
        let sql = "select memory_id, null::timestamptz as updated_at from outbound_memories where org_id = $1 and seq > 0 limit $2";
        tx.all(sql, &[&org, &limit], step).await?
    };
    let (at, id) = steps.last().copied().unzip();
    let sql = "update federating_orgs set is_walking = $2, walked_at = $3, walked_id = $4 where org_id = $1";
    tx.run(sql, &[&org, &(steps.len() as i64 == limit), &at.flatten(), &id]).await?;
    Ok(steps.into_iter().map(|(_, id)| MemoryId(id)).collect())
}

/// Logs a publish, update or retract for each memory that peers need to know about, and returns the new head. `ids`
/// must be distinct.
pub async fn record(tx: &Conn, ids: &[MemoryId], now: Timestamp) -> Result<i64> {
    let sql = concat!(
        "with state as materialized (
            select id, number, (select org_id from memories m where m.memory_id = id and", may_send!(), ") as org_id,
                coalesce((select true from outbound_memories where memory_id = id), false) as is_out
            from unnest($1::uuid[]) with ordinality as touched (id, number)),
        entries as materialized (
            select (select seq from outbound_head where only_row) + row_number() over (order by number) as seq, id, org_id,
                case when org_id is null then 'retract' when is_out then 'update' else 'publish' end as kind
            from state where is_out or org_id is not null),
        logged as (insert into outbound_log (seq, memory_id, kind) select seq, id, kind from entries),
        retracted as (delete from outbound_memories where memory_id = any(array(select id from entries where kind = 'retract'))),
        published as (
            insert into outbound_memories select id, org_id, seq from entries where kind <> 'retract'
            on conflict (memory_id) do update set org_id = excluded.org_id, seq = excluded.seq)
        update outbound_head set seq = seq + (select count(*) from entries) where only_row returning seq"
    );
    Ok(tx.first(sql, &[&column(ids, |id| id.0), &now], |row| row.get("seq")).await?.unwrap_or(0))
}

/// Once most entries are obsolete, rewrites the log with one entry for each published memory. That invalidates every
/// bookmark, so each peer starts again and drops what it is not sent. Returns the new head if the log was rewritten.
pub async fn compact(tx: &Conn) -> Result<Option<i64>> {
    tx.run("select from outbound_head where only_row for update", &[]).await?;
    let sql = "select from outbound_head where only_row and seq > $1 + 2 * (select count(*) from outbound_memories)";
    if !tx.any(sql, &[&HISTORY_ENTRIES_MIN]).await? {
        return Ok(None);
    }
    tx.run("delete from outbound_log", &[]).await?;
    let sql = "with numbered as materialized (select memory_id, row_number() over (order by seq) as number from outbound_memories),
        logged as (insert into outbound_log (seq, memory_id, kind) select number, memory_id, 'publish' from numbered),
        moved as (update outbound_memories o set seq = number from numbered where o.memory_id = numbered.memory_id)
        update outbound_head set seq = (select count(*) from numbered) where only_row returning seq";
    tx.first(sql, &[], |row| row.get("seq")).await
}

#[derive(Debug, Clone, Copy)]
pub struct OutboundEntry {
    pub seq: i64,
    pub memory: MemoryId,
    pub kind: EntryKind,
    pub mark: Uuid,
    /// The size of the memory, if this is its latest entry.
    pub bytes: Option<usize>,
}

pub async fn entries(conn: &Conn, first: i64, last: i64) -> Result<Vec<OutboundEntry>> {
    let sql = "select l.*, (
            select octet_length(content) + octet_length(notes::text) from memories m where m.memory_id = l.memory_id
                and (select seq from outbound_memories o where o.memory_id = l.memory_id) = l.seq) as bytes
        from outbound_log l where seq >= $1 and seq <= $2 order by seq";
    let logged = |row: &Row| {
        Ok(OutboundEntry {
            seq: row.get("seq")?,
            memory: row.id("memory_id")?,
            kind: row.named("kind")?,
            mark: row.get("mark")?,
            bytes: row.get::<Option<i32>>("bytes")?.map(|bytes| bytes as usize),
        })
    };
    conn.all(sql, &[&first, &last], logged).await
}

/// The bodies of the memories that may be sent now, whatever the log says. A priced memory's text is included only if
/// one of the peer's orgs has bought it.
pub async fn bodies(conn: &Conn, ids: &[MemoryId], peer: &str, now: Timestamp) -> Result<Vec<(MemoryId, Publication)>> {
    let sql = concat!(
        "select memory_id, org_id, agent_id, author_name, price, description, scope, occurred_at, created_at, expires_at,
            case when is_open then content else '' end as content, case when is_open then source_uri else '' end as source_uri,
            case when is_open then notes else jsonb_strip_nulls(jsonb_build_object('license', notes -> 'license')) end as notes,
            case m.price when 0 then '{}' else array(
                select distinct first.memory_id from entitlements e, lateral (
                    select memory_id from entitlements where (org_id, purchase_id) = (e.org_id, e.purchase_id) and seller_org > ''
                    order by memory_id limit 1) first
                where e.memory_id = m.memory_id and starts_with(e.org_id, $3 || '/') and first.memory_id <> m.memory_id
                order by 1 limit 100) end as bought_as
        from memories m, lateral (select m.price = 0 or (
            select true from entitlements e where e.memory_id = m.memory_id and starts_with(e.org_id, $3 || '/') limit 1) as is_open) sale
        where memory_id = any($1) and",
        may_send!()
    );
    let body = |row: &Row| {
        let publication = Publication {
            org_id: row.get("org_id")?,
            agent_id: row.id("agent_id")?,
            author_name: row.get("author_name")?,
            content: row.get("content")?,
            price: Price(row.get("price")?),
            description: row.get("description")?,
            bought_as: row.get::<Vec<uuid::Uuid>>("bought_as")?.into_iter().map(MemoryId).collect(),
            scope: row.get("scope")?,
            source_uri: row.get("source_uri")?,
            source_metadata: row.json("notes")?,
            occurred_at: row.get("occurred_at")?,
            created_at: row.get("created_at")?,
            expires_at: row.get("expires_at")?,
        };
        Ok((row.id("memory_id")?, publication))
    };
    conn.all(sql, &[&column(ids, |id| id.0), &now, &peer], body).await
}
