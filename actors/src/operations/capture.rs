//! All that a coding tool's hook needs, in one call: find or start its session, record events, and say what to restore.

use cg_domain::{
    Code, Result,
    caller::{Caller, Lens},
    content::Redact,
    draft::Submission,
    ids::SessionId,
    keys::KeyScope,
    keys::{self, KeyDigest},
    limits::{self, BATCH_ITEMS_MAX, LABEL_CHARS_MAX},
    memory::Notes,
    org::Counts,
    pack,
    policy::{PolicyChange, Visibility},
    scope::ScopeFilter,
    session::{
        CheckpointRequest, Opening, Session, digest,
        event::{EventDraft, EventRequest},
        source_uri,
    },
    text,
};
use cg_sql::sessions;

use super::{DeltaPack, IdempotencyKey, RecallOptions, RecallQuery, Recalled, Recorded, sessions::insert};
use crate::{Service, clock, session::Live};

/// The start of a long prompt says what it is about.
const PROMPT_CHARS_MAX: usize = 1_000;
const BEARING_CLAIMS_MAX: usize = 3;
const BEARING_TOKENS_MAX: usize = 600;

#[derive(Debug, Clone)]
pub struct Capture {
    /// What the session is, should it be new.
    pub opening: Opening,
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
    /// The few memories that clearly bear on the prompt.
    pub memories: String,
    pub redact: Redact,
}

impl Service {
    pub async fn capture(&self, caller: &Caller, capture: Capture) -> Result<Captured> {
        caller.must_read_and(KeyScope::Write)?;
        let Capture { opening, tool_session, events, prompt } = capture;
        limits::at_most_items("events", events.len(), BATCH_ITEMS_MAX)?;
        let tool_session = limits::required("tool_session", &tool_session, LABEL_CHARS_MAX)?;
        let bytes: usize = events.iter().map(|event| event.content.as_ref().map_or(0, String::len)).sum();
        let rules = self.rules(&caller.org).await?;
        let (blank, redact) =
            (Session::new(opening, &caller.agent, &rules, clock::new_id(), clock::now())?, rules.policy.redact.clone());
        let check = move |(index, event)| {
            EventDraft::new(event, &rules).map_err(|error| error.within(&format!("events[{index}]")))
        };
        let drafts = self
            .compute
            .over(bytes, move || events.into_iter().enumerate().map(check).collect::<Result<Vec<_>>>())
            .await??;
        if !drafts.is_empty() {
            self.must_have_room(caller, bytes).await?;
        }
        let counts = Counts { events: drafts.len() as i64, bytes: bytes as i64, ..Counts::default() };
        let key =
            keys::digest(format!("{}\n{}\n{}\n{tool_session}", caller.agent.id, blank.source, blank.scope.as_str()));

        let memories = self.bearing_on(caller, &blank, &prompt).await?;
        let id = self.tool_session(caller, blank.clone(), &key).await?;
        self.keep_lasting(caller, &blank, id, &drafts).await?;
        let record = async |live: &mut Live| {
            let appended = if drafts.is_empty() { None } else { Some(live.append(drafts, None).await?) };
            let (conn, session, fold) = live.current().await?;
            let mut last = None;
            if let Some((event, checkpoint)) = appended.and_then(|it| Some((it.event?, it.checkpoint))) {
                let pack = match checkpoint {
                    Some(checkpoint) => Some(DeltaPack::new(&conn, &session, checkpoint).await?),
                    None => None,
                };
                last = Some(Recorded { session: session.clone(), event, pack });
            }
            Ok(Captured {
                context: digest::hook_context(&session, &fold, clock::now()),
                session,
                last,
                memories,
                redact,
            })
        };
        self.sessions.run(&caller.principal(), id, record).await.inspect(|_| self.meter.count(caller, counts))
    }

    /// A new session in a project starts as a fork of the one that was last worked in. So does a tool that goes on
    /// after its session was ended.
    async fn tool_session(&self, caller: &Caller, mut new: Session, key: &KeyDigest) -> Result<SessionId> {
        let conn = self.db.tenant(&caller.agent.org).await?;
        let last = match sessions::by_tool_key(&conn, key).await? {
            Some(session) if session.ended_at.is_none() => return Ok(session.id),
            Some(ended) => Some(ended.id),
            None => sessions::last_worked_in(&conn, &new.owner, &new.scope).await?.filter(|_| !new.scope.is_empty()),
        };
        drop(conn);
        self.must_have_room(caller, 0).await?;
        if let Some(last) = last {
            if self.session(caller, last).await?.events_since_checkpoint() > 0 {
                self.checkpoint(caller, last, CheckpointRequest::parse("handoff", None)?).await?;
            }
            self.insert_fork(&mut new, last, None, Some(key)).await?;
        } else {
            insert(self.db.begin(&caller.agent.org).await?, &new, Some(key)).await?;
        }
        // Another hook may have been first.
        sessions::by_tool_key(&self.db.tenant(&caller.agent.org).await?, key)
            .await?
            .map(|it| it.id)
            .ok_or_else(SessionId::not_found)
    }

    /// Decisions and constraints also become private memories of the project, so that they can be searched for.
    async fn keep_lasting(
        &self,
        caller: &Caller,
        session: &Session,
        id: SessionId,
        drafts: &[EventDraft],
    ) -> Result<()> {
        for draft in drafts.iter().filter(|draft| draft.is_lasting()) {
            let submission = Submission {
                content: draft.body.content.clone(),
                policy: PolicyChange { visibility: Some(Visibility::Private), ..PolicyChange::default() },
                scope: session.scope.as_str().into(),
                source_uri: source_uri(id),
                notes: Notes { license: "internal".into(), source_type: "session".into(), ..Notes::default() },
                ..Submission::default()
            };
            match self.store(caller, submission, &IdempotencyKey::parse(draft.key.as_deref())?).await {
                // An earlier delivery stored it, and it or its session has been deleted since.
                Err(error) if matches!(error.code, Code::NotFound | Code::IdempotencyKeyReused) => {}
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    async fn bearing_on(&self, caller: &Caller, session: &Session, prompt: &str) -> Result<String> {
        let prompt = text::first_chars(text::trim(prompt), PROMPT_CHARS_MAX);
        if prompt.is_empty() {
            return Ok(String::new());
        }
        let lens = Lens {
            scopes: ScopeFilter { under: session.scope.clone(), include_unscoped: true },
            other_orgs: Some(false),
        };
        let query = RecallQuery::new(prompt.into(), 2 * BEARING_CLAIMS_MAX, lens);
        let options = RecallOptions { explain: false, token_budget: Some(BEARING_TOKENS_MAX) };
        let Recalled { mut hits, sources, .. } = self.recall(caller, &query, options).await?;
        self.audit_read(caller, "recall");
        hits.retain(|hit| hit.clearly_bears_on(prompt));
        hits.truncate(BEARING_CLAIMS_MAX);
        // A run of spaces can be one token of many characters.
        let budgets = std::iter::successors(Some(BEARING_TOKENS_MAX), |budget| Some(budget / 2));
        let mut texts = budgets.map(|budget| pack::fill(&hits, &sources, budget).0.text);
        Ok(texts.find(|text| text.encode_utf16().count() <= digest::HOOK_CONTEXT_CHARS_MAX).unwrap_or_default())
    }
}
