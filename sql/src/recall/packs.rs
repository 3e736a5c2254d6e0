//! Saved context packs.

use cg_domain::{
    Result,
    access::scope::Scope,
    core::{
        ids::{MemoryId, PackId},
        principal::Principal,
        time::Timestamp,
    },
    memories::filters::OriginFilter,
    recall::pack::SavedPack,
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::{connection::Params, row::column},
};

pub async fn insert(tx: &TenantTx, owner: &Principal, pack: &SavedPack) -> Result<()> {
    let sql =
        "insert into packs (org_id, pack_id, agent_id, body, created_at, user_id) values ($1, $2, $3, $4, $5, $6)";
    tx.run(
        sql,
        &[&owner.org.as_str(), &pack.id.0, &owner.agent.0, &Json(pack), &pack.generated_at, &owner.users.stored()],
    )
    .await
}

pub async fn get(conn: &Conn, owner: &Principal, id: PackId) -> Result<Option<SavedPack>> {
    let sql = "select body from packs where org_id = $1 and pack_id = $2 and agent_id = $3 and user_id = $4";
    conn.first(sql, &[&owner.org.as_str(), &id.0, &owner.agent.0, &owner.users.stored()], |row| row.json("body")).await
}

/// Clears the query and scope of the org's packs that include one of these memories.
pub async fn forget_questions_about(tx: &TenantTx, erased: &[MemoryId]) -> Result<()> {
    let sql = r#"update packs set body = (body - 'scope') || '{"query": ""}'
        where org_id = $1 and pack_id = any(array(select pack_id from pack_sources where memory_id = any($2)))
            and body ->> 'query' <> ''"#;
    tx.run(sql, &[&tx.org().as_str(), &column(erased, |id| id.0)]).await
}

/// The condition for packs that still have their query. Takes the org, the owner, the scope, a time range and the user.
macro_rules! asked {
    () => {
        " org_id = $1 and agent_id = $2 and body ->> 'query' <> '' and ($3 = '' or starts_with(body ->> 'scope' || '/', $3 || '/'))
        and ($4::timestamptz is null or created_at >= $4) and ($5::timestamptz is null or created_at < $5) and user_id = $6 "
    };
}

async fn count(
    conn: &Conn,
    sql: &'static str,
    owner: &Principal,
    scope: &Scope,
    origin: &OriginFilter,
) -> Result<usize> {
    // A question has no source.
    if origin.source_uri.is_some() {
        return Ok(0);
    }
    let params: Params<'_> =
        &[&owner.org.as_str(), &owner.agent.0, &scope.as_str(), &origin.since, &origin.until, &owner.users.stored()];
    Ok(conn.first(sql, params, |row| row.get::<i64>("count")).await?.unwrap_or(0) as usize)
}

pub async fn count_questions(conn: &Conn, owner: &Principal, scope: &Scope, origin: &OriginFilter) -> Result<usize> {
    count(conn, concat!("select count(*) from packs where", asked!()), owner, scope, origin).await
}

/// Clears the query and scope of the matching packs. Returns how many there were.
pub async fn forget_questions(tx: &TenantTx, owner: &Principal, scope: &Scope, origin: &OriginFilter) -> Result<usize> {
    let sql = concat!(
        r#"with forgotten as (update packs set body = (body - 'scope') || '{"query": ""}' where"#,
        asked!(),
        "returning 1) select count(*) from forgotten"
    );
    count(tx, sql, owner, scope, origin).await
}

pub async fn sweep(system: &Conn, before: Timestamp) -> Result<()> {
    system.run("delete from packs where created_at < $1", &[&before]).await
}
