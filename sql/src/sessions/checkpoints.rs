//! Checkpoints. Only the latest of a lineage, and one at intervals, store their folded state and digest. For the
//! others, both are rebuilt by replaying events.

use cg_domain::{
    Result,
    core::{
        ids::{CheckpointId, OrgId, SessionId},
        json::canonical,
    },
    sessions::{
        Checkpoint, CheckpointRef, Session,
        chain::{PublicKey, Seal},
        digest::Digest,
    },
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

fn seal(row: &Row) -> Result<Seal> {
    Ok(Seal { commitment: row.json_bytes("commitment")?, signature: row.get("signature")? })
}

/// The limit on replay work, in events, and how many events each checkpoint on the way counts as.
const REPLAY_COST_MAX: i32 = 2_500;
const CHECKPOINT_COST: u64 = 24;

#[derive(Debug)]
pub struct StoredCheckpoint {
    pub checkpoint: Checkpoint,
    pub has_digest: bool,
}

pub(crate) fn checkpoint(row: &Row) -> Result<Checkpoint> {
    Ok(Checkpoint {
        checkpoint_ref: row.json("mark")?,
        reason: row.get("reason")?,
        seal: seal(row)?,
        digest: row.json("digest")?,
    })
}

fn stored(row: &Row) -> Result<StoredCheckpoint> {
    Ok(StoredCheckpoint { checkpoint: checkpoint(row)?, has_digest: row.get("has_digest")? })
}

/// `base` is the checkpoint that this one builds on. Its state is dropped, unless it is needed to bound replay.
pub async fn insert(tx: &TenantTx, checkpoint: &Checkpoint, state: &[u8], base: Option<&CheckpointRef>) -> Result<()> {
    // A fork does not hold its parent's lock, and must not wait for the parent's deletion.
    let sql = "with emptied as (
            update checkpoints set state = '', digest = $14 where ctid = (
                select ctid from checkpoints where checkpoint_id = $11 and replay_cost > 0 and state <> ''
                limit 1 for update skip locked))
        insert into checkpoints (session_id, org_id, sequence, checkpoint_id, mark, reason, commitment, signature,
            state, digest, replay_cost)
        select $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, case when cost < $13 then cost else 0 end
        from (select $12 + coalesce(max(replay_cost), 0) as cost from checkpoints where checkpoint_id = $11) base";
    let Checkpoint { checkpoint_ref, reason, seal, digest } = checkpoint;
    let folded = base.filter(|it| it.session == checkpoint_ref.session).map_or(0, |it| it.event_count);
    let cost = (checkpoint_ref.event_count - folded + CHECKPOINT_COST).min(REPLAY_COST_MAX as u64) as i32;
    // A workflow step also depends on claims, so replaying events could not rebuild this digest.
    let cost_max = if digest.workflow_step.is_empty() { REPLAY_COST_MAX } else { 0 };
    tx.run(
        sql,
        &[
            &checkpoint_ref.session.0,
            &tx.org().as_str(),
            &(checkpoint_ref.sequence as i64),
            &checkpoint_ref.id.0,
            &Json(checkpoint_ref),
            reason,
            &canonical(&seal.commitment),
            &seal.signature,
            &state,
            &Json(digest),
            &base.map(|it| it.id.0),
            &cost,
            &cost_max,
            &Json(Digest::default()),
        ],
    )
    .await
}

/// The caller must check who owns the checkpoint's session.
pub async fn get(conn: &Conn, id: CheckpointId) -> Result<Option<StoredCheckpoint>> {
    let sql = "select mark, reason, commitment, signature, digest, state <> '' as has_digest
        from checkpoints where checkpoint_id = $1";
    conn.first(sql, &[&id.0], stored).await
}

/// Oldest first. The digests come without their lists.
pub async fn list(conn: &Conn, session: &Session, after: u64, limit: i64) -> Result<Vec<StoredCheckpoint>> {
    let sql = r#"select mark, reason, commitment, signature, state <> '' as has_digest,
            digest || '{"lists": {}, "dropped": [], "difference": null}' as digest
        from checkpoints where session_id = $1 and org_id = $2 and sequence > $3 order by sequence limit $4"#;
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str(), &(after as i64), &limit], stored).await
}

/// Oldest first, each with whether its state is stored.
pub async fn checkpoint_refs(conn: &Conn, session: &Session) -> Result<Vec<(CheckpointRef, bool)>> {
    let sql = "select mark, state <> '' as has_state from checkpoints where session_id = $1 and org_id = $2 order by sequence";
    let read = |row: &Row| Ok((row.json("mark")?, row.get("has_state")?));
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str()], read).await
}

/// Oldest first, up to `session.latest`.
pub async fn seals(conn: &Conn, session: &Session) -> Result<Vec<Seal>> {
    let sql = "select commitment, signature from checkpoints where session_id = $1 and org_id = $2 and sequence <= $3 order by sequence";
    let latest = session.latest.as_ref().map_or(0, |checkpoint_ref| checkpoint_ref.sequence as i64);
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str(), &latest], seal).await
}

/// This instance's keys, and those that came with the org's imports.
pub async fn signers(conn: &Conn, org: &OrgId) -> Result<Vec<PublicKey>> {
    let sql = "select public_key from signing_keys where purpose = 'checkpoints'
        union all select public_key from imported_signing_keys where org_id = $1 and length(public_key) = 32";
    conn.all(sql, &[&org.as_str()], |row| row.bytes("public_key").map(PublicKey)).await
}

/// A session's folded state, as a checkpoint stored it.
#[derive(Debug)]
pub struct State {
    /// The checkpoint that stored the state.
    pub checkpoint_ref: CheckpointRef,
    pub json: Vec<u8>,
}

/// The state of this checkpoint, or else of the latest earlier one in its session that has a state. The outer `None`
/// means that the checkpoint does not exist.
pub async fn nearest_state(conn: &Conn, org: &OrgId, checkpoint_ref: &CheckpointRef) -> Result<Option<Option<State>>> {
    let sql = "select nearest.* from checkpoints left join lateral (
            select mark, state from checkpoints where session_id = $1 and org_id = $2 and sequence <= $3 and state <> ''
            order by sequence desc limit 1) nearest on true
        where session_id = $1 and org_id = $2 and sequence = $3 and checkpoint_id = $4";
    let read = |row: &Row| {
        let json: Option<Vec<u8>> = row.get("state")?;
        Ok(row.optional_json("mark")?.zip(json).map(|(checkpoint_ref, json)| State { checkpoint_ref, json }))
    };
    conn.first(
        sql,
        &[&checkpoint_ref.session.0, &org.as_str(), &(checkpoint_ref.sequence as i64), &checkpoint_ref.id.0],
        read,
    )
    .await
}

pub async fn rewrite(tx: &TenantTx, checkpoint_ref: &CheckpointRef, state: &[u8], digest: &Digest) -> Result<()> {
    let sql = "update checkpoints set state = $4, digest = $5 where session_id = $1 and org_id = $2 and sequence = $3";
    tx.run(
        sql,
        &[&checkpoint_ref.session.0, &tx.org().as_str(), &(checkpoint_ref.sequence as i64), &state, &Json(digest)],
    )
    .await
}

/// The distinct reasons of these sessions' checkpoints.
pub async fn reasons(conn: &Conn, sessions: &[SessionId]) -> Result<Vec<String>> {
    let sql = "select distinct reason from checkpoints where session_id = any($1)";
    conn.all(sql, &[&column(sessions, |id| id.0)], |row| row.get("reason")).await
}

pub async fn erase_reasons(tx: &TenantTx, sessions: &[SessionId], reasons: &[String]) -> Result<()> {
    let sql = "update checkpoints set reason = 'erased' where session_id = any($1) and reason = any($2)";
    tx.run(sql, &[&column(sessions, |id| id.0), &reasons]).await
}
