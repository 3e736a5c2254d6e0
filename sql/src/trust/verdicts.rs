//! What the sentinels found. A row is listed only to those who may read its claim.

use cg_domain::{
    Result,
    access::ReadContext,
    core::{ids::ClaimId, paging::PageRequest, time::Timestamp},
    trust::sentinels::{ClaimRef, Decision, Finding, TaskReason},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, before, column},
    memories::access::{active, find, in_scope, of_own_org, with_read_context},
};

#[derive(Debug, Clone)]
pub struct VerdictRow {
    pub subject: ClaimRef,
    pub position: i32,
    pub repeat_key: i64,
    pub finding: Finding,
    pub task: Option<TaskReason>,
    pub at: Timestamp,
}

fn claim_ref(row: &Row) -> Result<ClaimRef> {
    Ok(ClaimRef { memory: row.id("memory_id")?, claim: row.id("claim_id")? })
}

fn verdict_row(row: &Row) -> Result<VerdictRow> {
    Ok(VerdictRow {
        subject: claim_ref(row)?,
        position: row.get("position")?,
        repeat_key: row.get("repeat_key")?,
        finding: row.json("finding")?,
        task: row.optional_named("task")?,
        at: row.get("judged_at")?,
    })
}

/// Skips memories that were erased meanwhile. A claim that is checked again keeps its first timestamp.
pub async fn save(tx: &TenantTx, all: &[VerdictRow]) -> Result<()> {
    let sql = "insert into verdicts as v
        select memory_id, $1, position, claim_id, repeat_key, finding, string_to_array(decisions, ' '), task, at, private_to
        from unnest($2::uuid[], $3::int[], $4::uuid[], $5::bigint[], $6::jsonb[], $7::text[], $8::text[], $9::timestamptz[])
            as new (memory_id, position, claim_id, repeat_key, finding, decisions, task, at),
            lateral (select case visibility when 'private' then agent_id else '00000000-0000-0000-0000-000000000000' end as private_to
                from memories m where m.memory_id = new.memory_id and org_id = $1 offset 0) memory
        on conflict (memory_id, org_id, position) do update
        set finding = excluded.finding, decisions = excluded.decisions, task = excluded.task, private_to = excluded.private_to
        where (v.finding, v.task, v.private_to) is distinct from (excluded.finding, excluded.task, excluded.private_to)";
    let params: crate::db::connection::Params<'_> = &[
        &tx.org().as_str(),
        &column(all, |it| it.subject.memory.0),
        &column(all, |it| it.position),
        &column(all, |it| it.subject.claim.0),
        &column(all, |it| it.repeat_key),
        &column(all, |it| Json(&it.finding)),
        &column(all, |it| it.finding.verdicts().map(|verdict| verdict.decision.as_str()).join(" ")),
        &column(all, |it| it.task.map(TaskReason::as_str)),
        &column(all, |it| it.at),
    ];
    tx.run(sql, params).await
}

/// Verdicts stay within their org, so the read context must exclude other orgs.
macro_rules! readable_where {
    ($rest:literal) => {
        concat!(
            "select v.* from verdicts v, lateral (select * from memories where memory_id = v.memory_id offset 0) m
            where v.org_id = $1 and not $7 and",
            of_own_org!(),
            "and",
            active!(),
            "and ",
            $rest
        )
    };
}

/// For each repeat key, the first readable claim that has it.
pub async fn firsts(conn: &Conn, read_context: &ReadContext, keys: Vec<i64>) -> Result<Vec<(i64, ClaimRef)>> {
    let sql = concat!(
        "select distinct on (repeat_key) first.* from (select distinct unnest($9::bigint[]) as key) keys,
            unnest(array[$2::uuid, '00000000-0000-0000-0000-000000000000']) audience, lateral (",
        readable_where!("repeat_key <> 0 and repeat_key = key and private_to = audience order by claim_id limit 1"),
        ") first order by repeat_key, claim_id"
    );
    find(conn, sql, with_read_context(read_context, [Box::new(keys)]), |row| {
        Ok((row.get("repeat_key")?, claim_ref(row)?))
    })
    .await
}

pub async fn of_claim(conn: &Conn, read_context: &ReadContext, claim: ClaimId) -> Result<Vec<VerdictRow>> {
    let sql =
        readable_where!("(v.memory_id, v.position) = (select memory_id, position from claims where claim_id = $9)");
    find(conn, sql, with_read_context(read_context, [Box::new(claim.0)]), verdict_row).await
}

/// Newest first, including the cursor's own claim. `Pass` is not filtered here, since any verdict reads as a pass to a
/// reader who cannot see the claim that it refers to.
pub async fn list(
    conn: &Conn,
    read_context: &ReadContext,
    decision: Option<Decision>,
    page: &PageRequest,
) -> Result<Vec<VerdictRow>> {
    let sql = readable_where!(
        "judged_at > '-infinity' and (judged_at, claim_id) <= ($9, $10)
        and ($11::text is null or $11 = any(decisions)) order by judged_at desc, claim_id desc limit $12"
    );
    let (at, id) = before(page);
    let decision = decision.filter(|it| *it != Decision::Pass).map(Decision::as_str);
    find(
        conn,
        sql,
        with_read_context(
            read_context,
            [Box::new(at), Box::new(id), Box::new(decision), Box::new(page.rows_to_fetch() + 1)],
        ),
        verdict_row,
    )
    .await
}

/// The newest claims marked for review for this reason. `only_open` leaves out reviewed claims.
pub async fn marked(
    conn: &Conn,
    read_context: &ReadContext,
    reason: TaskReason,
    only_open: bool,
    limit: i64,
) -> Result<Vec<VerdictRow>> {
    let sql = readable_where!(
        "task = $9
        and (not $10 or (select review_status = 'unreviewed' from claims where claim_id = v.claim_id))
        order by claim_id desc limit $11"
    );
    find(
        conn,
        sql,
        with_read_context(read_context, [Box::new(reason.as_str()), Box::new(only_open), Box::new(limit)]),
        verdict_row,
    )
    .await
}
