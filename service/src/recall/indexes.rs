//! Loads memory indexes on demand, brings each up to its log's head before it answers, and evicts the least recently
//! used.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::SeqCst},
    },
    time::Instant,
};

use cg_actors::compute::{self, Compute};
use cg_domain::{
    Result,
    core::{ids::OrgId, user::Users},
};
use cg_search::{
    Partition,
    embedding::Embedder,
    index::{Document, MemoryIndex},
};
use cg_sql::Db;
use futures_util::try_join;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Semaphore;

use super::log_reader::{ChangedMemories, LogPosition};

/// If Meilisearch can answer meanwhile, a request waits for an index that is at most this many entries behind.
const WAITED_ENTRIES_MAX: i64 = 4_000;
/// Counted for every index, so that questions for users with no memories cannot fill the node.
const EMPTY_INDEX_BYTES: usize = 16 << 10;
/// An index cannot be evicted while it loads, so only this many for each core load at once.
const LOADS_PER_CORE: usize = 4;

/// A memory index with its position in the log that it follows.
pub struct FollowingIndex {
    pub index: RwLock<MemoryIndex>,
    /// The id of the model whose vectors it holds.
    model: String,
    width: usize,
    cursor: AtomicI64,
    bytes: AtomicUsize,
    /// Set if the index outgrew the whole memory budget and was emptied. It is loaded again once it has been evicted.
    is_too_large: AtomicBool,
    catching_up: Arc<tokio::sync::Mutex<LogPosition>>,
}

#[derive(Clone)]
pub struct MemoryIndexes {
    held: Arc<Mutex<HashMap<Partition, CachedIndex>>>,
    bytes_max: usize,
    /// Whether Meilisearch can answer in place of an index. Without it, an index is loaded however large it is.
    has_meili: bool,
    loads: Arc<Semaphore>,
    compute: Compute,
    background_db: Db,
    /// Indexes are warmed on this runtime, so that their connections outlive the threads that serve requests.
    background: tokio::runtime::Handle,
}

struct CachedIndex {
    follower: Arc<FollowingIndex>,
    last_used: Instant,
}

impl MemoryIndexes {
    pub fn new(background_db: Db, compute: Compute, bytes_max: usize, has_meili: bool) -> Self {
        Self {
            held: Arc::default(),
            bytes_max,
            has_meili,
            loads: Arc::new(Semaphore::new(LOADS_PER_CORE * compute::cores())),
            compute,
            background_db,
            background: tokio::runtime::Handle::current(),
        }
    }

    /// An index that has every change up to `head`, with the vectors of `embedder` and of no other model. `None` if
    /// indexes are off, or this one is too large or still warming.
    pub async fn ready(
        &self,
        db: &Db,
        partition: &Partition,
        head: i64,
        embedder: Option<&Embedder>,
    ) -> Result<Option<Arc<FollowingIndex>>> {
        if self.bytes_max == 0 {
            return Ok(None);
        }
        let follower = self.follower(partition, embedder);
        // Few of the log's entries are any one user's, so the distance says nothing of how long the wait is.
        let is_far_behind = partition.users.id().is_none() && head - follower.cursor.load(SeqCst) > WAITED_ENTRIES_MAX;
        if self.has_meili && is_far_behind {
            if !follower.is_too_large.load(SeqCst) && follower.catching_up.try_lock().is_ok() {
                let indexes = self.clone();
                let partition = partition.clone();
                self.background
                    .spawn(async move { indexes.catch_up(&indexes.background_db, &partition, &follower, head).await });
            }
            return Ok(None);
        }
        if follower.cursor.load(SeqCst) < head {
            self.catch_up(db, partition, &follower, head).await?;
        }
        Ok((!follower.is_too_large.load(SeqCst)).then_some(follower))
    }

    /// Whether this index is in memory and has not reached `head`.
    pub fn is_behind(&self, partition: &Partition, head: i64) -> bool {
        self.held.lock().get(partition).is_some_and(|CachedIndex { follower, .. }| {
            follower.cursor.load(SeqCst) < head && !follower.is_too_large.load(SeqCst)
        })
    }

    /// How many indexes are in memory, and their total bytes.
    pub fn held(&self) -> (usize, usize) {
        let all = self.held.lock();
        (all.len(), all.values().map(|held| held.follower.bytes.load(SeqCst)).sum())
    }

    /// Drops the org's indexes of these users.
    pub fn forget(&self, org: &OrgId, users: &Users) {
        self.held.lock().retain(|it, _| it.source.org() != Some(org) || !users.includes(&it.users));
    }

    fn follower(&self, partition: &Partition, embedder: Option<&Embedder>) -> Arc<FollowingIndex> {
        let (model, width) = embedder.map_or(("", 0), |embedder| (embedder.id(), embedder.width()));
        let mut all = self.held.lock();
        if let Some(held) = all.get_mut(partition).filter(|held| held.follower.model == model) {
            held.last_used = Instant::now();
            return Arc::clone(&held.follower);
        }
        let follower = Arc::new(FollowingIndex::new(model, width, false));
        all.insert(partition.clone(), CachedIndex { follower: Arc::clone(&follower), last_used: Instant::now() });
        follower
    }

    async fn catch_up(&self, db: &Db, partition: &Partition, follower: &Arc<FollowingIndex>, head: i64) -> Result<()> {
        let mut guard = Arc::clone(&follower.catching_up).lock_owned().await;
        if follower.is_too_large.load(SeqCst) {
            return Ok(());
        }
        let _loading = if guard.seq().is_none() { self.loads.acquire().await.ok() } else { None };
        // Each memory is read as it is now, which is later than `head`, so once is enough.
        let mut loaded = HashSet::new();
        let mut read = async |from: LogPosition| {
            from.read(db, partition, head, &follower.model, |entry| loaded.insert(entry.memory)).await
        };
        let mut next = read(guard.clone()).await?;
        while let Some((touched, position)) = next.filter(|_| !follower.is_too_large.load(SeqCst)) {
            if let Some(seq) = position.seq().filter(|seq| *seq >= head && guard.seq().is_some() && touched.is_empty())
            {
                // In a busy org, most reads find only other users' changes.
                follower.cursor.store(seq, SeqCst);
                *guard = position;
                break;
            }
            // The lock guard moves into the work, which outlives a request that is dropped.
            let working = Arc::clone(follower);
            let following = read(position.clone());
            let apply = move || {
                working.apply(touched, &position);
                *guard = position;
                guard
            };
            (guard, next) = try_join!(self.compute.run(apply), following)?;
            if self.has_meili && follower.bytes.load(SeqCst) > self.bytes_max {
                // Running searches keep this index, and it is freed when they end.
                follower.is_too_large.store(true, SeqCst);
                let marker = Arc::new(FollowingIndex::new(&follower.model, follower.width, true));
                self.held.lock().insert(partition.clone(), CachedIndex { follower: marker, last_used: Instant::now() });
            }
            self.evict();
        }
        Ok(())
    }

    /// Evicts the least recently used indexes until the rest fit. An index in use stays.
    fn evict(&self) {
        let mut all = self.held.lock();
        let mut bytes: usize = all.values().map(|held| held.follower.bytes.load(SeqCst)).sum();
        if bytes <= self.bytes_max {
            return;
        }
        let unused = all.iter().filter(|(_, held)| Arc::strong_count(&held.follower) == 1);
        let mut unused: Vec<_> = unused.map(|(partition, held)| (held.last_used, partition.clone())).collect();
        unused.sort_by_key(|(last_used, _)| std::cmp::Reverse(*last_used));
        while bytes > self.bytes_max
            && let Some((_, partition)) = unused.pop()
        {
            bytes -= all.remove(&partition).map_or(0, |held| held.follower.bytes.load(SeqCst)).min(bytes);
        }
    }
}

impl FollowingIndex {
    fn new(model: &str, width: usize, is_too_large: bool) -> Self {
        let (cursor, bytes, catching_up) = Default::default();
        Self {
            index: MemoryIndex::new(width).into(),
            model: model.into(),
            width,
            cursor,
            bytes,
            is_too_large: is_too_large.into(),
            catching_up,
        }
    }

    fn apply(&self, ChangedMemories { present, gone }: ChangedMemories, position: &LogPosition) {
        let document = |memory: cg_domain::memories::Indexable| {
            let is_new = !self.index.read().holds_text(memory.id, &memory.content);
            Document::new(memory, is_new)
        };
        let documents: Vec<_> = present.into_iter().map(document).collect();
        let mut index = self.index.write();
        if let LogPosition::Listing { memories, done: 0, .. } = position {
            let dead = index.ids().filter(|id| memories.binary_search_by_key(id, |it| it.id).is_err());
            Vec::from_iter(dead).into_iter().for_each(|id| index.remove(id));
        }
        gone.into_iter().for_each(|id| index.remove(id));
        documents.into_iter().for_each(|document| index.upsert(document));
        if self.cursor.load(SeqCst) == 0 && position.seq().is_some() {
            index.shrink_to_fit();
        }
        self.bytes.store(index.bytes() + EMPTY_INDEX_BYTES, SeqCst);
        self.cursor.store(position.seq().unwrap_or(0), SeqCst);
    }
}
