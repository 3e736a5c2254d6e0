//! Claims that something other than a sentinel has put up for review.

use cg_domain::{
    Result,
    access::ReadContext,
    core::{ids::MemoryId, time::Timestamp},
    trust::sentinels::{ClaimRef, TaskReason},
};

use crate::{
    Conn, TenantTx,
    db::row::Row,
    memories::access::{find, in_scope, of_own_org, with_read_context},
};

#[derive(Debug, Clone, Copy)]
pub struct Flag {
    pub subject: ClaimRef,
    pub reason: TaskReason,
    pub rival: Option<ClaimRef>,
    pub at: Timestamp,
}

pub(crate) fn flag(row: &Row) -> Result<Flag> {
    let rival = row.optional_id("rival_memory")?.zip(row.optional_id("rival_claim")?);
    Ok(Flag {
        subject: ClaimRef { memory: row.id("memory_id")?, claim: row.id("claim_id")? },
        reason: row.named("reason")?,
        rival: rival.map(|(memory, claim)| ClaimRef { memory, claim }),
        at: row.get("at")?,
    })
}

/// Skips a memory that is erased or belongs to another org. Raising the same conflict again keeps its timestamp.
pub async fn raise(tx: &TenantTx, Flag { subject, reason, rival, at }: &Flag) -> Result<()> {
    let sql =
        "insert into flags select $1, $2, $3, memory_id, $5, $6, $7 from memories where memory_id = $4 and org_id = $1
        on conflict (claim_id, reason, org_id) do update set at = $7, rival_memory = $5, rival_claim = $6
        where $6::uuid is null or flags.rival_claim <> $6";
    let memory = rival.map(|it| it.memory.0);
    let claim = rival.map(|it| it.claim.0);
    tx.run(sql, &[&tx.org().as_str(), &subject.claim.0, &reason.as_str(), &subject.memory.0, &memory, &claim, at]).await
}

/// Clears a memory's flags, once someone has hidden, archived or restored it.
pub async fn lower(tx: &TenantTx, memory: MemoryId) -> Result<()> {
    tx.run("delete from flags where memory_id = $1", &[&memory.0]).await
}

/// The newest flags on memories that the reader can see.
pub async fn newest(conn: &Conn, read_context: &ReadContext, limit: i64) -> Result<Vec<Flag>> {
    let sql = concat!(
        "select * from flags f where org_id = $1 and at > '-infinity' and $4::timestamptz is not null and $7::bool is not null
            and (select true from memories m where m.memory_id = f.memory_id and",
        of_own_org!(),
        ") order by at desc limit $9"
    );
    find(conn, sql, with_read_context(read_context, [Box::new(limit)]), flag).await
}
