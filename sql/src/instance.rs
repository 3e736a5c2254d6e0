//! What belongs to the whole installation: its id and its signing keys.

use cg_domain::{Result, time::Timestamp};
use uuid::Uuid;

use crate::{Conn, row::Row};

#[derive(Debug, Clone)]
pub struct SigningKey {
    pub key_id: String,
    pub public_key: Vec<u8>,
    /// Encrypted.
    pub private_key: Vec<u8>,
    pub secret_id: Vec<u8>,
    pub created_at: Timestamp,
}

pub async fn id(system: &Conn) -> Result<Uuid> {
    Ok(system
        .first("select instance_id from instance where only_row", &[], |row| row.get("instance_id"))
        .await?
        .unwrap_or_default())
}

/// Does nothing when there is a key under this secret already.
pub async fn offer_key(system: &Conn, key: &SigningKey) -> Result<()> {
    let sql = "insert into signing_keys values ($1, $2, $3, $4, $5) on conflict do nothing";
    system.run(sql, &[&key.key_id, &key.public_key, &key.private_key, &key.secret_id, &key.created_at]).await
}

pub async fn keys(system: &Conn) -> Result<Vec<SigningKey>> {
    let key = |row: &Row| {
        Ok(SigningKey {
            key_id: row.get("key_id")?,
            public_key: row.get("public_key")?,
            private_key: row.get("private_key")?,
            secret_id: row.get("secret_id")?,
            created_at: row.get("created_at")?,
        })
    };
    system.all("select * from signing_keys order by created_at", &[], key).await
}

/// Takes or renews the right to feed Meilisearch. False while another node has it.
pub async fn lease_indexing(system: &Conn, node: Uuid, seconds: f64) -> Result<bool> {
    let sql = "update instance set indexer = $1, indexer_until = now() + make_interval(secs => $2)
        where only_row and (indexer = $1 or indexer_until is null or indexer_until < now()) returning 1";
    system.any(sql, &[&node, &seconds]).await
}
