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
        kept::Keeper,
        turn::Turn,
    },
};
use cg_sql::{
    Conn, TenantTx,
    db::{audit, instance::Purpose},
    sessions::{self, checkpoints, events},
};

use super::folds::{FoldStore, LoadedFold};
use crate::{clock, commits::Committed, tenant::UnitOfWork};

/// The state of one session's actor.
pub struct SessionState {
    pub owner: Principal,
    pub id: SessionId,
    pub folds: Arc<FoldStore>,
    cached: Option<CachedFold>,
}

/// The fold through the event `through`. It is checked against the session's row before each use.
struct CachedFold {
    found: LoadedFold,
    through: u64,
    erasures: i64,
}

pub struct Appended {
    pub session: Session,
    /// The last event of the request, even if it had been recorded before.
    pub event: Option<Event>,
    pub checkpoint: Option<Checkpoint>,
    pub memories: Vec<Arc<Memory>>,
    pub committed: Committed,
}

impl SessionState {
    pub(super) fn new(owner: Principal, id: SessionId, folds: Arc<FoldStore>) -> Self {
        Self { owner, id, folds, cached: None }
    }

    pub fn org(&self) -> &OrgId {
        &self.owner.org
    }

    /// Drops the cached fold.
    pub fn forget(&mut self) {
        self.cached = None;
    }

    /// The session and its fold as they are now.
    pub async fn current(&mut self) -> Result<(Conn, Session, Arc<Fold>)> {
        let conn = self.folds.db.reader(&self.owner).await?;
        let session = sessions::get(&conn, &self.owner, self.id).await?.ok_or_else(SessionId::not_found)?;
        let fold = self.fold(&conn, &session).await?;
        let fold = self.folds.with_step(&conn, &session, fold).await?;
        Ok((conn, session, fold))
    }

    /// The cached fold, if it is that of `session` and needs no query. A workflow's step always needs one.
    pub fn unchanged_fold(&self, session: &Session) -> Option<Arc<Fold>> {
        let cached =
            self.cached.as_ref().filter(|it| it.through == session.head.count && it.erasures == session.erasures)?;
        session.workflow.is_none().then(|| Arc::clone(&cached.found.fold))
    }

    /// Why the cached fold could not start from saved state, if it could not.
    pub fn unusable(&self) -> Option<&'static str> {
        self.cached.as_ref()?.found.unusable
    }

    pub async fn fold(&mut self, conn: &Conn, session: &Session) -> Result<Arc<Fold>> {
        let saved_through = session.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.event_count);
        let is_valid = |cached: &CachedFold| {
            cached.erasures == session.erasures && (saved_through..=session.head.count).contains(&cached.through)
        };
        let (LoadedFold { fold, unusable }, after) =
            match (self.cached.take().filter(is_valid), session.base_checkpoint()) {
                (Some(cached), _) => (cached.found, cached.through),
                (None, Some(checkpoint_ref)) => {
                    (self.folds.at(conn, &self.owner, checkpoint_ref).await?, saved_through)
                }
                (None, None) => (LoadedFold { fold: Arc::default(), unusable: None }, 0),
            };
        let fold = self.folds.advance(conn, session, fold, after, session.head.count).await?;
        self.cached = Some(CachedFold {
            found: LoadedFold { fold: Arc::clone(&fold), unusable },
            through: session.head.count,
            erasures: session.erasures,
        });
        Ok(fold)
    }

    /// Loads the state that `tx` has rewritten. It bypasses Redis: after a rollback, the next erasure would find the
    /// entry there under its own erasure count.
    pub(super) async fn reload(&mut self, tx: &TenantTx, session: &Session) -> Result<()> {
        self.forget();
        if let Some(checkpoint_ref) = session.base_checkpoint() {
            let found = self.folds.saved(tx, &self.owner, checkpoint_ref).await?;
            let through = session.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.event_count);
            self.cached = Some(CachedFold { found, through, erasures: session.erasures });
        }
        Ok(())
    }

    /// Appends the events that are new, in one transaction. It then takes the last checkpoint that any of them asks
    /// for, or else `checkpoint`.
    pub async fn append(&mut self, drafts: Vec<EventDraft>, checkpoint: Option<CheckpointRequest>) -> Result<Appended> {
        self.append_and_keep(drafts, checkpoint, None).await
    }

    /// Like `append`, and with a `keeper` it also stores the events' rules and outcomes. Both commit together, so no
    /// erasure or deletion can find one without the other.
    pub async fn append_and_keep(
        &mut self,
        drafts: Vec<EventDraft>,
        mut checkpoint: Option<CheckpointRequest>,
        keeper: Option<Keeper>,
    ) -> Result<Appended> {
        let tx = self.folds.db.begin_as(&self.owner).await?;
        let mut session = sessions::lock(&tx, &self.owner, self.id).await?;
        let mut turn = Turn::default();
        if keeper.is_some() && drafts.iter().any(EventDraft::ends_turn) {
            turn.clone_from(&self.fold(&tx, &session).await?.turn);
        }
        let keys: Vec<_> = drafts.iter().filter_map(|draft| draft.key.as_deref()).collect();
        let mut recorded = HashMap::new();
        if !keys.is_empty() {
            recorded.extend(events::recorded(&tx, &session, &keys).await?);
        }
        let mut new = Vec::new();
        let mut last = None;
        for mut draft in drafts {
            let key = draft.key.take();
            last = key.as_ref().and_then(|key| recorded.get(key).copied());
            if last.is_none() {
                session.must_be_open()?;
                checkpoint = draft.checkpoint.take().or(checkpoint);
                let event = draft.append_to(&mut session, clock::new_id(), clock::random_bytes(), clock::now());
                recorded.extend(key.clone().map(|key| (key, event.header.sequence)));
                new.push((event, key));
            }
        }
        if !new.is_empty() {
            events::insert(&tx, &session, &new).await?;
        }
        let mut memories = Vec::new();
        if let Some(keeper) = keeper {
            if new.iter().any(|(event, _)| session.take_title_from(event)) {
                sessions::save_labels(&tx, &session).await?;
            }
            // A session that is read from a transcript was last used when that ends.
            session.updated_at = new.last().map_or(session.updated_at, |(event, _)| event.occurred_at());
            memories = self.memories_of(keeper, &session, turn, &new).await?;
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
        let committed = commit_with(tx, &mut memories).await?;
        if let Some((checkpoint, state)) = &taken {
            self.folds.remember(&session, &checkpoint.checkpoint_ref, state).await;
        }
        Ok(Appended { session, event, checkpoint: taken.map(|(checkpoint, _)| checkpoint), memories, committed })
    }

    /// `turn` is as it was before the events.
    async fn memories_of(
        &self,
        keeper: Keeper,
        session: &Session,
        mut turn: Turn,
        new: &[(Event, Option<String>)],
    ) -> Result<Vec<Arc<Memory>>> {
        let events = Vec::from_iter(new.iter().map(|(event, _)| event.clone()));
        let bytes = events.iter().map(|event| event.body.content.len() + 256).sum();
        let session = session.clone();
        let keep = move || {
            let kept =
                events.iter().map(|event| keeper.memory_of(&session, event, turn.apply(event).as_ref(), clock::new_id));
            kept.filter_map(Result::transpose).map(|memory| memory.map(Arc::new)).collect()
        };
        self.folds.compute.over(bytes, keep).await?
    }

    /// Takes and signs a checkpoint. Returns it with its serialised fold.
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
            reuse: session.reuse(self.cached.as_mut().and_then(|cached| cached.found.unusable.take())),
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

/// Takes the org's lock only if there is a memory to store. Past a quota the memories are dropped, since a refusal
/// would hold up all of the hook's later events.
async fn commit_with(tx: TenantTx, memories: &mut Vec<Arc<Memory>>) -> Result<Committed> {
    if memories.is_empty() {
        return tx.commit().await.map(|()| Committed::default());
    }
    let mut unit = UnitOfWork::begin(tx).await?;
    let status = unit.org()?.status;
    if status.is_closed() {
        return Err(status.refusal());
    }
    match unit
        .reserve(StorageUsage::of_memories(memories.len(), memories.iter().map(|it| it.stored_bytes()).sum()))
        .await
    {
        Err(error) if error.code.status() < 500 => memories.clear(),
        reserved => reserved?,
    }
    memories.iter().for_each(|memory| unit.store(memory));
    unit.commit().await
}
