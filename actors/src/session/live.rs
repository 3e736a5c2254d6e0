//! What a session's actor does: append, take checkpoints, and answer from its fold.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Result,
    core::{
        ids::{CheckpointId, OrgId, SessionId},
        principal::Principal,
    },
    memories::Memory,
    orgs::{StorageUsage, audit::AuditEntry},
    sessions::{
        Checkpoint, CheckpointRef, CheckpointRequest, Session,
        chain::{Commitment, InstanceKey},
        event::{Event, EventDraft},
        fold::Fold,
    },
};
use cg_sql::{
    Conn, TenantTx,
    db::{audit, instance::Purpose},
    sessions::{
        checkpoints, events, {self},
    },
};

use super::folds::{FoldStore, LoadedFold};
use crate::{clock, commits::Committed, tenant::UnitOfWork};

pub struct SessionState {
    pub owner: Principal,
    pub id: SessionId,
    pub folds: Arc<FoldStore>,
    kept: Option<CachedFold>,
}

/// The fold, and how far it goes. It is checked against the session's row before each use.
struct CachedFold {
    found: LoadedFold,
    through: u64,
    erasures: i64,
}

pub struct Appended {
    pub session: Session,
    /// The last of the events, also if it had been recorded before.
    pub event: Option<Event>,
    pub checkpoint: Option<Checkpoint>,
    pub committed: Committed,
}

impl SessionState {
    pub(super) fn new(owner: Principal, id: SessionId, folds: Arc<FoldStore>) -> Self {
        Self { owner, id, folds, kept: None }
    }

    pub fn org(&self) -> &OrgId {
        &self.owner.org
    }

    pub fn forget(&mut self) {
        self.kept = None;
    }

    /// The session and its fold as they are now.
    pub async fn current(&mut self) -> Result<(Conn, Session, Arc<Fold>)> {
        let conn = self.folds.db.reader(&self.owner).await?;
        let session = sessions::get(&conn, &self.owner, self.id).await?.ok_or_else(SessionId::not_found)?;
        let fold = self.fold(&conn, &session).await?;
        let fold = self.folds.with_step(&conn, &session, fold).await?;
        Ok((conn, session, fold))
    }

    /// Why saved state could not be used for the fold that is kept.
    pub fn unusable(&self) -> Option<&'static str> {
        self.kept.as_ref()?.found.unusable
    }

    pub async fn fold(&mut self, conn: &Conn, session: &Session) -> Result<Arc<Fold>> {
        let saved_through = session.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.event_count);
        let is_good = |kept: &CachedFold| {
            kept.erasures == session.erasures && (saved_through..=session.head.count).contains(&kept.through)
        };
        let (LoadedFold { fold, unusable }, after) = match (self.kept.take().filter(is_good), session.base_checkpoint())
        {
            (Some(kept), _) => (kept.found, kept.through),
            (None, Some(checkpoint_ref)) => (self.folds.at(conn, &self.owner, checkpoint_ref).await?, saved_through),
            (None, None) => (LoadedFold { fold: Arc::default(), unusable: None }, 0),
        };
        let fold = self.folds.advance(conn, session, fold, after, session.head.count).await?;
        self.kept = Some(CachedFold {
            found: LoadedFold { fold: Arc::clone(&fold), unusable },
            through: session.head.count,
            erasures: session.erasures,
        });
        Ok(fold)
    }

    /// Takes up state that `tx` has rewritten. It must not reach the cache: after a rollback, the next erasure would
    /// find it there under its own count.
    pub(super) async fn reload(&mut self, tx: &TenantTx, session: &Session) -> Result<()> {
        self.forget();
        if let Some(checkpoint_ref) = session.base_checkpoint() {
            let found = self.folds.saved(tx, &self.owner, checkpoint_ref).await?;
            let through = session.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.event_count);
            self.kept = Some(CachedFold { found, through, erasures: session.erasures });
        }
        Ok(())
    }

    /// Appends those events that are new, in one transaction, and takes the checkpoint that the last to ask for one
    /// wants, or else `checkpoint`.
    pub async fn append(&mut self, drafts: Vec<EventDraft>, checkpoint: Option<CheckpointRequest>) -> Result<Appended> {
        self.append_and_keep(drafts.into_iter().map(|draft| (draft, None)).collect(), checkpoint).await
    }

    /// The same for events that come with the memory to keep of them. Both commit together, so no erasure or deletion
    /// can find one without the other.
    pub async fn append_and_keep(
        &mut self,
        drafts: Vec<(EventDraft, Option<Arc<Memory>>)>,
        mut checkpoint: Option<CheckpointRequest>,
    ) -> Result<Appended> {
        let tx = self.folds.db.begin_as(&self.owner).await?;
        let mut session = sessions::lock(&tx, &self.owner, self.id).await?;
        let keys: Vec<_> = drafts.iter().filter_map(|(draft, _)| draft.key.as_deref()).collect();
        let mut recorded = HashMap::new();
        if !keys.is_empty() {
            recorded.extend(events::recorded(&tx, &session, &keys).await?);
        }
        let mut new = Vec::new();
        let mut last = None;
        let mut memories = Vec::new();
        for (mut draft, memory) in drafts {
            let key = draft.key.take();
            last = key.as_ref().and_then(|key| recorded.get(key).copied());
            if last.is_none() {
                session.must_be_open()?;
                checkpoint = draft.checkpoint.take().or(checkpoint);
                let event = draft.append_to(&mut session, clock::new_id(), clock::random_bytes(), clock::now());
                recorded.extend(key.clone().map(|key| (key, event.header.sequence)));
                new.push((event, key));
                memories.extend(memory);
            }
        }
        if !new.is_empty() {
            events::insert(&tx, &session, &new).await?;
        }
        let taken = match checkpoint {
            Some(request) => Some(self.checkpoint(&tx, &mut session, request).await?),
            None => None,
        };
        sessions::save(&tx, &session).await?;
        let event = match last {
            Some(sequence) => events::between(&tx, &session, sequence - 1, sequence).await?.pop(),
            None => new.pop().map(|(event, _)| event),
        };
        let committed = commit_with(tx, &memories).await?;
        if let Some((checkpoint, state)) = &taken {
            self.folds.remember(&session, &checkpoint.checkpoint_ref, state).await;
        }
        Ok(Appended { session, event, checkpoint: taken.map(|(checkpoint, _)| checkpoint), committed })
    }

    /// Returns the saved state too.
    pub(super) async fn checkpoint(
        &mut self,
        tx: &TenantTx,
        session: &mut Session,
        request: CheckpointRequest,
    ) -> Result<(Checkpoint, Vec<u8>)> {
        let fold = self.fold(tx, session).await?;
        let now = clock::now();
        let fold = self.folds.with_step(tx, session, fold).await?;
        let previous = match &session.latest {
            Some(checkpoint_ref) => Some(self.folds.saved(tx, &self.owner, checkpoint_ref).await?.fold),
            None => None,
        };
        let id: CheckpointId = clock::new_id();
        let pack = clock::new_id();
        let key = InstanceKey::new(&self.folds.keyring.seed(tx, Purpose::Checkpoints).await?);
        let (seal, hash) = key.seal(Commitment::new(session, id, now, &key));
        let checkpoint_ref = CheckpointRef {
            id,
            pack,
            session: session.id,
            sequence: session.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.sequence) + 1,
            event_count: session.head.count,
            hash,
            previous: session.latest.as_ref().map(|checkpoint_ref| (checkpoint_ref.id, checkpoint_ref.pack)),
            base_pack: session.base_checkpoint().map_or(pack, |checkpoint_ref| checkpoint_ref.base_pack),
            token_budget: request.token_budget,
            reuse: session.reuse(self.kept.as_mut().and_then(|kept| kept.found.unusable.take())),
            created_at: now,
        };
        let (digest, state) = self.folds.render(session, fold, previous, &checkpoint_ref).await?;
        let base = session.base_checkpoint().cloned();
        (session.latest, session.updated_at) = (Some(checkpoint_ref.clone()), now);
        let checkpoint = Checkpoint { checkpoint_ref, reason: request.reason, seal, digest };
        checkpoints::insert(tx, &checkpoint, &state, base.as_ref()).await?;
        audit::append(tx, &[AuditEntry::of_session(clock::new_id(), "checkpoint_session", session, now)]).await?;
        Ok((checkpoint, state))
    }
}

/// Takes the org's lock only if there is a memory to store.
async fn commit_with(tx: TenantTx, memories: &[Arc<Memory>]) -> Result<Committed> {
    if memories.is_empty() {
        return tx.commit().await.map(|()| Committed::default());
    }
    let mut unit = UnitOfWork::begin(tx).await?;
    let status = unit.org()?.status;
    if status.is_closed() {
        return Err(status.refusal());
    }
    unit.reserve(StorageUsage::of_memories(memories.len(), memories.iter().map(|it| it.stored_bytes()).sum())).await?;
    memories.iter().for_each(|memory| unit.store(memory));
    unit.commit().await
}
