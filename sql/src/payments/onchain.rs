//! Agents' ERC-8004 challenges and proofs.

use cg_domain::{
    Result,
    core::{ids::AgentId, principal::Principal, time::Timestamp},
    payments::onchain::{Challenge, Proof},
};
use tokio_postgres::types::Json;

use crate::{Conn, TenantTx};

/// Replaces any open challenge.
pub async fn set_challenge(tx: &TenantTx, agent: AgentId, challenge: &Challenge) -> Result<()> {
    let sql = "insert into identities (org_id, agent_id, challenge) values ($1, $2, $3)
        on conflict (org_id, agent_id) do update set challenge = excluded.challenge";
    tx.run(sql, &[&tx.org().as_str(), &agent.0, &Json(challenge)]).await
}

/// Returns the open challenge and clears it, so that it can be used only once.
pub async fn take_challenge(tx: &TenantTx, agent: AgentId) -> Result<Option<Challenge>> {
    let sql = "update identities new set challenge = null from identities old
        where new.org_id = $1 and new.agent_id = $2 and old.org_id = $1 and old.agent_id = $2 returning old.challenge";
    Ok(tx.first(sql, &[&tx.org().as_str(), &agent.0], |row| row.optional_json("challenge")).await?.flatten())
}

pub async fn proof(conn: &Conn, agent: &Principal) -> Result<Option<Proof>> {
    let sql = "select proof from identities where org_id = $1 and agent_id = $2";
    Ok(conn.first(sql, &[&agent.org.as_str(), &agent.agent.0], |row| row.optional_json("proof")).await?.flatten())
}

/// Sets or clears the agent's proof. The timestamp beside the proof is when to check it again.
pub async fn set_proof(
    tx: &TenantTx,
    agent: AgentId,
    proof: Option<(&Proof, Timestamp)>,
    now: Timestamp,
) -> Result<()> {
    let sql = "with proven as (
            update identities set proof = $3, check_at = $4, confirmed_at = $5 where org_id = $1 and agent_id = $2)
        update agents set identity_verified = $6::text is not null, erc8004_address = coalesce($6, erc8004_address)
        where org_id = $1 and agent_id = $2";
    let (proof, check_at) = proof.unzip();
    tx.run(
        sql,
        &[&tx.org().as_str(), &agent.0, &proof.map(Json), &check_at, &now, &proof.map(|it| it.address.to_string())],
    )
    .await
}

/// Leases the proofs that are due for a check until `retry_at`. Returns each with when it was last confirmed.
pub async fn lease_due(
    system: &Conn,
    now: Timestamp,
    retry_at: Timestamp,
) -> Result<Vec<(Principal, Proof, Timestamp)>> {
    let sql = "update identities set check_at = $2 where ctid = any(array(
            select ctid from identities where check_at <= $1 order by check_at limit 20 for update skip locked))
        returning *";
    system
        .all(sql, &[&now, &retry_at], |row| Ok((row.principal()?, row.json("proof")?, row.get("confirmed_at")?)))
        .await
}
