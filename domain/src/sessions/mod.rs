//! Coding sessions: a chained log of events, the state that they fold to, and checkpoints of that state.

pub mod brief;
pub mod chain;
pub mod checks;
pub mod digest;
pub mod doctor;
pub mod erasure;
pub mod errors;
pub mod event;
pub mod fold;
pub mod history;
pub mod kept;
pub mod lifetime;
pub mod outcome;
pub mod project;
pub mod prompts;
pub mod provenance;
pub mod reading;
pub mod redaction;
pub mod reversal;
pub mod run_events;
pub mod stated;
pub mod turn;

use crate::core::sha256::Hash;
use crate::core::user::Users;
use chain::{Head, Seal};
use digest::Digest;
use serde::{Deserialize, Serialize};

use crate::{
    Code, Result,
    access::scope::Scope,
    core::{
        ids::{AuditId, CheckpointId, DeltaPackId, SessionId, WorkflowId},
        json::StringMap,
        limits::{self, LABEL_CHARS_MAX, NAME_CHARS_MAX},
        principal::Principal,
        time::Timestamp,
    },
    identity::agent::Agent,
    named_enum,
    orgs::{audit::AuditEntry, content_policy::Rules},
};

pub const TOKEN_BUDGET_DEFAULT: usize = 1_600;
/// The source type of a memory that was stored from a session's decision or constraint.
pub const KEPT: &str = "session";
/// How many of a project's newest rules are looked at.
pub const RULES_MAX: usize = 100;
const FORK_TITLE_END: &str = " branch";

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    pub owner: Principal,
    pub author_name: String,
    pub title: String,
    pub source: String,
    pub scope: Scope,
    pub metadata: StringMap,
    pub fork: Option<Fork>,
    /// The workflow of the run that the session last started or inherited, so that approvers can find the session.
    pub workflow: Option<WorkflowId>,
    pub head: Head,
    pub latest: Option<CheckpointRef>,
    /// How many times text was erased from the session's state. Cached folds are keyed by this count.
    pub erasures: i64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

/// The source of the memories that are kept from a session.
pub fn source_uri(session: SessionId) -> String {
    format!("session:{session}")
}

/// The reverse of `source_uri`.
pub fn of_source(uri: &str) -> Option<SessionId> {
    uri.strip_prefix("session:")?.parse().ok()
}

fn default_title(author_name: &str) -> String {
    format!("{author_name} session")
}

/// A request for a new session.
#[derive(Debug, Clone, Default)]
pub struct NewSession {
    pub title: String,
    pub source: String,
    pub scope: String,
    pub metadata: StringMap,
}

/// The point at which a fork branched from its parent. Stored as JSON, under these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fork {
    pub parent: SessionId,
    pub base: CheckpointRef,
    /// The number of events up to `base`, counting all ancestors.
    pub inherited_events: u64,
}

impl Session {
    pub fn new(
        new_session: NewSession,
        author: &Agent,
        users: Users,
        rules: &Rules,
        id: SessionId,
        now: Timestamp,
    ) -> Result<Self> {
        let NewSession { title, source, scope, mut metadata } = new_session;
        limits::at_most_chars("title", &title, LABEL_CHARS_MAX)?;
        limits::at_most_chars("source", &source, NAME_CHARS_MAX)?;
        limits::map("metadata", &metadata)?;
        rules.masker().mask_map(&mut metadata);
        let or = |text: &str, default: String| if text.trim().is_empty() { default } else { rules.masked(text.trim()) };
        Ok(Self {
            id,
            owner: author.principal().acting_for(users),
            author_name: author.name.clone(),
            title: or(&title, default_title(&author.name)),
            source: or(&source, "generic".into()),
            scope: rules.scope(&scope)?,
            metadata,
            fork: None,
            workflow: None,
            head: Head::default(),
            latest: None,
            erasures: 0,
            created_at: now,
            updated_at: now,
            ended_at: None,
        })
    }

    pub fn default_title(&self) -> String {
        default_title(&self.author_name)
    }

    /// Whether it has the title that a hook gives before anything is said: the project's name and the tool's.
    pub fn has_hooks_title(&self) -> bool {
        self.title.ends_with(&format!(" in {}", self.source))
    }

    /// Names a hook's session after its first real request. Returns whether it did.
    pub fn take_title_from(&mut self, event: &event::Event) -> bool {
        let is_open = event.header.privacy != event::Privacy::Sealed;
        let is_due = is_open
            && self.has_hooks_title()
            && erasure::is_prompt(event)
            && prompts::stands_alone(&event.body.content);
        if is_due {
            self.title = prompts::title(&event.body.content);
        }
        is_due
    }

    /// What a fork is called if it is given no title.
    pub fn fork_title(&self) -> String {
        format!("{}{FORK_TITLE_END}", crate::text::shorten(&self.title, 200))
    }

    pub fn must_be_open(&self) -> Result<()> {
        match self.ended_at {
            Some(_) => Err(Code::Conflict.because("this session has ended; fork it to go on")),
            None => Ok(()),
        }
    }

    /// A request for an automatic checkpoint.
    pub fn checkpoint_for(&self, reason: &str) -> CheckpointRequest {
        CheckpointRequest { reason: reason.into(), token_budget: self.token_budget() }
    }

    /// What a fork at `base` inherits.
    pub fn fork_at(&self, base: CheckpointRef) -> Fork {
        Fork { parent: self.id, inherited_events: self.inherited_events() + base.event_count, base }
    }

    pub fn inherited_events(&self) -> u64 {
        self.fork.as_ref().map_or(0, |fork| fork.inherited_events)
    }

    pub fn events_since_checkpoint(&self) -> u64 {
        self.head.count - self.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.event_count)
    }

    /// The checkpoint that its state builds on: its own latest, or else the base of its fork.
    pub fn base_checkpoint(&self) -> Option<&CheckpointRef> {
        self.latest.as_ref().or(self.fork.as_ref().map(|fork| &fork.base))
    }

    /// The budget of the last checkpoint, which a resume also uses.
    pub fn token_budget(&self) -> usize {
        self.base_checkpoint().map_or(TOKEN_BUDGET_DEFAULT, |checkpoint_ref| checkpoint_ref.token_budget)
    }

    /// How a checkpoint taken now relates to saved state. `unusable` says why that state could not be used.
    pub fn reuse(&self, unusable: Option<&str>) -> ReuseStats {
        let all = ReuseStats { recomputed_events: self.head.count + self.inherited_events(), ..ReuseStats::default() };
        match (self.fork.as_ref().and(self.base_checkpoint()), unusable) {
            (None, _) => all,
            (Some(_), Some(reason)) => {
                ReuseStats { status: CacheStatus::FallbackRecompute, invalidated_reasons: vec![reason.into()], ..all }
            }
            (Some(base), None) => ReuseStats {
                status: CacheStatus::PrefixHit,
                base: Some(base.id),
                reused_events: all.recomputed_events - self.events_since_checkpoint(),
                recomputed_events: self.events_since_checkpoint(),
                ..all
            },
        }
    }
}

named_enum! {
    /// Narrows a list of sessions. `in_use` leaves out those that a coding tool has opened and not yet worked in.
    SessionFilter {
        InUse = "in_use",
        WithWorkflow = "with_workflow",
    }
}

named_enum! {
    #[derive(Default)]
    CacheStatus {
        #[default]
        Miss = "miss",
        PrefixHit = "prefix_hit",
        FallbackRecompute = "fallback_recompute",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReuseStats {
    pub status: CacheStatus,
    pub base: Option<CheckpointId>,
    pub reused_events: u64,
    pub recomputed_events: u64,
    pub invalidated_reasons: Vec<String>,
}

/// A reference to a checkpoint. It holds no text, so forks may keep it. Stored as JSON, under these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckpointRef {
    pub id: CheckpointId,
    pub pack: DeltaPackId,
    pub session: SessionId,
    pub sequence: u64,
    /// The session's own events up to here.
    pub event_count: u64,
    pub hash: Hash,
    pub previous: Option<(CheckpointId, DeltaPackId)>,
    /// The first pack of the lineage.
    pub base_pack: DeltaPackId,
    pub token_budget: usize,
    pub reuse: ReuseStats,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Checkpoint {
    pub checkpoint_ref: CheckpointRef,
    pub reason: String,
    pub seal: Seal,
    /// Not signed, because erasure rewrites it.
    pub digest: Digest,
}

/// A request for a checkpoint.
#[derive(Debug, Clone)]
pub struct CheckpointRequest {
    pub reason: String,
    pub token_budget: usize,
}

impl CheckpointRequest {
    pub fn parse(reason: &str, token_budget: Option<i64>) -> Result<Self> {
        limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty()).unwrap_or("manual");
        let token_budget = limits::count("token_budget", token_budget, TOKEN_BUDGET_DEFAULT, limits::TOKEN_BUDGET_MAX)?;
        Ok(Self { reason: reason.into(), token_budget })
    }

    pub fn masked(self, rules: &Rules) -> Self {
        Self { reason: rules.masked(&self.reason), ..self }
    }
}

impl AuditEntry {
    /// A session is private to its owner, and so is any audit entry about it.
    pub fn of_session(id: AuditId, action: &str, session: &Session, at: Timestamp) -> Self {
        Self { actor_only: true, ..Self::new(id, action, &session.owner, at).with("session_id", session.id) }
    }
}
