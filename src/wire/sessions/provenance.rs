//! Erasing, proving, exporting and publishing sessions.

use cg_domain::{
    Code, Result,
    core::{
        ids::{AgentId, SessionId},
        sha256::Hash,
    },
    named_enum,
    orgs::content_policy::PublishLevel,
    sessions::{
        chain::Seal,
        erasure::Erasure,
        provenance::{
            prov::Syntax,
            public::Submission,
            summary::{Capability, Metrics},
        },
    },
    text::counted,
};
use cg_service::sessions::{self, ProofQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Checkpoint, Event, Flag};

pub const NOTHING_ERASED: &str = "Nothing matches, so nothing was erased.";

/// Takes just one of `sequences`, `containing` and `all`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct EraseEventsRequest {
    /// Up to 10,000.
    #[schemars(description = "The events' numbers.")]
    pub sequences: Option<Vec<u64>>,
    /// Every event that holds this text as whole words, in any letter case, in any of the project's sessions.
    #[schemars(description = "Every event that holds this text as whole words.")]
    pub containing: Option<String>,
    #[schemars(skip)]
    pub all: Option<bool>,
    /// Say what would go, and erase nothing.
    // Without the aliases, a misspelled `dry_run` would be ignored and the events erased.
    #[serde(alias = "dryRun", alias = "dryrun", alias = "dry-run")]
    #[schemars(description = "Report, and change nothing.")]
    pub dry_run: Option<bool>,
}

impl EraseEventsRequest {
    /// Returns what to erase, and whether it is a dry run.
    pub fn parse(self) -> Result<(Erasure, bool)> {
        let erasure = Erasure::parse(self.sequences, self.containing.as_deref(), self.all.unwrap_or(false))?;
        Ok((erasure, self.dry_run.unwrap_or(false)))
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ErasedEvents {
    pub session_id: SessionId,
    /// Those of this session that had a body until now.
    pub sequences: Vec<u64>,
    /// In all of the project's sessions.
    pub erased_events: usize,
    /// The sessions that those are in.
    pub sessions: Vec<SessionId>,
    pub deleted_memories: usize,
    /// Titles, metadata and checkpoints' reasons that held the text.
    pub erased_labels: usize,
    /// In a dry run, the first 20 events.
    pub sample: Vec<Event>,
    /// Null if nothing of this session was erased.
    pub checkpoint: Option<Checkpoint>,
}

impl ErasedEvents {
    pub fn new(session_id: SessionId, erased: sessions::Erased) -> Self {
        let sessions::Erased { sequences, sample, memories, labels, checkpoint, .. } = erased;
        Self {
            session_id,
            sequences: sequences.get(&session_id).cloned().unwrap_or_default(),
            erased_events: sequences.values().map(Vec::len).sum(),
            sessions: sequences.into_keys().collect(),
            deleted_memories: memories,
            erased_labels: labels,
            sample: sample.into_iter().map(Into::into).collect(),
            checkpoint: checkpoint.as_ref().map(Into::into),
        }
    }

    /// What is erased, as part of a sentence. `None` if nothing is.
    pub fn summary(&self) -> Option<String> {
        let events = counted(self.erased_events, "event", "events");
        let parts = [
            (self.erased_events, format!("{events} in {}", counted(self.sessions.len(), "session", "sessions"))),
            (self.deleted_memories, counted(self.deleted_memories, "memory", "memories")),
            (self.erased_labels, counted(self.erased_labels, "title or label", "titles or labels")),
        ];
        let parts = Vec::from_iter(parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part));
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SessionSummary {
    pub session_id: SessionId,
    pub ended: bool,
    /// Of the checkpoint that covers all these events. Null while events follow the last one.
    pub checkpoint_hash: Option<Hash>,
    pub metrics: Metrics,
    pub claims: Vec<Capability>,
}

impl From<sessions::Verified> for SessionSummary {
    fn from(sessions::Verified { session, summary, .. }: sessions::Verified) -> Self {
        Self {
            session_id: session.id,
            ended: session.ended_at.is_some(),
            checkpoint_hash: session
                .latest
                .filter(|checkpoint_ref| checkpoint_ref.event_count == session.head.count)
                .map(|checkpoint_ref| checkpoint_ref.hash),
            metrics: summary.metrics,
            claims: summary.claims,
        }
    }
}

named_enum! {
    ExportFormat {
        Bundle = "bundle",
        JsonLd = "jsonld",
        Turtle = "ttl",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionExportParams {
    /// The default is `bundle`.
    #[param(inline)]
    pub format: Option<ExportFormat>,
    /// With false, every body is withheld but those of erasures' notices.
    #[param(value_type = Option<bool>)]
    pub bodies: Option<Flag>,
}

impl SessionExportParams {
    /// The RDF syntax, or `None` for a bundle, and the reply's media type.
    pub fn syntax(&self) -> (Option<Syntax>, &'static str) {
        match self.format {
            None | Some(ExportFormat::Bundle) => (None, "application/json"),
            Some(ExportFormat::JsonLd) => (Some(Syntax::JsonLd), "application/ld+json"),
            Some(ExportFormat::Turtle) => (Some(Syntax::Turtle), "text/turtle; charset=utf-8"),
        }
    }

    pub fn with_bodies(&self) -> bool {
        self.bodies != Some(Flag(false))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProofParams {
    /// Prove that this event is in the log.
    pub sequence: Option<i64>,
    /// Prove that the log's first so many events have not changed.
    pub from: Option<i64>,
    /// The size of the log. The default is that of the latest checkpoint, or all events if that is too short.
    pub to: Option<i64>,
}

impl ProofParams {
    pub fn parse(&self) -> Result<ProofQuery> {
        match (self.sequence, self.from) {
            (Some(sequence), None) => Ok(ProofQuery::Inclusion { sequence, to: self.to }),
            (None, Some(from)) => Ok(ProofQuery::Consistency { from, to: self.to }),
            _ => Err(Code::InvalidParameter.because("give either `sequence` or `from`")),
        }
    }
}

/// As in RFC 6962. It has `sequence` and `event_hash`, or else `from` and `from_root`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Proof {
    pub sequence: Option<i64>,
    pub event_hash: Option<Hash>,
    pub from: Option<i64>,
    pub from_root: Option<Hash>,
    pub tree_size: u64,
    pub merkle_root: Hash,
    pub path: Vec<Hash>,
    /// The latest that signs this root, if one does.
    pub checkpoint: Option<Seal>,
}

impl Proof {
    pub fn new(ProofParams { sequence, from, .. }: ProofParams, it: sessions::Proof) -> Self {
        let event_hash = sequence.map(|_| it.of);
        let from_root = from.map(|_| it.of);
        Self {
            sequence,
            event_hash,
            from,
            from_root,
            tree_size: it.size,
            merkle_root: it.root,
            path: it.path,
            checkpoint: it.seal,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct PublishRequest {
    /// The default is the most that the policy allows.
    pub level: Option<PublishLevel>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Capabilities {
    pub agent_id: AgentId,
    /// Over its latest 1,000 publications.
    pub capabilities: Vec<CountedClaim>,
    /// Newest first.
    pub publications: Vec<Submission>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CountedClaim {
    pub claim_type: String,
    pub confidence: f64,
    pub sessions: i64,
}

impl Capabilities {
    pub fn new(agent_id: AgentId, found: sessions::Capabilities) -> Self {
        let counted = |(claim_type, confidence, sessions)| CountedClaim { claim_type, confidence, sessions };
        Self {
            agent_id,
            capabilities: found.claims.into_iter().map(counted).collect(),
            publications: found.publications.items,
        }
    }
}
