//! One change to many memories. Each is checked as it would be alone, and a refusal does not stop the others.

use std::collections::BTreeSet;

use cg_domain::{
    Error, Result,
    access::CurationStatus,
    core::{
        ids::MemoryId,
        limits::{self, BATCH_ITEMS_MAX, LABEL_CHARS_MAX},
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::grant::Grant,
};
use futures_util::{StreamExt, stream};

use super::{
    browse,
    curate::{self, AccessChange},
    forget,
};
use crate::Service;

/// Enough for the org's actor to commit them in batches, and few enough that its other writes get their turn.
const AT_ONCE: usize = 16;

#[derive(Debug, Clone)]
pub enum BulkChange {
    Access(AccessChange),
    /// With the reason.
    Curation(CurationStatus, String),
    Delete,
}

#[derive(Debug, Default)]
pub struct BulkOutcome {
    pub changed: usize,
    pub refused: Vec<(MemoryId, Error)>,
}

pub async fn change_many(
    service: &Service,
    caller: &Caller,
    ids: &[MemoryId],
    change: &BulkChange,
) -> Result<BulkOutcome> {
    caller.must_read_and(KeyScope::Write)?;
    limits::at_most_items("memory_ids", ids.len(), BATCH_ITEMS_MAX)?;
    let ids = BTreeSet::from_iter(ids.iter().copied());
    let (changed, refused) = match change {
        BulkChange::Access(change) => {
            let change = curate::checked_access_change(service, caller, change.clone()).await?;
            let share = async |id| curate::set_checked_access(service, caller, id, change.clone()).await.map(drop);
            for_each(ids, share).await?
        }
        BulkChange::Curation(status, reason) => {
            limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
            for_each(ids, async |id| curate::set_curation(service, caller, id, *status, reason).await.map(drop)).await?
        }
        BulkChange::Delete => {
            let must_own = async |id| {
                let memory = browse::get(service, caller, id).await?;
                Grant::own(&caller.principal(), &memory, memory.now()).map(drop)
            };
            let (own, refused) = for_each(ids, must_own).await?;
            forget::forget_own(service, caller, &own).await?;
            (own, refused)
        }
    };
    Ok(BulkOutcome { changed: changed.len(), refused })
}

/// The ids for which `step` succeeds, and those for which it is refused. An outage fails the whole.
async fn for_each(
    ids: BTreeSet<MemoryId>,
    step: impl AsyncFn(MemoryId) -> Result<()>,
) -> Result<(Vec<MemoryId>, Vec<(MemoryId, Error)>)> {
    let step = &step;
    let mut results = stream::iter(ids).map(async |id| (id, step(id).await)).buffered(AT_ONCE);
    let mut succeeded = Vec::new();
    let mut refused = Vec::new();
    while let Some((id, result)) = results.next().await {
        match result {
            Ok(()) => succeeded.push(id),
            Err(refusal) if refusal.code.status() < 429 => refused.push((id, refusal)),
            Err(outage) => return Err(outage),
        }
    }
    Ok((succeeded, refused))
}
