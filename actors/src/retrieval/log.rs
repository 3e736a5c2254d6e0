//! Reads a tenant's change log or the exchange log as the memories that it touched, as they are now.

use cg_domain::{Result, ids::MemoryId, memory::Indexable};
use cg_search::Source;
use cg_sql::{Conn, Db, logs, logs::Entry, memories};

pub const PAGE_ENTRIES: i64 = 500;

pub struct Touched {
    pub present: Vec<Indexable>,
    /// Deleted, or no longer of this log.
    pub gone: Vec<MemoryId>,
}

pub async fn connect(db: &Db, source: &Source) -> Result<Conn> {
    match source {
        Source::Tenant(org) => db.tenant(org).await,
        Source::Exchange => db.exchange().await,
    }
}

pub async fn load(conn: &Conn, source: &Source, ids: &[MemoryId], model: &str) -> Result<Vec<Indexable>> {
    if ids.is_empty() { Ok(Vec::new()) } else { memories::for_index(conn, source.org(), ids, model).await }
}

/// The entries after `after` and through `through` that `wanted` picks, with the vectors of `model`.
pub async fn read_log(
    db: &Db,
    source: &Source,
    (after, through): (i64, i64),
    model: &str,
    wanted: impl FnMut(&Entry) -> bool,
) -> Result<Touched> {
    let conn = connect(db, source).await?;
    let entries = logs::entries(&conn, source.org(), after, through).await?;
    let mut gone: Vec<_> =
        entries.into_iter().filter(|it| !it.kind.is_only_news()).filter(wanted).map(|entry| entry.memory).collect();
    let present = load(&conn, source, &gone, model).await?;
    gone.retain(|id| present.binary_search_by_key(id, |memory| memory.id).is_err());
    Ok(Touched { present, gone })
}
