//! Loads views on demand, brings one up to its log's head before it answers, and evicts the least recently used.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicUsize, Ordering::SeqCst},
    },
    time::Instant,
};

use cg_domain::{
    Result,
    ids::{MemoryId, OrgId},
};
use cg_search::{
    embedding::Embedder,
    view::{Analysis, Document, View},
};
use cg_sql::{Db, logs, memories, memories::Indexed};
use parking_lot::{Mutex, RwLock};

use crate::compute::Compute;

const LOG_PAGE_ENTRIES: i64 = 500;

/// Whose log a view follows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Tenant(OrgId),
    Exchange,
}

pub struct Follower {
    pub view: RwLock<View>,
    /// The id of the model whose vectors it holds.
    model: String,
    cursor: AtomicI64,
    bytes: AtomicUsize,
    catching_up: Arc<tokio::sync::Mutex<()>>,
}

pub struct Views {
    held: Mutex<HashMap<Source, (Arc<Follower>, Instant)>>,
    bytes_max: usize,
    compute: Compute,
}

impl Views {
    pub fn new(compute: Compute, bytes_max: usize) -> Self {
        Self { held: Mutex::default(), bytes_max, compute }
    }

    /// A view that has every change up to `head`, with the vectors of `embedder` and of no other model.
    pub async fn at(&self, db: &Db, source: Source, head: i64, embedder: Option<&Embedder>) -> Result<Arc<Follower>> {
        let follower = self.follower(&source, embedder);
        if follower.cursor.load(SeqCst) < head {
            self.catch_up(db, &source, &follower, head).await?;
            self.evict();
        }
        Ok(follower)
    }

    /// Whether this view is in memory, and has not reached `head`.
    pub fn is_behind(&self, source: &Source, head: i64) -> bool {
        self.held.lock().get(source).is_some_and(|(follower, _)| follower.cursor.load(SeqCst) < head)
    }

    fn follower(&self, source: &Source, embedder: Option<&Embedder>) -> Arc<Follower> {
        let (model, width) = embedder.map_or(("", 0), |embedder| (embedder.id(), embedder.width()));
        let mut held = self.held.lock();
        if let Some((follower, last_used)) = held.get_mut(source).filter(|(follower, _)| follower.model == model) {
            *last_used = Instant::now();
            return Arc::clone(follower);
        }
        let (cursor, bytes, catching_up) = Default::default();
        let follower =
            Arc::new(Follower { view: View::new(width).into(), model: model.into(), cursor, bytes, catching_up });
        if self.bytes_max > 0 {
            held.insert(source.clone(), (Arc::clone(&follower), Instant::now()));
        }
        follower
    }

    async fn catch_up(&self, db: &Db, source: &Source, follower: &Arc<Follower>, head: i64) -> Result<()> {
        let mut turn = Arc::clone(&follower.catching_up).lock_owned().await;
        // Each memory is read as it is now, which is later than `head`, so once is enough.
        let mut loaded = HashSet::new();
        while let after = follower.cursor.load(SeqCst)
            && after < head
        {
            let through = head.min(after + LOG_PAGE_ENTRIES);
            let (conn, org) = match source {
                Source::Tenant(org) => (db.tenant(org).await?, Some(org)),
                Source::Exchange => (db.exchange().await?, None),
            };
            let entries = match org {
                Some(org) => logs::changes(&conn, org, after, through).await?,
                None => logs::exchanges(&conn, after, through).await?,
            };
            let changed: Vec<_> = entries.iter().map(|entry| entry.memory).filter(|&id| loaded.insert(id)).collect();
            let present = memories::for_index(&conn, org, &changed, &follower.model).await?;
            drop(conn);
            // The turn goes with the work, which outlives a request that is dropped.
            let follower = Arc::clone(follower);
            let apply = move || {
                follower.apply(&changed, present, through);
                turn
            };
            turn = self.compute.run(apply).await?;
        }
        Ok(())
    }

    /// A view in use stays, so a tenant larger than the whole allowance is still served from memory.
    fn evict(&self) {
        let mut held = self.held.lock();
        let mut bytes: usize = held.values().map(|(follower, _)| follower.bytes.load(SeqCst)).sum();
        if bytes <= self.bytes_max {
            return;
        }
        let unused = held.iter().filter(|(_, (follower, _))| Arc::strong_count(follower) == 1);
        let mut unused: Vec<_> = unused.map(|(source, (_, last_used))| (*last_used, source.clone())).collect();
        unused.sort_by_key(|(last_used, _)| std::cmp::Reverse(*last_used));
        while bytes > self.bytes_max
            && let Some((_, source)) = unused.pop()
        {
            bytes -= held.remove(&source).map_or(0, |(follower, _)| follower.bytes.load(SeqCst)).min(bytes);
        }
    }
}

impl Follower {
    fn apply(&self, changed: &[MemoryId], present: Vec<Indexed>, through: i64) {
        let still_there: HashSet<_> = present.iter().map(|memory| memory.id).collect();
        let document = |Indexed { id, standing, content, claim_count, expires_at, vectors }| {
            let is_new = !self.view.read().contains(id);
            Document {
                id,
                standing,
                expires_at,
                claim_count,
                vectors,
                analysis: is_new.then(|| Analysis::of(&content)),
            }
        };
        let documents: Vec<_> = present.into_iter().map(document).collect();
        let mut view = self.view.write();
        changed.iter().filter(|id| !still_there.contains(id)).for_each(|&id| view.remove(id));
        documents.into_iter().for_each(|document| view.upsert(document));
        self.bytes.store(view.bytes(), SeqCst);
        self.cursor.store(through, SeqCst);
    }
}
