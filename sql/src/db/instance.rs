//! Instance-wide state: the id, the signing keys and the workers' leases.

use cg_domain::{
    Result,
    core::time::Timestamp,
    federation::{PublicKey, Succession},
};
use uuid::Uuid;

use super::row::Row;
use crate::Conn;

/// What a signing key signs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Checkpoints,
    Tokens,
    Federation,
}

impl Purpose {
    fn as_str(self) -> &'static str {
        match self {
            Self::Checkpoints => "checkpoints",
            Self::Tokens => "tokens",
            Self::Federation => "federation",
        }
    }
}

#[derive(Debug, Clone)]
pub struct SigningKey {
    pub key_id: String,
    pub public_key: Vec<u8>,
    /// Encrypted. Empty once the key is retired.
    pub private_key: Vec<u8>,
    pub secret_id: Vec<u8>,
    pub created_at: Timestamp,
}

fn signing_key(row: &Row) -> Result<SigningKey> {
    Ok(SigningKey {
        key_id: row.get("key_id")?,
        public_key: row.get("public_key")?,
        private_key: row.get("private_key")?,
        secret_id: row.get("secret_id")?,
        created_at: row.get("created_at")?,
    })
}

/// The key that encrypts the ids of stream events.
pub async fn event_key(system: &Conn) -> Result<Uuid> {
    Ok(system
        .first("select event_key from instance where only_row", &[], |row| row.get("event_key"))
        .await?
        .unwrap_or_default())
}

pub async fn id(system: &Conn) -> Result<Uuid> {
    Ok(system
        .first("select instance_id from instance where only_row", &[], |row| row.get("instance_id"))
        .await?
        .unwrap_or_default())
}

/// Inserts the key, unless an active key with the same purpose and secret exists.
pub async fn offer_key(conn: &Conn, purpose: Purpose, key: &SigningKey) -> Result<()> {
    let sql = "insert into signing_keys values ($1, $2, $3, $4, $5, $6) on conflict do nothing";
    let SigningKey { key_id, public_key, private_key, secret_id, created_at } = key;
    conn.run(sql, &[key_id, public_key, private_key, secret_id, created_at, &purpose.as_str()]).await
}

pub async fn key_in_use(conn: &Conn, purpose: Purpose, secret_id: &[u8]) -> Result<Option<SigningKey>> {
    let sql = "select * from signing_keys where purpose = $1 and secret_id = $2 and retired_at is null";
    conn.first(sql, &[&purpose.as_str(), &secret_id], signing_key).await
}

/// Oldest first, including retired keys.
pub async fn keys(conn: &Conn, purpose: Purpose) -> Result<Vec<SigningKey>> {
    conn.all("select * from signing_keys where purpose = $1 order by created_at", &[&purpose.as_str()], signing_key)
        .await
}

/// Stops signing with keys created by `made_before`. Their signatures can still be verified.
pub async fn retire_keys(system: &Conn, purpose: Purpose, made_before: Timestamp, now: Timestamp) -> Result<()> {
    let sql = "update signing_keys set retired_at = $3, private_key = ''
        where purpose = $1 and created_at <= $2 and retired_at is null";
    system.run(sql, &[&purpose.as_str(), &made_before, &now]).await
}

/// Replaces the previous key with `key` and records the succession. Does nothing if that key is already retired.
pub async fn succeed(conn: &Conn, succession: &Succession, key: &SigningKey, now: Timestamp) -> Result<()> {
    let sql = "with retired as (
            update signing_keys set retired_at = $5, private_key = '' where key_id = $6 and retired_at is null returning *),
        added as (insert into signing_keys select $1, $2, $3, $4, $5, purpose from retired)
        insert into key_successions select $5, public_key, $2, $7 from retired";
    let SigningKey { key_id, public_key, private_key, secret_id, .. } = key;
    let Succession { previous, signature, .. } = succession;
    conn.run(sql, &[key_id, public_key, private_key, secret_id, &now, &previous.id(), &signature.as_slice()]).await
}

/// The latest `count`, oldest first.
pub async fn successions(conn: &Conn, count: i64) -> Result<Vec<Succession>> {
    let succession = |row: &Row| {
        let previous = PublicKey(row.bytes("previous_key")?);
        let next = PublicKey(row.bytes("next_key")?);
        Ok(Succession { previous, next, signature: row.bytes("signature")? })
    };
    let sql = "select * from key_successions order by created_at desc limit $1";
    Ok(conn.all(sql, &[&count], succession).await?.into_iter().rev().collect())
}

/// Deletes token keys retired by `retired_by`, which invalidates the tokens that they signed.
pub async fn withdraw_token_keys(system: &Conn, retired_by: Timestamp) -> Result<()> {
    system.run("delete from signing_keys where purpose = 'tokens' and retired_at <= $1", &[&retired_by]).await
}

/// Takes or renews the lease on Meilisearch indexing. False while another node holds it.
pub async fn lease_indexing(system: &Conn, node: Uuid, seconds: f64) -> Result<bool> {
    let sql = "update instance set indexer = $1, indexer_until = now() + make_interval(secs => $2)
        where only_row and (indexer = $1 or indexer_until is null or indexer_until < now()) returning 1";
    system.any(sql, &[&node, &seconds]).await
}

/// Takes or renews the lease on pulling from peers. False while another node holds it.
pub async fn lease_pulling(system: &Conn, node: Uuid, seconds: f64) -> Result<bool> {
    let sql = "update instance set puller = $1, puller_until = now() + make_interval(secs => $2)
        where only_row and (puller = $1 or puller_until is null or puller_until < now()) returning 1";
    system.any(sql, &[&node, &seconds]).await
}
