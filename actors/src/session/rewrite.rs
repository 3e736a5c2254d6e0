//! Takes text out of saved state: that of deleted sessions from their forks, and that of erased events from all.

use cg_domain::{
    Result,
    audit::AuditEntry,
    ids::SessionId,
    session::{Mark, Session},
};
use cg_sql::{
    TenantTx, audit,
    sessions::{self, checkpoints},
};

use super::Folds;
use crate::clock;

/// The cached folds that are out of date once a transaction commits.
#[derive(Default)]
pub(super) struct Stale(Vec<String>);

impl Stale {
    /// Call it before the session's count of erasures is raised.
    pub fn add(&mut self, folds: &Folds, session: &Session, marks: &[Mark]) {
        for redis in folds.redis.iter() {
            self.0.extend(marks.iter().map(|mark| redis.fold_key(&session.owner.org, mark, session.erasures)));
        }
    }

    pub async fn delete(self, folds: &Folds) {
        if let Some(redis) = &folds.redis {
            redis.delete(&self.0).await;
        }
    }
}

/// `doomed` must be locked in `tx`, which this commits. Forks keep their own events, and their signatures stay valid.
pub async fn delete(folds: &Folds, tx: TenantTx, doomed: Vec<Session>) -> Result<()> {
    let mut stale = Stale::default();
    for session in &doomed {
        stale.add(folds, session, &checkpoints::marks(&tx, session).await?);
    }
    let ids: Vec<_> = doomed.iter().map(|session| session.id).collect();
    sessions::delete(&tx, &ids).await?;
    descendants(folds, &tx, ids, 0, &mut stale).await?;
    let entry = |session| AuditEntry::of_session(clock::new_id(), "delete_session", session, clock::now());
    audit::append(&tx, &doomed.iter().map(entry).collect::<Vec<_>>()).await?;
    tx.commit().await?;
    stale.delete(folds).await;
    Ok(())
}

/// Rebuilds the forks that inherited the event `first` of these sessions, and all forks of those.
pub(super) async fn descendants(
    folds: &Folds,
    tx: &TenantTx,
    mut generation: Vec<SessionId>,
    mut first: u64,
    stale: &mut Stale,
) -> Result<()> {
    while !generation.is_empty() {
        let mut forks = sessions::lock_forks(tx, &generation).await?;
        forks.retain(|it| it.fork.as_ref().is_some_and(|fork| fork.base.event_count >= first));
        (generation, first) = (forks.iter().map(|fork| fork.id).collect(), 0);
        for mut session in forks {
            if let Some(fork) = &mut session.fork {
                let parent = sessions::get(tx, &session.owner, fork.parent).await?;
                fork.inherited_events = parent.map_or(0, |parent| parent.inherited_events() + fork.base.event_count);
            }
            rebuild(folds, tx, &mut session, 0, stale).await?;
        }
    }
    Ok(())
}

/// Folds again every checkpoint that covers the event `first`. What a fork inherits is gone, or has been rebuilt already.
pub(super) async fn rebuild(
    folds: &Folds,
    tx: &TenantTx,
    session: &mut Session,
    first: u64,
    stale: &mut Stale,
) -> Result<()> {
    let marks = checkpoints::marks(tx, session).await?;
    stale.add(folds, session, &marks);
    session.erasures += 1;
    let (sound, affected) = marks.split_at(marks.partition_point(|mark| mark.event_count < first));
    let mut fold = match sound.last().or(session.fork.as_ref().map(|fork| &fork.base)) {
        Some(mark) => folds.saved(tx, &session.owner, mark).await?.fold,
        None => Default::default(),
    };
    let (mut previous, mut after) =
        (sound.last().map(|_| fold.clone()), sound.last().map_or(0, |mark| mark.event_count));
    for mark in affected {
        fold = folds.advance(tx, session, fold, after, mark.event_count).await?;
        let (digest, state) = folds.render(session, fold.clone(), previous, mark).await?;
        checkpoints::rewrite(tx, mark, &state, &digest).await?;
        (previous, after) = (Some(fold.clone()), mark.event_count);
    }
    sessions::save(tx, session).await
}
