//! Subscriptions to what an agent follows.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, SubscriptionId},
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
    },
    live::follow::{FollowTarget, Subscription},
};

use crate::{
    Conn, TenantTx,
    db::row::{Row, after},
};

pub(crate) fn subscription(row: &Row) -> Result<Subscription> {
    Ok(Subscription {
        id: row.id("subscription_id")?,
        follower: row.id("agent_id")?,
        target: FollowTarget { kind: row.named("target_type")?, name: row.get("target_id")? },
        created_at: row.get("created_at")?,
    })
}

pub async fn insert(tx: &TenantTx, Subscription { id, follower, target, created_at }: &Subscription) -> Result<()> {
    let sql = "insert into follows values ($1, $2, $3, $4, $5, $6)";
    tx.run(sql, &[&tx.org().as_str(), &follower.0, &id.0, &target.kind.as_str(), &target.name, created_at]).await
}

/// The follower's subscriptions, oldest first.
pub async fn of(conn: &Conn, follower: &Principal) -> Result<Vec<Subscription>> {
    let sql = "select * from follows where org_id = $1 and agent_id = $2 order by subscription_id";
    conn.all(sql, &[&follower.org.as_str(), &follower.agent.0], subscription).await
}

/// The agent's followers in all orgs, oldest first.
pub async fn followers(conn: &Conn, agent: AgentId, page: &PageRequest) -> Result<Page<Subscription>> {
    let sql = "select * from follows where target_type = 'agent' and target_id = $1 and (created_at, subscription_id) > ($2, $3)
        order by created_at, subscription_id limit $4";
    let (at, id) = after(page);
    conn.page(sql, &[&agent.to_string(), &at, &id, &page.rows_to_fetch()], page, subscription, |it| {
        Cursor::new(it.created_at, it.id.0)
    })
    .await
}

/// Deletes the follower's subscription `id`, or all of them for `None`. Returns whether any existed.
pub async fn delete(tx: &TenantTx, follower: AgentId, id: Option<SubscriptionId>) -> Result<bool> {
    let sql = "delete from follows where org_id = $1 and agent_id = $2 and subscription_id = coalesce($3, subscription_id) returning 1";
    tx.any(sql, &[&tx.org().as_str(), &follower.0, &id.map(|id| id.0)]).await
}
