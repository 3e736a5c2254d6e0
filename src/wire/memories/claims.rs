//! Claims, their provenance and review tasks, and entities.

use cg_domain::{
    access::policy::Visibility,
    core::{
        ids::{AgentId, ClaimId, EntityId, MemoryId, OrgId, TaskId},
        limits::COPIED_LIST_BYTES_MAX,
    },
    memories::{
        ValidationStatus, VisibleMemory,
        attributes::Stage,
        claim::{self, VisibleClaim},
        votes::{self, Impact, Verdict},
    },
    text::entities,
    trust::sentinels::{Task, TaskReason},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Flag, Time, id_or_empty, rounded};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ClaimParams {
    pub validation_status: Option<ValidationStatus>,
    /// Only the org's own claims that have low confidence or name no entity.
    #[param(value_type = Option<bool>)]
    pub only_needing_review: Option<Flag>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub claim_id: ClaimId,
    pub memory_id: MemoryId,
    pub source_agent_id: AgentId,
    pub source_org_id: OrgId,
    /// The end user that it belongs to, or empty.
    #[serde(default)]
    #[schema(required)]
    pub user_id: String,
    /// The address of the instance that it came from. Empty for this one.
    pub origin: String,
    /// Empty when locked.
    pub statement: String,
    /// The headings, lead-in or earlier sentence that the statement cannot be understood without. Often empty.
    pub context: String,
    pub locked: bool,
    /// `relationship` with two or more entities, else `attribute`.
    pub claim_type: String,
    pub relation_type: Option<String>,
    pub confidence: f64,
    pub stage: Stage,
    /// This and `uses` come from the feedback of the caller's org, on it and on its memory.
    pub boost: f64,
    pub uses: i32,
    pub freshness_score: f64,
    pub validation_status: ValidationStatus,
    pub validated_at: Option<Time>,
    pub review_reasons: Vec<String>,
    pub impact: Impact,
    /// How many attestations it needs.
    pub quorum_required: usize,
    pub quorum_met: bool,
    pub attestation_count: usize,
    pub challenge_count: usize,
    pub provenance: Vec<Provenance>,
    /// The memory that this claim's memory corrects, if any.
    pub derived_from: Vec<MemoryId>,
    pub source_memory_section: String,
    pub entity_ids: Vec<EntityId>,
    pub scope: String,
    pub visibility: Visibility,
    pub access_list: Vec<String>,
    pub price: f64,
    pub license: String,
    /// This and `citations` hold the first 2 KiB of the memory's.
    pub evidence: Vec<String>,
    pub citations: Vec<String>,
    pub occurred_at: Time,
    pub created_at: Time,
    pub updated_at: Time,
    pub expires_at: Option<Time>,
}

impl Claim {
    pub fn new(memory: &VisibleMemory, claim: &claim::Claim) -> Self {
        let access_attrs = memory.access_attrs.clone();
        let first_of = |list: &[String]| {
            let mut bytes = 0;
            let fits = |entry: &&String| {
                bytes += entry.len();
                bytes <= COPIED_LIST_BYTES_MAX
            };
            list.iter().take_while(fits).cloned().collect()
        };
        Self {
            claim_id: claim.id,
            memory_id: memory.id,
            user_id: access_attrs.owner.users.stored().into(),
            statement: claim.statement.clone(),
            context: claim.context.clone(),
            locked: memory.is_locked(),
            claim_type: claim.kind().into(),
            relation_type: claim.relation_type().map(Into::into),
            confidence: rounded(claim.confidence),
            stage: memory.attributes.stage_of_claim(claim.promoted),
            boost: rounded((memory.usage + claim.usage).boost),
            uses: (memory.usage + claim.usage).uses,
            freshness_score: rounded(memory.freshness(memory.now())),
            validation_status: claim.status(memory, memory.now()),
            validated_at: claim.reviewed_at().map(Time),
            review_reasons: claim
                .current_votes()
                .map(|vote| vote.reason.clone())
                .filter(|reason| !reason.is_empty())
                .collect(),
            impact: claim.impact(memory),
            quorum_required: claim.quorum(memory),
            quorum_met: claim.has_quorum(memory),
            attestation_count: claim.votes_for(Verdict::Attested),
            challenge_count: claim.votes_for(Verdict::Challenged),
            provenance: Provenance::chain(memory, claim),
            derived_from: memory.replaces.into_iter().collect(),
            source_memory_section: memory.source_metadata.section_refs.first().unwrap_or(&claim.context).clone(),
            entity_ids: claim.entities.iter().map(|entity| entity.id(&access_attrs.owner.org)).collect(),
            source_agent_id: access_attrs.owner.agent,
            origin: access_attrs.owner.org.origin().into(),
            source_org_id: access_attrs.owner.org,
            scope: access_attrs.scope.as_str().to_owned(),
            visibility: access_attrs.policy.visibility,
            access_list: access_attrs.policy.access_list,
            price: access_attrs.policy.price.units(),
            license: memory.source_metadata.license.clone(),
            evidence: first_of(&memory.source_metadata.evidence),
            citations: first_of(&memory.source_metadata.citations),
            occurred_at: Time(memory.occurred_at),
            created_at: Time(memory.created_at),
            updated_at: Time(memory.updated_at),
            expires_at: memory.expires_at.map(Time),
        }
    }
}

impl From<&VisibleClaim> for Claim {
    fn from(claim: &VisibleClaim) -> Self {
        Self::new(&claim.memory, claim)
    }
}

/// An entity as one memory names it, with that memory's spelling and time.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Entity {
    pub entity_id: EntityId,
    pub name: String,
    pub entity_type: String,
    pub alias_key: String,
    pub created_at: Time,
    pub updated_at: Time,
}

impl Entity {
    pub fn new(memory: &VisibleMemory, entity: &entities::Entity) -> Self {
        Self {
            entity_id: entity.id(&memory.access_attrs.owner.org),
            name: entity.name.clone(),
            entity_type: entity.kind.clone(),
            alias_key: entity.key.clone(),
            created_at: Time(memory.created_at),
            updated_at: Time(memory.created_at),
        }
    }
}

/// One step in a claim's life.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Provenance {
    /// A reviewer's is empty for other orgs.
    pub agent_id: String,
    /// `created`, `attested` or `challenged`.
    pub action: String,
    pub timestamp: Time,
    pub confidence_at_action: f64,
    /// The reviewer's reason.
    pub detail: String,
    /// A later vote has taken its place.
    pub replaced: bool,
}

impl Provenance {
    pub fn chain(memory: &cg_domain::memories::VisibleMemory, claim: &cg_domain::memories::claim::Claim) -> Vec<Self> {
        let step = |agent, action: &str, at, detail: &str, replaced| Self {
            agent_id: id_or_empty(agent),
            action: action.into(),
            timestamp: Time(at),
            confidence_at_action: rounded(claim.confidence),
            detail: detail.into(),
            replaced,
        };
        let reviewer = |vote: &votes::Vote| Some(vote.reviewer).filter(|_| !memory.has_others_votes());
        let votes =
            claim.votes.iter().map(|it| step(reviewer(it), it.decision.as_str(), it.at, &it.reason, it.is_replaced));
        [step(Some(memory.access_attrs.owner.agent), "created", memory.created_at, "", false)]
            .into_iter()
            .chain(votes)
            .collect()
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewTask {
    pub task_id: TaskId,
    pub claim_id: ClaimId,
    pub reason: TaskReason,
    /// `open` or `resolved`.
    pub status: String,
    pub created_at: Time,
    pub resolved_at: Option<Time>,
}

impl From<&Task> for ReviewTask {
    fn from(task: &Task) -> Self {
        let resolved_at = task.resolved_at().map(Time);
        Self {
            task_id: TaskId(task.claim.id.0),
            claim_id: task.claim.id,
            reason: task.reason,
            status: if resolved_at.is_some() { "resolved" } else { "open" }.into(),
            created_at: Time(task.created_at),
            resolved_at,
        }
    }
}
