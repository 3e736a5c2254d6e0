//! Answers when the org's index is not in memory. A temporary index is built for the one query, from what Meilisearch
//! proposes and the part of the log that it has not read (the whole log, if it is down). The same ranker scores it.

use std::collections::HashSet;

use cg_domain::{Result, core::ids::MemoryId, memories::Indexable};
use cg_search::{
    index::{Document, MemoryIndex, SearchResults},
    meili::Proposed,
};
use cg_sql::db::logs::{ChangeKind, LogEntry};

use super::{
    log_reader::{self, LogPosition},
    retrieval::SearchRequest,
};
use crate::Service;

/// Past either limit, the fallback index is thinned to its best matches.
const FALLBACK_MEMORIES_MAX: usize = 2_000;
const FALLBACK_BYTES_MAX: usize = 16 << 20;
const KEPT_MIN: usize = 200;
/// One in this many of the other memories stays too, so that term statistics do not come from the best matches alone.
const BACKGROUND_STRIDE: usize = 8;
/// The newest entries are always read, so that the latest memories can be found by meaning alone.
const RECENT_ENTRIES: i64 = 100;
const WITH_NEIGHBOURS: usize = 30;

struct FallbackIndex {
    request: SearchRequest,
    index: MemoryIndex,
}

impl FallbackIndex {
    fn add(mut self, memories: Vec<Indexable>) -> Self {
        for memory in memories {
            let is_new = !self.index.contains(memory.id);
            self.index.upsert(Document::new(memory, is_new));
        }
        if self.index.ids().len() > FALLBACK_MEMORIES_MAX || self.index.bytes() > FALLBACK_BYTES_MAX {
            let SearchResults { proposals, withheld, .. } =
                self.request.search(&self.index, self.request.count.max(KEPT_MIN));
            let best: HashSet<_> = proposals.into_iter().chain(withheld).map(|proposal| proposal.memory).collect();
            let mut rest: Vec<_> = self.index.ids().filter(|id| !best.contains(id)).collect();
            rest.sort();
            rest.into_iter()
                .enumerate()
                .filter(|(at, _)| at % BACKGROUND_STRIDE > 0)
                .for_each(|(_, id)| self.index.remove(id));
        }
        self
    }
}

pub(super) async fn find_in_fallback(service: &Service, request: SearchRequest) -> Result<SearchResults> {
    let SearchRequest { partition, head, read_context, query, embedder, .. } = request.clone();
    let (model, width) = embedder.as_deref().map_or(("", 0), |embedder| (embedder.id(), embedder.width()));
    let mut proposed = Proposed::default();
    // One user's memories are few enough to read whole, and so can all be matched by meaning.
    if let Some(meili) = service.recall.meili.as_ref().filter(|_| partition.users.id().is_none()) {
        let answer = meili.propose(&partition, request.of_peers, &read_context, &query.question, &query.filter).await;
        proposed =
            answer.inspect_err(|error| tracing::debug!("going on without Meilisearch: {error}")).unwrap_or_default();
    }
    let mut fallback = FallbackIndex { request, index: MemoryIndex::new(width) };
    let after = proposed.cursor.min(head - RECENT_ENTRIES);
    let mut position = if after > 0 { LogPosition::After(after) } else { LogPosition::Start };
    let is_wanted = |entry: &LogEntry| entry.kind != ChangeKind::Embedded || head - entry.seq < RECENT_ENTRIES;
    while let Some((touched, next)) = position.read(&service.db, &partition, head, model, is_wanted).await? {
        fallback = add_readable(service, fallback, touched.present).await?;
        position = next;
    }
    fallback = add_missing(service, fallback, proposed.memories, model).await?;

    let best = move || {
        let proposals = fallback.request.search(&fallback.index, WITH_NEIGHBOURS).proposals;
        (Vec::from_iter(proposals.iter().map(|it| it.memory)), fallback)
    };
    let (best, fallback) = service.compute.run(best).await?;
    let neighbours =
        cg_sql::memories::neighbours(&service.db.reader(&read_context.reader).await?, &read_context, &best).await?;
    let fallback = add_missing(service, fallback, neighbours, model).await?;
    service.compute.run(move || fallback.request.search(&fallback.index, fallback.request.count)).await
}

async fn add_missing(
    service: &Service,
    fallback: FallbackIndex,
    mut ids: Vec<MemoryId>,
    model: &str,
) -> Result<FallbackIndex> {
    ids.retain(|id| !fallback.index.contains(*id));
    let partition = &fallback.request.partition;
    let conn = log_reader::connect_to_log(&service.db, &partition.source).await?;
    let loaded = log_reader::load(&conn, partition, &ids, model).await?;
    drop(conn);
    add_readable(service, fallback, loaded).await
}

/// What the reader may not see must not even decide when the fallback index is thinned.
async fn add_readable(
    service: &Service,
    fallback: FallbackIndex,
    mut memories: Vec<Indexable>,
) -> Result<FallbackIndex> {
    memories.retain(|memory| fallback.request.access(&memory.access_attrs, false) != cg_domain::access::Access::Denied);
    if memories.is_empty() { Ok(fallback) } else { service.compute.run(move || fallback.add(memories)).await }
}
