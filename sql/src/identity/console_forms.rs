//! The console forms that have been sent, by their digests.

use cg_domain::{Result, core::time::Timestamp, identity::keys::KeyDigest};

use crate::Conn;

/// False if the form has been sent before.
pub async fn claim(conn: &Conn, digest: &KeyDigest, now: Timestamp) -> Result<bool> {
    let sql = "insert into console_forms values ($1, null, $2) on conflict do nothing returning 1";
    conn.any(sql, &[&digest.as_slice(), &now]).await
}

pub async fn release(conn: &Conn, digest: &KeyDigest) -> Result<()> {
    conn.run("delete from console_forms where digest = $1", &[&digest.as_slice()]).await
}

pub async fn save_receipt(conn: &Conn, digest: &KeyDigest, receipt: &[u8], now: Timestamp) -> Result<()> {
    let sql = "insert into console_forms values ($1, $2, $3)
        on conflict (digest) do update set receipt = $2, updated_at = $3";
    conn.run(sql, &[&digest.as_slice(), &receipt, &now]).await
}

/// The receipt, if one was saved after `since`.
pub async fn receipt(conn: &Conn, digest: &KeyDigest, since: Timestamp) -> Result<Option<Vec<u8>>> {
    let sql = "select receipt from console_forms where digest = $1 and receipt is not null and updated_at > $2";
    conn.first(sql, &[&digest.as_slice(), &since], |row| row.get("receipt")).await
}

pub async fn sweep(conn: &Conn, before: Timestamp) -> Result<()> {
    conn.run("delete from console_forms where updated_at < $1", &[&before]).await
}
