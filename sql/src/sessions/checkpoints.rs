//! Checkpoints, each with the fold as it was then.

use cg_domain::{
    Result,
    ids::{CheckpointId, OrgId, SessionId},
    session::{
        Checkpoint, Mark, Session,
        chain::{PublicKey, Seal, canonical},
        digest::Digest,
    },
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    row::{Row, column},
};

fn seal(row: &Row) -> Result<Seal> {
    Ok(Seal { commitment: row.json_bytes("commitment")?, signature: row.get("signature")? })
}

pub(crate) fn checkpoint(row: &Row) -> Result<Checkpoint> {
    Ok(Checkpoint {
        mark: row.json("mark")?,
        reason: row.get("reason")?,
        seal: seal(row)?,
        digest: row.json("digest")?,
    })
}

pub async fn insert(tx: &TenantTx, checkpoint: &Checkpoint, state: &[u8]) -> Result<()> {
    let sql =
        "insert into checkpoints (session_id, org_id, sequence, checkpoint_id, mark, reason, commitment, signature,
        state, digest) values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
    let Checkpoint { mark, reason, seal, digest } = checkpoint;
    tx.run(
        sql,
        &[
            &mark.session.0,
            &tx.org().as_str(),
            &(mark.sequence as i64),
            &mark.id.0,
            &Json(mark),
            reason,
            &canonical(&seal.commitment),
            &seal.signature,
            &state,
            &Json(digest),
        ],
    )
    .await
}

/// The caller must check whose session it is of.
pub async fn get(conn: &Conn, id: CheckpointId) -> Result<Option<Checkpoint>> {
    let sql = "select mark, reason, commitment, signature, digest from checkpoints where checkpoint_id = $1";
    conn.first(sql, &[&id.0], checkpoint).await
}

/// Oldest first. The digests come without their lists.
pub async fn list(conn: &Conn, session: &Session, after: u64, limit: i64) -> Result<Vec<Checkpoint>> {
    let sql = r#"select mark, reason, commitment, signature,
            digest || '{"lists": {}, "dropped": [], "difference": null}' as digest
        from checkpoints where session_id = $1 and org_id = $2 and sequence > $3 order by sequence limit $4"#;
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str(), &(after as i64), &limit], checkpoint).await
}

pub async fn marks(conn: &Conn, session: &Session) -> Result<Vec<Mark>> {
    let sql = "select mark from checkpoints where session_id = $1 and org_id = $2 order by sequence";
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str()], |row| row.json("mark")).await
}

/// Oldest first, and no later than the session as it was read.
pub async fn seals(conn: &Conn, session: &Session) -> Result<Vec<Seal>> {
    let sql = "select commitment, signature from checkpoints where session_id = $1 and org_id = $2 and sequence <= $3 order by sequence";
    let latest = session.latest.as_ref().map_or(0, |mark| mark.sequence as i64);
    conn.all(sql, &[&session.id.0, &session.owner.org.as_str(), &latest], seal).await
}

/// This instance's keys, and those that came with the org's imports.
pub async fn signers(conn: &Conn, org: &OrgId) -> Result<Vec<PublicKey>> {
    let sql = "select public_key from signing_keys where purpose = 'checkpoints'
        union all select public_key from imported_signing_keys where org_id = $1 and length(public_key) = 32";
    conn.all(sql, &[&org.as_str()], |row| row.bytes("public_key").map(PublicKey)).await
}

/// `None` once the checkpoint's session has been deleted.
pub async fn state(conn: &Conn, org: &OrgId, mark: &Mark) -> Result<Option<Vec<u8>>> {
    let sql =
        "select state from checkpoints where session_id = $1 and org_id = $2 and sequence = $3 and checkpoint_id = $4";
    conn.first(sql, &[&mark.session.0, &org.as_str(), &(mark.sequence as i64), &mark.id.0], |row| row.get("state"))
        .await
}

pub async fn rewrite(tx: &TenantTx, mark: &Mark, state: &[u8], digest: &Digest) -> Result<()> {
    let sql = "update checkpoints set state = $4, digest = $5 where session_id = $1 and org_id = $2 and sequence = $3";
    tx.run(sql, &[&mark.session.0, &tx.org().as_str(), &(mark.sequence as i64), &state, &Json(digest)]).await
}

/// Each once.
pub async fn reasons(conn: &Conn, sessions: &[SessionId]) -> Result<Vec<String>> {
    let sql = "select distinct reason from checkpoints where session_id = any($1)";
    conn.all(sql, &[&column(sessions, |id| id.0)], |row| row.get("reason")).await
}

pub async fn erase_reasons(tx: &TenantTx, sessions: &[SessionId], reasons: &[String]) -> Result<()> {
    let sql = "update checkpoints set reason = 'erased' where session_id = any($1) and reason = any($2)";
    tx.run(sql, &[&column(sessions, |id| id.0), &reasons]).await
}
