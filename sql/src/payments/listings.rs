//! Finds other orgs' priced memories by the words that they are listed under.

use cg_domain::{Result, access::ReadContext, core::ids::MemoryId};

use crate::{
    Conn,
    memories::access::{active, find, in_scope, of_other_orgs, unlocked, with_read_context},
};

/// How many of the newest listings are looked at for each term.
const PER_TERM_MAX: i64 = 200;

/// The listings that have at least `shared_min` of the terms. Rarer terms and shorter listings rank first, then newer
/// listings. The query mentions `$2` only to give it a type.
pub async fn matching(
    conn: &Conn,
    read_context: &ReadContext,
    terms: &[String],
    shared_min: usize,
    with_bought: bool,
    limit: usize,
) -> Result<Vec<MemoryId>> {
    let sql = concat!(
        "select memory_id from (
            select found.*, count(*) over (partition by wanted) as holders from unnest($9::text[]) wanted, lateral (
                select m.memory_id, m.created_at, cardinality(m.listing_terms) as length
                from listings l, lateral (select * from memories where memory_id = l.memory_id and org_id = l.org_id offset 0) m
                where $2::uuid is not null and l.term = wanted and l.created_at > '-infinity' and", of_other_orgs!(), "
                    and ($13 or", unlocked!(), "is not true)
                order by l.created_at desc, l.memory_id desc limit $10) found) weighed
        group by memory_id, created_at, length having count(*) >= $11
        order by sum(1 / ln(2.0 + holders)) / (case when $9 = '{\"\"}' then 1 else 20 + length end) desc, created_at desc, memory_id desc
        limit $12"
    );
    let params = with_read_context(
        read_context,
        [
            Box::new(terms.to_vec()),
            Box::new(PER_TERM_MAX),
            Box::new(shared_min as i64),
            Box::new(limit as i64),
            Box::new(with_bought),
        ],
    );
    find(conn, sql, params, |row| row.id("memory_id")).await
}
