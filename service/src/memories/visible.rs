//! Loads memories from Postgres and applies the access rule. Every read goes through here.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Code, Result,
    core::{ids::MemoryId, limits::READ_COST_MAX, principal::Principal, time::Timestamp},
    memories::VisibleMemory,
};
use cg_sql::{Conn, memories::cost};

/// Up to this many memories are loaded without checking their cost.
const UNCOUNTED_MAX: usize = 32;

pub(crate) type VisibleMemories = HashMap<MemoryId, Arc<VisibleMemory>>;

/// The first of `ids` that fit in `cost_max`.
pub(crate) async fn affordable(conn: &Conn, ids: Vec<MemoryId>, cost_max: usize) -> Result<Vec<MemoryId>> {
    if ids.len() <= UNCOUNTED_MAX {
        return Ok(ids);
    }
    let costs = cost::of(conn, &ids).await?;
    let fitting = cost::affordable(&costs, cost_max);
    Ok(if fitting.len() < costs.len() { fitting } else { ids })
}

/// Loads memories from Postgres and passes them through the access rule. It refuses more than a node should hold.
pub(crate) async fn load_visible(
    conn: &Conn,
    reader: &Principal,
    ids: &[MemoryId],
    now: Timestamp,
) -> Result<VisibleMemories> {
    if ids.len() > UNCOUNTED_MAX && cost::of(conn, ids).await?.iter().map(|it| it.cost).sum::<usize>() > READ_COST_MAX {
        return Err(Code::TooLong.because("these memories are too long to read at once; ask for fewer"));
    }
    load_visible_bounded(conn, reader, ids, now).await
}

/// Like `load_visible`, for memories whose cost the caller has bounded already.
pub(crate) async fn load_visible_bounded(
    conn: &Conn,
    reader: &Principal,
    ids: &[MemoryId],
    now: Timestamp,
) -> Result<VisibleMemories> {
    let loaded = cg_sql::memories::load(conn, ids).await?.into_iter();
    Ok(loaded.filter_map(|(id, memory)| Some((id, Arc::new(memory.visible_to(reader, now)?)))).collect())
}
