//! Pushed workflow providers, and the sessions that run them. Callers must apply the access rule to the results.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    access::{ReadContext, policy::Policy},
    core::{
        ids::{MemoryId, SessionId, WorkflowId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
    },
    sessions::Session,
    workflows::stored::Workflow,
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, before, column},
    memories::access::{active, find, in_scope, of_other_orgs, of_own_org, unlocked, with_read_context},
    sessions,
};

pub(crate) fn workflow(row: &Row) -> Result<Workflow> {
    Ok(Workflow {
        id: row.id("workflow_id")?,
        owner: row.principal()?,
        provider: row.get("provider")?,
        version: row.get("version")?,
        description: row.get("description")?,
        digest: row.get("digest")?,
        policy: Policy {
            visibility: row.named("visibility")?,
            access_list: row.get("access_list")?,
            ..Policy::default()
        },
        approvers: row.json("approvers")?,
        bindings: row.json("bindings")?,
        created_at: row.get("created_at")?,
    })
}

pub async fn insert(tx: &TenantTx, it: &Workflow, files: &[(&str, &str)]) -> Result<()> {
    let sql = "with files as (insert into workflow_files select $2, $1, * from unnest($13::text[], $14::text[]))
        insert into workflows values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";
    let params: crate::db::connection::Params<'_> = &[
        &it.owner.org.as_str(),
        &it.id.0,
        &it.owner.agent.0,
        &it.provider,
        &it.version,
        &it.description,
        &it.digest,
        &it.policy.visibility.as_str(),
        &it.policy.access_list,
        &Json(&it.approvers),
        &Json(&it.bindings),
        &it.created_at,
        &column(files, |it| it.0),
        &column(files, |it| it.1),
    ];
    tx.run(sql, params).await
}

pub async fn get(conn: &Conn, id: WorkflowId) -> Result<Option<Workflow>> {
    conn.first("select * from workflows where workflow_id = $1", &[&id.0], workflow).await
}

/// The stored workflow with the same owner, provider and version.
pub async fn same_version(conn: &Conn, of: &Workflow) -> Result<Option<Workflow>> {
    let sql = "select * from workflows where agent_id = $1 and provider = $2 and version = $3";
    conn.first(sql, &[&of.owner.agent.0, &of.provider, &of.version], workflow).await
}

pub async fn delete(tx: &TenantTx, id: WorkflowId) -> Result<()> {
    tx.run("delete from workflows where workflow_id = $1", &[&id.0]).await
}

pub async fn files(conn: &Conn, id: WorkflowId) -> Result<BTreeMap<String, String>> {
    let sql = "select path, content from workflow_files where workflow_id = $1";
    Ok(conn.all(sql, &[&id.0], |row| Ok((row.get("path")?, row.get("content")?))).await?.into_iter().collect())
}

/// The workflows of the reader's own org, newest first. Another org's workflow can only be fetched by id.
pub async fn list(conn: &Conn, reader: &Principal, page: &PageRequest) -> Result<Page<Workflow>> {
    let sql = "select * from workflows where org_id = $1 and (created_at, workflow_id) < ($3, $4) and (agent_id = $2
            or visibility in ('org', 'published') or access_list && array[$1, $5] or approvers ? $5)
        order by created_at desc, workflow_id desc limit $6";
    let (at, id) = before(page);
    conn.page(
        sql,
        &[&reader.org.as_str(), &reader.agent.0, &at, &id, &reader.agent.to_string(), &page.rows_to_fetch()],
        page,
        workflow,
        |it| Cursor::new(it.created_at, it.id.0),
    )
    .await
}

/// The workflow's runs in the reader's org and for its user, optionally only the reader's own, newest first.
pub async fn runs(
    conn: &Conn,
    id: WorkflowId,
    reader: &Principal,
    only_own: bool,
    page: &PageRequest,
) -> Result<Page<Session>> {
    let sql = "select * from sessions where workflow_id = $1 and org_id = $2 and agent_id = coalesce($3, agent_id) and session_id < $4
        and user_id = $6 order by session_id desc limit $5";
    let before = page.after.map_or(uuid::Uuid::max(), |cursor| cursor.id);
    conn.page(
        sql,
        &[
            &id.0,
            &reader.org.as_str(),
            &only_own.then_some(reader.agent.0),
            &before,
            &page.rows_to_fetch(),
            &reader.users.stored(),
        ],
        page,
        sessions::session,
        |it| Cursor::new(it.created_at, it.id.0),
    )
    .await
}

/// Finds a session in any org that the connection can see.
pub async fn session(conn: &Conn, id: SessionId) -> Result<Session> {
    conn.first("select * from sessions where session_id = $1", &[&id.0], sessions::session)
        .await?
        .ok_or_else(SessionId::not_found)
}

/// The newest readable memories that name one of `entities`. For `None`, the org's most recently updated memories.
pub async fn bindable(
    conn: &Conn,
    read_context: &ReadContext,
    entities: Option<&[String]>,
    limit: i64,
) -> Result<Vec<MemoryId>> {
    let named = concat!(
        "select m.memory_id from (select distinct memory_id from",
        crate::memories::access::mentions!("any($9)"),
        "it) named,
            lateral (select * from memories where memory_id = named.memory_id offset 0) m
        where ((",
        of_own_org!(),
        "and",
        active!(),
        ") or (",
        of_other_orgs!(),
        "and",
        unlocked!(),
        "))
        order by m.org_id = $1 desc, m.created_at desc, m.memory_id desc limit $10"
    );
    let all = concat!(
        "select memory_id from memories m where updated_at > '-infinity' and $7::bool is not null and $9::text[] is null and",
        of_own_org!(),
        "and",
        active!(),
        "order by updated_at desc, memory_id desc limit $10"
    );
    let params = with_read_context(read_context, [Box::new(entities.map(<[_]>::to_vec)), Box::new(limit)]);
    find(conn, if entities.is_some() { named } else { all }, params, |row| row.id("memory_id")).await
}
