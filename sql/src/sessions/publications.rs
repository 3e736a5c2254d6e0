//! The signed public graphs of ended sessions.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, SessionId},
        paging::{Cursor, Page, PageRequest},
        time::Timestamp,
    },
    orgs::content_policy::Publishing,
    sessions::{Session, provenance::public::Submission},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, before},
};

pub async fn save(tx: &TenantTx, session: &Session, submission: &Submission, now: Timestamp) -> Result<()> {
    let sql = "insert into publications values ($1, $2, $3, $4, $5)
        on conflict (session_id, org_id) do update set submission = $4, created_at = $5";
    tx.run(sql, &[&session.id.0, &tx.org().as_str(), &session.owner.agent.0, &Json(submission), &now]).await
}

pub async fn get(conn: &Conn, session: SessionId) -> Result<Option<Submission>> {
    conn.first("select submission from publications where session_id = $1", &[&session.0], |row| row.json("submission"))
        .await
}

/// Returns whether the session was published.
pub async fn withdraw(tx: &TenantTx, session: SessionId) -> Result<bool> {
    tx.any("delete from publications where session_id = $1 returning 1", &[&session.0]).await
}

/// Withdraws publications that show more than `allowed` permits, or have a claim about one of `lost_names`.
pub async fn withdraw_beyond(tx: &TenantTx, allowed: &Publishing, lost_names: &[&str]) -> Result<()> {
    let sql = "delete from publications
        where agent_id = any(array(select agent_id from agents where org_id = $1)) and (
            not submission -> 'graph' ->> 'level' = any($2) or (submission -> 'graph' ? 'task' and not $3)
            or exists (select from jsonb_array_elements(submission -> 'graph' -> 'claims') claim
                where split_part(claim ->> 'claim_type', ':', 3) = any($4)))";
    let levels = cg_domain::orgs::content_policy::PublishLevel::ALL.iter().filter(|level| **level <= allowed.level);
    let levels: Vec<_> = levels.map(|level| level.as_str()).collect();
    tx.run(sql, &[&tx.org().as_str(), &levels, &allowed.include_task, &lost_names]).await
}

/// Newest first.
pub async fn of_agent(conn: &Conn, agent: AgentId, page: &PageRequest) -> Result<Page<Submission>> {
    let sql = "select * from publications where agent_id = $1 and (created_at, session_id) < ($2, $3)
        order by created_at desc, session_id desc limit $4";
    let (at, id) = before(page);
    let read = |row: &Row| Ok((row.json("submission")?, Cursor::new(row.get("created_at")?, row.get("session_id")?)));
    let Page { items, next } =
        Page::cut(conn.all(sql, &[&agent.0, &at, &id, &page.rows_to_fetch()], read).await?, page.limit, |it| it.1);
    Ok(Page { items: items.into_iter().map(|(submission, _)| submission).collect(), next })
}

/// Each claim type of the agent's latest `limit` publications, with its confidence and how many of them have it.
pub async fn claims(conn: &Conn, agent: AgentId, limit: i64) -> Result<Vec<(String, f64, i64)>> {
    let sql = "select claim_type, max(confidence) as confidence, count(*)
        from (select submission from publications where agent_id = $1 order by created_at desc limit $2) latest,
            jsonb_to_recordset(submission -> 'graph' -> 'claims') as claim (claim_type text, confidence float8)
        group by claim_type order by confidence desc, claim_type";
    conn.all(sql, &[&agent.0, &limit], |row| Ok((row.get("claim_type")?, row.get("confidence")?, row.get("count")?)))
        .await
}
