//! Lists and counts for browsing what a reader can see.

use cg_domain::{
    Result,
    access::ReadContext,
    core::{
        ids::MemoryId,
        paging::{Cursor, PageRequest},
    },
    memories::filters::{BrowseFilter, OriginFilter},
    text::entities::Entity,
};

use super::access::{active, find, in_scope, of_other_orgs, of_own_org, unlocked, with_read_context};
use crate::{
    Conn,
    db::row::{Row, before},
};

/// `$12` is the author for `BrowseFilter::By`. Other filters pass the reader, only to give the parameter a type.
/// A locked memory's source is part of what is locked, so no filter matches it.
macro_rules! list_sql {
    ($($condition:expr),+) => {
        concat!(
            "select memory_id, updated_at from memories m where $12::uuid is not null and (updated_at, memory_id) < ($9, $10)
                and ((", of_own_org!(), ") or (", of_other_orgs!(), ")) and ", $($condition),+,
            " and ($13::text is null
                or ((is_within(source_uri, $13) or is_within(imported_file(source_uri, notes), $13))
                and (org_id = $1 or", unlocked!(), ")))
            and ($14::timestamptz is null or occurred_at >= $14) and ($15::timestamptz is null or occurred_at < $15)
            order by updated_at desc, memory_id desc limit $11"
        )
    };
}

/// Last updated first.
pub async fn list(
    conn: &Conn,
    read_context: &ReadContext,
    filter: BrowseFilter,
    origin: &OriginFilter,
    page: &PageRequest,
) -> Result<Vec<Cursor>> {
    let (sql, author) = match filter {
        BrowseFilter::By(author) => (list_sql!("agent_id = $12 and created_at > '-infinity' and", active!()), author),
        BrowseFilter::SharedWithMe => {
            (list_sql!("visibility = 'shared' and agent_id <> $2 and", active!()), read_context.reader.agent)
        }
        BrowseFilter::Federated => (list_sql!("org_id like '%://%'"), read_context.reader.agent),
        BrowseFilter::Locked => (
            list_sql!("price > 0 and crosses_orgs and org_id <> $1 and", unlocked!(), "is not true"),
            read_context.reader.agent,
        ),
        BrowseFilter::Expired => (list_sql!("org_id = $1 and expires_at <= $4"), read_context.reader.agent),
        BrowseFilter::Withdrawn => {
            (list_sql!("org_id = $1 and curation_status <> 'active'"), read_context.reader.agent)
        }
    };
    let (at, id) = before(page);
    let params = with_read_context(
        read_context,
        [
            Box::new(at),
            Box::new(id),
            Box::new(page.rows_to_fetch()),
            Box::new(author.0),
            Box::new(origin.source_key()),
            Box::new(origin.since),
            Box::new(origin.until),
        ],
    );
    find(conn, sql, params, |row| Ok(Cursor::new(row.get("updated_at")?, row.get("memory_id")?))).await
}

/// How many of its own org's memories the reader may see, and the bytes of their text.
pub async fn count(conn: &Conn, read_context: &ReadContext) -> Result<(i64, i64)> {
    let sql = concat!(
        "select count(*), coalesce(sum(octet_length(content)), 0)::bigint as bytes from memories m
        where $4::timestamptz is not null and $7::bool is not null and updated_at > '-infinity' and",
        of_own_org!()
    );
    let read = |row: &Row| Ok((row.get("count")?, row.get("bytes")?));
    Ok(find(conn, sql, with_read_context(read_context, []), read).await?.pop().unwrap_or_default())
}

/// The entities in the org's latest `memories` memories, each with how many claims name it, most named first.
pub async fn top_entities(
    conn: &Conn,
    read_context: &ReadContext,
    memories: i64,
    limit: usize,
) -> Result<Vec<(Entity, i64)>> {
    let sql = concat!(
        "select (array_agg(entity))[1] as entity, count(*) as claims from (
            select memory_id from memories m where $7::bool is not null and updated_at > '-infinity' and", of_own_org!(), "and", active!(),
            "order by updated_at desc, memory_id desc limit $9) m,
            lateral (select entities from claims where memory_id = m.memory_id limit 20) c, jsonb_array_elements(entities) entity
        group by entity ->> 'key' order by claims desc, entity ->> 'key' limit $10"
    );
    let read = |row: &Row| Ok((row.json("entity")?, row.get("claims")?));
    find(conn, sql, with_read_context(read_context, [Box::new(memories), Box::new(limit as i64)]), read).await
}

/// Some of the readable claims that name the entity, as their memories and positions.
pub async fn naming(
    conn: &Conn,
    read_context: &ReadContext,
    key: &str,
    limit: usize,
) -> Result<Vec<(MemoryId, usize)>> {
    let sql = concat!(
        "select m.memory_id, position from",
        super::access::mentions!("$9"),
        "named,
            lateral (select * from memories where memory_id = named.memory_id and org_id = named.org_id offset 0) m
        where ((",
        of_own_org!(),
        "and",
        active!(),
        ") or (",
        of_other_orgs!(),
        "and",
        unlocked!(),
        ")) limit $10"
    );
    let read = |row: &Row| Ok((row.id("memory_id")?, row.get::<i32>("position")? as usize));
    find(conn, sql, with_read_context(read_context, [Box::new(key.to_owned()), Box::new(limit as i64)]), read).await
}
