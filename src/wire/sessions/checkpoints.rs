//! Checkpoints, delta packs and the keys that sign them.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, CheckpointId, DeltaPackId, EventId, SessionId},
        sha256::Hash,
    },
    sessions::{
        CacheStatus, CheckpointRef, ReuseStats,
        chain::{self, Commitment},
        digest::{Digest, INSTRUCTIONS},
        fold::{Bucket, Difference},
    },
};
use cg_service::sessions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Time, id_or_empty};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct CheckpointRequest {
    /// The default is `manual`.
    #[schemars(description = "Why.")]
    pub reason: Option<String>,
    /// 1 to 128,000; the default is 1,600.
    #[schemars(description = "The default is 1600.")]
    pub token_budget: Option<i64>,
    #[schemars(skip)]
    pub agent_id: Option<String>,
}

impl CheckpointRequest {
    pub fn parse(self) -> Result<cg_domain::sessions::CheckpointRequest> {
        cg_domain::sessions::CheckpointRequest::parse(&self.reason.unwrap_or_default(), self.token_budget)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, ToSchema, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct DiffParams {
    /// The default is the one before `to_checkpoint_id`, or nothing.
    #[schemars(description = "The default is the one before.")]
    pub from_checkpoint_id: Option<String>,
    /// The default is the latest.
    pub to_checkpoint_id: Option<String>,
}

pub fn checkpoint_id(given: Option<String>) -> Result<Option<CheckpointId>> {
    given.filter(|id| !id.is_empty()).map(|id| id.parse()).transpose()
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Checkpoint {
    pub checkpoint_id: CheckpointId,
    pub session_id: SessionId,
    pub agent_id: String,
    pub sequence: u64,
    pub reason: String,
    pub delta_pack_id: DeltaPackId,
    /// The one before.
    pub base_checkpoint_id: String,
    pub event_count: u64,
    pub summary: String,
    pub restoration_prompt: String,
    pub restoration_instructions: Vec<String>,
    pub created_at: Time,
    pub commitment: Commitment,
    pub signature: String,
    pub checkpoint_hash: Hash,
}

impl From<&cg_domain::sessions::Checkpoint> for Checkpoint {
    fn from(
        cg_domain::sessions::Checkpoint { checkpoint_ref, reason, seal, digest }: &cg_domain::sessions::Checkpoint,
    ) -> Self {
        Self {
            checkpoint_id: checkpoint_ref.id,
            session_id: checkpoint_ref.session,
            agent_id: seal.commitment.agent_id.clone(),
            sequence: checkpoint_ref.sequence,
            reason: reason.clone(),
            delta_pack_id: checkpoint_ref.pack,
            base_checkpoint_id: id_or_empty(checkpoint_ref.previous.map(|(id, _)| id)),
            event_count: checkpoint_ref.event_count,
            summary: digest.summary.clone(),
            restoration_prompt: digest.prompt.clone(),
            restoration_instructions: INSTRUCTIONS.map(Into::into).into(),
            created_at: Time(checkpoint_ref.created_at),
            commitment: seal.commitment.clone(),
            signature: chain::base64(&seal.signature),
            checkpoint_hash: checkpoint_ref.hash,
        }
    }
}

/// A session's whole state, cut to a budget.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct DeltaPack {
    pub delta_pack_id: String,
    pub checkpoint_id: String,
    pub session_id: String,
    pub agent_id: String,
    pub sequence: u64,
    pub checkpoint_reason: String,
    pub generated_at: Time,
    pub token_budget: usize,
    /// The tokens of `restoration_prompt`.
    pub tokens_used: usize,
    pub summary: String,
    /// Where its workflow run stands, or empty.
    pub workflow_step: String,
    pub base_pack_id: String,
    pub delta_from_pack_id: String,
    #[serde(flatten)]
    pub buckets: Buckets,
    pub stale_items: Vec<String>,
    pub untrusted_items: Vec<String>,
    /// What went since the checkpoint before, then the newest 50 of what did not fit.
    pub dropped_items: Vec<String>,
    /// How many items of each bucket did not fit.
    pub omitted_counts: BTreeMap<Bucket, usize>,
    pub restoration_prompt: String,
    pub restoration_instructions: Vec<String>,
    /// The newest 500 of the recomputed events.
    pub included_event_ids: Vec<EventId>,
    pub event_count: u64,
    pub cache_status: CacheStatus,
    pub cache_base_checkpoint_id: String,
    pub reused_event_count: u64,
    pub recomputed_event_count: u64,
    pub invalidated_reasons: Vec<String>,
    pub diff: Option<Difference>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Buckets {
    pub requests: Vec<String>,
    pub decisions: Vec<String>,
    pub constraints: Vec<String>,
    pub open_tasks: Vec<String>,
    pub failures: Vec<String>,
    pub resolved_items: Vec<String>,
    pub important_artifacts: Vec<String>,
    pub external_references: Vec<String>,
    pub changed_files: Vec<String>,
    pub commands: Vec<String>,
    pub notes: Vec<String>,
}

impl DeltaPack {
    pub(super) fn with_state(self, digest: Digest, reuse: ReuseStats) -> Self {
        Self {
            buckets: serde_json::to_value(digest.lists).and_then(serde_json::from_value).unwrap_or_default(),
            tokens_used: digest.tokens_used,
            summary: digest.summary,
            workflow_step: digest.workflow_step,
            stale_items: digest.stale,
            untrusted_items: digest.untrusted,
            dropped_items: digest.dropped,
            omitted_counts: digest.omitted,
            restoration_prompt: digest.prompt,
            restoration_instructions: INSTRUCTIONS.map(Into::into).into(),
            diff: digest.difference,
            cache_status: reuse.status,
            cache_base_checkpoint_id: id_or_empty(reuse.base),
            reused_event_count: reuse.reused_events,
            recomputed_event_count: reuse.recomputed_events,
            invalidated_reasons: reuse.invalidated_reasons,
            ..self
        }
    }
}

impl From<sessions::DeltaPack> for DeltaPack {
    fn from(sessions::DeltaPack { checkpoint, event_ids }: sessions::DeltaPack) -> Self {
        let cg_domain::sessions::Checkpoint { checkpoint_ref, reason, seal, digest } = checkpoint;
        let pack = Self {
            delta_pack_id: checkpoint_ref.pack.into(),
            checkpoint_id: checkpoint_ref.id.into(),
            session_id: checkpoint_ref.session.into(),
            agent_id: seal.commitment.agent_id,
            sequence: checkpoint_ref.sequence,
            checkpoint_reason: reason,
            generated_at: Time(checkpoint_ref.created_at),
            token_budget: checkpoint_ref.token_budget,
            base_pack_id: checkpoint_ref.base_pack.into(),
            delta_from_pack_id: id_or_empty(checkpoint_ref.previous.map(|(_, pack)| pack)),
            included_event_ids: event_ids,
            event_count: checkpoint_ref.event_count,
            ..Self::default()
        };
        pack.with_state(digest, checkpoint_ref.reuse)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Diff {
    pub session_id: SessionId,
    pub agent_id: AgentId,
    pub from_checkpoint_id: String,
    pub to_checkpoint_id: CheckpointId,
    pub from_delta_pack_id: String,
    pub to_delta_pack_id: DeltaPackId,
    pub summary: String,
    #[serde(flatten)]
    pub difference: Difference,
}

impl Diff {
    pub fn new(sessions::Diff { from, to, difference }: sessions::Diff, owner: AgentId) -> Self {
        let [added, dropped] = [&difference.added, &difference.dropped].map(|lists| lists.values().flatten().count());
        let of_from = |id: fn(&CheckpointRef) -> String| from.as_ref().map(id).unwrap_or_default();
        Self {
            session_id: to.session,
            agent_id: owner,
            from_checkpoint_id: of_from(|checkpoint_ref| checkpoint_ref.id.into()),
            to_checkpoint_id: to.id,
            from_delta_pack_id: of_from(|checkpoint_ref| checkpoint_ref.pack.into()),
            to_delta_pack_id: to.pack,
            summary: format!("{added} added, {dropped} dropped."),
            difference,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PublicKeys {
    pub keys: Vec<PublicKey>,
    /// Null while federation is off.
    pub federation: Option<cg_federation::protocol::Identity>,
}

/// An Ed25519 key that has signed checkpoints.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PublicKey {
    pub key_id: String,
    /// Base64url, without padding.
    pub public_key: String,
    pub created_at: Time,
}
