//! Storing a conversation's messages. Those that were sent before are known by their marks, and not stored again.

use std::{collections::HashSet, sync::Arc};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::{ids::MemoryId, principal::Principal},
    identity::{caller::Caller, keys::KeyScope},
    memories::{
        Memory,
        draft::{Draft, Submission},
    },
    orgs::{RequestCounts, StorageUsage},
    text::secrets::Masked,
    users::conversation::{self, Transcript},
};
use cg_sql::{Conn, imports::tombstones};

use crate::{Service, core, identity};

#[derive(Debug, Default)]
pub struct StoredMessages {
    pub added: Vec<MemoryId>,
    /// Sent before, and stored then. One that has since been deleted stays deleted.
    pub known: usize,
    pub skipped_messages: usize,
    pub skipped_parts: usize,
    pub masked: Masked,
}

/// Stores the new messages, all or none. `shared` has the thread and all else that they have in common.
pub async fn store_messages(
    service: &Service,
    caller: &Caller,
    mut shared: Submission,
    transcript: Transcript,
) -> Result<StoredMessages> {
    caller.must_have(KeyScope::Write)?;
    identity::resolve_grantees(service, caller, &mut shared.policy, "").await?;
    shared.user = caller.users.id().cloned();
    let Transcript { messages, skipped_messages, skipped_parts } = transcript;
    let count = messages.len();
    let rules = core::content_rules(service, &caller.org).await?;
    let agent = caller.agent.clone();
    let now = clock::now();
    let bytes = messages.iter().map(|message| message.text.len()).sum();
    let check =
        move || messages.into_iter().map(|it| Draft::new(it.into_submission(&shared), &agent, &rules, now)).collect();
    let drafts: Result<Vec<_>> = service.compute.over(bytes, check).await?;
    let author = caller.principal();
    let drafts = new_among(&service.db.tenant(&author.org).await?, &author, drafts?).await?;

    let mut masked = Masked::default();
    for (kind, count) in drafts.iter().flat_map(|draft| &draft.masked.0) {
        *masked.0.entry(kind.clone()).or_default() += count;
    }
    let bytes = drafts.iter().map(|draft| draft.content.len()).sum();
    let name = caller.agent.name.clone();
    let into_memory = move |draft: Draft| Arc::new(draft.into_memory(author.clone(), &name, now, clock::new_id));
    let memories: Vec<_> = service.compute.over(bytes, move || drafts.into_iter().map(into_memory).collect()).await?;
    let mut added = Vec::new();
    if let Some(first) = memories.first() {
        core::must_be_payable(service, first.access_attrs.policy.price).await?;
        added = service.tenants.write(&caller.org.id, StoreMessages { caller: caller.clone(), memories }).await?;
        let counts = RequestCounts { memories: added.len() as i64, bytes: bytes as i64, ..RequestCounts::default() };
        service.usage.count(caller, counts);
    }
    Ok(StoredMessages { known: count - added.len(), added, skipped_messages, skipped_parts, masked })
}

async fn new_among(conn: &Conn, author: &Principal, mut drafts: Vec<Draft>) -> Result<Vec<Draft>> {
    conversation::mark(&mut drafts, author);
    let keys = Vec::from_iter(drafts.iter().filter_map(|draft| Some(draft.attributes.imported.as_ref()?.key.as_str())));
    let stored = cg_sql::imports::by_key(conn, author, &keys).await?;
    let deleted = HashSet::<_>::from_iter(tombstones::keys_among(conn, &keys).await?);
    let may_repeat = !stored.is_empty() && deleted.is_empty() && conversation::is_one_turn(&drafts);
    if let Some(thread) = drafts.first().filter(|_| may_repeat).map(|first| first.thread(author)) {
        let latest = cg_sql::users::latest_messages(conn, author.agent, thread).await?;
        conversation::mark_repeats(&mut drafts, |key| stored.contains_key(key), &latest);
    }
    let is_known = |key: &String| stored.contains_key(key) || deleted.contains(key);
    drafts.retain(|draft| !draft.attributes.imported.as_ref().is_some_and(|mark| is_known(&mark.key)));
    Ok(drafts)
}

struct StoreMessages {
    caller: Caller,
    memories: Vec<Arc<Memory>>,
}

impl Write for StoreMessages {
    type Output = Vec<MemoryId>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Vec<MemoryId>> {
        if let Some(first) = self.memories.first() {
            identity::check_may_publish(&unit.tx, &self.caller, &first.access_attrs.policy).await?;
        }
        // Another request may have been first, also within this transaction.
        unit.flush().await?;
        let marked = || self.memories.iter().filter_map(|it| Some((it, it.attributes.imported.as_ref()?.key.as_str())));
        let keys = Vec::from_iter(marked().map(|(_, key)| key));
        let stored = cg_sql::imports::by_key(&unit.tx, &self.caller.principal(), &keys).await?;
        let new = Vec::from_iter(marked().filter(|(_, key)| !stored.contains_key(*key)).map(|(memory, _)| memory));
        unit.reserve(StorageUsage::of_memories(new.len(), new.iter().map(|it| it.stored_bytes()).sum())).await?;
        new.iter().for_each(|memory| unit.store(memory));
        Ok(new.iter().map(|memory| memory.id).collect())
    }

    fn bytes(&self) -> usize {
        self.memories.iter().map(|memory| 2 * memory.content.len()).sum()
    }
}
