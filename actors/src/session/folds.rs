//! Gets a session's fold: from Redis, from a checkpoint's saved state, or from the events.

use std::sync::Arc;

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, CheckpointId},
        principal::Principal,
    },
    sessions::{Checkpoint, CheckpointRef, Session, digest::Digest, fold::Fold},
    workflows::run::{Run, RunState},
};
use cg_sql::{
    Conn, Db,
    sessions::{
        self,
        checkpoints::{self, StoredCheckpoint},
        events,
    },
};
use futures_util::{future::LocalBoxFuture, try_join};

use crate::{compute::Compute, redis::Redis, signing::Keyring};

const EVENTS_AT_ONCE: u64 = 1_000;

/// Describes a workflow run's next step. That needs claims, which this crate does not read.
pub type DescribeStep =
    Box<dyn for<'a> Fn(&'a Conn, &'a Session, &'a Run) -> LocalBoxFuture<'a, Result<String>> + Send + Sync>;

/// Loads and caches folds. All session actors of a node share it.
pub struct FoldStore {
    pub db: Db,
    pub compute: Compute,
    pub redis: Option<Redis>,
    pub keyring: Arc<Keyring>,
    pub describe_step: DescribeStep,
    /// Deletes the copies of an agent's sessions on this machine. Only a local service shares a machine with its users.
    pub drop_local_copies: Option<fn(AgentId)>,
}

pub struct LoadedFold {
    pub fold: Arc<Fold>,
    /// Why the saved state could not be used, if it could not.
    pub unusable: Option<&'static str>,
}

impl FoldStore {
    /// The fold at one of `owner`'s checkpoints. It is empty once that checkpoint's session has been deleted.
    pub async fn at(&self, conn: &Conn, owner: &Principal, checkpoint_ref: &CheckpointRef) -> Result<LoadedFold> {
        let Some(redis) = &self.redis else { return self.saved(conn, owner, checkpoint_ref).await };
        let Some(session) = sessions::get(conn, owner, checkpoint_ref.session).await? else {
            return self.saved(conn, owner, checkpoint_ref).await;
        };
        let cached = redis.get(&redis.fold_key(&owner.org, checkpoint_ref, session.erasures)).await;
        if let Some(fold) = cached.and_then(|state| serde_json::from_slice(&state).ok()) {
            return Ok(LoadedFold { fold, unusable: None });
        }
        let found = self.saved(conn, owner, checkpoint_ref).await?;
        if found.unusable.is_none() {
            self.remember(&session, checkpoint_ref, &serde_json::to_vec(&found.fold).unwrap_or_default()).await;
        }
        Ok(found)
    }

    /// The fold at a checkpoint, without Redis: the nearest saved state among its ancestors, plus the events since.
    pub async fn saved(&self, conn: &Conn, owner: &Principal, checkpoint_ref: &CheckpointRef) -> Result<LoadedFold> {
        let mut found = LoadedFold { fold: Arc::default(), unusable: Some("base_deleted") };
        // Each session with the events to fold, newest first.
        let mut replays = Vec::new();
        let mut next = Some(checkpoint_ref.clone());
        // An import can bring a fork of a checkpoint that its session lacks here.
        while let Some(wanted) = next.take()
            && let Some(state) = checkpoints::nearest_state(conn, &owner.org, &wanted).await?
        {
            found.unusable.take_if(|_| replays.is_empty());
            let mut folded = None;
            if let Some(state) = state {
                match serde_json::from_slice(&state.json) {
                    Ok(fold) => (found.fold, folded) = (fold, Some(state.checkpoint_ref.event_count)),
                    Err(_) => found.unusable = Some("saved_state_unreadable"),
                }
            }
            if folded == Some(wanted.event_count) {
                break;
            }
            let Some(session) = sessions::get(conn, owner, wanted.session).await? else { break };
            next = session.fork.as_ref().filter(|_| folded.is_none()).map(|fork| fork.base.clone());
            replays.push((session, folded.unwrap_or(0), wanted.event_count));
        }
        for (session, after, through) in replays.into_iter().rev() {
            found.fold = self.advance(conn, &session, found.fold, after, through).await?;
        }
        Ok(found)
    }

    /// A checkpoint of `owner`'s, with its digest. `None` once its session has been deleted.
    pub async fn checkpoint(&self, conn: &Conn, owner: &Principal, id: CheckpointId) -> Result<Option<Checkpoint>> {
        let Some(StoredCheckpoint { mut checkpoint, has_digest }) = checkpoints::get(conn, id).await? else {
            return Ok(None);
        };
        if has_digest {
            return Ok(Some(checkpoint));
        }
        let checkpoint_ref = &checkpoint.checkpoint_ref;
        let Some(session) = sessions::get(conn, owner, checkpoint_ref.session).await? else { return Ok(None) };
        let previous = match checkpoint_ref.previous {
            Some((id, _)) => checkpoints::get(conn, id).await?.map(|it| it.checkpoint.checkpoint_ref),
            None => None,
        };
        let before = match &previous {
            Some(previous) => Some(self.saved(conn, owner, previous).await?.fold),
            None => None,
        };
        let fold = match before.clone().zip(previous) {
            Some((fold, previous)) => {
                self.advance(conn, &session, fold, previous.event_count, checkpoint_ref.event_count).await?
            }
            None => self.saved(conn, owner, checkpoint_ref).await?.fold,
        };
        checkpoint.digest = self.digest(&session, fold, before, checkpoint_ref).await?;
        Ok(Some(checkpoint))
    }

    /// Fills in the digests that a list of checkpoints shows. `all` must be in sequence order.
    pub async fn with_digests(
        &self,
        conn: &Conn,
        session: &Session,
        all: Vec<StoredCheckpoint>,
    ) -> Result<Vec<Checkpoint>> {
        let mut whole = Vec::new();
        let mut last = None;
        for StoredCheckpoint { mut checkpoint, has_digest } in all {
            let checkpoint_ref = &checkpoint.checkpoint_ref;
            let before = last.take();
            if !has_digest {
                let fold = match before {
                    Some((fold, after)) => self.advance(conn, session, fold, after, checkpoint_ref.event_count).await?,
                    None => self.saved(conn, &session.owner, checkpoint_ref).await?.fold,
                };
                let Digest { summary, prompt, .. } =
                    self.digest(session, Arc::clone(&fold), None, checkpoint_ref).await?;
                last = Some((fold, checkpoint_ref.event_count));
                checkpoint.digest = Digest { summary, prompt, ..Digest::default() };
            }
            whole.push(checkpoint);
        }
        Ok(whole)
    }

    async fn digest(
        &self,
        session: &Session,
        fold: Arc<Fold>,
        previous: Option<Arc<Fold>>,
        checkpoint_ref: &CheckpointRef,
    ) -> Result<Digest> {
        let session = session.clone();
        let CheckpointRef { token_budget, created_at, .. } = *checkpoint_ref;
        self.compute.run(move || Digest::new(&session, &fold, previous.as_deref(), token_budget, created_at)).await
    }

    /// A checkpoint's digest, and its state as it is saved.
    pub(super) async fn render(
        &self,
        session: &Session,
        fold: Arc<Fold>,
        previous: Option<Arc<Fold>>,
        checkpoint_ref: &CheckpointRef,
    ) -> Result<(Digest, Vec<u8>)> {
        let digest = self.digest(session, Arc::clone(&fold), previous, checkpoint_ref);
        try_join!(digest, self.compute.run(move || serde_json::to_vec(&fold).unwrap_or_default()))
    }

    /// Caches a committed fold in Redis.
    pub async fn remember(&self, session: &Session, checkpoint_ref: &CheckpointRef, state: &[u8]) {
        if let Some(redis) = &self.redis {
            redis.set(&redis.fold_key(&session.owner.org, checkpoint_ref, session.erasures), state).await;
        }
    }

    /// Adds the workflow run's next step. It depends on claims as well as events, so it is computed each time.
    pub async fn with_step(&self, conn: &Conn, session: &Session, mut fold: Arc<Fold>) -> Result<Arc<Fold>> {
        if fold.run == RunState::Absent {
            return Ok(fold);
        }
        let step = async { (self.describe_step)(conn, session, fold.run.get()?).await };
        Arc::make_mut(&mut fold).step = match step.await {
            Err(error) if error.code.status() < 500 => "This session's workflow run can no longer be evaluated.".into(),
            step => step?,
        };
        Ok(fold)
    }

    /// Applies the session's events after `after`, through `through`.
    pub async fn advance(
        &self,
        conn: &Conn,
        session: &Session,
        mut fold: Arc<Fold>,
        mut after: u64,
        through: u64,
    ) -> Result<Arc<Fold>> {
        while after < through {
            let page = events::between(conn, session, after, through.min(after + EVENTS_AT_ONCE)).await?;
            // The page is empty only if the session is being deleted.
            after = page.last().ok_or_else(cg_domain::core::ids::SessionId::not_found)?.sequence;
            let bytes = page.iter().map(|event| event.body.content.len() + 256).sum();
            let apply = move || {
                page.iter().for_each(|event| Arc::make_mut(&mut fold).apply(event));
                fold
            };
            fold = self.compute.over(bytes, apply).await?;
        }
        Ok(fold)
    }
}
