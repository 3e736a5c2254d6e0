//! Finds memories and claims without the memory index. `offset 0` keeps a lateral subquery a lookup by key.

use std::collections::HashMap;

use cg_domain::{
    Result,
    access::{AccessAttributes, ReadContext},
    core::{
        ids::MemoryId,
        paging::{Cursor, PageRequest},
        time::Timestamp,
    },
    memories::{
        ValidationStatus,
        claim::{CONFIDENT, Claim},
        filters::OriginFilter,
    },
};

use super::access::{
    Owned, active, buyers, claim_status, find, in_scope, of_other_orgs, of_own_org, unlocked, with_read_context,
};
use crate::{
    Conn,
    db::row::{Row, before, column},
};

#[derive(Debug, Clone, Default)]
pub struct ListFilter {
    pub include_inactive: bool,
    /// Leaves out what is no user's.
    pub only_users: bool,
    pub origin: OriginFilter,
}

#[derive(Debug, Clone, Default)]
pub struct ClaimFilter {
    pub only_needing_review: bool,
    pub status: Option<ValidationStatus>,
}

#[derive(Debug, Clone, Copy)]
pub struct ListedRow {
    pub cursor: Cursor,
    /// The cost of loading the row's memory.
    pub cost: usize,
}

fn listed_row(row: &Row) -> Result<ListedRow> {
    let cursor = Cursor { at: row.get("updated_at")?, id: row.get("memory_id")?, position: row.get("position")? };
    Ok(ListedRow { cursor, cost: row.get::<i32>("cost")? as usize })
}

/// Last updated first. Other orgs are searched only as far back as the page of the reader's own org goes.
/// A locked memory's source is part of what is locked, so no filter matches it.
macro_rules! listing {
    ($position:literal, $from:literal, $also:expr) => {
        concat!(
            "with own as materialized ((",
            listing!(@own $position, $from, $also, "not $16 and $8 is not null and m.user_id = '' and m.cost > -1"),
            ") union all (",
            listing!(@own $position, $from, $also, "$8 <> '' and m.user_id = $8 and m.cost > -1"),
            ") union all (",
            listing!(@own $position, $from, $also, "$8 is null and not ($16 and m.user_id = '') and m.updated_at > '-infinity'"),
            ") order by updated_at desc, memory_id desc, position limit $15) select * from own union all (",
            listing!(@branch $position, $from, $also, concat!(
                of_other_orgs!(),
                "and not $16 and m.updated_at > '-infinity' and ($10::text is null or", unlocked!(), ")
                 and m.updated_at >= (select case count(*) when $15 then min(updated_at) else '-infinity' end from own)"
            )),
            ") order by updated_at desc, memory_id desc, position limit $15"
        )
    };
    // Each user's memories are in order in an index, so each gets a branch.
    (@own $position:literal, $from:literal, $also:expr, $whose:literal) => {
        listing!(@branch $position, $from, $also, concat!(of_own_org!(), "and ($9 or", active!(), ") and ", $whose))
    };
    (@branch $position:literal, $from:literal, $also:expr, $readable:expr) => {
        concat!(
            "select m.memory_id, m.updated_at, m.cost, ", $position, " as position from ", $from,
            " where ", $readable,
            " and ($10::text is null or is_within(m.source_uri, $10) or is_within(imported_file(m.source_uri, m.notes), $10))
              and ($11::timestamptz is null or m.occurred_at >= $11) and ($12::timestamptz is null or m.occurred_at < $12)
              and (m.updated_at, m.memory_id) <= ($13, $14) and ", $also,
            " order by m.updated_at desc, m.memory_id desc, position limit $15"
        )
    };
}

fn listing_params(read_context: &ReadContext, filter: &ListFilter, page: &PageRequest) -> Vec<Owned> {
    let ListFilter { include_inactive, only_users, origin } = filter.clone();
    let (at, id) = before(page);
    with_read_context(
        read_context,
        [
            Box::new(include_inactive),
            Box::new(origin.source_key()),
            Box::new(origin.since),
            Box::new(origin.until),
            Box::new(at),
            Box::new(id),
            Box::new(page.rows_to_fetch()),
            Box::new(only_users),
        ],
    )
}

pub async fn list(
    conn: &Conn,
    read_context: &ReadContext,
    filter: &ListFilter,
    page: &PageRequest,
) -> Result<Vec<ListedRow>> {
    let sql = listing!("0", "memories m", "(m.updated_at, m.memory_id) is distinct from ($13, $14)");
    find(conn, sql, listing_params(read_context, filter, page), listed_row).await
}

pub async fn list_claims(
    conn: &Conn,
    read_context: &ReadContext,
    filter: &ListFilter,
    claims: &ClaimFilter,
    page: &PageRequest,
) -> Result<Vec<ListedRow>> {
    let sql = listing!(
        "c.position",
        "memories m, lateral (select * from claims where memory_id = m.memory_id and org_id = m.org_id offset 0) c",
        concat!(
            "((m.updated_at, m.memory_id) is distinct from ($13, $14) or c.position > $17)
         and (not $18 or (m.org_id = $1 and c.votes = '[]' and (c.confidence < $19 or c.entities = '[]')))
         and ($20::text is null or ",
            claim_status!(),
            "= $20)"
        )
    );
    let mut params = listing_params(read_context, filter, page);
    params.extend::<[Owned; 4]>([
        Box::new(page.after.map_or(0, |cursor| cursor.position)),
        Box::new(claims.only_needing_review),
        Box::new(CONFIDENT),
        Box::new(claims.status.map(ValidationStatus::as_str)),
    ]);
    find(conn, sql, params, listed_row).await
}

/// The memories that state the reader's user's standing facts: the most important first, and then the newest.
pub async fn with_standing_facts(
    conn: &Conn,
    read_context: &ReadContext,
    as_of: Timestamp,
    limit: usize,
) -> Result<Vec<MemoryId>> {
    let sql = concat!(
        "select memory_id from memories m where profile_priority > 0 and $7::bool is not null and occurred_at <= $9 and",
        of_own_org!(),
        "and user_id = $8 and",
        active!(),
        "order by profile_priority desc, occurred_at desc limit $10"
    );
    let params = with_read_context(read_context, [Box::new(as_of), Box::new(limit as i64)]);
    find(conn, sql, params, |row| row.id("memory_id")).await
}

macro_rules! recallable {
    () => {
        concat!("((", of_own_org!(), "and", active!(), ") or (", of_other_orgs!(), "and", unlocked!(), "))")
    };
}

/// For each of `keys`, the memories of the newest `limit` claims that had occurred by `as_of`.
pub async fn with_facts(
    conn: &Conn,
    read_context: &ReadContext,
    keys: &[i64],
    as_of: Timestamp,
    limit: usize,
) -> Result<Vec<MemoryId>> {
    let sql = concat!(
        "select distinct memory_id from unnest($9::bigint[]) key, lateral (
            select m.memory_id from claims c,
                lateral (select * from memories where memory_id = c.memory_id and org_id = c.org_id offset 0) m
            where c.fact_key = key and c.occurred_at <= $10 and ",
        recallable!(),
        " order by c.occurred_at desc limit $11) newest"
    );
    let params = with_read_context(read_context, [Box::new(keys.to_vec()), Box::new(as_of), Box::new(limit as i64)]);
    find(conn, sql, params, |row| row.id("memory_id")).await
}

/// The two memories before each of `ids` in its thread, and the two after.
pub async fn neighbours(conn: &Conn, read_context: &ReadContext, ids: &[MemoryId]) -> Result<Vec<MemoryId>> {
    macro_rules! nearest {
        ($comparison:literal, $direction:literal) => {
            concat!(
                "(select m.memory_id from memories m where m.thread = it.thread and (m.occurred_at, m.memory_id) ",
                $comparison,
                " (it.occurred_at, it.memory_id) and ",
                recallable!(),
                " order by m.occurred_at ",
                $direction,
                ", m.memory_id ",
                $direction,
                " limit 2)"
            )
        };
    }
    let sql = concat!(
        "select near.memory_id from (select thread, occurred_at, memory_id from memories where memory_id = any($9) offset 0) it,
         lateral (", nearest!("<", "desc"), " union all ", nearest!(">", "asc"), ") near"
    );
    let params = with_read_context(read_context, [Box::new(ids.iter().map(|id| id.0).collect::<Vec<_>>())]);
    find(conn, sql, params, |row| row.id("memory_id")).await
}

/// Active, unlocked claims that name one of `keys` and another entity. Those that name `goal` come first, then those
/// of the reader's own org.
pub async fn claims_naming(
    conn: &Conn,
    read_context: &ReadContext,
    keys: &[String],
    goal: &str,
    limit: usize,
) -> Result<Vec<(AccessAttributes, Claim)>> {
    let sql = concat!(
        "select m.org_id, m.agent_id, m.user_id, m.visibility, m.access_list, m.price, m.scope, m.curation_status,",
        buyers!(),
        ",
            c.claim_id, c.statement, c.context, c.confidence, c.entities, c.votes, c.trusted_from, c.fact_key
         from (select distinct memory_id, org_id, position from",
        super::access::mentions!("any($9)"),
        "it) named,
            lateral (select * from memories where memory_id = named.memory_id and org_id = named.org_id offset 0) m,
            lateral (select * from claims
                where memory_id = m.memory_id and org_id = m.org_id and position = named.position offset 0) c
         where jsonb_array_length(c.entities) > 1 and ",
        recallable!(),
        "
         order by c.entities @> jsonb_build_array(jsonb_build_object('key', $10::text)) desc, m.org_id = $1 desc,
            m.occurred_at desc, c.claim_id limit $11"
    );
    let params =
        with_read_context(read_context, [Box::new(keys.to_vec()), Box::new(goal.to_owned()), Box::new(limit as i64)]);
    find(conn, sql, params, |row| Ok((super::read::access_attrs(row)?, super::read::claim(row)?))).await
}

/// Pairs of claims, at most `distance` apart in one active and unlocked memory, that each name one of `keys`. The nearest
/// pair of each memory counts.
pub async fn claims_in_one_passage(
    conn: &Conn,
    read_context: &ReadContext,
    keys: [&str; 2],
    distance: i32,
    limit: usize,
) -> Result<Vec<(MemoryId, [usize; 2])>> {
    let sql = concat!(
        "select * from (select distinct on (m.memory_id) m.memory_id, m.occurred_at, near.position as near, far.position as far
         from (select memory_id, org_id, position from",
        super::access::mentions!("$9"),
        "it) near,
            lateral (select position from (select * from mentions where memory_id = near.memory_id offset 0) it
                where alias_key = $10 and abs(position - near.position) <= $11) far,
            lateral (select * from memories where memory_id = near.memory_id and org_id = near.org_id offset 0) m
         where ",
        recallable!(),
        " order by m.memory_id, abs(far.position - near.position)) pairs order by abs(far - near), occurred_at desc limit $12"
    );
    let [near, far] = keys.map(String::from);
    let params =
        with_read_context(read_context, [Box::new(near), Box::new(far), Box::new(distance), Box::new(limit as i64)]);
    let pair =
        |row: &Row| Ok((row.id("memory_id")?, [row.get::<i32>("near")? as usize, row.get::<i32>("far")? as usize]));
    find(conn, sql, params, pair).await
}

/// The ways in which a fact has been stated.
#[derive(Debug, Default)]
pub struct Statements {
    /// Each statement with its context.
    pub distinct: Vec<(String, String)>,
    /// How many claims were looked at.
    pub claims: i64,
}

/// Reads up to `limit` claims for each key. Only the row policies filter them, not the access rule.
pub async fn fact_statements(conn: &Conn, keys: &[i64], limit: i64) -> Result<HashMap<i64, Statements>> {
    let sql = "select key, statement, context, count(*) from unnest($1::bigint[]) key,
        lateral (select statement, context from claims where fact_key = key limit $2) c group by 1, 2, 3";
    let mut by_key = HashMap::<_, Statements>::new();
    for row in conn.query(sql, &[&keys, &limit]).await? {
        let statements = by_key.entry(row.get("key")?).or_default();
        statements.distinct.push((row.get("statement")?, row.get("context")?));
        statements.claims += row.get::<i64>("count")?;
    }
    Ok(by_key)
}

/// The statements of those of the memories that have at most `claims_max` claims.
pub async fn few_statements(conn: &Conn, ids: &[MemoryId], claims_max: i32) -> Result<Vec<(MemoryId, String)>> {
    let sql = "select id, unnest(statements) as statement from unnest($1::uuid[]) id, lateral (
            select array(select statement from claims where memory_id = id limit $2::int + 1) as statements offset 0) first
        where cardinality(statements) <= $2";
    conn.all(sql, &[&column(ids, |id| id.0), &claims_max], |row| Ok((row.id("id")?, row.get("statement")?))).await
}
