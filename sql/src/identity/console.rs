//! The console's cookies and sign-in links, by their digests.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, KeyId},
        time::Timestamp,
    },
    identity::keys::{KeyDigest, KeyScope},
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, column},
};

#[derive(Debug, Clone, Copy)]
pub struct ConsoleLogin {
    pub key: Option<KeyId>,
    pub operator_mark: Option<KeyDigest>,
}

fn login(row: &Row) -> Result<ConsoleLogin> {
    let operator_mark = row.get::<Option<&[u8]>>("operator_mark")?.and_then(|mark| mark.try_into().ok());
    Ok(ConsoleLogin { key: row.optional_id("key_id")?, operator_mark })
}

pub async fn insert(
    conn: &Conn,
    digest: &KeyDigest,
    login: &ConsoleLogin,
    is_link: bool,
    expires_at: Timestamp,
) -> Result<()> {
    let key = login.key.map(|id| id.0);
    let mark = login.operator_mark.as_ref().map(KeyDigest::as_slice);
    conn.run(
        "insert into console_logins values ($1, $2, $3, $4, $5)",
        &[&digest.as_slice(), &key, &mark, &is_link, &expires_at],
    )
    .await
}

pub async fn by_cookie(conn: &Conn, digest: &KeyDigest, now: Timestamp) -> Result<Option<ConsoleLogin>> {
    let sql = "select * from console_logins where digest = $1 and not is_link and expires_at > $2";
    conn.first(sql, &[&digest.as_slice(), &now], login).await
}

/// Deletes a cookie or a link. Returns its login if it had not expired.
pub async fn take(conn: &Conn, digest: &KeyDigest, is_link: bool, now: Timestamp) -> Result<Option<ConsoleLogin>> {
    let sql = "with taken as (delete from console_logins where digest = $1 and is_link = $2 returning *)
        select * from taken where expires_at > $3";
    conn.first(sql, &[&digest.as_slice(), &is_link, &now], login).await
}

/// Extends a person's login, which otherwise lasts only as long as a token.
pub async fn prolong(system: &Conn, login: KeyId, until: Timestamp) -> Result<()> {
    system.run("update api_keys set expires_at = $2 where key_id = $1 and digest is null", &[&login.0, &until]).await
}

/// Sets the scopes of the person's console logins. A login behind a token keeps those that it was issued with.
pub async fn set_login_scopes(tx: &TenantTx, person: AgentId, scopes: &[KeyScope]) -> Result<()> {
    let sql = "update api_keys k set scopes = $2
        where agent_id = $1 and digest is null
        and exists (select from console_logins c where c.key_id = k.key_id offset 0)";
    tx.run(sql, &[&person.0, &column(scopes, |scope| scope.as_str())]).await
}

pub async fn sweep(conn: &Conn, now: Timestamp) -> Result<()> {
    conn.run("delete from console_logins where expires_at < $1", &[&now]).await
}
