//! Health, metrics and jobs.

use cg_config::Mode;
use cg_domain::{
    core::{
        ids::{AgentId, JobId, OrgId},
        job::{self, JobStatus, JobType},
    },
    named_enum,
};
use cg_service::{
    node, payments,
    recall::{IndexStatus, ModelStatus},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::{
    Admission::Unmetered,
    Authentication::{Anonymous, MetricsKey},
    Endpoint, PageParams, Raw, Time,
};

pub const HEALTH: Endpoint<(), (), (), Health> = Endpoint::get("/health").auth(Anonymous).admission(Unmetered);
pub const LIVENESS: Endpoint<(), (), (), Probe> = Endpoint::get("/health/live").auth(Anonymous).admission(Unmetered);
pub const READINESS: Endpoint<(), (), (), Probe> = Endpoint::get("/health/ready").auth(Anonymous).admission(Unmetered);
pub const LIST_JOBS: Endpoint<(), (JobParams, PageParams), (), Vec<Job>> = Endpoint::get("/v1/jobs").for_users();
pub const GET_JOB: Endpoint<JobId, (), (), Job> = Endpoint::get("/v1/jobs/{id}").for_users();
pub const REPLAY_JOB: Endpoint<JobId, (), (), Job> = Endpoint::post("/v1/jobs/{id}/replay").for_users();
pub const REPLAY_JOBS: Endpoint<(), (), (), Vec<Job>> = Endpoint::post("/v1/jobs/replay");

pub const GET_METRICS: Endpoint<(), (), (), Raw> = Endpoint::get("/metrics").auth(MetricsKey);

named_enum! {
    ModelState {
        Ready = "ready",
        Fetching = "fetching",
        Unavailable = "unavailable",
        Off = "off",
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    /// `ok`. A node that cannot reach its database answers 503.
    pub status: String,
    pub version: String,
    /// `local` or `hosted`.
    pub mode: String,
    /// Vectors or Meilisearch lag. Every memory can still be found by its words.
    pub indexing: bool,
    pub embedding: Embedding,
    pub search_index: SearchIndex,
    pub payments: payments::PaymentState,
    /// How often a worker has given up on a memory. The log names each.
    #[serde(default)]
    #[schema(required)]
    pub set_aside: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Probe {
    pub status: String,
}

impl Probe {
    pub fn ok() -> Self {
        Self { status: "ok".into() }
    }
}

/// Meilisearch.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SearchIndex {
    /// `off`, `starting`, `ready` or `unavailable`.
    pub state: String,
    /// The log entries that it has yet to take in.
    pub pending: u64,
}

impl SearchIndex {
    pub fn is_behind(&self) -> bool {
        self.pending > 0 || !["off", "ready"].contains(&self.state.as_str())
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Embedding {
    /// Unless it is `ready`, recall works by words alone.
    pub state: ModelState,
    /// The model's name, a download's progress, or why the model cannot be had. Empty on a hosted service.
    pub detail: String,
    /// The log entries that wait for the model. Each new memory is at least one.
    #[serde(default)]
    #[schema(required)]
    pub pending: u64,
}

impl Health {
    pub fn new(
        node::Health { indexing, model_name, model, unembedded, index, payments, set_aside }: node::Health,
        mode: Mode,
    ) -> Self {
        let (state, detail) = match model {
            ModelStatus::Ready => (ModelState::Ready, model_name),
            ModelStatus::Off => (ModelState::Off, "CG_EMBEDDING_MODEL is none".into()),
            ModelStatus::Unavailable { cause } => (ModelState::Unavailable, cause),
            ModelStatus::Fetching { bytes, total_bytes } => {
                (ModelState::Fetching, format!("{model_name}, {} of {} MB", bytes >> 20, total_bytes >> 20))
            }
        };
        let (index_state, pending) = match index {
            IndexStatus::Off => ("off", 0),
            IndexStatus::Starting => ("starting", 0),
            IndexStatus::Following(pending) => ("ready", pending as u64),
            IndexStatus::Unavailable => ("unavailable", 0),
        };
        let search_index = SearchIndex { state: index_state.into(), pending };
        // This route needs no key, and the detail can name paths and hosts.
        let detail = if mode == Mode::Local { detail } else { String::new() };
        let embedding = Embedding { state, detail, pending: unembedded as u64 };
        Self {
            status: "ok".into(),
            version: crate::VERSION.into(),
            mode: mode.as_str().into(),
            indexing,
            embedding,
            search_index,
            payments,
            set_aside,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub job_id: JobId,
    pub job_type: JobType,
    pub agent_id: AgentId,
    pub org_id: OrgId,
    pub status: JobStatus,
    pub attempt_count: i32,
    pub max_attempts: i32,
    pub next_run_at: Option<Time>,
    #[schema(value_type = Object)]
    pub payload_summary: Value,
    #[schema(value_type = Object)]
    pub result_summary: Value,
    pub error: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
}

impl From<job::Job> for Job {
    fn from(job: job::Job) -> Self {
        Self {
            job_id: job.id,
            job_type: job.job_type,
            agent_id: job.owner.agent,
            org_id: job.owner.org,
            status: job.status,
            attempt_count: job.attempt_count,
            max_attempts: job.max_attempts,
            next_run_at: job.next_run_at.map(Time),
            payload_summary: job.payload_summary,
            result_summary: job.result_summary,
            error: job.error,
            created_at: Time(job.created_at),
            updated_at: Time(job.updated_at),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobParams {
    pub status: Option<JobStatus>,
}
