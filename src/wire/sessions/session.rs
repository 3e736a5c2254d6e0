//! Sessions, their events, and capture by hooks.

use std::collections::BTreeMap;

use cg_domain::{
    core::{
        ids::{AgentId, MemoryId, SessionId},
        sha256::Hash,
    },
    orgs::content_policy::event_types::EventStatus,
    sessions::{
        NewSession, SessionFilter, chain,
        event::{self, EventRequest, Privacy},
    },
};
use cg_service::{
    clock,
    sessions::{self, Capture},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Checkpoint, DeltaPack, StartRequest, Time, id_or_empty};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct SessionRequest {
    /// The default is the agent's name and "session".
    #[schemars(description = "What the work is.")]
    pub title: Option<String>,
    /// The tool that it runs in. The default is `generic`.
    #[schemars(description = "The tool that you run in.")]
    pub source: Option<String>,
    /// The project that it belongs to.
    #[schemars(skip)]
    pub scope: Option<String>,
    #[schemars(description = "Labels.")]
    #[serde(default, deserialize_with = "crate::wire::metadata")]
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub metadata: Option<BTreeMap<String, String>>,
    /// If given, the id of the key's own agent.
    #[schemars(skip)]
    pub agent_id: Option<String>,
    /// Makes it a run of this workflow.
    #[schemars(skip)]
    pub workflow: Option<StartRequest>,
}

impl From<SessionRequest> for NewSession {
    fn from(SessionRequest { title, source, scope, metadata, .. }: SessionRequest) -> Self {
        let title = title.unwrap_or_default();
        let source = source.unwrap_or_default();
        let scope = scope.unwrap_or_default();
        Self { title, source, scope, metadata: metadata.unwrap_or_default() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct ForkRequest {
    /// The default is the latest.
    pub from_checkpoint_id: Option<String>,
    #[schemars(description = "What the branch is for.")]
    pub title: Option<String>,
    #[schemars(skip)]
    pub agent_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionParams {
    /// This scope and those under it.
    pub scope: Option<String>,
    /// `in_use` leaves out sessions that a coding tool has opened and not worked in.
    #[param(inline)]
    pub only: Option<SessionFilter>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct CaptureRequest {
    /// The tool's own name for its session. With the source and the scope, it finds or starts ours.
    pub tool_session: String,
    pub session: SessionRequest,
    /// Up to 500, recorded together.
    #[serde(default)]
    pub events: Vec<EventRequest>,
    /// A prompt to find memories for.
    #[serde(default)]
    pub prompt: String,
    /// In place of a prompt: the output of a command that has failed, to find how that error was fixed before.
    #[serde(default)]
    pub error: String,
    /// Up to 500 memories that the model has been given, which `memories` then leaves out.
    #[serde(default)]
    pub shown: Vec<MemoryId>,
    /// Let the org read the rules and outcomes that these events give.
    #[serde(default)]
    pub share: bool,
    /// The events are whole turns of a transcript. Turns that hold forgotten text, and sessions that hooks have
    /// recorded, are left out.
    #[serde(default)]
    pub replay: bool,
}

impl From<CaptureRequest> for Capture {
    fn from(
        CaptureRequest { tool_session, session, events, prompt, error, shown, share, replay }: CaptureRequest,
    ) -> Self {
        Self {
            new_session: session.into(),
            tool_session,
            events,
            prompt,
            error,
            shown,
            is_shared: share,
            is_replay: replay,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Captured {
    pub session: Session,
    /// The last event, with the checkpoint that the events asked for.
    pub last: Option<Recorded>,
    /// For a session with no events, the brief. Otherwise its open work within 10,000 characters, with the project's if
    /// there is a `brief`. Empty when there is none.
    pub context: String,
    /// What a new session of the project is given. Only for a request with no events, or one that takes a checkpoint.
    pub brief: Option<String>,
    /// The few memories that clearly bear on the prompt or the error, quoted, within 4,000 characters. Often empty.
    pub memories: String,
    /// The ids of those memories.
    #[serde(default)]
    pub shown: Vec<MemoryId>,
    /// The rules and outcomes that the events gave.
    #[serde(default)]
    pub kept: Vec<MemoryId>,
    /// The org's masking rules, for a hook to apply before it spools.
    pub redact: cg_domain::orgs::content_policy::Redact,
}

impl From<sessions::Captured> for Captured {
    fn from(sessions::Captured { session, last, context, brief, hint, kept, redact }: sessions::Captured) -> Self {
        Self {
            session: session.into(),
            last: last.map(Into::into),
            context,
            brief,
            memories: hint.text,
            shown: hint.memories,
            kept,
            redact,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub session_id: SessionId,
    pub agent_id: AgentId,
    /// The end user that it belongs to, or empty.
    #[serde(default)]
    #[schema(required)]
    pub user_id: String,
    pub title: String,
    pub source: String,
    pub scope: String,
    /// `active` or `ended`.
    pub status: String,
    pub metadata: BTreeMap<String, String>,
    pub parent_session_id: String,
    pub forked_from_checkpoint_id: String,
    pub latest_checkpoint_id: String,
    pub latest_delta_pack_id: String,
    /// This and `event_count` leave out what a fork inherited.
    pub checkpoint_count: u64,
    pub event_count: u64,
    pub created_at: Time,
    pub updated_at: Time,
    pub ended_at: Option<Time>,
}

impl From<cg_domain::sessions::Session> for Session {
    fn from(session: cg_domain::sessions::Session) -> Self {
        let fork = session.fork.as_ref();
        let latest = session.latest.as_ref();
        Self {
            session_id: session.id,
            agent_id: session.owner.agent,
            user_id: session.owner.users.stored().into(),
            scope: session.scope.as_str().into(),
            status: if session.ended_at.is_some() { "ended" } else { "active" }.into(),
            ended_at: session.ended_at.map(Time),
            parent_session_id: id_or_empty(fork.map(|fork| fork.parent)),
            forked_from_checkpoint_id: id_or_empty(fork.map(|fork| fork.base.id)),
            latest_checkpoint_id: id_or_empty(latest.map(|checkpoint_ref| checkpoint_ref.id)),
            latest_delta_pack_id: id_or_empty(latest.map(|checkpoint_ref| checkpoint_ref.pack)),
            checkpoint_count: latest.map_or(0, |checkpoint_ref| checkpoint_ref.sequence),
            event_count: session.head.count,
            title: session.title,
            source: session.source,
            metadata: session.metadata,
            created_at: Time(session.created_at),
            updated_at: Time(session.updated_at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub event_id: String,
    pub session_id: String,
    pub agent_id: String,
    pub sequence: u64,
    pub event_type: String,
    pub content: String,
    pub metadata: BTreeMap<String, String>,
    #[schema(value_type = Object)]
    pub data: Value,
    pub status: Option<EventStatus>,
    pub privacy: Privacy,
    pub important: bool,
    /// The hashed header has this in milliseconds.
    pub created_at: Time,
    /// Its content, metadata, data and salt are gone.
    pub erased: bool,
    pub salt: Option<String>,
    pub policy_hash: Hash,
    pub body_hash: Hash,
    pub prev_event_hash: Option<Hash>,
    pub event_hash: Hash,
}

impl Event {
    /// One line for a list: the content, or else the path or the data, which is all that a typed event often has.
    pub fn gist(&self) -> String {
        match (self.metadata.get("path"), self.data.as_object().filter(|data| !data.is_empty())) {
            _ if !self.content.is_empty() => self.content.clone(),
            (Some(path), _) => path.clone(),
            (None, data) => {
                let shown = data.into_iter().flatten().filter(|(name, _)| *name != event::OF_PREVIOUS);
                let said = |(name, value): (_, &Value)| {
                    format!("{name}: {}", value.as_str().map_or(value.to_string(), Into::into))
                };
                shown.map(said).collect::<Vec<_>>().join(", ")
            }
        }
    }
}

impl From<event::Event> for Event {
    fn from(event::Event { header, hash, salt, body, important, created_at, .. }: event::Event) -> Self {
        Self {
            event_id: header.event_id,
            session_id: header.session_id,
            agent_id: header.agent_id,
            sequence: header.sequence,
            event_type: header.event_type,
            content: body.content,
            metadata: body.metadata,
            data: body.data.into(),
            status: header.status,
            privacy: header.privacy,
            important,
            created_at: Time(created_at),
            erased: salt.is_none(),
            salt: salt.as_deref().map(chain::base64),
            policy_hash: header.policy_hash,
            body_hash: header.body_hash,
            prev_event_hash: header.prev_event_hash,
            event_hash: hash,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Recorded {
    pub session: Session,
    pub event: Event,
    pub checkpoint: Option<Checkpoint>,
    pub delta_pack: Option<DeltaPack>,
}

impl From<sessions::Recorded> for Recorded {
    fn from(sessions::Recorded { session, event, pack }: sessions::Recorded) -> Self {
        let checkpoint = pack.as_ref().map(|pack| (&pack.checkpoint).into());
        Self { session: session.into(), event: event.into(), checkpoint, delta_pack: pack.map(Into::into) }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Resumed {
    pub session: Session,
    /// The latest, or for a new fork its base.
    pub checkpoint: Option<Checkpoint>,
    /// The state now, with the events that follow the checkpoint. Null while there is none.
    pub delta_pack: Option<DeltaPack>,
}

impl From<sessions::Resumed> for Resumed {
    fn from(sessions::Resumed { session, base_checkpoint, since }: sessions::Resumed) -> Self {
        let checkpoint = base_checkpoint.as_ref().map(|pack| (&pack.checkpoint).into());
        let mut delta_pack = base_checkpoint.map(DeltaPack::from);
        if let Some((digest, reuse)) = since {
            let current = DeltaPack {
                session_id: session.id.into(),
                agent_id: session.owner.agent.into(),
                generated_at: Time(clock::now()),
                token_budget: session.token_budget(),
                event_count: session.head.count,
                included_event_ids: Vec::new(),
                ..delta_pack.unwrap_or_default()
            };
            delta_pack = Some(current.with_state(digest, reuse));
        }
        Self { session: session.into(), checkpoint, delta_pack }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Doctor {
    pub session_id: SessionId,
    pub agent_id: AgentId,
    /// `ok` or `warning`.
    pub status: String,
    pub total_events: u64,
    pub checkpoint_count: u64,
    pub latest_checkpoint_at: Option<Time>,
    pub unresolved_task_count: usize,
    pub failure_count: usize,
    pub stale_item_count: usize,
    pub untrusted_item_count: usize,
    /// It is a fork.
    pub branch_backed: bool,
    pub latest_cache_status: String,
    pub likely_prefix_reuse: bool,
    pub warnings: Vec<String>,
    /// One for each warning.
    pub recommendations: Vec<String>,
}

impl From<sessions::SessionDiagnosis> for Doctor {
    fn from(sessions::SessionDiagnosis { session, diagnosis, has_usable_prefix }: sessions::SessionDiagnosis) -> Self {
        let latest = session.latest.as_ref();
        let (warnings, recommendations): (Vec<_>, _) =
            diagnosis.findings.into_iter().map(|(it, advice)| (it, advice.to_owned())).unzip();
        Self {
            session_id: session.id,
            agent_id: session.owner.agent,
            status: if warnings.is_empty() { "ok" } else { "warning" }.into(),
            total_events: session.head.count,
            checkpoint_count: latest.map_or(0, |checkpoint_ref| checkpoint_ref.sequence),
            latest_checkpoint_at: latest.map(|checkpoint_ref| Time(checkpoint_ref.created_at)),
            unresolved_task_count: diagnosis.open_tasks,
            failure_count: diagnosis.failures,
            stale_item_count: diagnosis.stale,
            untrusted_item_count: diagnosis.untrusted,
            branch_backed: session.fork.is_some(),
            latest_cache_status: id_or_empty(latest.map(|checkpoint_ref| checkpoint_ref.reuse.status)),
            likely_prefix_reuse: has_usable_prefix,
            warnings,
            recommendations,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct EndRequest {
    /// The default is `succeeded`.
    #[schemars(with = "Option<String>")]
    #[schemars(extend("enum" = ["succeeded", "failed"]))]
    #[schemars(description = "The default is succeeded.")]
    pub status: Option<EventStatus>,
    #[schemars(description = "Why.")]
    pub reason: Option<String>,
}

impl EndRequest {
    pub fn parts(&self) -> (EventStatus, &str) {
        (self.status.unwrap_or(EventStatus::Succeeded), self.reason.as_deref().unwrap_or_default())
    }
}
