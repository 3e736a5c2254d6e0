//! Makes a retried request return what its first try made.

use cg_actors::tenant::UnitOfWork;
use cg_domain::{
    Code, Result,
    core::{
        limits::{self, IDEMPOTENCY_KEY_CHARS_MAX},
        sha256,
    },
    identity::caller::Caller,
    orgs::StorageUsage,
};
use cg_sql::db::idempotency::{self, Attempt, Outcome};
use serde::Serialize;
use uuid::Uuid;

#[derive(Debug, Clone, Default)]
pub struct IdempotencyKey(Option<String>);

impl IdempotencyKey {
    pub fn parse(key: Option<&str>) -> Result<Self> {
        let key = key.map(|key| limits::required("Idempotency-Key", key, IDEMPOTENCY_KEY_CHARS_MAX)).transpose()?;
        Ok(Self(key.map(str::to_owned)))
    }

    pub(crate) fn bind(&self, caller: &Caller, operation: &str, request: &impl Serialize) -> IdempotencyGuard {
        IdempotencyGuard(self.0.as_ref().map(|key| Attempt {
            agent: caller.agent.id,
            key: sha256::digest(caller.users.qualify(key.clone())),
            request: sha256::digest(serde_json::to_vec(&(key, operation, request)).unwrap_or_default()),
        }))
    }
}

/// A request's digest with its idempotency key, if it has one.
pub(crate) struct IdempotencyGuard(Option<Attempt>);

impl IdempotencyGuard {
    /// Reserves storage. A retry stores nothing, so it succeeds even past a quota.
    pub async fn reserve(&self, unit: &mut UnitOfWork, added: StorageUsage) -> Result<()> {
        match (unit.reserve(added).await, &self.0) {
            (Err(error), Some(attempt))
                if error.code == Code::QuotaExceeded && idempotency::is_taken(&unit.tx, attempt).await? =>
            {
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    /// The ids that an earlier try created. On `None`, the write must create `ids`, which must be non-empty and new in
    /// each try.
    pub async fn earlier(&self, unit: &UnitOfWork, ids: &[Uuid]) -> Result<Option<Vec<Uuid>>> {
        let Some(attempt) = &self.0 else { return Ok(None) };
        match idempotency::claim(&unit.tx, attempt, ids, unit.now).await? {
            Outcome::First => Ok(None),
            Outcome::Repeat(ids) => Ok(Some(ids)),
            Outcome::OtherRequest => {
                Err(Code::IdempotencyKeyReused.at("Idempotency-Key", "came before with another request"))
            }
        }
    }
}
