//! Gives stored memories their vectors. It follows each tenant's change log with a cursor named after the model, so a
//! new model starts from the beginning.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use cg_domain::{
    Code, Result,
    ids::{MemoryId, OrgId},
    memory::Embedding,
};
use cg_search::embedding::{Embedder, Outage};
use cg_sql::{embeddings, embeddings::Unread, logs};

use super::Step;
use crate::{
    Service, compute,
    tenant::{Unit, Write},
};

const TURN_MEMORIES_MAX: i64 = 128;
/// After this a tenant's turn starts no further memory, so that an import does not hold up other tenants.
const TURN: Duration = Duration::from_millis(400);
const THREADS_MAX: usize = 4;

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let Some(embedder) = service.embedding_model.embedder() else { return Ok(Step::Done) };
    let behind = logs::unread_stores(&service.background_db.system().await?, embedder.id()).await?;
    let mut outcome = Ok(Step::Done);
    for (org, cursor) in behind {
        service.workers.stored.wait_out_a_burst(&service.workers.stored.unembedded).await;
        // One tenant's trouble must not stop the others.
        outcome = take_turn(service, &embedder, &org, cursor).await.and(outcome).map(|_| Step::More);
    }
    outcome
}

async fn take_turn(service: &Service, embedder: &Arc<Embedder>, org: &OrgId, cursor: i64) -> Result<()> {
    let conn = service.background_db.tenant(org).await?;
    let unread =
        embeddings::unread(&conn, org, embedder.id(), embedder.has_word_vectors(), cursor, TURN_MEMORIES_MAX).await?;
    drop(conn);
    let embedder = Arc::clone(embedder);
    let vectors = service.compute.run(move || embed(&embedder, &unread, cursor)).await?;
    if vectors.through == cursor {
        return Err(Code::Unavailable.because("no vector could be made"));
    }
    service.tenants.write(org, vectors).await
}

fn embed(embedder: &Embedder, unread: &[Unread], cursor: i64) -> Vectors {
    let (next, deadline) = (AtomicUsize::new(0), Instant::now() + TURN);
    let first_failure = AtomicUsize::new(usize::MAX);
    let work = || {
        yield_to_requests();
        let mut done = Vec::new();
        while let index = next.fetch_add(1, Relaxed)
            && let Some(Unread { memory, content, .. }) = unread.get(index)
        {
            match content.as_deref().map(|content| embedder.embed_memory(content)) {
                Some(Ok(vectors)) => done.push((*memory, vectors)),
                Some(Err(error)) if error.is::<Outage>() => {
                    tracing::warn!("vectors must wait: {error}");
                    first_failure.fetch_min(index, Relaxed);
                    break;
                }
                Some(Err(error)) => tracing::warn!("{memory} can be found by its words only: {error}"),
                None => {}
            }
            if Instant::now() > deadline {
                break;
            }
        }
        done
    };
    // An endpoint's threads only wait.
    let threads = if embedder.is_local() { compute::cores().min(THREADS_MAX) } else { THREADS_MAX };
    let vectors = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads.min(unread.len())).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap_or_default()).collect()
    });
    let through = unread
        .iter()
        .take(next.into_inner().min(first_failure.into_inner()))
        .next_back()
        .map_or(cursor, |last| last.seq);
    Vectors { model: embedder.id().to_owned(), vectors, through }
}

/// Only Linux gives each thread a priority of its own.
fn yield_to_requests() {
    #[cfg(target_os = "linux")]
    let _best_effort = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19);
}

struct Vectors {
    model: String,
    vectors: Vec<(MemoryId, Embedding)>,
    through: i64,
}

impl Write for Vectors {
    type Output = ();
    /// The cursor must pass the memories that were erased.
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        unit.log(embeddings::insert(&unit.tx, &self.model, &self.vectors).await?);
        logs::advance(&unit.tx, Some(unit.tx.org()), &self.model, self.through).await
    }
}
