//! Deletes sessions, and takes out of their forks all that those inherited.

use cg_domain::{
    Result,
    audit::AuditEntry,
    session::{Mark, Session},
};
use cg_sql::{
    TenantTx, audit,
    sessions::{self, checkpoints},
};

use super::Folds;
use crate::clock;

/// `doomed` must be locked in `tx`, which this commits. Forks keep their own events, and their signatures stay valid.
pub async fn erase(folds: &Folds, tx: TenantTx, doomed: Vec<Session>) -> Result<()> {
    let mut cached = Vec::new();
    let mut note_cached = |session: &Session, marks: &[Mark]| {
        let keys = folds
            .redis
            .iter()
            .flat_map(|redis| marks.iter().map(|mark| redis.fold_key(&session.owner.org, mark, session.erasures)));
        cached.extend(keys);
    };
    for session in &doomed {
        note_cached(session, &checkpoints::marks(&tx, session).await?);
    }
    let mut generation: Vec<_> = doomed.iter().map(|session| session.id).collect();
    sessions::delete(&tx, &generation).await?;
    while !generation.is_empty() {
        let forks = sessions::lock_forks(&tx, &generation).await?;
        generation = forks.iter().map(|fork| fork.id).collect();
        for mut fork in forks {
            let marks = checkpoints::marks(&tx, &fork).await?;
            note_cached(&fork, &marks);
            fork.erasures += 1;
            rebuild(folds, &tx, &mut fork, &marks).await?;
        }
    }
    let entry = |session| AuditEntry::of_session(clock::new_id(), "delete_session", session, clock::now());
    audit::append(&tx, &doomed.iter().map(entry).collect::<Vec<_>>()).await?;
    tx.commit().await?;
    if let Some(redis) = &folds.redis {
        redis.delete(&cached).await;
    }
    Ok(())
}

/// Folds a fork again from its parent's state, which is gone or has been rebuilt already.
async fn rebuild(folds: &Folds, tx: &TenantTx, session: &mut Session, marks: &[Mark]) -> Result<()> {
    let Some(fork) = &mut session.fork else { return Ok(()) };
    let parent = sessions::get(tx, &session.owner, fork.parent).await?;
    fork.inherited_events = parent.map_or(0, |parent| parent.inherited_events() + fork.base.event_count);
    let mut fold = folds.saved(tx, &session.owner, &fork.base).await?.fold;
    let (mut previous, mut after) = (None, 0);
    for mark in marks {
        fold = folds.advance(tx, session, fold, after, mark.event_count).await?;
        let (digest, state) = folds.render(session, fold.clone(), previous, mark).await?;
        checkpoints::rewrite(tx, mark, &state, &digest).await?;
        (previous, after) = (Some(fold.clone()), mark.event_count);
    }
    sessions::save(tx, session).await
}
