//! Peers, with their settings and sync state.

use cg_domain::{
    Result,
    core::{ids::PeerId, time::Timestamp},
    federation::{Cursor, Failure, Filter, Peer, PublicKey, Pulled, ReplicaCounts},
};
use tokio_postgres::types::Json;

use crate::{Conn, db::row::Row};

macro_rules! select {
    () => {
        "select p.*, pull.nonce, pull.after_seq, pull.at as pulled_at from peers p left join lateral (
            select * from peer_pulls where peer_id = p.peer_id and at > '-infinity' and after_seq is not null order by at desc limit 1) pull on true "
    };
}

fn peer(row: &Row) -> Result<Peer> {
    let last_pull = match row.get::<Option<_>>("nonce")? {
        Some(nonce) => Some(Pulled { nonce, after: row.get("after_seq")?, at: row.get("pulled_at")? }),
        None => None,
    };
    Ok(Peer {
        id: row.id("peer_id")?,
        url: row.get("url")?,
        key: PublicKey(row.bytes("public_key")?),
        state: row.named("state")?,
        send: row.json("send_filter")?,
        accept: row.json("accept_filter")?,
        bytes_max: row.get("bytes_max")?,
        revision: row.get("revision")?,
        cursor: Cursor {
            seq: row.get("cursor_seq")?,
            bookmark: row.get("bookmark")?,
            round: row.get("round")?,
            has_stale: row.get("has_stale")?,
        },
        head: row.get("head")?,
        held: ReplicaCounts { memories: row.get("memories")?, bytes: row.get("bytes")?, skipped: row.get("skipped")? },
        heard_at: row.get("heard_at")?,
        failures: row.get("failures")?,
        failure: row.optional_json("failure")?.zip(row.get("failed_at")?),
        retry_at: row.get("retry_at")?,
        refusal: row.optional_json("refusal")?.zip(row.get("refused_at")?),
        last_pull,
        created_at: row.get("created_at")?,
    })
}

pub async fn list(conn: &Conn) -> Result<Vec<Peer>> {
    conn.all(concat!(select!(), "order by url"), &[], peer).await
}

pub async fn at(conn: &Conn, url: &str) -> Result<Option<Peer>> {
    conn.first(concat!(select!(), "where url = $1"), &[&url], peer).await
}

/// Locks the peer's row, which serialises changes to the peer and its replicas.
pub async fn lock(tx: &Conn, id: PeerId) -> Result<Option<Peer>> {
    tx.first(concat!(select!(), "where p.peer_id = $1 for no key update of p"), &[&id.0], peer).await
}

pub struct NewPeer<'a> {
    pub id: PeerId,
    pub url: &'a str,
    pub key: PublicKey,
    pub send: Filter,
    pub accept: Filter,
    pub bytes_max: i64,
}

/// Inserts the peer, unless its address is taken or the maximum number of peers is reached.
pub async fn offer(conn: &Conn, peer: &NewPeer<'_>, most: usize, now: Timestamp) -> Result<()> {
    let sql = "insert into peers (peer_id, url, public_key, send_filter, accept_filter, bytes_max, created_at)
        select $1, $2, $3, $4, $5, $6, $7 where (select count(*) from peers where url > '') < $8 on conflict do nothing";
    let NewPeer { id, url, key, send, accept, bytes_max } = peer;
    conn.run(sql, &[&id.0, url, &key.0.as_slice(), &Json(send), &Json(accept), bytes_max, &now, &(most as i64)]).await
}

/// The transaction must hold the peer's lock.
pub async fn save(tx: &Conn, peer: &Peer) -> Result<()> {
    let sql = "update peers set public_key = $2, state = $3, send_filter = $4, accept_filter = $5, bytes_max = $6,
            revision = $7, cursor_seq = $8, bookmark = $9, round = $10, has_stale = $11, head = $12, memories = $13,
            bytes = $14, skipped = $15, heard_at = $16, failures = $17, failure = $18, failed_at = $19, retry_at = $20,
            refusal = $21, refused_at = $22
        where peer_id = $1";
    let Peer { cursor, held, .. } = peer;
    let split = |it: &Option<(Failure, Timestamp)>| it.clone().map(|(failure, at)| (Json(failure), at)).unzip();
    let (failure, failed_at) = split(&peer.failure);
    let (refusal, refused_at) = split(&peer.refusal);
    let params: crate::db::connection::Params<'_> = &[
        &peer.id.0,
        &peer.key.0.as_slice(),
        &peer.state.as_str(),
        &Json(&peer.send),
        &Json(&peer.accept),
        &peer.bytes_max,
        &peer.revision,
        &cursor.seq,
        &cursor.bookmark,
        &cursor.round,
        &cursor.has_stale,
        &peer.head,
        &held.memories,
        &held.bytes,
        &held.skipped,
        &peer.heard_at,
        &peer.failures,
        &failure,
        &failed_at,
        &peer.retry_at,
        &refusal,
        &refused_at,
    ];
    tx.run(sql, params).await
}

pub async fn delete(tx: &Conn, id: PeerId) -> Result<()> {
    tx.run("delete from peers where peer_id = $1", &[&id.0]).await
}

/// Records a request's nonce. False if the peer has used it since `forget_before`. `after` is a pull's log position.
pub async fn note_request(
    conn: &Conn,
    id: PeerId,
    nonce: &str,
    after: Option<i64>,
    (now, forget_before): (Timestamp, Timestamp),
) -> Result<bool> {
    let sql = "with old as (delete from peer_pulls where peer_id = $1 and at > '-infinity' and at < $5)
        insert into peer_pulls values ($1, $2, $3, $4) on conflict do nothing returning 1";
    conn.any(sql, &[&id.0, &nonce, &after, &now, &forget_before]).await
}
