//! Gives stored memories their vectors. It follows each tenant's change log with a cursor named after the model, so a
//! new model starts from the beginning.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use cg_actors::{
    compute,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::ids::{MemoryId, OrgId},
    memories::Embedding,
    text::passages,
};
use cg_search::embedding::{Embedder, Endpoint, Outage};
use cg_sql::{
    db::logs,
    recall::embeddings::{self, UnembeddedMemory},
};

use super::index_access;
use crate::{Service, scheduler::Step};

const BATCH_MEMORIES_MAX: i64 = 128;
/// After this long, a batch starts no further memory, so that an import does not delay other tenants.
const TIME_SLICE: Duration = Duration::from_millis(400);
const THREADS_MAX: usize = 4;
/// With an endpoint, a turn takes no further memory once it has this many passages.
const TURN_PASSAGES_MAX: usize = 128;

/// The orgs that have memories to embed, each with its cursor and the model that the cursor belongs to.
pub(super) async fn due(service: &Service) -> Result<Vec<(OrgId, (i64, Arc<Embedder>))>> {
    let Some(embedder) = index_access::embedder(service) else { return Ok(Vec::new()) };
    if let Some(problem) = embedder.endpoint().and_then(Endpoint::new_problem) {
        tracing::warn!("recall by meaning must wait: {problem}");
    }
    if embedder.endpoint().is_some_and(Endpoint::is_paused) {
        return Ok(Vec::new());
    }
    let system = service.background_db.system().await?;
    // What an endpoint refused may pass now. A local model would only fail again.
    let has_retried = &service.recall.embedding_model.has_retried_set_aside;
    if embedder.endpoint().is_some() && !has_retried.load(Relaxed) {
        embeddings::retry_set_aside(&system, embedder.id()).await?;
        has_retried.store(true, Relaxed);
    }
    let behind = logs::unread_stores(&system, embedder.id()).await?;
    Ok(behind.into_iter().map(|(org, cursor)| (org, (cursor, Arc::clone(&embedder)))).collect())
}

pub(super) async fn take_turn(
    service: &Service,
    org: &OrgId,
    (cursor, embedder): (i64, Arc<Embedder>),
) -> Result<Step> {
    // Another org's turn may have paused it since this one was listed.
    if embedder.endpoint().is_some_and(Endpoint::is_paused) {
        return Ok(Step::Done);
    }
    let conn = service.background_db.tenant(org).await?;
    let (last_store, unread) =
        embeddings::unread(&conn, org, embedder.id(), embedder.has_word_vectors(), cursor, BATCH_MEMORIES_MAX).await?;
    drop(conn);
    let commits = &service.commits;
    commits.wait_out_a_burst(&commits.unembedded, unread.len()).await;
    let shared = Arc::clone(&embedder);
    let vectors = compute::in_background(move || embed(&shared, &unread, cursor, last_store)).await?;
    if vectors.through == cursor {
        return Err(Code::Unavailable.because("no vector could be made"));
    }
    let was_paid_for = !vectors.vectors.is_empty();
    let saved = service.tenants.write(org, vectors).await;
    if let Some(endpoint) = embedder.endpoint().filter(|_| was_paid_for) {
        match &saved {
            Ok(()) => endpoint.reset_delay(),
            // The next try pays for these vectors again.
            Err(error) => endpoint.pause(format!("vectors could not be saved: {error}")),
        }
    }
    saved.map(|()| Step::More)
}

/// The outcomes for the first few of `unread` that have a text, each with its position.
type Outcomes = Vec<(usize, anyhow::Result<Embedding>)>;

/// Returns how many of `unread` it took on, with their outcomes.
fn embed_locally(embedder: &Embedder, unread: &[UnembeddedMemory]) -> (usize, Outcomes) {
    let next = AtomicUsize::new(0);
    let deadline = Instant::now() + TIME_SLICE;
    let work = || {
        let mut done = Vec::new();
        while let index = next.fetch_add(1, Relaxed)
            && let Some(UnembeddedMemory { content, .. }) = unread.get(index)
        {
            done.extend(content.as_deref().map(|content| (index, embedder.embed_memory(content))));
            if Instant::now() > deadline {
                break;
            }
        }
        done
    };
    let threads = compute::cores().min(THREADS_MAX).min(unread.len());
    let outcomes = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap_or_default()).collect()
    });
    (next.into_inner(), outcomes)
}

/// Like `embed_locally`, but the memories share requests.
fn embed_remotely(embedder: &Embedder, unread: &[UnembeddedMemory]) -> (usize, Outcomes) {
    let mut taken = 0;
    let mut passage_count = 0;
    let mut positions = Vec::new();
    let mut texts = Vec::new();
    while passage_count < TURN_PASSAGES_MAX
        && let Some(UnembeddedMemory { content, .. }) = unread.get(taken)
    {
        if let Some(content) = content {
            passage_count += passages::ranges(content).len();
            positions.push(taken);
            texts.push(content.as_str());
        }
        taken += 1;
    }
    (taken, positions.into_iter().zip(embedder.embed_memories(&texts)).collect())
}

fn embed(embedder: &Embedder, unread: &[UnembeddedMemory], cursor: i64, last_store: i64) -> SaveVectors {
    let (mut finished, outcomes) =
        if embedder.endpoint().is_some() { embed_remotely(embedder, unread) } else { embed_locally(embedder, unread) };
    let mut vectors = Vec::new();
    let mut set_aside = 0;
    for (index, outcome) in outcomes {
        let Some(UnembeddedMemory { memory, .. }) = unread.get(index) else { continue };
        match outcome {
            Ok(embedding) => vectors.push((*memory, embedding)),
            Err(error) if error.is::<Outage>() => finished = finished.min(index),
            Err(error) => {
                tracing::warn!("{memory} is set aside, and can be found by its words only: {error}");
                set_aside += 1;
            }
        }
    }
    // If nothing is unread, the remaining entries were of deleted memories, and have been compacted away.
    let start = if unread.is_empty() { last_store } else { cursor };
    let through = unread.iter().take(finished).next_back().map_or(start, |last| last.seq);
    SaveVectors { model: embedder.id().to_owned(), vectors, after: cursor, through, set_aside }
}

struct SaveVectors {
    model: String,
    vectors: Vec<(MemoryId, Embedding)>,
    after: i64,
    through: i64,
    set_aside: i64,
}

impl Write for SaveVectors {
    type Output = ();
    /// The cursor must pass the memories that were erased.
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        unit.log(embeddings::insert(&unit.tx, &self.model, &self.vectors).await?);
        embeddings::advance(&unit.tx, &self.model, self.after, self.through, self.set_aside).await
    }
}
