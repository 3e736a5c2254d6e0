//! Events: a header that lasts as long as the session, and a body that could be erased without breaking the chain.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CheckpointRequest, Session, chain, reading::Kind};
use crate::{
    Code, Result,
    core::{
        ids::EventId,
        json::{
            StringMap, check_json, {self},
        },
        limits::{self, CONTENT_CHARS_MAX, IDEMPOTENCY_KEY_CHARS_MAX},
        sha256::Hash,
        time::Timestamp,
    },
    named_enum,
    orgs::content_policy::{
        Rules,
        event_types::{EventStatus, type_name},
    },
    text,
};

pub const SESSION_END: &str = "session_end";
pub const CONTENT_ERASED: &str = "content_erased";
/// A key in `data`: the event adds detail to the previous event, and is not a step of its own.
pub const OF_PREVIOUS: &str = "of_previous";
/// A key in `metadata`: when the event happened, if that was before it was recorded.
pub const OCCURRED_AT: &str = "occurred_at";
/// A key in `metadata`: `false` for a decision or constraint that holds only in its session.
pub const LASTING: &str = "lasting";
/// A key in the `metadata` of a turn's end, if its outcome is shared with the org.
pub const SHARED: &str = "shared";
/// With at most this percentage of the agent's context left, any event triggers a checkpoint.
const LOW_CONTEXT_PERCENT: f64 = 15.0;

/// The types whose `data` is checked, each with its text fields and its whole-number fields.
const CHECKED_DATA: &[(&[&str], &[&str], &[&str])] = &[
    (&["session_start"], &["task"], &[]),
    (&["tool_call"], &["tool"], &["duration_ms"]),
    (&["error"], &["kind"], &[]),
    (&["file_read", "file_write"], &["path", "path_hash", "path_extension"], &["bytes_read", "bytes_written"]),
    (&["shell_command"], &["command", "program"], &["exit_code", "duration_ms"]),
    (&["git_diff", "git_commit"], &["commit"], &["files_changed", "insertions", "deletions"]),
    (&["test_run", "build_run"], &["framework"], &["duration_ms", "passed", "failed", "skipped"]),
];

named_enum! {
    Privacy {
        LocalOnly = "local_only",
        Sealed = "sealed",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub session_id: String,
    pub event_id: String,
    pub sequence: u64,
    pub created_at: String,
    pub agent_id: String,
    pub event_type: String,
    pub status: Option<EventStatus>,
    pub privacy: Privacy,
    pub policy_hash: Hash,
    pub body_hash: Hash,
    pub prev_event_hash: Option<Hash>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Body {
    pub content: String,
    pub metadata: StringMap,
    pub data: serde_json::Map<String, Value>,
}

#[derive(Debug, Clone)]
pub struct Event {
    /// The event's position in the log. A corrupted header could disagree.
    pub sequence: u64,
    pub header: Header,
    pub hash: Hash,
    /// `None` once the event has been erased. The body is then empty.
    pub salt: Option<Vec<u8>>,
    pub body: Body,
    pub important: bool,
    pub created_at: Timestamp,
}

impl Event {
    pub fn is_erased(&self) -> bool {
        self.salt.is_none()
    }

    pub fn occurred_at(&self) -> Timestamp {
        self.body.occurred_at().map_or(self.created_at, |at| at.min(self.created_at))
    }

    /// Whether the event is a decision or constraint that is worth keeping as a memory.
    pub fn is_lasting(&self) -> bool {
        let is_open = self.header.privacy != Privacy::Sealed && !self.body.content.is_empty();
        is_open
            && !self.is_for_session()
            && matches!(Kind::of(&self.header.event_type), Kind::Decision | Kind::Constraint)
    }

    pub(super) fn is_for_session(&self) -> bool {
        self.field(LASTING) == Some("false") || self.header.privacy == Privacy::Sealed
    }
}

/// An event as a client sends it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct EventRequest {
    /// Such as `decision`, `constraint`, `todo`, `failure`, `resolved`, `file_change`, `command` or `note`.
    pub event_type: String,
    pub content: Option<String>,
    pub metadata: Option<std::collections::BTreeMap<String, String>>,
    #[schema(value_type = Option<Object>)]
    pub data: Option<serde_json::Map<String, Value>>,
    pub status: Option<EventStatus>,
    pub privacy: Option<Privacy>,
    pub important: Option<bool>,
    /// Take a checkpoint after it.
    pub auto_checkpoint: Option<bool>,
    pub checkpoint_reason: Option<String>,
    /// For that checkpoint: 1 to 128,000; the default is 1,600.
    pub token_budget: Option<i64>,
    /// The session records an event with this key only once.
    pub key: Option<String>,
    /// If given, the id of the key's own agent.
    pub agent_id: Option<String>,
}

/// A validated event with its secrets masked, ready to be appended.
#[derive(Debug, Clone)]
pub struct EventDraft {
    event_type: String,
    status: Option<EventStatus>,
    privacy: Privacy,
    important: bool,
    policy_hash: Hash,
    pub body: Body,
    pub key: Option<String>,
    pub checkpoint: Option<CheckpointRequest>,
}

impl EventDraft {
    /// When the hook spooled the event, read from the UUIDv7 at the start of its key.
    pub fn spooled_at(&self) -> Option<Timestamp> {
        let id = uuid::Uuid::try_parse(self.key.as_deref()?.split('.').next()?).ok()?;
        let (seconds, nanoseconds) = id.get_timestamp().filter(|_| id.get_version_num() == 7)?.to_unix();
        Timestamp::from_timestamp(seconds.try_into().ok()?, nanoseconds)
    }

    pub fn new(request: EventRequest, rules: &Rules) -> Result<Self> {
        let event_type = checked_type(&request.event_type, rules)?;
        let mut body = Body {
            content: text::trim(&request.content.unwrap_or_default()).to_owned(),
            metadata: request.metadata.unwrap_or_default(),
            data: request.data.unwrap_or_default(),
        };
        limits::at_most_chars("content", &body.content, CONTENT_CHARS_MAX)?;
        limits::at_most_chars("key", request.key.as_deref().unwrap_or_default(), IDEMPOTENCY_KEY_CHARS_MAX)?;
        limits::map("metadata", &body.metadata)?;
        check_data(&event_type, &body.data)?;
        rules.check_data(&event_type, &body.data)?;

        let remaining =
            body.metadata.get("context_remaining_pct").and_then(|it| it.trim_matches([' ', '%']).parse().ok());
        let needs_checkpoint = request.auto_checkpoint == Some(true)
            || remaining.is_some_and(|percent: f64| percent <= LOW_CONTEXT_PERCENT)
            || body.metadata.get("auto_checkpoint").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let own_reason = match event_type.as_str() {
            "context_pressure" | "compact" => Some("context_pressure"),
            "plan_change" => Some("plan_change"),
            "checkpoint" => Some("manual"),
            _ => None,
        };
        let reason = own_reason.or(needs_checkpoint.then_some("reactive"));
        let given = request.checkpoint_reason.as_deref().filter(|reason| !reason.trim().is_empty());
        let checkpoint = CheckpointRequest::parse(given.or(reason).unwrap_or_default(), request.token_budget)?;
        // The policy may drop the metadata that gives the outcome.
        let outcome = body.failed(None).map(EventStatus::of_failure);
        rules.apply(&event_type, &mut body);
        limits::once_masked(serde_json::to_vec(&body).map_or(0, |json| json.len()))?;
        Ok(Self {
            policy_hash: rules.hash,
            important: request.important.unwrap_or(own_reason.is_some() || Kind::of(&event_type).is_important()),
            checkpoint: reason.map(|_| checkpoint.masked(rules)),
            privacy: request.privacy.unwrap_or(Privacy::LocalOnly),
            status: request.status.or(outcome.filter(|_| body.failed(None).is_none())),
            key: request.key,
            event_type,
            body,
        })
    }

    /// An event that only the service writes. `data` must already be masked.
    pub fn of_service(
        event_type: &str,
        status: Option<EventStatus>,
        data: serde_json::Map<String, Value>,
        rules: &Rules,
    ) -> Self {
        Self {
            event_type: event_type.into(),
            status,
            privacy: Privacy::LocalOnly,
            important: true,
            policy_hash: rules.hash,
            body: Body { data, ..Body::default() },
            key: None,
            checkpoint: None,
        }
    }

    pub fn ending(status: EventStatus, reason: &str, rules: &Rules) -> Result<Self> {
        limits::at_most_chars("reason", reason, limits::LABEL_CHARS_MAX)?;
        let reason = Some(text::trim(reason)).filter(|it| !it.is_empty()).map(|it| ("reason".into(), it.into()));
        let mut draft = Self::of_service(SESSION_END, Some(status), reason.into_iter().collect(), rules);
        rules.apply(SESSION_END, &mut draft.body);
        Ok(draft)
    }

    /// Whether it is a prompt or an answer.
    pub fn is_said(&self) -> bool {
        matches!(Kind::of(&self.event_type), Kind::Request | Kind::TurnEnd)
    }

    pub fn is_rule(&self) -> bool {
        matches!(Kind::of(&self.event_type), Kind::Decision | Kind::Constraint)
    }

    /// Whether it only says that the coding tool was closed.
    pub fn is_closing(&self) -> bool {
        self.body.content.is_empty() && self.checkpoint.as_ref().is_some_and(|it| it.reason == SESSION_END)
    }

    pub fn ends_turn(&self) -> bool {
        Kind::of(&self.event_type) == Kind::TurnEnd
    }

    /// Appends the event to the session's hash chain and advances the head.
    pub fn append_to(self, session: &mut Session, id: EventId, salt: [u8; 32], now: Timestamp) -> Event {
        let header = Header {
            session_id: session.id.to_string(),
            event_id: id.to_string(),
            sequence: session.head.count + 1,
            created_at: chain::time_text(now),
            agent_id: session.owner.agent.to_string(),
            event_type: self.event_type,
            status: self.status,
            privacy: self.privacy,
            policy_hash: self.policy_hash,
            body_hash: Hash::of_body(&salt, &json::canonical(&self.body)),
            prev_event_hash: session.head.hash,
        };
        let hash = Hash::of_event(&json::canonical(&header));
        session.head.push(hash);
        session.updated_at = now;
        if header.event_type == SESSION_END {
            session.ended_at = Some(now);
        }
        Event {
            sequence: header.sequence,
            header,
            hash,
            salt: Some(salt.into()),
            body: self.body,
            important: self.important,
            created_at: now,
        }
    }
}

fn checked_type(given: &str, rules: &Rules) -> Result<String> {
    let name = type_name(given)?;
    if matches!(name.as_str(), SESSION_END | CONTENT_ERASED) || name.starts_with(super::run_events::EVENT_PREFIX) {
        return Err(Code::BrokenRule.at("event_type", "is one that only the service writes"));
    }
    // A header can never be erased. A broad pattern must not refuse the ordinary types, though.
    let is_ordinary =
        Kind::of(&name) != Kind::Note || name == "note" || CHECKED_DATA.iter().any(|it| it.0.contains(&&*name));
    if !is_ordinary && rules.masked(given) != given {
        return Err(Code::InvalidValue.at("event_type", "must not hold what would be masked"));
    }
    Ok(name)
}

fn check_data(event_type: &str, data: &serde_json::Map<String, Value>) -> Result<()> {
    check_json("data", data)?;
    for (_, texts, numbers) in CHECKED_DATA.iter().filter(|(types, ..)| types.contains(&event_type)) {
        for (name, value) in data {
            let expected = match name.as_str() {
                name if texts.contains(&name) && !value.is_string() => "a string",
                name if numbers.contains(&name) && !value.is_i64() => "a whole number",
                _ => continue,
            };
            return Err(Code::InvalidValue.at(&format!("data.{name}"), format!("must be {expected}")));
        }
    }
    Ok(())
}
