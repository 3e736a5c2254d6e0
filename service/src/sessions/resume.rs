//! Reading sessions: their events and checkpoints, the state to resume from, differences and a diagnosis.

use std::sync::Arc;

use cg_actors::{clock, session::SessionState};
use cg_domain::{
    Result,
    access::scope::Scope,
    core::{
        ids::{CheckpointId, EventId, SessionId},
        paging::{Cursor, Page, PageRequest},
    },
    identity::{caller::Caller, keys::KeyScope},
    sessions::{
        Checkpoint, CheckpointRef, ReuseStats, Session, SessionFilter,
        digest::Digest,
        doctor::{self, Diagnosis},
        event::Event,
        fold::Difference,
    },
};
use cg_sql::sessions::{checkpoints, events};

use super::record::{DeltaPack, own_checkpoint};
use crate::Service;

/// Bounded, since each checkpoint's digest may have to be rendered again.
const PAGE_CHECKPOINTS_MAX: usize = 200;

#[derive(Debug)]
pub struct Resumed {
    pub session: Session,
    /// The session's latest checkpoint, or else the base of its fork.
    pub base_checkpoint: Option<DeltaPack>,
    /// The current state, if it differs from the state at the session's own latest checkpoint.
    pub since: Option<(Digest, ReuseStats)>,
}

#[derive(Debug)]
pub struct Diff {
    pub from: Option<CheckpointRef>,
    pub to: CheckpointRef,
    pub difference: Difference,
}

#[derive(Debug)]
pub struct SessionDiagnosis {
    pub session: Session,
    pub diagnosis: Diagnosis,
    pub has_usable_prefix: bool,
}

pub async fn get(service: &Service, caller: &Caller, id: SessionId) -> Result<Session> {
    caller.must_have(KeyScope::Read)?;
    cg_sql::sessions::get(&service.db.tenant(&caller.agent.org).await?, &caller.principal(), id)
        .await?
        .ok_or_else(SessionId::not_found)
}

pub async fn list(
    service: &Service,
    caller: &Caller,
    scope: &Scope,
    filter: Option<SessionFilter>,
    page: &PageRequest,
) -> Result<Page<Session>> {
    caller.must_have(KeyScope::Read)?;
    cg_sql::sessions::list(&service.db.tenant(&caller.agent.org).await?, &caller.principal(), scope, filter, page).await
}

pub async fn list_events(service: &Service, caller: &Caller, id: SessionId, page: &PageRequest) -> Result<Page<Event>> {
    let session = get(service, caller, id).await?;
    let after = sequence_of(page);
    let items =
        events::between(&service.db.tenant(&caller.agent.org).await?, &session, after, after + page.limit as u64)
            .await?;
    let last = items.last().map(|event| event.header.sequence);
    Ok(Page { next: last.filter(|&last| last < session.head.count).map(cursor_at), items })
}

pub async fn get_event(service: &Service, caller: &Caller, id: SessionId, sequence: u64) -> Result<Event> {
    let session = get(service, caller, id).await?;
    let conn = service.db.tenant(&caller.agent.org).await?;
    let found = events::between(&conn, &session, sequence.saturating_sub(1), sequence.min(session.head.count)).await?;
    found.into_iter().find(|event| event.sequence == sequence).ok_or_else(EventId::not_found)
}

pub async fn list_checkpoints(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    page: &PageRequest,
) -> Result<Page<Checkpoint>> {
    let session = get(service, caller, id).await?;
    let conn = service.db.tenant(&caller.agent.org).await?;
    let limit = page.limit.min(PAGE_CHECKPOINTS_MAX);
    let found = checkpoints::list(&conn, &session, sequence_of(page), limit as i64 + 1).await?;
    let Page { items, next } = Page::cut(found, limit, |it| cursor_at(it.checkpoint.checkpoint_ref.sequence));
    Ok(Page { items: service.sessions.folds.with_digests(&conn, &session, items).await?, next })
}

/// The state that an agent needs to continue a session: its last checkpoint and what has changed since.
pub async fn resume(service: &Service, caller: &Caller, id: SessionId) -> Result<Resumed> {
    caller.must_have(KeyScope::Read)?;
    let resume = async |session_state: &mut SessionState| {
        let (conn, session, fold) = session_state.current().await?;
        let mut base_checkpoint = None;
        let mut previous = None;
        if let Some(checkpoint_ref) = session.base_checkpoint()
            && let Some(checkpoint) = session_state.folds.checkpoint(&conn, &session.owner, checkpoint_ref.id).await?
        {
            base_checkpoint = Some(DeltaPack::new(&conn, &session, checkpoint).await?);
        }
        let has_moved =
            session.events_since_checkpoint() > 0 || (session.latest.is_none() && base_checkpoint.is_some());
        if !has_moved && fold.step.is_empty() {
            return Ok(Resumed { session, base_checkpoint, since: None });
        }
        if let Some(checkpoint_ref) = &session.latest {
            previous = Some(session_state.folds.at(&conn, &session.owner, checkpoint_ref).await?.fold);
        }
        let budget = session.token_budget();
        let reuse = session.reuse(session_state.unusable());
        let render = move || {
            let digest = Digest::new(&session, &fold, previous.as_deref(), budget, clock::now());
            Resumed { session, base_checkpoint, since: Some((digest, reuse)) }
        };
        session_state.folds.compute.run(render).await
    };
    service.sessions.run(&caller.principal(), id, resume).await
}

/// What changed between two checkpoints. `to` defaults to the latest, and `from` to the one before `to`.
pub async fn diff(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    from: Option<CheckpointId>,
    to: Option<CheckpointId>,
) -> Result<Diff> {
    compare(service, &get(service, caller, id).await?, from, to, None).await
}

/// Like `diff`, but a fork's first checkpoint is compared with what the fork inherited.
pub async fn own_changes(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    from: Option<CheckpointId>,
    to: Option<CheckpointId>,
) -> Result<Diff> {
    let session = get(service, caller, id).await?;
    compare(service, &session, from, to, session.fork.as_ref().map(|fork| fork.base.clone())).await
}

/// `start` is what the session's first checkpoint is compared with.
async fn compare(
    service: &Service,
    session: &Session,
    from: Option<CheckpointId>,
    to: Option<CheckpointId>,
    start: Option<CheckpointRef>,
) -> Result<Diff> {
    let conn = service.db.tenant(&session.owner.org).await?;
    let to = own_checkpoint(&conn, session, to).await?;
    let from = match from.or(to.previous.map(|(id, _)| id)) {
        Some(id) => Some(own_checkpoint(&conn, session, Some(id)).await?),
        None => start,
    };
    let earlier = match &from {
        Some(from) => service.sessions.folds.at(&conn, &session.owner, from).await?.fold,
        None => Arc::default(),
    };
    let difference = service.sessions.folds.at(&conn, &session.owner, &to).await?.fold.since(&earlier);
    Ok(Diff { from, to, difference })
}

/// Reports a session's stale and untrusted items, and whether it needs a checkpoint.
pub async fn diagnose(service: &Service, caller: &Caller, id: SessionId) -> Result<SessionDiagnosis> {
    caller.must_have(KeyScope::Read)?;
    let examine = async |session_state: &mut SessionState| {
        let (_, session, fold) = session_state.current().await?;
        let has_usable_prefix = session.fork.is_some() && session_state.unusable().is_none();
        Ok(SessionDiagnosis { diagnosis: doctor::diagnose(&session, &fold, clock::now()), session, has_usable_prefix })
    };
    service.sessions.run(&caller.principal(), id, examine).await
}

/// Events and checkpoints are paged by their sequence numbers.
fn cursor_at(sequence: u64) -> Cursor {
    Cursor { position: sequence as i32, ..Cursor::new(Default::default(), Default::default()) }
}

fn sequence_of(page: &PageRequest) -> u64 {
    page.after.map_or(0, |cursor| cursor.position.max(0) as u64)
}
