//! What memories cost to load, so that work can be split into bounded batches before it starts.

use std::collections::HashMap;

use cg_domain::{
    Result,
    core::{
        ids::{MemoryId, OrgId},
        time::Timestamp,
        user::Users,
    },
};
use uuid::Uuid;

use crate::{
    Conn,
    db::row::{Row, column},
};

const LISTED_AT_ONCE: i64 = 20_000;

#[derive(Debug, Clone, Copy)]
pub struct MemoryCost {
    pub id: MemoryId,
    pub cost: usize,
}

fn memory_cost(row: &Row) -> Result<MemoryCost> {
    Ok(MemoryCost { id: row.id("memory_id")?, cost: row.get::<i32>("cost")? as usize })
}

/// The costs of the memories that exist, in the order of `ids` and without duplicates.
pub async fn of(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<MemoryCost>> {
    let sql = "select memory_id, cost from memories where memory_id = any($1)";
    let found = conn.all(sql, &[&column(ids, |id| id.0)], memory_cost).await?;
    let mut found = HashMap::<_, _>::from_iter(found.into_iter().map(|it| (it.id, it)));
    Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
}

/// The longest prefix of `memories` that fits in `cost_max`, but at least one memory.
pub fn affordable(memories: &[MemoryCost], cost_max: usize) -> Vec<MemoryId> {
    let mut spent = 0;
    let fits = |(place, it): &(usize, &MemoryCost)| {
        spent += it.cost;
        *place == 0 || spent <= cost_max
    };
    memories.iter().enumerate().take_while(fits).map(|(_, it)| it.id).collect()
}

/// The org's memories of these users, or for `None` all memories that cross orgs, oldest first.
pub async fn of_all(conn: &Conn, org: Option<&OrgId>, users: &Users) -> Result<Vec<MemoryCost>> {
    macro_rules! listing {
        ($which:literal) => {
            concat!(
                "select memory_id, cost, updated_at from memories where ",
                $which,
                " and (updated_at, memory_id) > ($2, $3) order by updated_at, memory_id limit $4"
            )
        };
    }
    let sql = match (org, users) {
        (None, _) => {
            listing!("$1::text is null and $5::text is not null and crosses_orgs and updated_at > '-infinity'")
        }
        (_, Users::All) => listing!("org_id = $1 and $5::text is not null and updated_at > '-infinity'"),
        _ => listing!("org_id = $1 and user_id = $5 and cost > -1"),
    };
    let mut all = Vec::new();
    let mut after = Some((Timestamp::from_timestamp(-1 << 37, 0).unwrap_or_default(), Uuid::nil()));
    while let Some((at, id)) = after {
        let read = |row: &Row| Ok((row.get::<Timestamp>("updated_at")?, memory_cost(row)?));
        let page = conn.all(sql, &[&org.map(OrgId::as_str), &at, &id, &LISTED_AT_ONCE, &users.stored()], read).await?;
        after = page.get(LISTED_AT_ONCE as usize - 1).map(|(at, it)| (*at, it.id.0));
        all.extend(page.into_iter().map(|(_, it)| it));
    }
    all.sort_by_key(|it| it.id);
    // A memory that was updated during the scan appears twice.
    all.dedup_by_key(|it| it.id);
    Ok(all)
}
