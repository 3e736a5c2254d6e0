//! OAuth grants. Each belongs to a row of `api_keys`, and ends with it.

use cg_domain::{
    Result,
    core::{ids::KeyId, time::Timestamp},
    identity::{keys::KeyDigest, oauth::Authorization},
};

use crate::{Conn, TenantTx, db::row::Row};

#[derive(Debug, Clone)]
pub struct Grant {
    pub key: KeyId,
    pub client_digest: Vec<u8>,
    pub resource: String,
    pub redirect_uri: String,
    pub code_challenge: String,
    /// When its current refresh token was issued. `None` until its code has been exchanged.
    pub refreshed_at: Option<Timestamp>,
}

/// A grant's new refresh token.
pub struct Rotation {
    pub family: KeyDigest,
    /// The token that is being replaced. `None` when a code is exchanged.
    pub previous: Option<KeyDigest>,
    pub next: KeyDigest,
}

macro_rules! grants_where {
    ($condition:literal) => {
        concat!(
            "select key_id, client_digest, resource, redirect_uri, code_challenge, refreshed_at from oauth_grants where ",
            $condition
        )
    };
}

fn grant(row: &Row) -> Result<Grant> {
    Ok(Grant {
        key: row.id("key_id")?,
        client_digest: row.get("client_digest")?,
        resource: row.get("resource")?,
        redirect_uri: row.get("redirect_uri")?,
        code_challenge: row.get("code_challenge")?,
        refreshed_at: row.get("refreshed_at")?,
    })
}

pub async fn insert(
    tx: &TenantTx,
    key: KeyId,
    request: &Authorization,
    code: &KeyDigest,
    max_expiry: Option<Timestamp>,
) -> Result<()> {
    let sql = "insert into oauth_grants
            (key_id, org_id, client_digest, resource, redirect_uri, code_challenge, code_digest, max_expiry)
        values ($1, $2, sha256($3), $4, $5, $6, $7, $8)";
    let client = request.client.id();
    let Authorization { resource, redirect_uri, code_challenge, .. } = request;
    let org = tx.org().as_str();
    tx.run(
        sql,
        &[
            &key.0,
            &org,
            &client.as_bytes(),
            resource,
            &redirect_uri.as_str(),
            code_challenge,
            &code.as_slice(),
            &max_expiry,
        ],
    )
    .await
}

pub async fn by_code(system: &Conn, code: &KeyDigest) -> Result<Option<Grant>> {
    system.first(grants_where!("code_digest = $1"), &[&code.as_slice()], grant).await
}

pub async fn by_family(system: &Conn, family: &KeyDigest) -> Result<Option<Grant>> {
    system.first(grants_where!("family_digest = $1"), &[&family.as_slice()], grant).await
}

/// Replaces the refresh token, and moves the grant's expiry to `until` or as near as it may. Returns that expiry, or
/// `None` if `rotation.previous` is not the current token.
pub async fn rotate(
    conn: &Conn,
    key: KeyId,
    rotation: &Rotation,
    now: Timestamp,
    until: Timestamp,
) -> Result<Option<Timestamp>> {
    let sql = "with rotated as (
            update oauth_grants set family_digest = $2, refresh_digest = $4, refreshed_at = $5
            where key_id = $1 and refresh_digest is not distinct from $3 returning max_expiry)
        update api_keys set expires_at = least($6, max_expiry) from rotated where key_id = $1 returning expires_at";
    let Rotation { family, previous, next } = rotation;
    let previous = previous.as_ref().map(KeyDigest::as_slice);
    conn.first(sql, &[&key.0, &family.as_slice(), &previous, &next.as_slice(), &now, &until], |row| {
        row.get("expires_at")
    })
    .await
}
