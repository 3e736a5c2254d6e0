//! Deletes sessions, and rebuilds saved folds without the text of deleted sessions and erased events.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Result,
    core::ids::{AgentId, CheckpointId, SessionId},
    imports::tombstone::Tombstone,
    orgs::audit::AuditEntry,
    sessions::{CheckpointRef, Session, fold::Fold},
};
use cg_sql::{
    TenantTx,
    imports::tombstones,
    memories::deletion,
    sessions::{self, checkpoints, events},
};

use super::{erase::EVENTS_AT_ONCE, folds::FoldStore};
use crate::{clock, commits::Committed, tenant::UnitOfWork};

/// The cached folds that are out of date once a transaction commits.
#[derive(Default)]
pub(super) struct Stale(Vec<String>);

impl Stale {
    /// Call it before the session's count of erasures is raised.
    pub fn add(&mut self, folds: &FoldStore, session: &Session, checkpoint_refs: &[(CheckpointRef, bool)]) {
        for redis in folds.redis.iter() {
            self.0.extend(
                checkpoint_refs
                    .iter()
                    .map(|(checkpoint_ref, _)| redis.fold_key(&session.owner.org, checkpoint_ref, session.erasures)),
            );
        }
    }
}

impl FoldStore {
    /// Deletes the copies in Redis and on this machine. Call it once the erasure has committed.
    pub(super) async fn drop_copies(&self, stale: Stale, owners: &[AgentId]) {
        if let Some(redis) = &self.redis {
            redis.delete(&stale.0).await;
        }
        for (drop_local_copies, &owner) in self.drop_local_copies.into_iter().cycle().zip(owners) {
            let _best_effort = tokio::task::spawn_blocking(move || drop_local_copies(owner)).await;
        }
    }
}

/// What becomes of the memories whose source is a deleted session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CapturedMemories {
    Delete,
    Leave,
}

/// Deletes the sessions, which must be locked in `tx`, and commits. Forks keep their own events, and their signatures
/// stay valid.
pub async fn delete(
    folds: &FoldStore,
    tx: TenantTx,
    to_delete: Vec<Session>,
    memories: CapturedMemories,
) -> Result<Committed> {
    let mut stale = Stale::default();
    for session in &to_delete {
        stale.add(folds, session, &checkpoints::checkpoint_refs(&tx, session).await?);
        if memories == CapturedMemories::Delete {
            add_tombstones(&tx, session).await?;
        }
    }
    let ids = Vec::from_iter(to_delete.iter().map(|session| session.id));
    sessions::delete(&tx, &ids, clock::now()).await?;
    let forks = sessions::lock_forks(&tx, &ids).await?;
    let titles = Vec::from_iter(to_delete.iter().filter(|it| it.title != it.default_title()).map(Session::fork_title));
    for mut fork in refold(folds, &tx, forks, ids.iter().map(|id| (*id, 0)).collect(), &mut stale).await? {
        if titles.iter().any(|title| fork.title.starts_with(title)) {
            fork.title = fork.default_title();
            sessions::save_labels(&tx, &fork).await?;
        }
    }
    let mut unit = UnitOfWork::begin(tx).await?;
    for session in &to_delete {
        if memories == CapturedMemories::Delete {
            let kept = deletion::of_sessions(&unit.tx, &session.owner, &[session.id], None).await?;
            unit.delete(&session.owner, &Vec::from_iter(kept.iter().map(|it| it.id))).await?;
        }
        unit.audit(AuditEntry::of_session(clock::new_id(), "delete_session", session, unit.now));
    }
    let mut owners = Vec::from_iter(to_delete.iter().map(|session| session.owner.agent));
    owners.sort();
    owners.dedup();
    sessions::count_erasure(&unit.tx, &owners).await?;
    let committed = unit.commit().await?;
    folds.drop_copies(stale, &owners).await;
    Ok(committed)
}

/// Rebuilds the sessions in `generation`, and their descendants, that have lost an event of their own or an inherited
/// one. `first_lost` has each session's first lost event. Returns every session that it locked, rebuilt or not.
pub(super) async fn refold(
    folds: &FoldStore,
    tx: &TenantTx,
    mut generation: Vec<Session>,
    mut first_lost: HashMap<SessionId, u64>,
    stale: &mut Stale,
) -> Result<Vec<Session>> {
    let mut all = Vec::new();
    let mut last_folds = HashMap::new();
    while !generation.is_empty() {
        let bases = std::mem::take(&mut last_folds);
        for session in &mut generation {
            if let Some(fork) = &mut session.fork
                && first_lost.get(&fork.parent).is_some_and(|first| fork.base.event_count >= *first)
            {
                let parent = sessions::get(tx, &session.owner, fork.parent).await?;
                fork.inherited_events = parent.map_or(0, |parent| parent.inherited_events() + fork.base.event_count);
                first_lost.insert(session.id, 0);
            }
            if let Some(&first) = first_lost.get(&session.id) {
                last_folds.extend(rebuild(folds, tx, session, first, &bases, stale).await?);
            }
        }
        let forks = sessions::lock_forks(tx, &Vec::from_iter(generation.iter().map(|it| it.id))).await?;
        all.extend(std::mem::replace(&mut generation, forks));
    }
    Ok(all)
}

/// Leaves tombstones, since the tool's own transcript has the prompts and answers too.
async fn add_tombstones(tx: &TenantTx, session: &Session) -> Result<()> {
    let mut after = 0;
    while after < session.head.count {
        let through = after + EVENTS_AT_ONCE;
        let page = events::between(tx, session, after, through).await?;
        after = page.last().map_or(through, |event| event.sequence);
        let of_page = page.iter().flat_map(|event| Tombstone::of_event(session, event));
        tombstones::insert(tx, &Vec::from_iter(of_page.map(|it| (session.owner.clone(), it)))).await?;
    }
    Ok(())
}

/// Refolds every checkpoint that covers the event `first`. A fork's base must have been deleted or rebuilt already.
/// `bases` has folds that need not be loaded. Returns the fold at the last checkpoint.
async fn rebuild(
    folds: &FoldStore,
    tx: &TenantTx,
    session: &mut Session,
    first: u64,
    bases: &HashMap<CheckpointId, Arc<Fold>>,
    stale: &mut Stale,
) -> Result<Option<(CheckpointId, Arc<Fold>)>> {
    let checkpoint_refs = checkpoints::checkpoint_refs(tx, session).await?;
    stale.add(folds, session, &checkpoint_refs);
    session.erasures += 1;
    sessions::save(tx, session).await?;
    let (unaffected, affected) = checkpoint_refs
        .split_at(checkpoint_refs.partition_point(|(checkpoint_ref, _)| checkpoint_ref.event_count < first));
    let Some((last, _)) = affected.last() else { return Ok(None) };
    let unaffected = unaffected.last().map(|(checkpoint_ref, _)| checkpoint_ref);
    let base = unaffected.or(session.fork.as_ref().map(|fork| &fork.base));
    let mut fold = match (base, base.and_then(|checkpoint_ref| bases.get(&checkpoint_ref.id))) {
        (Some(checkpoint_ref), None) => folds.saved(tx, &session.owner, checkpoint_ref).await?.fold,
        (_, known) => known.cloned().unwrap_or_default(),
    };
    let mut after = unaffected.map(|checkpoint_ref| checkpoint_ref.event_count);
    for (checkpoint_ref, has_state) in affected {
        let previous = after.filter(|_| *has_state).map(|_| Arc::clone(&fold));
        fold = folds.advance(tx, session, fold, after.unwrap_or(0), checkpoint_ref.event_count).await?;
        if *has_state {
            let (digest, state) = folds.render(session, Arc::clone(&fold), previous, checkpoint_ref).await?;
            checkpoints::rewrite(tx, checkpoint_ref, &state, &digest).await?;
        }
        after = Some(checkpoint_ref.event_count);
    }
    Ok(Some((last.id, fold)))
}
