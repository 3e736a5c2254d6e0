//! What a write sees of the transaction that it shares with others.

use std::sync::Arc;

use cg_domain::{Result, access::Principal, audit::AuditEntry, memory::Memory, time::Timestamp};
use cg_sql::{TenantTx, audit, logs, logs::Change, memories};

use crate::clock;

/// A change to one tenant's data.
pub trait Write: Send + 'static {
    type Output: Send + 'static;

    /// A refusal (any 4xx) must come before the first change, because the transaction goes on for the other writes.
    /// It may be called again on a new transaction.
    fn apply(&self, unit: &mut Unit) -> impl Future<Output = Result<Self::Output>>;

    /// Roughly what it holds in memory while it waits.
    fn bytes(&self) -> usize {
        0
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Committed {
    pub memories: usize,
    /// Of the change log, or 0 if it did not grow.
    pub head: i64,
}

/// A transaction, and the rows that will be written in bulk at its end.
pub struct Unit {
    pub tx: TenantTx,
    pub now: Timestamp,
    memories: Vec<Arc<Memory>>,
    audit: Vec<AuditEntry>,
    changes: Vec<Change>,
}

impl Unit {
    pub(super) fn new(tx: TenantTx) -> Self {
        Self { tx, now: clock::now(), memories: Vec::new(), audit: Vec::new(), changes: Vec::new() }
    }

    pub fn store(&mut self, memory: &Arc<Memory>) {
        let standing = &memory.standing;
        let entry = self.entry("store_memory", &standing.owner).about(standing).with("memory_id", memory.id);
        self.audit(entry.with("visibility", standing.policy.visibility));
        self.memories.push(Arc::clone(memory));
    }

    pub fn entry(&self, action: &str, actor: &Principal) -> AuditEntry {
        AuditEntry::new(clock::new_id(), action, actor, self.now)
    }

    pub fn audit(&mut self, entry: AuditEntry) {
        self.audit.push(entry);
    }

    pub fn log(&mut self, changes: impl IntoIterator<Item = Change>) {
        self.changes.extend(changes);
    }

    pub(super) async fn commit(mut self) -> Result<Committed> {
        let new: Vec<&Memory> = self.memories.iter().map(Arc::as_ref).collect();
        if !new.is_empty() {
            self.changes.extend(memories::insert(&self.tx, &new).await?);
        }
        if !self.audit.is_empty() {
            audit::append(&self.tx, &self.audit).await?;
        }
        let head = if self.changes.is_empty() { 0 } else { logs::append(&self.tx, &self.changes).await? };
        self.tx.commit().await.map(|()| Committed { memories: new.len(), head })
    }
}

impl Write for AuditEntry {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        unit.audit(self.clone());
        Ok(())
    }
}
