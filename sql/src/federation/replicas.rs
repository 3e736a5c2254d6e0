//! Local replicas of peers' memories, and each org's own votes on them.

use cg_domain::{
    Result,
    core::ids::{MemoryId, OrgId, PeerId},
    federation::{Peer, Replica},
    memories::{Memory, claim::Claim},
};

use crate::{
    Conn, TenantTx,
    db::{
        logs::{Change, ChangeKind},
        row::{Row, column},
    },
};

fn replica(row: &Row) -> Result<(MemoryId, Replica)> {
    let org = OrgId::stored(row.get("remote_org")?);
    Ok((
        row.id("memory_id")?,
        Replica { org, digest: row.bytes("digest")?, text_digest: row.bytes("text_digest")?, bytes: row.get("bytes")? },
    ))
}

pub async fn among(conn: &Conn, ids: &[MemoryId]) -> Result<Vec<(MemoryId, Replica)>> {
    conn.all("select * from replicas where memory_id = any($1)", &[&column(ids, |id| id.0)], replica).await
}

pub async fn remote_id(conn: &Conn, id: MemoryId) -> Result<Option<MemoryId>> {
    conn.first("select remote_id from replicas where memory_id = $1", &[&id.0], |row| row.id("remote_id")).await
}

/// Up to `limit` replicas that the peer has not sent again in the current sync round.
pub async fn stale(conn: &Conn, peer: &Peer, limit: i64) -> Result<Vec<(MemoryId, Replica)>> {
    let sql = "select * from replicas where peer_id = $1 and round < $2 and bytes > 0 limit $3";
    conn.all(sql, &[&peer.id.0, &peer.cursor.round, &limit], replica).await
}

/// Takes each replica with its local id and its id at the peer.
pub async fn save(tx: &Conn, peer: &Peer, replicas: &[(MemoryId, MemoryId, Replica)]) -> Result<()> {
    let sql = "with orgs as (insert into peer_orgs select distinct $1::uuid, unnest($5::text[]) on conflict do nothing)
        insert into replicas (peer_id, round, memory_id, remote_id, remote_org, digest, bytes, text_digest)
        select $1, $2, * from unnest($3::uuid[], $4::uuid[], $5::text[], $6::bytea[], $7::bigint[], $8::bytea[])
        on conflict (memory_id) do update
            set round = excluded.round, remote_org = excluded.remote_org, digest = excluded.digest, bytes = excluded.bytes,
                text_digest = excluded.text_digest";
    let params: crate::db::connection::Params<'_> = &[
        &peer.id.0,
        &peer.cursor.round,
        &column(replicas, |it| it.0.0),
        &column(replicas, |it| it.1.0),
        &column(replicas, |it| it.2.org.as_str()),
        &column(replicas, |it| it.2.digest.as_slice()),
        &column(replicas, |it| it.2.bytes),
        &column(replicas, |it| it.2.text_digest.as_slice()),
    ];
    tx.run(sql, params).await
}

/// Also deletes every org's reviews of these replicas.
pub async fn delete(tx: &Conn, ids: &[MemoryId]) -> Result<()> {
    tx.run("delete from replicas where memory_id = any($1)", &[&column(ids, |id| id.0)]).await
}

/// The peer's orgs from which this instance has ever held a memory.
pub async fn orgs(conn: &Conn, peer: PeerId) -> Result<Vec<OrgId>> {
    let sql = "select remote_org as org_id from peer_orgs where peer_id = $1";
    conn.all(sql, &[&peer.0], Row::org).await
}

/// Deletes the replicated memories themselves. Does nothing unless the acting org is a peer's.
pub async fn erase_memories(tx: &TenantTx, ids: &[MemoryId]) -> Result<Vec<Change>> {
    let sql = "delete from memories where memory_id = any($2) and org_id = $1 and org_id like '%://%'
        returning memory_id, crosses_orgs";
    tx.all(sql, &[&tx.org().as_str(), &column(ids, |id| id.0)], |row| Change::read(row, ChangeKind::Erased)).await
}

pub async fn save_votes(tx: &TenantTx, memory: &Memory, claim: &Claim) -> Result<()> {
    let sql = "insert into remote_reviews values ($1, $2, $3, $4, $5, $6) on conflict (org_id, claim_id) do update
        set votes = excluded.votes, review_status = excluded.review_status, trusted_from = excluded.trusted_from";
    let votes = tokio_postgres::types::Json(&claim.votes);
    let status = claim.review_status(memory).as_str();
    tx.run(sql, &[&tx.org().as_str(), &claim.id.0, &memory.id.0, &votes, &status, &claim.trusted_from]).await
}
