//! The `Write` trait, and the transaction that a batch of writes shares.

use std::sync::Arc;

use cg_domain::{
    Error, Result,
    core::{principal::Principal, time::Timestamp},
    memories::Memory,
    orgs::{Org, StorageUsage, audit::AuditEntry},
};
use cg_sql::{
    TenantTx,
    db::{
        audit,
        logs::{self, Change},
        tenants,
    },
    memories,
};

use super::lineage;
use crate::{clock, commits::Committed};

/// A change to one tenant's data.
pub trait Write: Send + 'static {
    type Output: Send + 'static;
    /// Whether it may be applied to an org that is being erased, or has been.
    const WHILE_CLOSED: bool = false;

    /// A refusal (any 4xx) must come before the first change, because the transaction goes on for the other writes.
    /// It may be called again on a new transaction.
    fn apply(&self, unit: &mut UnitOfWork) -> impl Future<Output = Result<Self::Output>>;

    /// Roughly how much memory the write holds while it is queued.
    fn bytes(&self) -> usize {
        0
    }
}

/// A transaction, and the rows that will be written in bulk at its end.
pub struct UnitOfWork {
    pub tx: TenantTx,
    pub now: Timestamp,
    /// Read under the org's lock. `None` until the org is created.
    org: Option<Org>,
    /// Loaded when a quota first applies to a write, and then updated with each reservation.
    storage_usage: Option<StorageUsage>,
    memories: Vec<Arc<Memory>>,
    inserted: usize,
    audit: Vec<AuditEntry>,
    changes: Vec<Change>,
}

impl UnitOfWork {
    /// Starts with the org's lock. So a write's checks hold until its commit, whatever other nodes do.
    pub(crate) async fn begin(tx: TenantTx) -> Result<Self> {
        let org = tenants::lock(&tx).await?;
        let (memories, audit, changes) = Default::default();
        Ok(Self { tx, now: clock::now(), org, storage_usage: None, memories, inserted: 0, audit, changes })
    }

    pub fn org(&self) -> Result<&Org> {
        self.org.as_ref().ok_or_else(|| Error::not_found("org"))
    }

    /// Creates the org if it does not exist. Returns whether it is new.
    pub async fn create_org_if_missing(&mut self) -> Result<bool> {
        if self.org.is_some() {
            return Ok(false);
        }
        let is_new = tenants::create_if_missing(&self.tx, self.now).await?;
        self.org = tenants::lock(&self.tx).await?;
        Ok(is_new)
    }

    pub async fn save_org(&mut self, org: Org) -> Result<()> {
        tenants::save(&self.tx, self.org.insert(org), self.now).await
    }

    /// Refuses what would take the org past a quota. Call it before the write's first change.
    pub async fn reserve(&mut self, added: StorageUsage) -> Result<()> {
        let quotas = self.org()?.quotas;
        let held = match self.storage_usage {
            Some(held) => held,
            None if quotas.apply_to(added) => {
                let bytes = self.memories.iter().map(|memory| memory.stored_bytes()).sum();
                *self.storage_usage.insert(
                    tenants::storage_usage(&self.tx, self.tx.org()).await?
                        + StorageUsage::of_memories(self.memories.len(), bytes),
                )
            }
            None => return Ok(()),
        };
        quotas.must_allow(held, added)?;
        self.storage_usage = Some(held + added);
        Ok(())
    }

    /// Buffers a new memory and its audit entry.
    pub fn store(&mut self, memory: &Arc<Memory>) {
        let access_attrs = &memory.access_attrs;
        let entry = self.entry("store_memory", &access_attrs.owner).about(access_attrs).with("memory_id", memory.id);
        self.audit(entry.with("visibility", access_attrs.policy.visibility));
        self.memories.push(Arc::clone(memory));
    }

    /// Builds an audit entry, for `audit` to record.
    pub fn entry(&self, action: &str, actor: &Principal) -> AuditEntry {
        AuditEntry::new(clock::new_id(), action, actor, self.now)
    }

    pub fn audit(&mut self, entry: AuditEntry) {
        self.audit.push(entry);
    }

    /// Buffers entries for the change log.
    pub fn log(&mut self, changes: impl IntoIterator<Item = Change>) {
        self.changes.extend(changes);
    }

    /// Inserts the buffered memories, so that queries see them.
    pub async fn flush(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.memories);
        if !waiting.is_empty() {
            self.changes.extend(memories::insert(&self.tx, &Vec::from_iter(waiting.iter().map(Arc::as_ref))).await?);
            self.inserted += waiting.len();
        }
        Ok(())
    }

    /// Inserts a memory at once, so that other rows can refer to it.
    pub async fn insert(&mut self, memory: &Memory) -> Result<()> {
        self.memories.push(Arc::new(memory.clone()));
        self.flush().await
    }

    pub(crate) async fn commit(mut self) -> Result<Committed> {
        self.flush().await?;
        let mut followed = 0;
        while let Some(changes) = self.changes.get(followed..).filter(|it| !it.is_empty()).map(<[_]>::to_vec) {
            followed = self.changes.len();
            lineage::follow(&mut self, &changes).await?;
        }
        if !self.audit.is_empty() {
            audit::append(&self.tx, &self.audit).await?;
        }
        let head = if self.changes.is_empty() { 0 } else { logs::append(&self.tx, &self.changes).await? };
        self.tx.commit().await.map(|()| Committed { memories: self.inserted, head })
    }
}

impl Write for AuditEntry {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        unit.audit(self.clone());
        Ok(())
    }
}
