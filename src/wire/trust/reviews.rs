//! Reviews, the review queue and the sentinels' verdicts.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, ClaimId, MemoryId, OrgId, VerdictId},
        job::JobStatus,
        limits,
    },
    identity::agent,
    memories::{
        ValidationStatus::{self, Attested, Challenged, Expired, Trusted},
        claim::VisibleClaim,
        votes,
    },
    trust::sentinels::{self, Sentinel, Task},
};
use cg_service::trust::{self, VisibleVerdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Agent, Claim, OneOf, ReviewTask, Time, rounded};

const TASKS_MAX: usize = 1_500;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct ReviewRequest {
    #[schemars(description = "The claim's id, clm_…")]
    pub claim_id: String,
    #[schema(inline)]
    #[schemars(with = "OneOf<votes::Verdict>")]
    pub decision: votes::Verdict,
    #[schemars(description = "What you found.")]
    pub reason: Option<String>,
    /// If given, the id of the key's own agent.
    #[schemars(skip)]
    pub reviewer_agent_id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewedClaim {
    #[serde(flatten)]
    pub claim: Claim,
    pub vote_counted: bool,
    /// Why the vote was not counted. Empty if it was.
    pub uncounted_reason: String,
}

impl From<trust::Reviewed> for ReviewedClaim {
    fn from(trust::Reviewed { claim, uncounted }: trust::Reviewed) -> Self {
        Self {
            claim: (&claim).into(),
            vote_counted: uncounted.is_none(),
            uncounted_reason: uncounted.map_or("", votes::Uncounted::reason).into(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct SettleRequest {
    /// The claim that is right.
    pub claim_id: String,
    /// What you found.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct TaskParams {
    /// The default is 50.
    #[param(minimum = 1, maximum = 1_500)]
    pub limit: Option<i64>,
}

impl TaskParams {
    pub fn limit(&self) -> Result<usize> {
        limits::count("limit", self.limit, 50, TASKS_MAX)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct QueueItem {
    pub review: ReviewTask,
    pub claim: Claim,
    pub source_agent: Agent,
    /// The other side of a conflict.
    pub conflicting_claim: Option<Claim>,
}

impl From<(Task, agent::Agent)> for QueueItem {
    fn from((task, author): (Task, agent::Agent)) -> Self {
        let review = (&task).into();
        let conflicting_claim = task.rival.as_ref().map(<Claim as From<&VisibleClaim>>::from);
        Self { review, claim: (&task.claim).into(), source_agent: author.into(), conflicting_claim }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct VerdictParams {
    pub claim_id: Option<String>,
    #[param(inline)]
    pub decision: Option<sentinels::Decision>,
}

impl VerdictParams {
    pub fn claim(&self) -> Result<Option<ClaimId>> {
        self.claim_id.as_deref().filter(|id| !id.is_empty()).map(str::parse).transpose()
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub verdict_id: VerdictId,
    pub sentinel_agent_id: AgentId,
    pub sentinel: Sentinel,
    pub claim_id: ClaimId,
    pub memory_id: MemoryId,
    #[schema(inline)]
    pub decision: sentinels::Decision,
    /// The claim's own. A sentinel's rules hold or do not.
    pub confidence: f64,
    pub reason: String,
    pub conflicting_claim_id: Option<ClaimId>,
    /// `duplicate_of`, for a `block`.
    pub details: BTreeMap<String, String>,
    pub timestamp: Time,
}

impl From<VisibleVerdict> for Verdict {
    fn from(VisibleVerdict { claim, verdict, at }: VisibleVerdict) -> Self {
        let other = |sentinel| verdict.other.filter(|_| verdict.sentinel == sentinel);
        Self {
            verdict_id: verdict.id(claim.id),
            sentinel_agent_id: verdict.sentinel.agent(),
            sentinel: verdict.sentinel,
            claim_id: claim.id,
            memory_id: claim.memory.id,
            decision: verdict.decision,
            confidence: rounded(claim.confidence),
            reason: verdict.reason.into(),
            conflicting_claim_id: other(Sentinel::Conflict),
            details: other(Sentinel::Duplicate).map(|id| ("duplicate_of".into(), id.into())).into_iter().collect(),
            timestamp: Time(at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SentinelHealth {
    pub sentinels_active: usize,
    /// On the org's claims that the caller may read.
    pub total_verdicts: usize,
    /// The org has changes that they have yet to look at.
    pub behind: bool,
    /// Null until this node's first canary has run.
    pub last_canary_passed: Option<bool>,
    pub last_canary_at: Option<Time>,
}

impl From<&trust::SentinelHealth> for SentinelHealth {
    fn from(health: &trust::SentinelHealth) -> Self {
        let (last_canary_passed, at) = health.canary.unzip();
        Self {
            sentinels_active: Sentinel::ALL.len(),
            total_verdicts: health.counts.judged * Sentinel::ALL.len(),
            behind: health.is_behind,
            last_canary_passed,
            last_canary_at: at.map(Time),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub org_id: OrgId,
    /// Those that wait for the caller.
    pub pending_review_count: usize,
    pub claim_count: usize,
    pub expired_claim_count: usize,
    /// Attested, trusted or challenged.
    pub reviewed_claim_count: usize,
    pub job_status_counts: BTreeMap<JobStatus, i64>,
    pub health: SentinelHealth,
}

impl Summary {
    pub fn new(trust::Summary { open_tasks, jobs, sentinels }: trust::Summary, org_id: OrgId) -> Self {
        Self {
            org_id,
            pending_review_count: open_tasks,
            claim_count: sentinels.counts.of(ValidationStatus::ALL),
            expired_claim_count: sentinels.counts.of(&[Expired]),
            reviewed_claim_count: sentinels.counts.of(&[Attested, Trusted, Challenged]),
            job_status_counts: jobs,
            health: (&sentinels).into(),
        }
    }
}
