//! Reads a tenant's change log or the exchange log as the memories that it touched, as they are now.

use std::sync::Arc;

use cg_domain::{Result, core::ids::MemoryId, memories::Indexable};
use cg_search::{LogSource, Partition};
use cg_sql::{
    Conn, Db,
    db::{
        log_compaction,
        logs::{self, Bounds, LogEntry},
    },
    memories::cost::{self, MemoryCost},
};

const PAGE: Bounds = Bounds { entries: 250, cost: 8 << 20 };

#[derive(Default)]
pub struct ChangedMemories {
    pub present: Vec<Indexable>,
    /// Deleted, or dropped from this log by a change of access or of user.
    pub gone: Vec<MemoryId>,
}

impl ChangedMemories {
    pub fn is_empty(&self) -> bool {
        self.present.is_empty() && self.gone.is_empty()
    }
}

/// The position of a reader that wants the current memories, and not their history.
#[derive(Clone, Default)]
pub enum LogPosition {
    /// The reader has read nothing yet, or may have missed deletions.
    #[default]
    Start,
    /// Partway through the memories that existed at the entry `then`, in order of id.
    Listing {
        memories: Arc<[MemoryCost]>,
        done: usize,
        then: i64,
    },
    After(i64),
}

impl LogPosition {
    /// The entry through which the reader has every change.
    pub fn seq(&self) -> Option<i64> {
        if let Self::After(seq) = self { Some(*seq) } else { None }
    }

    /// The next page, with the vectors of `model`, and the position after it. `None` at `head`.
    pub async fn read(
        &self,
        db: &Db,
        partition: &Partition,
        head: i64,
        model: &str,
        wanted: impl FnMut(&LogEntry) -> bool,
    ) -> Result<Option<(ChangedMemories, Self)>> {
        let Partition { source, users } = partition;
        Ok(Some(match self {
            Self::After(seq) if *seq >= head => return Ok(None),
            Self::After(seq) => {
                let (touched, through) = read_log(db, partition, (*seq, head), PAGE, model, wanted).await?;
                // Checked after the read, since a cut is recorded before any entry is deleted.
                let is_cut = is_before_cut(db, source, *seq, head).await?;
                (touched, if is_cut { Self::Start } else { Self::After(through) })
            }
            Self::Start => {
                let memories = cost::of_all(&connect_to_log(db, source).await?, source.org(), users).await?.into();
                (ChangedMemories::default(), Self::Listing { memories, done: 0, then: head })
            }
            Self::Listing { memories, done, then } => {
                let mut ids = cost::affordable(memories.get(*done..).unwrap_or_default(), PAGE.cost);
                ids.truncate(PAGE.entries as usize);
                let done = done + ids.len();
                let touched = touched(&connect_to_log(db, source).await?, partition, ids, model).await?;
                let rest = Self::Listing { memories: Arc::clone(memories), done, then: *then };
                (touched, if done < memories.len() { rest } else { Self::After(*then) })
            }
        }))
    }
}

/// Whether deletions that came after the entry `seq` may have been compacted away.
pub(crate) async fn is_before_cut(db: &Db, source: &LogSource, seq: i64, head: i64) -> Result<bool> {
    let may_be = seq < head - log_compaction::KEPT_ENTRIES;
    Ok(may_be && seq < log_compaction::cut(&connect_to_log(db, source).await?, source.org()).await?)
}

pub(crate) async fn connect_to_log(db: &Db, source: &LogSource) -> Result<Conn> {
    match source {
        LogSource::Tenant(org) => db.tenant(org).await,
        LogSource::Exchange => db.exchange().await,
    }
}

pub(super) async fn load(conn: &Conn, partition: &Partition, ids: &[MemoryId], model: &str) -> Result<Vec<Indexable>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let mut memories = cg_sql::memories::for_index(conn, partition.source.org(), ids, model).await?;
    memories.retain(|memory| partition.users.includes(&memory.access_attrs.owner.users));
    Ok(memories)
}

/// Loads the memories of the next entries that `wanted` accepts, with the vectors of `model`. Also returns the last
/// entry that was read.
pub(super) async fn read_log(
    db: &Db,
    partition: &Partition,
    span: (i64, i64),
    bounds: Bounds,
    model: &str,
    wanted: impl FnMut(&LogEntry) -> bool,
) -> Result<(ChangedMemories, i64)> {
    let conn = connect_to_log(db, &partition.source).await?;
    let (entries, through) = logs::next_of_users(&conn, partition.source.org(), &partition.users, span, bounds).await?;
    let ids = entries.into_iter().filter(|it| !it.kind.is_stream_only()).filter(wanted).map(|entry| entry.memory);
    Ok((touched(&conn, partition, ids.collect(), model).await?, through))
}

async fn touched(conn: &Conn, partition: &Partition, mut ids: Vec<MemoryId>, model: &str) -> Result<ChangedMemories> {
    let present = load(conn, partition, &ids, model).await?;
    ids.retain(|id| present.binary_search_by_key(id, |memory| memory.id).is_err());
    Ok(ChangedMemories { present, gone: ids })
}
