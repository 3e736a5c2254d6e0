//! Starting, recording, forking and deleting sessions.

use cg_actors::{
    clock,
    session::{self, CapturedMemories, EraseTarget, Erased, SessionState},
};
use cg_domain::{
    Code, Result,
    core::ids::{CheckpointId, EventId, SessionId},
    identity::{
        caller::Caller,
        keys::{KeyDigest, KeyScope},
    },
    orgs::{RequestCounts, audit::AuditEntry, content_policy::event_types::EventStatus},
    sessions::{
        Checkpoint, CheckpointRef, CheckpointRequest, NewSession, Session,
        erasure::Erasure,
        event::{Event, EventDraft, EventRequest},
    },
};
use cg_sql::{
    Conn, TenantTx,
    db::audit,
    sessions::{checkpoints, events},
};

use super::resume;
use crate::{Service, core};

/// A pack names only the newest of the events that it folded.
const EVENT_IDS_MAX: u64 = 500;

#[derive(Debug)]
pub struct DeltaPack {
    pub checkpoint: Checkpoint,
    pub event_ids: Vec<EventId>,
}

impl DeltaPack {
    pub(super) async fn new(conn: &Conn, session: &Session, checkpoint: Checkpoint) -> Result<Self> {
        let CheckpointRef { event_count, reuse, .. } = &checkpoint.checkpoint_ref;
        let after = event_count.saturating_sub(reuse.recomputed_events.min(EVENT_IDS_MAX));
        Ok(Self { event_ids: events::ids_between(conn, session, after, *event_count).await?, checkpoint })
    }
}

#[derive(Debug)]
pub struct Recorded {
    pub session: Session,
    pub event: Event,
    pub pack: Option<DeltaPack>,
}

pub async fn start(service: &Service, caller: &Caller, new_session: NewSession) -> Result<Session> {
    caller.must_have(KeyScope::Write)?;
    let rules = core::content_rules(service, &caller.org).await?;
    let session =
        Session::new(new_session, &caller.agent, caller.users.clone(), &rules, clock::new_id(), clock::now())?;
    core::must_be_within_quota(service, caller, 0).await?;
    insert(service.db.begin(&caller.agent.org).await?, &session, None).await.map(|_| session)
}

pub async fn record_event(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    request: EventRequest,
) -> Result<Recorded> {
    caller.must_read_and(KeyScope::Write)?;
    caller.must_be(request.agent_id.as_deref())?;
    let bytes = request.content.as_ref().map_or(0, String::len);
    let rules = core::content_rules(service, &caller.org).await?;
    let draft = service.compute.over(bytes, move || EventDraft::new(request, &rules)).await??;
    core::must_be_within_quota(service, caller, bytes).await?;
    append_one(service, caller, id, draft, bytes).await
}

/// Appends `session_end` and signs the log. It works past a quota too.
pub async fn end(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    status: EventStatus,
    reason: &str,
) -> Result<Recorded> {
    caller.must_read_and(KeyScope::Write)?;
    let mut draft = EventDraft::ending(status, reason, &*core::content_rules(service, &caller.org).await?)?;
    draft.checkpoint = Some(resume::get(service, caller, id).await?.checkpoint_for("session_end"));
    append_one(service, caller, id, draft, reason.len()).await
}

/// Erases events' bodies, and the copies of their text in the project's other sessions.
pub async fn erase_events(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    erasure: Erasure,
    dry_run: bool,
) -> Result<Erased> {
    caller.must_read_and(KeyScope::Write)?;
    let scope = resume::get(service, caller, id).await?.scope;
    let rules = core::content_rules(service, &caller.org).await?;
    service.sessions.erase(&caller.principal(), id, scope, EraseTarget::Events(erasure), dry_run, rules).await
}

pub async fn checkpoint(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    request: CheckpointRequest,
) -> Result<DeltaPack> {
    caller.must_read_and(KeyScope::Write)?;
    core::must_be_within_quota(service, caller, 0).await?;
    let request = request.masked(&*core::content_rules(service, &caller.org).await?);
    let appended = service
        .sessions
        .run(&caller.principal(), id, async |session_state| session_state.append(Vec::new(), Some(request)).await)
        .await?;
    let checkpoint = appended.checkpoint.ok_or_else(CheckpointId::not_found)?;
    DeltaPack::new(&service.db.tenant(&caller.agent.org).await?, &appended.session, checkpoint).await
}

/// Starts a new session from the checkpoint `from`, or else from the latest.
pub async fn fork(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    from: Option<CheckpointId>,
    title: &str,
) -> Result<Session> {
    caller.must_read_and(KeyScope::Write)?;
    let parent = resume::get(service, caller, id).await?;
    core::must_be_within_quota(service, caller, 0).await?;
    let title = match title.trim() {
        "" => parent.fork_title(),
        title => title.to_owned(),
    };
    let new_session =
        NewSession { title, source: parent.source, scope: parent.scope.as_str().into(), metadata: parent.metadata };
    let rules = core::content_rules(service, &caller.org).await?;
    let mut fork =
        Session::new(new_session, &caller.agent, caller.users.clone(), &rules, clock::new_id(), clock::now())?;
    insert_fork(service, &mut fork, id, from, None).await.map(|_| fork)
}

/// Also deletes the memories that were captured from the session, and what its forks inherited.
pub async fn delete(service: &Service, caller: &Caller, id: SessionId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    let owner = caller.principal();
    let delete = async move |session_state: &mut SessionState| {
        session_state.forget();
        let tx = session_state.folds.db.begin(&owner.org).await?;
        let to_delete = vec![cg_sql::sessions::lock(&tx, &owner, id).await?];
        session::delete(&session_state.folds, tx, to_delete, CapturedMemories::Delete).await
    };
    let committed = service.sessions.run(&caller.principal(), id, delete).await?;
    service.commits.add(&caller.org.id, committed);
    Ok(())
}

/// Holds the parent's lock, so that a deletion of the parent cannot miss the fork.
pub(super) async fn insert_fork(
    service: &Service,
    fork: &mut Session,
    parent: SessionId,
    from: Option<CheckpointId>,
    tool_key: Option<&KeyDigest>,
) -> Result<bool> {
    let tx = service.db.begin(&fork.owner.org).await?;
    let parent = cg_sql::sessions::lock(&tx, &fork.owner, parent).await?;
    fork.fork = Some(parent.fork_at(own_checkpoint(&tx, &parent, from).await?));
    fork.workflow = parent.workflow;
    if let Some(key) = tool_key {
        cg_sql::sessions::release_tool_key(&tx, parent.id, key).await?;
    }
    insert(tx, fork, tool_key).await
}

/// False when another session has the `tool_key` already.
pub(super) async fn insert(tx: TenantTx, session: &Session, tool_key: Option<&KeyDigest>) -> Result<bool> {
    let is_new = cg_sql::sessions::insert(&tx, session, tool_key).await?;
    if is_new {
        let action = if session.fork.is_some() { "fork_session" } else { "create_session" };
        audit::append(&tx, &[AuditEntry::of_session(clock::new_id(), action, session, session.created_at)]).await?;
    }
    tx.commit().await.map(|()| is_new)
}

/// One of the session's own checkpoints, or with no id its latest.
pub(super) async fn own_checkpoint(conn: &Conn, session: &Session, id: Option<CheckpointId>) -> Result<CheckpointRef> {
    let Some(id) = id else {
        return session.latest.clone().ok_or_else(|| Code::BrokenRule.because("this session has no checkpoint yet"));
    };
    let checkpoint_ref = checkpoints::get(conn, id).await?.map(|it| it.checkpoint.checkpoint_ref);
    checkpoint_ref.filter(|checkpoint_ref| checkpoint_ref.session == session.id).ok_or_else(CheckpointId::not_found)
}

async fn append_one(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    draft: EventDraft,
    bytes: usize,
) -> Result<Recorded> {
    let appended = service
        .sessions
        .run(&caller.principal(), id, async |session_state| session_state.append(vec![draft], None).await)
        .await?;
    service.usage.count(caller, RequestCounts { events: 1, bytes: bytes as i64, ..RequestCounts::default() });
    let pack = match appended.checkpoint {
        Some(checkpoint) => {
            Some(DeltaPack::new(&service.db.tenant(&caller.agent.org).await?, &appended.session, checkpoint).await?)
        }
        None => None,
    };
    Ok(Recorded { session: appended.session, event: appended.event.ok_or_else(EventId::not_found)?, pack })
}
