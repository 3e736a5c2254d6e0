//! Lists the scopes and skills of the reader's own org.

use cg_domain::{
    Result,
    access::{ReadContext, scope::Scope},
    core::{
        ids::MemoryId,
        paging::{Cursor, Page, PageRequest},
        time::Timestamp,
    },
    memories::attributes::Stage,
};

use crate::{
    Conn,
    db::row::{Row, before},
    memories::access::{active, find, in_scope, of_own_org, with_read_context},
};

#[derive(Debug, Clone)]
pub struct ScopeCounts {
    pub scope: Scope,
    pub stages: [(Stage, i64); 4],
    pub last_write: Timestamp,
}

/// Counts by stage for each scope, ordered by name. A stored memory counts once as raw and once for each claim. A
/// generated memory or a skill counts once. Without `with_claims`, every memory counts once.
pub async fn scopes(
    conn: &Conn,
    read_context: &ReadContext,
    with_claims: bool,
    limit: i64,
) -> Result<Vec<ScopeCounts>> {
    let sql = concat!(
        "select scope, max(created_at) as last_write, count(*) filter (where stage = 'raw') as raw,
            (count(*) filter (where stage = 'extracted') + sum(claims - promoted))::bigint as extracted,
            (count(*) filter (where stage = 'knowledge') + sum(promoted))::bigint as knowledge,
            count(*) filter (where stage = 'skill') as skill
        from (select scope, created_at, memory_id, case when traits ? 'skill' then 'skill' when not traits ? 'made_by' then 'raw'
                when traits ->> 'made_by' = 'hypothesis' then 'extracted' else 'knowledge' end as stage
            from memories m where updated_at > '-infinity' and not $7 and",
        of_own_org!(),
        "and",
        active!(),
        ") m, lateral (select count(*) as claims, count(*) filter (where promoted) as promoted
            from claims c where $10 and c.memory_id = m.memory_id and stage = 'raw') c
        group by scope order by scope limit $9"
    );
    let read = |row: &Row| {
        let count = |stage: Stage| row.get(stage.as_str()).map(|count| (stage, count));
        let stages = [count(Stage::Raw)?, count(Stage::Extracted)?, count(Stage::Knowledge)?, count(Stage::Skill)?];
        Ok(ScopeCounts { scope: Scope::stored(row.get("scope")?), stages, last_write: row.get("last_write")? })
    };
    find(conn, sql, with_read_context(read_context, [Box::new(limit), Box::new(with_claims)]), read).await
}

/// Newest first.
pub async fn skills(conn: &Conn, read_context: &ReadContext, page: &PageRequest) -> Result<Page<MemoryId>> {
    let sql = concat!(
        "select created_at, memory_id from memories m where traits ? 'skill' and not $7 and",
        of_own_org!(),
        "and",
        active!(),
        "and (created_at, memory_id) < ($9, $10) order by created_at desc, memory_id desc limit $11"
    );
    let (at, id) = before(page);
    let params = with_read_context(read_context, [Box::new(at), Box::new(id), Box::new(page.rows_to_fetch())]);
    let found = find(conn, sql, params, |row| Ok(Cursor::new(row.get("created_at")?, row.get("memory_id")?))).await?;
    let Page { items, next } = Page::cut(found, page.limit, |it| *it);
    Ok(Page { items: items.into_iter().map(|it| MemoryId(it.id)).collect(), next })
}
