//! Records the ids that the request with each `Idempotency-Key` created.

use cg_domain::{
    Result,
    core::{ids::AgentId, time::Timestamp},
    identity::keys::KeyDigest,
};
use uuid::Uuid;

use super::{failure, row::Row};
use crate::{Conn, TenantTx};

/// A request that carries an idempotency key, as digests of the key and of the request.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub agent: AgentId,
    pub key: KeyDigest,
    pub request: KeyDigest,
}

/// Whether an idempotency key was used before, and for which request.
#[derive(Debug)]
pub enum Outcome {
    First,
    /// The same request was made before, and created these ids.
    Repeat(Vec<Uuid>),
    OtherRequest,
}

/// Reserves the key for `result_ids`, unless an earlier request has it. Waits if that request is still committing.
pub async fn claim(tx: &TenantTx, attempt: &Attempt, result_ids: &[Uuid], now: Timestamp) -> Result<Outcome> {
    let sql = "insert into idempotency_keys (org_id, agent_id, key_digest, request_digest, result_ids, created_at)
        values ($1, $2, $3, $4, $5, $6)
        on conflict (org_id, agent_id, key_digest) do update set created_at = idempotency_keys.created_at
        returning request_digest = $4 as same_request, result_ids";
    let read = |row: &Row| Ok((row.get::<bool>("same_request")?, row.get::<Vec<Uuid>>("result_ids")?));
    let org = tx.org().as_str();
    let key = attempt.key.as_slice();
    let request = attempt.request.as_slice();
    match tx.first(sql, &[&org, &attempt.agent.0, &key, &request, &result_ids, &now], read).await? {
        Some((true, ids)) if ids == result_ids => Ok(Outcome::First),
        Some((true, ids)) => Ok(Outcome::Repeat(ids)),
        Some((false, _)) => Ok(Outcome::OtherRequest),
        None => Err(failure::internal("an upsert returned no row")),
    }
}

/// Whether an earlier request has the key.
pub async fn is_taken(tx: &TenantTx, attempt: &Attempt) -> Result<bool> {
    let sql = "select from idempotency_keys where org_id = $1 and agent_id = $2 and key_digest = $3";
    tx.any(sql, &[&tx.org().as_str(), &attempt.agent.0, &attempt.key.as_slice()]).await
}

pub async fn sweep(system: &Conn, before: Timestamp) -> Result<()> {
    system.run("delete from idempotency_keys where created_at < $1", &[&before]).await
}
