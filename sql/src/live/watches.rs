//! Watches, and their webhooks.

use cg_domain::{
    Result,
    core::{
        ids::{OrgId, WatchId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
        time::Timestamp,
    },
    live::watch::{Watch, Webhook},
};
use tokio_postgres::types::Json;

use crate::{
    Conn, TenantTx,
    db::row::{Row, before},
};

macro_rules! watches_where {
    ($rest:literal) => {
        concat!(
            "select * from watches w left join lateral (
                select url, secret from webhooks where (org_id, agent_id, watch_id) = (w.org_id, w.agent_id, w.watch_id) offset 0
            ) hook on true where org_id = $1 and ", $rest
        )
    };
}

pub(crate) fn without_webhook(row: &Row) -> Result<Watch> {
    Ok(Watch {
        id: row.id("watch_id")?,
        owner: row.principal()?,
        name: row.get("name")?,
        query: row.get("query")?,
        filters: row.json("filters")?,
        pattern: row.json("pattern")?,
        min_similarity: row.get("min_similarity")?,
        webhook: None,
        active: row.get("active")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

fn watch(row: &Row) -> Result<Watch> {
    let webhook = row.get::<Option<_>>("url")?.zip(row.get("secret")?);
    let webhook = webhook.map(|(url, encrypted_secret)| Webhook { url, encrypted_secret, is_paused: false });
    Ok(Watch { webhook, ..without_webhook(row)? })
}

pub async fn insert(tx: &TenantTx, watch: &Watch) -> Result<()> {
    let sql = "with hook as (insert into webhooks select $1, $2, $3, $10, $11, true where $10::text is not null)
        insert into watches (org_id, agent_id, watch_id, name, query, filters, pattern, min_similarity, active, created_at, updated_at,
            user_id)
        values ($1, $2, $3, $4, $5, $6, $7, $8, true, $9, $9, $12)";
    let Watch { id, owner, name, query, filters, pattern, min_similarity, webhook, created_at, .. } = watch;
    let (url, secret) = webhook.as_ref().map(|hook| (&hook.url, &hook.encrypted_secret)).unzip();
    let org = owner.org.as_str();
    let filters = Json(filters);
    let pattern = Json(pattern);
    tx.run(
        sql,
        &[
            &org,
            &owner.agent.0,
            &id.0,
            name,
            query,
            &filters,
            &pattern,
            min_similarity,
            created_at,
            &url,
            &secret,
            &owner.users.stored(),
        ],
    )
    .await
}

/// Encrypts the secrets that 0.5.0 stored as plain text. Safe when several nodes start together.
pub async fn encrypt_secrets(system: &Conn, encrypt: impl Fn(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
    for row in system.query("select * from webhooks where not is_encrypted", &[]).await? {
        let sql = "update webhooks set secret = $4, is_encrypted = true
            where org_id = $1 and agent_id = $2 and watch_id = $3 and not is_encrypted";
        let owner = row.principal()?;
        let id: WatchId = row.id("watch_id")?;
        system.run(sql, &[&owner.org.as_str(), &owner.agent.0, &id.0, &encrypt(row.get("secret")?)?]).await?;
    }
    Ok(())
}

pub async fn get(conn: &Conn, owner: &Principal, id: WatchId) -> Result<Watch> {
    let sql = watches_where!("agent_id = $2 and watch_id = $3 and user_id = $4");
    conn.first(sql, &[&owner.org.as_str(), &owner.agent.0, &id.0, &owner.users.stored()], watch)
        .await?
        .ok_or_else(WatchId::not_found)
}

/// Newest first.
pub async fn list(conn: &Conn, owner: &Principal, include_inactive: bool, page: &PageRequest) -> Result<Page<Watch>> {
    let sql = watches_where!(
        "agent_id = $2 and user_id = $7 and (active or $3) and (created_at, watch_id) < ($4, $5)
        order by created_at desc, watch_id desc limit $6"
    );
    let (at, id) = before(page);
    conn.page(
        sql,
        &[
            &owner.org.as_str(),
            &owner.agent.0,
            &include_inactive,
            &at,
            &id,
            &page.rows_to_fetch(),
            &owner.users.stored(),
        ],
        page,
        watch,
        |watch| Cursor::new(watch.created_at, watch.id.0),
    )
    .await
}

pub async fn active(conn: &Conn, org: &OrgId) -> Result<Vec<Watch>> {
    conn.all(watches_where!("active"), &[&org.as_str()], watch).await
}

/// Counts active watches: all of the org's, the org's that match by similarity, and the owner's.
pub async fn count(tx: &TenantTx, owner: &Principal) -> Result<(usize, usize, usize)> {
    let sql = "select count(*) as all_kinds, count(min_similarity) as by_meaning, count(*) filter (where agent_id = $2 and user_id = $3) as own
        from watches where org_id = $1 and active";
    let read = |row: &Row| {
        let count = |name| row.get::<i64>(name).map(|count| count as usize);
        Ok((count("all_kinds")?, count("by_meaning")?, count("own")?))
    };
    Ok(tx.first(sql, &[&tx.org().as_str(), &owner.agent.0, &owner.users.stored()], read).await?.unwrap_or_default())
}

/// Deactivates the owner's watch `id`, or all of them for `None`.
pub async fn deactivate(tx: &TenantTx, owner: &Principal, id: Option<WatchId>, now: Timestamp) -> Result<()> {
    let sql = "update watches set active = false, updated_at = $4
        where org_id = $1 and agent_id = $2 and watch_id = coalesce($3, watch_id) and user_id = coalesce($5, user_id) and active";
    tx.run(sql, &[&owner.org.as_str(), &owner.agent.0, &id.map(|id| id.0), &now, &owner.users.filter()]).await
}

/// An org that has, or has had, watches.
#[derive(Debug, Clone)]
pub struct WatchingOrg {
    pub org: OrgId,
    /// Rises whenever the org's watches change. Read together with `head`, so it covers every watch made before that.
    pub version: i64,
    pub include_other_orgs: bool,
    /// How far its watches have been matched against its change log.
    pub cursor: i64,
    pub head: i64,
}

pub const FOLLOWER: &str = "watches";

macro_rules! watching_where {
    ($condition:literal) => {
        concat!(
            "select org_id, watch_version, include_other_orgs, change_seq,
                coalesce((select seq from cursors c where c.org_id = t.org_id and follower = $1), 0) as cursor
            from tenants t where status in ('active', 'suspended') and ",
            $condition
        )
    };
}

fn watching(row: &Row) -> Result<WatchingOrg> {
    let version = row.get("watch_version")?;
    let cursor = row.get("cursor")?;
    let head = row.get("change_seq")?;
    Ok(WatchingOrg { org: row.org()?, version, include_other_orgs: row.get("include_other_orgs")?, cursor, head })
}

pub async fn all_watching(system: &Conn) -> Result<Vec<WatchingOrg>> {
    system.all(watching_where!("watch_version > 0"), &[&FOLLOWER], watching).await
}

/// The returned `version` is 0 if the org has never had a watch.
pub async fn of_org(conn: &Conn, org: &OrgId) -> Result<Option<WatchingOrg>> {
    conn.first(watching_where!("org_id = $2"), &[&FOLLOWER, &org.as_str()], watching).await
}
