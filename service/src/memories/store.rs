//! Storing memories, one or many.

use std::{borrow::Cow, sync::Arc};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::MemoryId,
        limits::{self, BATCH_COST_MAX, BATCH_ITEMS_MAX},
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::{
        Memory, VisibleMemory,
        claim::VisibleClaim,
        draft::{Draft, Submission},
        grant::Grant,
    },
    orgs::{RequestCounts, StorageUsage},
    text::secrets::Masked,
    trust::sentinels::Task,
};
use uuid::Uuid;

use super::{
    history::{self, SaveOverride},
    idempotency::{IdempotencyGuard, IdempotencyKey},
};
use crate::{Service, core, identity};

#[derive(Debug)]
pub struct Stored {
    pub memory: Arc<VisibleMemory>,
    pub masked: Masked,
}

impl Stored {
    /// The review tasks that the new memory opens at once, before the sentinels have run.
    pub fn tasks(&self) -> Vec<Task> {
        Task::at_once(VisibleClaim::all(&self.memory))
    }

    pub(super) fn new(memory: Memory, masked: Masked) -> Result<Self> {
        let author = memory.access_attrs.owner.clone();
        Ok(Self { memory: memory.visible_to(&author, clock::now()).ok_or_else(MemoryId::not_found)?.into(), masked })
    }
}

/// Masks the text, extracts its claims and stores it. A retry with the same `key` returns the first result.
pub async fn store(service: &Service, caller: &Caller, submission: Submission, key: &IdempotencyKey) -> Result<Stored> {
    store_all(service, caller, vec![submission], key, |_, error| error).await?.pop().ok_or_else(MemoryId::not_found)
}

/// Stores all of them or none.
pub async fn store_batch(
    service: &Service,
    caller: &Caller,
    batch: Vec<Submission>,
    key: &IdempotencyKey,
) -> Result<Vec<Stored>> {
    limits::at_most_items("memories", batch.len(), BATCH_ITEMS_MAX)?;
    if batch.is_empty() {
        return Err(Code::InvalidValue.at("memories", "must hold at least one memory"));
    }
    store_all(service, caller, batch, key, |index, error| error.within(&format!("memories[{index}]"))).await
}

async fn store_all(
    service: &Service,
    caller: &Caller,
    mut submissions: Vec<Submission>,
    key: &IdempotencyKey,
    locate: fn(usize, Error) -> Error,
) -> Result<Vec<Stored>> {
    caller.must_have(KeyScope::Write)?;
    let guard = key.bind(caller, "store", &submissions);
    let directory =
        identity::grantee_directory_for(service, caller, submissions.iter().flat_map(|it| it.policy.grantees()))
            .await?;
    for (index, submission) in submissions.iter_mut().enumerate() {
        directory.resolve(&mut submission.policy, "").map_err(|error| locate(index, error))?;
        submission.user = caller.users.owner_of_new(submission.user.take()).map_err(|error| locate(index, error))?;
    }
    let replaced: Vec<_> = submissions.iter_mut().map(|it| std::mem::take(&mut it.replaces)).collect();
    limits::at_most_items("replaces", replaced.iter().map(Vec::len).sum(), BATCH_ITEMS_MAX)?;
    let author = caller.agent.clone();
    let rules = core::content_rules(service, &caller.org).await?;
    let now = clock::now();
    let bytes: usize = submissions.iter().map(|submission| submission.content.len()).sum();
    let prepare = move |(index, submission)| {
        let draft = Draft::new(submission, &author, &rules, now).map_err(|error| locate(index, error))?;
        let masked = draft.masked.clone();
        Ok((Arc::new(draft.into_memory(author.principal(), &author.name, now, clock::new_id)), masked))
    };
    let mut cost = 0;
    let check_cost = move |prepared: Result<(Arc<Memory>, Masked)>| {
        cost += prepared.as_ref().map_or(0, |(memory, _)| memory.cost());
        if cost > BATCH_COST_MAX {
            return Err(Code::TooLong.at("memories", "has too many claims for one reply; send it in parts"));
        }
        prepared
    };
    let prepared =
        service.compute.over(bytes, move || submissions.into_iter().enumerate().map(prepare).map(check_cost).collect());
    let prepared: Result<(Vec<_>, Vec<_>)> = prepared.await?;
    let (new, masked): (Vec<Arc<Memory>>, _) = prepared?;
    let mut overrides = Vec::new();
    for (index, (memory, replaces)) in new.iter().zip(&replaced).enumerate() {
        let replacements = history::replacements(service, &writer_of(caller, memory), memory, replaces).await;
        overrides.extend(replacements.map_err(|error| locate(index, error))?);
        core::must_be_payable(service, memory.access_attrs.policy.price).await.map_err(|error| locate(index, error))?;
    }
    let write = StoreMemories { caller: caller.clone(), memories: new.clone(), overrides, guard };
    let earlier = service.tenants.write(&caller.agent.org, write).await?;
    let stored = match earlier {
        None => {
            service.usage.count(
                caller,
                RequestCounts { memories: new.len() as i64, bytes: bytes as i64, ..RequestCounts::default() },
            );
            new.into_iter().map(Arc::unwrap_or_clone).collect()
        }
        Some(earlier) => stored_earlier(service, caller, earlier).await?,
    };
    stored.into_iter().zip(masked).map(|(memory, masked)| Stored::new(memory, masked)).collect()
}

/// The caller as it acts for one memory of a batch, in which each may have its own user.
pub(crate) fn writer_of<'a>(caller: &'a Caller, memory: &Memory) -> Cow<'a, Caller> {
    match &memory.access_attrs.owner.users {
        users if *users == caller.users => Cow::Borrowed(caller),
        users => Cow::Owned(Caller { users: users.clone(), ..caller.clone() }),
    }
}

async fn stored_earlier(service: &Service, caller: &Caller, ids: Vec<Uuid>) -> Result<Vec<Memory>> {
    let ids: Vec<_> = ids.into_iter().map(MemoryId).collect();
    let mut found = cg_sql::memories::load(&service.db.tenant(&caller.agent.org).await?, &ids).await?;
    let erased = || Code::NotFound.because("what this `Idempotency-Key` stored has since been deleted");
    ids.iter().map(|id| found.remove(id).ok_or_else(erased)).collect()
}

struct StoreMemories {
    caller: Caller,
    memories: Vec<Arc<Memory>>,
    overrides: Vec<SaveOverride>,
    guard: IdempotencyGuard,
}

impl Write for StoreMemories {
    /// What an earlier try stored, if there was one.
    type Output = Option<Vec<Uuid>>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        for memory in &self.memories {
            identity::check_may_publish(&unit.tx, &writer_of(&self.caller, memory), &memory.access_attrs.policy)
                .await?;
        }
        // A replaced claim may have been deleted meanwhile, and a refusal must come before any change.
        for replacement in &self.overrides {
            Grant::own(&replacement.caller, &cg_sql::memories::lock(&unit.tx, replacement.older).await?, unit.now)?;
        }
        let bytes = self.memories.iter().map(|memory| memory.stored_bytes()).sum();
        self.guard.reserve(unit, StorageUsage::of_memories(self.memories.len(), bytes)).await?;
        let ids: Vec<_> = self.memories.iter().map(|memory| memory.id.0).collect();
        let earlier = self.guard.earlier(unit, &ids).await?;
        if earlier.is_none() {
            self.memories.iter().for_each(|memory| unit.store(memory));
            for replacement in &self.overrides {
                unit.flush().await?;
                replacement.apply(unit).await?;
            }
        }
        Ok(earlier)
    }

    fn bytes(&self) -> usize {
        self.memories.iter().map(|memory| 2 * memory.content.len()).sum()
    }
}
