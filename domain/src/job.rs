//! Work that is accepted now and done later.

use chrono::TimeDelta;
use serde_json::Value;

use crate::{access::Principal, ids::JobId, named_enum, time::Timestamp};

pub const ATTEMPTS_MAX: i32 = 5;

named_enum! {
    JobType {
        StoreMemory = "store_memory",
    }
}

named_enum! {
    JobStatus {
        Queued = "queued",
        Running = "running",
        Retrying = "retrying",
        Succeeded = "succeeded",
        Failed = "failed",
        DeadLettered = "dead_lettered",
    }
}

#[derive(Debug, Clone)]
pub struct Job {
    pub id: JobId,
    pub job_type: JobType,
    pub owner: Principal,
    pub status: JobStatus,
    pub attempt_count: i32,
    pub next_run_at: Option<Timestamp>,
    /// Sizes and settings, never text.
    pub payload_summary: Value,
    pub result_summary: Value,
    pub error: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// When to try again after the given attempt failed, or `None` when it was the last.
pub fn retry_at(attempt: i32, now: Timestamp) -> Option<Timestamp> {
    (attempt < ATTEMPTS_MAX).then(|| now + TimeDelta::seconds(4_i64.pow(attempt.max(1) as u32 - 1)))
}
