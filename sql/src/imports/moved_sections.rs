//! Finds sections by their text, in whichever file and under whichever heading.

use std::collections::HashSet;

use cg_domain::{
    Result,
    access::{policy::Policy, scope::Scope},
    core::{ids::MemoryId, principal::Principal, time::Timestamp},
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

/// Those of `digests` whose sections the importer has hidden, archived or edited.
pub async fn withdrawn_among(
    conn: &Conn,
    importer: &Principal,
    scope: &Scope,
    digests: &[i64],
) -> Result<HashSet<i64>> {
    let sql = "select digest from unnest($1::bigint[]) digest where exists (
        select from (select * from memories where section_digest = digest offset 0) m
        where agent_id = $2 and user_id = $3 and scope = $4 and curation_status <> 'active' and import_key is not null)";
    let params: crate::db::connection::Params<'_> =
        &[&digests, &importer.agent.0, &importer.users.stored(), &scope.as_str()];
    Ok(conn.all(sql, params, |row| row.get("digest")).await?.into_iter().collect())
}

/// A section that has left one place and appeared in another.
#[derive(Debug, Clone)]
pub struct MovedSection {
    pub old: MemoryId,
    pub new: MemoryId,
    pub policy: Policy,
    pub description: String,
}

/// The shared sections that have both left and appeared `since`, among those with `digests` and those of `retired`.
/// The new one's readers have never been set.
pub async fn awaiting_readers(
    conn: &Conn,
    importer: &Principal,
    digests: &[i64],
    retired: &[MemoryId],
    since: Timestamp,
) -> Result<Vec<MovedSection>> {
    let sql = "select old.memory_id as old, new.memory_id as new, old.price, old.description,
            old.traits #>> '{readers_before,0}' as visibility,
            array(select jsonb_array_elements_text(old.traits #> '{readers_before,1}')) as access_list
        from (select unnest($1::bigint[]) union select section_digest from memories where memory_id = any($2)) wanted (digest),
            lateral (select * from (select * from memories where section_digest = digest offset 0) m
                where agent_id = $3 and user_id = $4 and traits ? 'readers_before' and curation_status <> 'active'
                    and curated_at >= $5
                order by curated_at desc limit 1) old,
            lateral (select * from (select * from memories where section_digest = digest offset 0) m
                where agent_id = $3 and user_id = $4 and scope = old.scope and curation_status = 'active'
                    and visibility = 'private' and replaces is null and updated_at = created_at
                    and created_at >= $5 and created_at > old.created_at
                order by created_at desc limit 1) new";
    let moved = |row: &Row| {
        Ok(MovedSection {
            old: row.id("old")?,
            new: row.id("new")?,
            policy: row.policy(["visibility", "access_list", "price"])?,
            description: row.get("description")?,
        })
    };
    let retired = column(retired, |id| id.0);
    conn.all(sql, &[&digests, &retired, &importer.agent.0, &importer.users.stored(), &since], moved).await
}

/// So that a section's readers pass to one successor alone.
pub async fn forget_readers(tx: &TenantTx, old: MemoryId) -> Result<()> {
    let sql = "update memories set traits = traits - 'readers_before' where memory_id = $1 and org_id = $2";
    tx.run(sql, &[&old.0, &tx.org().as_str()]).await
}
