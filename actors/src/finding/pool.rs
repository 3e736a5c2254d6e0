//! Answers without a view, in bounded memory. A small view is built for the one question, from what Meilisearch proposes
//! and from the part of the log that it has not read: all of the log, when it is away. The same ranker scores that.

use std::collections::HashSet;

use cg_domain::{Result, ids::MemoryId, memory::Indexable};
use cg_search::{
    meili::Proposed,
    view::{Document, Findings, View},
};
use cg_sql::{logs::ChangeKind, memories};

use super::{
    Quest,
    log::{self, PAGE_ENTRIES, read_log},
};
use crate::Service;

/// Past either, the pool keeps only its best.
const POOL_MEMORIES_MAX: usize = 2_000;
const POOL_BYTES_MAX: usize = 16 << 20;
const KEPT_MIN: usize = 200;
/// Each so-manyth memory stays too, however badly it matches, so that the pool's statistics are not the best's alone.
const BACKGROUND_STRIDE: usize = 8;
/// The newest entries are always read, so that the latest memories can be found by meaning alone.
const RECENT_ENTRIES: i64 = 100;
const WITH_NEIGHBOURS: usize = 30;

struct Pool {
    quest: Quest,
    view: View,
}

impl Pool {
    fn add(mut self, memories: Vec<Indexable>) -> Self {
        for memory in memories {
            let is_new = !self.view.contains(memory.id);
            self.view.upsert(Document::new(memory, is_new));
        }
        if self.view.ids().len() > POOL_MEMORIES_MAX || self.view.bytes() > POOL_BYTES_MAX {
            let Findings { proposals, withheld, .. } = self.quest.put_to(&self.view, self.quest.count.max(KEPT_MIN));
            let best: HashSet<_> = proposals.into_iter().map(|proposal| proposal.memory).chain(withheld).collect();
            let mut rest: Vec<_> = self.view.ids().filter(|id| !best.contains(id)).collect();
            rest.sort();
            rest.into_iter()
                .enumerate()
                .filter(|(at, _)| at % BACKGROUND_STRIDE > 0)
                .for_each(|(_, id)| self.view.remove(id));
        }
        self
    }
}

impl Service {
    pub(super) async fn find_in_pool(&self, quest: Quest) -> Result<Findings> {
        let Quest { source, head, reach, inquiry, embedder, .. } = quest.clone();
        let (model, width) = embedder.as_deref().map_or(("", 0), |embedder| (embedder.id(), embedder.width()));
        let mut proposed = Proposed::default();
        if let Some(meili) = &self.meili {
            let answer = meili.propose(&source, quest.of_peers, &reach, &inquiry.question, &inquiry.narrowing).await;
            proposed = answer
                .inspect_err(|error| tracing::debug!("going on without Meilisearch: {error}"))
                .unwrap_or_default();
        }
        let mut pool = Pool { quest, view: View::new(width) };
        let mut after = proposed.cursor.min(head - RECENT_ENTRIES).max(0);
        while after < head {
            let through = head.min(after + PAGE_ENTRIES);
            let touched = read_log(&self.db, &source, (after, through), model, |entry| {
                entry.kind != ChangeKind::Embedded || head - entry.seq < RECENT_ENTRIES
            })
            .await?;
            (pool, after) = (self.add_readable(pool, touched.present).await?, through);
        }
        pool = self.add_missing(pool, proposed.memories, model).await?;

        let best = move || {
            (
                pool.quest.put_to(&pool.view, WITH_NEIGHBOURS).proposals.iter().map(|it| it.memory).collect::<Vec<_>>(),
                pool,
            )
        };
        let (best, pool) = self.compute.run(best).await?;
        let neighbours = memories::neighbours(&self.db.reader(&reach.reader).await?, &reach, &best).await?;
        let pool = self.add_missing(pool, neighbours, model).await?;
        self.compute.run(move || pool.quest.put_to(&pool.view, pool.quest.count)).await
    }

    async fn add_missing(&self, pool: Pool, mut ids: Vec<MemoryId>, model: &str) -> Result<Pool> {
        ids.retain(|id| !pool.view.contains(*id));
        let source = &pool.quest.source;
        let loaded = log::load(&log::connect(&self.db, source).await?, source, &ids, model).await?;
        self.add_readable(pool, loaded).await
    }

    /// What the reader may not see must not even decide when the pool is thinned.
    async fn add_readable(&self, pool: Pool, mut memories: Vec<Indexable>) -> Result<Pool> {
        memories.retain(|memory| pool.quest.access(&memory.standing, false) != cg_domain::access::Access::Denied);
        if memories.is_empty() { Ok(pool) } else { self.compute.run(move || pool.add(memories)).await }
    }
}
