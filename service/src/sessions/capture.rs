//! All that a coding tool's hook needs, in one call: find or start its session, record events, and say what to tell the
//! model.

use std::sync::Arc;

use cg_actors::{clock, session::SessionState};
use cg_domain::{
    Result,
    core::{
        ids::{MemoryId, SessionId},
        limits::{self, BATCH_ITEMS_MAX, LABEL_CHARS_MAX},
        sha256,
    },
    identity::{
        caller::Caller,
        keys::{KeyDigest, KeyScope},
    },
    memories::Memory,
    orgs::{RequestCounts, content_policy::Redact},
    sessions::{
        CheckpointRequest, NewSession, Session, digest,
        event::{EventDraft, EventRequest, SHARED},
        fold::Fold,
        kept::Keeper,
    },
};

use super::{
    hints::{self, Hint},
    project,
    record::{self, DeltaPack, Recorded, insert, insert_fork},
    replay,
};
use crate::{Service, core};

/// The most memories that a request may ask not to be given again.
pub const SHOWN_MAX: usize = 500;

#[derive(Debug, Clone)]
pub struct Capture {
    /// The session to create, if there is none yet.
    pub new_session: NewSession,
    /// The tool's own name for the session.
    pub tool_session: String,
    pub events: Vec<EventRequest>,
    pub prompt: String,
    /// The error of a command that has just failed.
    pub error: String,
    /// The memories that the model has been given already.
    pub shown: Vec<MemoryId>,
    /// The org may read the rules and outcomes that are kept.
    pub is_shared: bool,
    /// The events are read from a transcript.
    pub is_replay: bool,
}

#[derive(Debug)]
pub struct Captured {
    pub session: Session,
    pub last: Option<Recorded>,
    /// What an agent that starts or has compacted is given.
    pub context: String,
    /// What a new session would be given. Only made when a session starts or takes a checkpoint.
    pub brief: Option<String>,
    /// What bears on the prompt or the error.
    pub hint: Hint,
    /// The memories that the events gave.
    pub kept: Vec<MemoryId>,
    pub redact: Redact,
}

/// A session after a request's events.
struct Progress {
    session: Session,
    fold: Arc<Fold>,
    last: Option<Recorded>,
    kept: Vec<Arc<Memory>>,
}

/// Records a hook's events in the tool's session, which is started if need be, and returns the context for the model.
pub async fn capture(service: &Service, caller: &Caller, capture: Capture) -> Result<Captured> {
    caller.must_read_and(KeyScope::Write)?;
    let Capture { mut new_session, tool_session, events, prompt, error, shown, is_shared, is_replay } = capture;
    limits::at_most_items("events", events.len(), BATCH_ITEMS_MAX)?;
    limits::at_most_items("shown", shown.len(), SHOWN_MAX)?;
    let tool_session = limits::required("tool_session", &tool_session, LABEL_CHARS_MAX)?;
    let is_start = events.is_empty();
    let is_only_event = events.len() == 1;
    let bytes: usize = events.iter().map(|event| event.content.as_ref().map_or(0, String::len)).sum();
    let rules = core::content_rules(service, &caller.org).await?;
    new_session.metadata.extend(is_replay.then(replay::mark));
    let blank = Session::new(new_session, &caller.agent, caller.users.clone(), &rules, clock::new_id(), clock::now())?;
    let checker = Arc::clone(&rules);
    let check = move |(index, event)| {
        EventDraft::new(event, &checker).map_err(|error| error.within(&format!("events[{index}]")))
    };
    let mut drafts = service
        .compute
        .over(bytes, move || events.into_iter().enumerate().map(check).collect::<Result<Vec<_>>>())
        .await??;
    if !drafts.is_empty() {
        core::must_be_within_quota(service, caller, bytes).await?;
    }
    let counts = RequestCounts { events: drafts.len() as i64, bytes: bytes as i64, ..RequestCounts::default() };
    let name = format!("{}\n{}\n{}\n{tool_session}", caller.agent.id, blank.source, blank.scope.as_str());
    let key = sha256::digest(caller.users.qualify(name));

    let hint = match error.is_empty() {
        true => hints::for_prompt(service, caller, &blank.scope, &prompt, &shown).await?,
        false => hints::for_error(service, caller, &blank.scope, &error, &shown).await?,
    };
    let session = find_or_start_session(service, caller, blank, &key, is_replay).await?;
    if is_replay {
        drafts = replay::unknown_events(service, &session, drafts).await?;
    } else if drafts.iter().filter_map(EventDraft::spooled_at).any(|at| at < session.created_at) {
        // Events that were spooled before their session was deleted are dropped with it.
        let deleted_at =
            cg_sql::sessions::deleted_at(&service.db.tenant(&caller.org.id).await?, &session.owner, &key).await?;
        drafts.retain(|it| it.spooled_at().zip(deleted_at).is_none_or(|(spooled, deleted)| spooled > deleted));
    }
    // A tool that was only opened and closed must not push real work out of the brief.
    drafts.retain(|it| !(is_only_event && session.head.count == 0 && it.is_closing()));
    for draft in drafts.iter_mut().filter(|it| is_shared && it.ends_turn()) {
        draft.body.metadata.insert(SHARED.into(), "true".into());
    }
    let redact = rules.policy.redact.clone();
    let keeper = Keeper { author: caller.agent.clone(), rules, is_shared };
    let Progress { session, fold, last, kept } = record(service, caller, session.id, drafts, keeper).await?;
    service.usage.count(caller, RequestCounts { memories: kept.len() as i64, ..counts });
    project::link_reversals(service, caller, &session.scope, &kept).await?;

    let has_checkpoint = last.as_ref().is_some_and(|it| it.pack.is_some());
    let (context, brief) = if (is_start || has_checkpoint) && !is_replay {
        context_and_brief(service, caller, &session, &fold).await?
    } else {
        (digest::hook_context(&session, &fold, clock::now()), None)
    };
    Ok(Captured { session, last, context, brief, hint, kept: kept.iter().map(|it| it.id).collect(), redact })
}

/// What a hook gives the session's agent when it starts or has compacted.
pub async fn hook_context(service: &Service, caller: &Caller, id: SessionId) -> Result<String> {
    caller.must_have(KeyScope::Read)?;
    let current = async |state: &mut SessionState| state.current().await.map(|(_, session, fold)| (session, fold));
    let (session, fold) = service.sessions.run(&caller.principal(), id, current).await?;
    Ok(context_and_brief(service, caller, &session, &fold).await?.0)
}

/// The session's context with its project's state, and the project's brief. A session with no scope has no project.
async fn context_and_brief(
    service: &Service,
    caller: &Caller,
    session: &Session,
    fold: &Fold,
) -> Result<(String, Option<String>)> {
    if session.scope.is_empty() {
        return Ok((digest::hook_context(session, fold, clock::now()), None));
    }
    let (state, brief) = project::load(service, caller, &session.scope).await?;
    let is_new = session.head.count == 0 && session.fork.is_none();
    let restored = || digest::hook_context(session, &state.added_to(fold), clock::now());
    Ok((if is_new { brief.clone() } else { restored() }, Some(brief)))
}

async fn record(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    drafts: Vec<EventDraft>,
    keeper: Keeper,
) -> Result<Progress> {
    let commits = Arc::clone(&service.commits);
    let record = async move |session_state: &mut SessionState| {
        let mut kept = Vec::new();
        let mut recorded = None;
        if !drafts.is_empty() {
            let appended = session_state.append_and_keep(drafts, None, Some(keeper)).await?;
            commits.add(session_state.org(), appended.committed);
            kept = appended.memories;
            recorded = appended.event.map(|event| (event, appended.checkpoint));
        }
        let (conn, session, fold) = session_state.current().await?;
        let mut last = None;
        if let Some((event, checkpoint)) = recorded {
            let pack = match checkpoint {
                Some(checkpoint) => Some(DeltaPack::new(&conn, &session, checkpoint).await?),
                None => None,
            };
            last = Some(Recorded { session: session.clone(), event, pack });
        }
        Ok(Progress { session, fold, last, kept })
    };
    service.sessions.run(&caller.principal(), id, record).await
}

/// A tool that continues after its session was ended gets a fork.
async fn find_or_start_session(
    service: &Service,
    caller: &Caller,
    mut new: Session,
    key: &KeyDigest,
    is_replay: bool,
) -> Result<Session> {
    let known = cg_sql::sessions::by_tool_key(&service.db.tenant(&caller.agent.org).await?, key).await?;
    if let Some(session) = known.as_ref().filter(|it| it.ended_at.is_none() || is_replay) {
        return Ok(session.clone());
    }
    core::must_be_within_quota(service, caller, 0).await?;
    let is_inserted = match known {
        Some(ended) => {
            if ended.events_since_checkpoint() > 0 {
                record::checkpoint(service, caller, ended.id, CheckpointRequest::parse("handoff", None)?).await?;
            }
            insert_fork(service, &mut new, ended.id, None, Some(key)).await?
        }
        None => insert(service.db.begin(&caller.agent.org).await?, &new, Some(key)).await?,
    };
    if is_inserted {
        return Ok(new);
    }
    // Another hook was first.
    cg_sql::sessions::by_tool_key(&service.db.tenant(&caller.agent.org).await?, key)
        .await?
        .ok_or_else(SessionId::not_found)
}
