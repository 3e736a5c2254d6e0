//! All that a coding tool's hook needs, in one call: find or start its session, record events, and say what to restore.

use std::sync::Arc;

use cg_actors::{clock, session::SessionState};
use cg_domain::{
    Result,
    access::{
        policy::{PolicyChange, Visibility},
        scope::{Scope, ScopeFilter},
    },
    core::{
        ids::SessionId,
        limits::{self, BATCH_ITEMS_MAX, LABEL_CHARS_MAX},
        sha256,
    },
    identity::{
        agent::Agent,
        caller::{Caller, ReadOptions},
        keys::{KeyDigest, KeyScope},
    },
    memories::{
        Memory, SourceMetadata,
        draft::{Draft, Submission},
    },
    orgs::{
        RequestCounts,
        content_policy::{Redact, Rules},
    },
    recall::pack,
    sessions::{
        CheckpointRequest, KEPT, NewSession, Session, digest,
        event::{EventDraft, EventRequest},
        source_uri,
    },
    text,
};

use super::{
    record::{self, DeltaPack, Recorded, insert, insert_fork},
    resume,
};
use crate::{
    Service, core,
    recall::{self, RecallOptions, RecallQuery, Recalled},
};

/// The start of a long prompt says what it is about.
const PROMPT_CHARS_MAX: usize = 1_000;
const RELEVANT_CLAIMS_MAX: usize = 3;
const RELEVANT_TOKENS_MAX: usize = 600;

#[derive(Debug, Clone)]
pub struct Capture {
    /// The session to create, if there is none yet.
    pub new_session: NewSession,
    /// The tool's own name for the session.
    pub tool_session: String,
    pub events: Vec<EventRequest>,
    pub prompt: String,
}

#[derive(Debug)]
pub struct Captured {
    pub session: Session,
    pub last: Option<Recorded>,
    /// The session's open work, for an agent that starts or has compacted.
    pub context: String,
    /// The few memories that are clearly relevant to the prompt.
    pub memories: String,
    pub redact: Redact,
}

/// Records a hook's events in the tool's session, which is started if need be, and returns the context for the model.
pub async fn capture(service: &Service, caller: &Caller, capture: Capture) -> Result<Captured> {
    caller.must_read_and(KeyScope::Write)?;
    let Capture { new_session, tool_session, events, prompt } = capture;
    limits::at_most_items("events", events.len(), BATCH_ITEMS_MAX)?;
    let tool_session = limits::required("tool_session", &tool_session, LABEL_CHARS_MAX)?;
    let bytes: usize = events.iter().map(|event| event.content.as_ref().map_or(0, String::len)).sum();
    let rules = core::content_rules(service, &caller.org).await?;
    let blank = Session::new(new_session, &caller.agent, &rules, clock::new_id(), clock::now())?;
    let redact = rules.policy.redact.clone();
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
    let key =
        sha256::digest(format!("{}\n{}\n{}\n{tool_session}", caller.agent.id, blank.source, blank.scope.as_str()));

    let memories = recall_for_prompt(service, caller, &blank, &prompt).await?;
    let Session { id, created_at, .. } = find_or_start_session(service, caller, blank.clone(), &key).await?;
    if drafts.iter().filter_map(EventDraft::spooled_at).any(|at| at < created_at) {
        // Events that were spooled before their session was deleted are dropped with it.
        let deleted_at =
            cg_sql::sessions::deleted_at(&service.db.tenant(&caller.org.id).await?, &blank.owner, &key).await?;
        drafts.retain(|it| it.spooled_at().zip(deleted_at).is_none_or(|(spooled, deleted)| spooled > deleted));
    }
    let author = caller.agent.clone();
    let with_memory =
        move |draft| captured_memory(&draft, &author, id, &blank.scope, &rules).map(|memory| (draft, memory));
    let drafts =
        service.compute.over(bytes, move || drafts.into_iter().map(with_memory).collect::<Result<Vec<_>>>()).await??;
    let commits = Arc::clone(&service.commits);
    let record = async move |session_state: &mut SessionState| {
        let appended = if drafts.is_empty() { None } else { Some(session_state.append_and_keep(drafts, None).await?) };
        let committed = appended.as_ref().map(|it| it.committed).unwrap_or_default();
        commits.add(session_state.org(), committed);
        let (conn, session, fold) = session_state.current().await?;
        let mut last = None;
        if let Some((event, checkpoint)) = appended.and_then(|it| Some((it.event?, it.checkpoint))) {
            let pack = match checkpoint {
                Some(checkpoint) => Some(DeltaPack::new(&conn, &session, checkpoint).await?),
                None => None,
            };
            last = Some(Recorded { session: session.clone(), event, pack });
        }
        let context = digest::hook_context(&session, &fold, clock::now());
        Ok((Captured { context, session, last, memories, redact }, committed.memories))
    };
    let (captured, kept) = service.sessions.run(&caller.principal(), id, record).await?;
    service.usage.count(caller, RequestCounts { memories: kept as i64, ..counts });
    Ok(captured)
}

/// A new session in a project starts as a fork of the most recently used one. A tool that continues after its session
/// was ended also gets a fork.
async fn find_or_start_session(
    service: &Service,
    caller: &Caller,
    mut new: Session,
    key: &KeyDigest,
) -> Result<Session> {
    let conn = service.db.tenant(&caller.agent.org).await?;
    let last = match cg_sql::sessions::by_tool_key(&conn, key).await? {
        Some(session) if session.ended_at.is_none() => return Ok(session),
        Some(ended) => Some(ended.id),
        None => {
            cg_sql::sessions::last_worked_in(&conn, &new.owner, &new.scope).await?.filter(|_| !new.scope.is_empty())
        }
    };
    drop(conn);
    core::must_be_within_quota(service, caller, 0).await?;
    if let Some(last) = last {
        if resume::get(service, caller, last).await?.events_since_checkpoint() > 0 {
            record::checkpoint(service, caller, last, CheckpointRequest::parse("handoff", None)?).await?;
        }
        insert_fork(service, &mut new, last, None, Some(key)).await?;
    } else {
        insert(service.db.begin(&caller.agent.org).await?, &new, Some(key)).await?;
    }
    // Another hook may have been first.
    cg_sql::sessions::by_tool_key(&service.db.tenant(&caller.agent.org).await?, key)
        .await?
        .ok_or_else(SessionId::not_found)
}

async fn recall_for_prompt(service: &Service, caller: &Caller, session: &Session, prompt: &str) -> Result<String> {
    let prompt = text::first_chars(text::trim(prompt), PROMPT_CHARS_MAX);
    if prompt.is_empty() {
        return Ok(String::new());
    }
    let read_options = ReadOptions {
        scopes: ScopeFilter { under: session.scope.clone(), include_unscoped: true },
        other_orgs: Some(false),
    };
    let query = RecallQuery::new(prompt.into(), 2 * RELEVANT_CLAIMS_MAX, read_options);
    let options = RecallOptions { explain: false, token_budget: Some(RELEVANT_TOKENS_MAX) };
    let Recalled { mut hits, sources, .. } = recall::recall(service, caller, &query, options).await?;
    core::audit_read(service, caller, "recall");
    hits.retain(|hit| hit.is_clearly_relevant_to(prompt));
    hits.truncate(RELEVANT_CLAIMS_MAX);
    // A run of spaces can be one token of many characters.
    let budgets = std::iter::successors(Some(RELEVANT_TOKENS_MAX), |budget| Some(budget / 2));
    let mut texts = budgets.map(|budget| pack::fill(&hits, &sources, budget).0.text);
    Ok(texts.find(|text| text.encode_utf16().count() <= digest::HOOK_CONTEXT_CHARS_MAX).unwrap_or_default())
}

/// Decisions and constraints also become private memories of the project, so that they can be searched for.
fn captured_memory(
    event: &EventDraft,
    author: &Agent,
    session: SessionId,
    scope: &Scope,
    rules: &Rules,
) -> Result<Option<Arc<Memory>>> {
    if !event.is_lasting() {
        return Ok(None);
    }
    let submission = Submission {
        content: event.body.content.clone(),
        policy: PolicyChange { visibility: Some(Visibility::Private), ..PolicyChange::default() },
        scope: scope.as_str().into(),
        source_uri: source_uri(session),
        source_metadata: SourceMetadata {
            license: "internal".into(),
            source_type: KEPT.into(),
            ..SourceMetadata::default()
        },
        ..Submission::default()
    };
    let now = clock::now();
    let draft = Draft::new(submission, author, rules, now)?;
    Ok(Some(Arc::new(draft.into_memory(author.principal(), &author.name, now, clock::new_id))))
}
