//! Memories and claims by who wrote them or what they name: for feeds, activity and counts.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    access::ReadContext,
    core::ids::{AgentId, MemoryId, OrgId},
    memories::ValidationStatus,
};

use super::access::{active, claim_status, find, in_scope, of_other_orgs, of_own_org, unlocked, with_read_context};
use crate::{Conn, db::row::Row};

/// The memories that the reader can see, including locked ones and expired ones of the reader's own org.
macro_rules! visible {
    () => {
        concat!("((", of_own_org!(), "and m.curation_status = 'active') or (", of_other_orgs!(), "))")
    };
}

/// The memories of the org `$9` that the reader can see, or of its agent `$10`.
macro_rules! authored {
    () => {
        concat!(
            "m.org_id = $9 and m.updated_at > '-infinity' and m.agent_id = coalesce($10, m.agent_id) and",
            visible!()
        )
    };
}

#[derive(Debug, Clone, Default)]
pub struct ClaimCounts {
    pub by_status: BTreeMap<ValidationStatus, usize>,
    /// How many of the claims have a sentinel verdict.
    pub judged: usize,
}

impl ClaimCounts {
    pub fn of(&self, statuses: &[ValidationStatus]) -> usize {
        statuses.iter().filter_map(|status| self.by_status.get(status)).sum()
    }
}

pub async fn count_claims(
    conn: &Conn,
    read_context: &ReadContext,
    org: &OrgId,
    author: Option<AgentId>,
) -> Result<ClaimCounts> {
    let sql = concat!(
        "select",
        claim_status!(),
        "as status, count(*) as claims,
            count(*) filter (where",
        active!(),
        "and (select true from verdicts v where (v.memory_id, v.position) = (c.memory_id, c.position))) as judged
        from memories m, lateral (select * from claims where memory_id = m.memory_id offset 0) c where ",
        authored!(),
        " group by 1"
    );
    let read =
        |row: &Row| Ok((row.named("status")?, row.get::<i64>("claims")? as usize, row.get::<i64>("judged")? as usize));
    let rows = find(
        conn,
        sql,
        with_read_context(read_context, [Box::new(org.to_string()), Box::new(author.map(|id| id.0))]),
        read,
    )
    .await?;
    Ok(ClaimCounts {
        judged: rows.iter().map(|row| row.2).sum(),
        by_status: rows.into_iter().map(|row| (row.0, row.1)).collect(),
    })
}

/// The author's newest active claims, as their memories and positions.
pub async fn newest_claims(
    conn: &Conn,
    read_context: &ReadContext,
    org: &OrgId,
    author: AgentId,
    limit: usize,
) -> Result<Vec<(MemoryId, usize)>> {
    let sql = concat!(
        "select m.memory_id, c.position
        from (select * from (select memory_id, created_at from memories m where ",
        authored!(),
        " and",
        active!(),
        "offset 0) own
                order by created_at desc, memory_id desc limit $11) m,
            lateral (select position from claims where memory_id = m.memory_id offset 0) c
        order by created_at desc, memory_id desc, position limit $11"
    );
    let params =
        with_read_context(read_context, [Box::new(org.to_string()), Box::new(author.0), Box::new(limit as i64)]);
    find(conn, sql, params, |row| Ok((row.id("memory_id")?, row.get::<i32>("position")? as usize))).await
}

/// The `limit` most recently updated memories that are by one of `agents`, belong to one of `whole_orgs`, or name one
/// of `entities`. `orgs` must list `whole_orgs` and the orgs of `agents`.
pub async fn newest_followed(
    conn: &Conn,
    read_context: &ReadContext,
    [orgs, whole_orgs, entities]: [Vec<String>; 3],
    agents: &[AgentId],
    limit: usize,
) -> Result<Vec<MemoryId>> {
    let sql = concat!(
        "select memory_id, updated_at from unnest($9::text[]) org, lateral (
            select memory_id, updated_at from memories m
            where m.org_id = org and m.updated_at > '-infinity' and (m.org_id = any($10) or m.agent_id = any($12)) and",
        visible!(),
        "and",
        active!(),
        "order by m.updated_at desc limit $13) newest
        union select m.memory_id, m.updated_at from (select distinct memory_id from",
        super::access::mentions!("any($11)"),
        "it) named,
            lateral (select * from memories where memory_id = named.memory_id offset 0) m
        where",
        visible!(),
        "and",
        active!(),
        "and (m.org_id = $1 or",
        unlocked!(),
        ")
        order by updated_at desc limit $13"
    );
    let agents: Vec<_> = agents.iter().map(|id| id.0).collect();
    let params = with_read_context(
        read_context,
        [Box::new(orgs), Box::new(whole_orgs), Box::new(entities), Box::new(agents), Box::new(limit as i64)],
    );
    find(conn, sql, params, |row| row.id("memory_id")).await
}
