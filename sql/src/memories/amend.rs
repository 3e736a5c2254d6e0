//! Changes that the service makes to memories by itself, with no caller's grant.

use cg_domain::{
    Result,
    access::CurationStatus,
    core::{ids::MemoryId, principal::Principal, time::Timestamp},
    memories::{Memory, attributes::Attributes, item::ItemRef},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};

fn updated(row: &Row) -> Result<Change> {
    Change::read(row, ChangeKind::Updated)
}

/// The ids among `ids` that exist.
pub async fn present(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<MemoryId>> {
    conn.all("select memory_id from memories where memory_id = any($1)", &[&column(ids, |id| id.0)], |row| {
        row.id("memory_id")
    })
    .await
}

/// Skips claims that have been challenged meanwhile.
pub async fn promote(tx: &TenantTx, claims: &[ItemRef]) -> Result<Vec<Change>> {
    let sql = "update claims c set promoted = true where claim_id = any($1) and not promoted and review_status <> 'challenged'
        returning memory_id, (select crosses_orgs from memories m where m.memory_id = c.memory_id)";
    tx.all(sql, &[&column(claims, |it| it.id().uuid())], |row| Change::read(row, ChangeKind::Promoted)).await
}

/// Hides or archives active memories on the service's own decision.
pub async fn withdraw(
    tx: &TenantTx,
    ids: &[MemoryId],
    status: CurationStatus,
    reason: &str,
    now: Timestamp,
) -> Result<Vec<Change>> {
    let sql = "update memories set curation_status = $2, curation_reason = $3, curated_at = $4, updated_at = $4
        where memory_id = any($1) and curation_status = 'active' returning memory_id, crosses_orgs";
    tx.all(sql, &[&column(ids, |id| id.0), &status.as_str(), &reason, &now], updated).await
}

/// Makes a memory private, and transfers it to `owner`.
pub async fn confine(
    tx: &TenantTx,
    id: MemoryId,
    owner: &Principal,
    owner_name: &str,
    now: Timestamp,
) -> Result<Vec<Change>> {
    let sql = "update memories m set visibility = 'private', access_list = '{}', crosses_orgs = false, agent_id = $2, author_name = $3,
            updated_at = $4, listing_terms = '{}'
        from (select crosses_orgs from memories where memory_id = $1) old where memory_id = $1 returning memory_id, old.crosses_orgs";
    tx.all(sql, &[&id.0, &owner.agent.0, &owner_name, &now], updated).await
}

pub async fn save_attributes(tx: &TenantTx, id: MemoryId, attributes: &Attributes) -> Result<Vec<Change>> {
    tx.all(
        "update memories set traits = $2 where memory_id = $1 returning memory_id, crosses_orgs",
        &[&id.0, &Json(attributes)],
        updated,
    )
    .await
}

/// Saves the new wording of the memory's claims, which keep their ids and positions.
pub async fn reword(tx: &TenantTx, memory: &Memory) -> Result<()> {
    tx.run("delete from mentions where memory_id = $1", &[&memory.id.0]).await?;
    let sql = "with reworded as (
            update claims c set statement = new.statement, entities = new.entities, fact_key = new.fact_key, context = new.context
            from unnest($2::text[], $3::jsonb[], $4::bigint[], $5::text[])
                with ordinality as new (statement, entities, fact_key, context, number)
            where memory_id = $1 and position = number - 1 returning org_id, position, c.entities)
        insert into mentions (org_id, memory_id, position, alias_key, crosses_orgs)
        select org_id, $1, position, entity ->> 'key', (select crosses_orgs from memories where memory_id = $1)
        from reworded, jsonb_array_elements(entities) entity";
    let claims = &memory.claims;
    tx.run(
        sql,
        &[
            &memory.id.0,
            &column(claims, |it| &it.statement),
            &column(claims, |it| Json(&it.entities)),
            &column(claims, |it| it.fact_key),
            &column(claims, |it| &it.context),
        ],
    )
    .await
}
