//! Background jobs, and when failed ones are retried.

use chrono::TimeDelta;
use serde_json::Value;

use super::{ids::JobId, principal::Principal, time::Timestamp};
use crate::named_enum;

const ATTEMPTS_MAX: i32 = 5;

named_enum! {
    JobType {
        StoreMemory = "store_memory",
        DeliverNotification = "deliver_notification",
        DeliverPublication = "deliver_publication",
        Compact = "compact",
        Dream = "dream",
        SweepExpiredClaims = "sweep_expired_claims",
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
    pub max_attempts: i32,
    /// For a webhook, a digest of the org and the receiver.
    pub lane: Option<i64>,
    pub next_run_at: Option<Timestamp>,
    /// Sizes and settings, never text.
    pub payload_summary: Value,
    pub result_summary: Value,
    pub error: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Job {
    /// A queued job that is due immediately.
    pub fn new(id: JobId, job_type: JobType, owner: Principal, payload_summary: Value, now: Timestamp) -> Self {
        Self {
            id,
            job_type,
            owner,
            status: JobStatus::Queued,
            attempt_count: 0,
            max_attempts: ATTEMPTS_MAX,
            lane: None,
            next_run_at: Some(now),
            payload_summary,
            result_summary: Value::Object(Default::default()),
            error: None,
            created_at: now,
            updated_at: now,
        }
    }

    pub fn read_payload<T: serde::de::DeserializeOwned>(payload: Value) -> crate::Result<T> {
        serde_json::from_value(payload).map_err(|_| crate::Code::Internal.because("the job's payload is unreadable"))
    }

    /// When to try again after this attempt has failed, or `None` when it was the last.
    pub fn retry_at(&self, now: Timestamp) -> Option<Timestamp> {
        let delay = TimeDelta::seconds(4_i64.pow(self.attempt_count.clamp(1, 8) as u32 - 1));
        (self.attempt_count < self.max_attempts).then(|| now + delay)
    }
}
