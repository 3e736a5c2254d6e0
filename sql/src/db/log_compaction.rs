//! Removes obsolete entries from the change logs and the exchange log. An `org` of `None` means the exchange log.

use cg_domain::{
    Result,
    core::{ids::OrgId, time::Timestamp},
};

use super::row::Row;
use crate::Conn;

/// A log keeps this many of its newest entries, however old they are.
pub const KEPT_ENTRIES: i64 = 1_000;
const ENTRIES_AT_ONCE: i64 = 20_000;

/// The log's cut: entries up to and including this sequence number may have been compacted.
pub async fn cut(conn: &Conn, org: Option<&OrgId>) -> Result<i64> {
    let sql = "select cut_seq from tenants where org_id = $1
        union all select cut_seq from exchange_head where only_row and $1 is null";
    Ok(conn.first(sql, &[&org.map(OrgId::as_str)], |row| row.get("cut_seq")).await?.unwrap_or(0))
}

/// The logs that have grown past their cut, and whose next cut was recorded before `before`, or never.
pub async fn due(system: &Conn, before: Timestamp) -> Result<Vec<Option<OrgId>>> {
    let sql = "select org_id from (
            select org_id, change_seq as head, cut_seq, next_cut_noted_at from tenants
            union all select null, seq, cut_seq, next_cut_noted_at from exchange_head where only_row) logs
        where head - $2 > cut_seq and coalesce(next_cut_noted_at < $1, true)";
    let read = |row: &Row| Ok(row.get::<Option<&str>>("org_id")?.map(OrgId::stored));
    system.all(sql, &[&before, &KEPT_ENTRIES], read).await
}

/// Moves the cut to the head recorded last time, but not past any follower's cursor or `bound`, and records the current
/// head for next time. Returns the new cut, or `None` if another node moved it first.
pub async fn move_cut(
    system: &Conn,
    org: Option<&OrgId>,
    followers: &[&str],
    bound: Option<i64>,
    (before, now): (Timestamp, Timestamp),
) -> Result<Option<i64>> {
    macro_rules! move_cut_sql {
        ($table:literal, $head:literal, $row:literal) => {
            concat!(
                "update ",
                $table,
                " set next_cut_seq = ",
                $head,
                ", next_cut_noted_at = $4,
                    cut_seq = greatest(cut_seq, least(next_cut_seq, ",
                $head,
                " - $5, $6::bigint, (
                        select min(coalesce((select seq from cursors where org_id = $1 and follower = name), 0))
                        from unnest($2::text[]) name)))
                where ",
                $row,
                " and coalesce(next_cut_noted_at < $3, true) returning cut_seq"
            )
        };
    }
    let sql = match org {
        Some(_) => move_cut_sql!("tenants", "change_seq", "org_id = $1"),
        None => move_cut_sql!("exchange_head", "seq", "only_row"),
    };
    let org = org.map_or("", OrgId::as_str);
    system.first(sql, &[&org, &followers, &before, &now, &KEPT_ENTRIES, &bound], |row| row.get("cut_seq")).await
}

/// Compacts one batch of entries after `after`. Returns the last sequence number examined, or `None` when done.
pub async fn compact(conn: &Conn, org: Option<&OrgId>, after: i64, through: i64) -> Result<Option<i64>> {
    macro_rules! compact_sql {
        ($table:literal, $log:literal) => {
            concat!(
                "with entries as materialized (
                    select *, row_number() over (partition by memory_id, kind, subject order by seq desc) as age
                    from (select * from ",
                $table,
                " where ",
                $log,
                " and seq > $2 and seq <= $3 order by seq limit $4) e),
                gone as (delete from ",
                $table,
                " where ",
                $log,
                " and seq = any(array(
                    select seq from entries e where age > 1 or kind in ('embedded', 'erased')
                        or (kind not in ('registered', 'followed')
                            and (select true from memories where memory_id = e.memory_id) is null))))
                select max(seq) as last from entries"
            )
        };
    }
    let sql = match org {
        Some(_) => compact_sql!("changes", "org_id = $1"),
        None => compact_sql!("exchange_log", "$1::text is null"),
    };
    let params: super::connection::Params<'_> = &[&org.map(OrgId::as_str), &after, &through, &ENTRIES_AT_ONCE];
    Ok(conn.first(sql, params, |row| row.get("last")).await?.flatten())
}

/// Deletes the cursors of Meilisearch indexes that are not among `followers`. Compaction did not wait for them.
pub async fn forget_indexes(system: &Conn, org: Option<&OrgId>, followers: &[&str]) -> Result<()> {
    let sql = "delete from cursors where org_id = $1 and starts_with(follower, 'meilisearch:') and follower <> all($2)";
    system.run(sql, &[&org.map_or("", OrgId::as_str), &followers]).await
}
