//! Daily usage counts for each key.

use std::ops::Range;

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, OrgId},
        paging::{Cursor, Page, PageRequest},
    },
    orgs::{KeyUsage, RequestCounts},
};
use chrono::{NaiveDate, NaiveTime};
use uuid::Uuid;

use crate::{
    Conn,
    db::row::{Row, column},
};

pub(crate) fn usage(row: &Row) -> Result<KeyUsage> {
    let counts = RequestCounts {
        requests: row.get("requests")?,
        throttled: row.get("throttled")?,
        recalls: row.get("recalls")?,
        memories: row.get("memories")?,
        events: row.get("events")?,
        bytes: row.get("bytes")?,
    };
    Ok(KeyUsage {
        day: row.get("day")?,
        user: row.principal()?,
        key: row.id("key_id")?,
        key_name: row.get("key_name")?,
        counts,
    })
}

/// Adds to the counts, skipping erased agents. Rows are locked in a fixed order, so that nodes cannot deadlock.
pub async fn add(system: &Conn, all: &[&KeyUsage]) -> Result<()> {
    let sql = "insert into usage as u
        select * from unnest($1::text[], $2::date[], $3::uuid[], $4::uuid[], $5::text[], $6::bigint[], $7::bigint[],
            $8::bigint[], $9::bigint[], $10::bigint[], $11::bigint[]) as new (org_id, day, key_id, agent_id)
        where agent_id = any(array(select agent_id from agents where agent_id = any($4) for key share skip locked))
        order by day, key_id
        on conflict (org_id, day, key_id) do update set requests = u.requests + excluded.requests,
            throttled = u.throttled + excluded.throttled, recalls = u.recalls + excluded.recalls,
            memories = u.memories + excluded.memories, events = u.events + excluded.events, bytes = u.bytes + excluded.bytes";
    let params: crate::db::connection::Params<'_> = &[
        &column(all, |it| it.user.org.as_str()),
        &column(all, |it| it.day),
        &column(all, |it| it.key.0),
        &column(all, |it| it.user.agent.0),
        &column(all, |it| &it.key_name),
        &column(all, |it| it.counts.requests),
        &column(all, |it| it.counts.throttled),
        &column(all, |it| it.counts.recalls),
        &column(all, |it| it.counts.memories),
        &column(all, |it| it.counts.events),
        &column(all, |it| it.counts.bytes),
    ];
    system.run(sql, params).await
}

/// Ordered by day. `org` and `agent` are optional filters.
pub async fn list(
    conn: &Conn,
    org: Option<&OrgId>,
    agent: Option<AgentId>,
    days: &Range<NaiveDate>,
    page: &PageRequest,
) -> Result<Page<KeyUsage>> {
    macro_rules! page_where {
        ($condition:literal) => {
            concat!(
                "select * from usage where ",
                $condition,
                " and ($2::uuid is null or agent_id = $2)
                and (day, key_id) > ($3, $4) and day < $5 order by day, key_id limit $6"
            )
        };
    }
    let sql =
        if org.is_some() { page_where!("org_id = $1") } else { page_where!("$1::text is null and day > '-infinity'") };
    let (day, key) = page.after.map_or((days.start, Uuid::nil()), |cursor| (cursor.at.date_naive(), cursor.id));
    let org = org.map(OrgId::as_str);
    let agent = agent.map(|id| id.0);
    let rows = conn.all(sql, &[&org, &agent, &day, &key, &days.end, &page.rows_to_fetch()], usage).await?;
    Ok(Page::cut(rows, page.limit, |it| Cursor::new(it.day.and_time(NaiveTime::MIN).and_utc(), it.key.0)))
}
