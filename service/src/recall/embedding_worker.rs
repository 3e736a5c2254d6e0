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
};
use cg_search::embedding::{Embedder, Outage};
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

/// The orgs that have memories to embed, each with its cursor and the model that the cursor belongs to.
pub(super) async fn due(service: &Service) -> Result<Vec<(OrgId, (i64, Arc<Embedder>))>> {
    let Some(embedder) = index_access::embedder(service) else { return Ok(Vec::new()) };
    let behind = logs::unread_stores(&service.background_db.system().await?, embedder.id()).await?;
    Ok(behind.into_iter().map(|(org, cursor)| (org, (cursor, Arc::clone(&embedder)))).collect())
}

pub(super) async fn take_turn(
    service: &Service,
    org: &OrgId,
    (cursor, embedder): (i64, Arc<Embedder>),
) -> Result<Step> {
    let conn = service.background_db.tenant(org).await?;
    let (last_store, unread) =
        embeddings::unread(&conn, org, embedder.id(), embedder.has_word_vectors(), cursor, BATCH_MEMORIES_MAX).await?;
    drop(conn);
    let commits = &service.commits;
    commits.wait_out_a_burst(&commits.unembedded, unread.len()).await;
    // If nothing is unread, the remaining entries were of deleted memories, and have been compacted away.
    let start = if unread.is_empty() { last_store } else { cursor };
    let vectors = compute::in_background(move || embed(&embedder, &unread, start)).await?;
    if vectors.through == cursor {
        return Err(Code::Unavailable.because("no vector could be made"));
    }
    service.tenants.write(org, vectors).await.map(|()| Step::More)
}

fn embed(embedder: &Embedder, unread: &[UnembeddedMemory], cursor: i64) -> SaveVectors {
    let next = AtomicUsize::new(0);
    let deadline = Instant::now() + TIME_SLICE;
    let first_failure = AtomicUsize::new(usize::MAX);
    let set_aside = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while let index = next.fetch_add(1, Relaxed)
            && let Some(UnembeddedMemory { memory, content, .. }) = unread.get(index)
        {
            match content.as_deref().map(|content| embedder.embed_memory(content)) {
                Some(Ok(vectors)) => done.push((*memory, vectors)),
                Some(Err(error)) if error.is::<Outage>() => {
                    tracing::warn!("vectors must wait: {error}");
                    first_failure.fetch_min(index, Relaxed);
                    break;
                }
                Some(Err(error)) => {
                    tracing::warn!("{memory} is set aside, and can be found by its words only: {error}");
                    set_aside.fetch_add(1, Relaxed);
                }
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
    SaveVectors { model: embedder.id().to_owned(), vectors, through, set_aside: set_aside.into_inner() }
}

struct SaveVectors {
    model: String,
    vectors: Vec<(MemoryId, Embedding)>,
    through: i64,
    set_aside: usize,
}

impl Write for SaveVectors {
    type Output = ();
    /// The cursor must pass the memories that were erased.
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        unit.log(embeddings::insert(&unit.tx, &self.model, &self.vectors).await?);
        if self.set_aside > 0 {
            logs::set_aside(&unit.tx, unit.tx.org(), &self.model, self.set_aside as i64).await?;
        }
        logs::advance(&unit.tx, Some(unit.tx.org()), &self.model, self.through).await
    }
}
