//! People's sign-in details, and their invitations.

use cg_domain::{
    Result,
    core::{
        ids::{AgentId, InvitationId, OrgId},
        paging::{Cursor, Page, PageRequest},
        time::Timestamp,
    },
    identity::{
        keys::KeyDigest,
        people::{Invitation, Person},
    },
};

use super::agents::{self, agent_columns};
use crate::{
    Conn, TenantTx,
    db::row::{Row, after},
};

#[derive(Clone)]
pub struct Account {
    pub agent: AgentId,
    pub email: String,
    pub password_hash: String,
}

fn account(row: &Row) -> Result<Account> {
    Ok(Account { agent: row.id("agent_id")?, email: row.get("email")?, password_hash: row.get("password_hash")? })
}

fn invitation(row: &Row) -> Result<Invitation> {
    Ok(Invitation {
        id: row.id("invitation_id")?,
        org: row.org()?,
        email: row.get("email")?,
        role: row.named("role")?,
        invited_by: row.optional_id("invited_by")?,
        expires_at: row.get("expires_at")?,
        created_at: row.get("created_at")?,
    })
}

pub async fn by_email(conn: &Conn, org: &OrgId, email: &str) -> Result<Option<Account>> {
    conn.first("select * from people where org_id = $1 and email = $2", &[&org.as_str(), &email], account).await
}

pub async fn of_agent(conn: &Conn, org: &OrgId, agent: AgentId) -> Result<Option<Account>> {
    conn.first("select * from people where org_id = $1 and agent_id = $2", &[&org.as_str(), &agent.0], account).await
}

pub async fn save(tx: &TenantTx, Account { agent, email, password_hash }: &Account) -> Result<()> {
    let sql = "insert into people values ($1, $2, $3, $4)
        on conflict (org_id, agent_id) do update set password_hash = excluded.password_hash";
    tx.run(sql, &[&tx.org().as_str(), &agent.0, email, password_hash]).await
}

/// Also deletes any pending password reset, which would let the person join again.
pub async fn remove(tx: &TenantTx, agent: AgentId) -> Result<()> {
    let sql = "with gone as (delete from people where org_id = $1 and agent_id = $2 returning email)
        delete from invitations where org_id = $1 and email = (select email from gone)";
    tx.run(sql, &[&tx.org().as_str(), &agent.0]).await
}

/// Oldest first.
pub async fn list(conn: &Conn, org: &OrgId, page: &PageRequest) -> Result<Page<Person>> {
    let sql = concat!(
        "select ",
        agent_columns!(),
        ", coalesce(p.email, '') as email from agents a left join people p using (org_id, agent_id)
        where org_id = $1 and role is not null and status <> 'deleted' and (created_at, agent_id) > ($2, $3)
        order by created_at, agent_id limit $4"
    );
    let (at, id) = after(page);
    let person = |row: &Row| Ok(Person { agent: agents::agent(row)?, email: row.get("email")? });
    conn.page(sql, &[&org.as_str(), &at, &id, &page.rows_to_fetch()], page, person, |it| {
        Cursor::new(it.agent.created_at, it.agent.id.0)
    })
    .await
}

/// Replaces any earlier invitation for the same email address.
pub async fn invite(tx: &TenantTx, invitation: &Invitation, digest: &KeyDigest) -> Result<()> {
    let sql = "with replaced as (delete from invitations where org_id = $1 and email = $4)
        insert into invitations values ($1, $2, $3, $4, $5, $6, $7, $8)";
    let Invitation { id, org, email, role, invited_by, expires_at, created_at } = invitation;
    let inviter = invited_by.map(|agent| agent.0);
    tx.run(sql, &[&org.as_str(), &id.0, &digest.as_slice(), email, &role.as_str(), &inviter, expires_at, created_at])
        .await
}

/// The unexpired invitations, oldest first.
pub async fn invitations(conn: &Conn, org: &OrgId, now: Timestamp) -> Result<Vec<Invitation>> {
    let sql = "select * from invitations where org_id = $1 and expires_at > $2 order by invitation_id";
    conn.all(sql, &[&org.as_str(), &now], invitation).await
}

pub async fn invitation_by_digest(conn: &Conn, digest: &KeyDigest, now: Timestamp) -> Result<Option<Invitation>> {
    let sql = "select * from invitations where digest = $1 and expires_at > $2";
    conn.first(sql, &[&digest.as_slice(), &now], invitation).await
}

pub async fn withdraw(tx: &TenantTx, id: InvitationId) -> Result<()> {
    tx.run("delete from invitations where org_id = $1 and invitation_id = $2", &[&tx.org().as_str(), &id.0]).await
}

pub async fn withdraw_all_by(tx: &TenantTx, inviter: AgentId) -> Result<()> {
    tx.run("delete from invitations where org_id = $1 and invited_by = $2", &[&tx.org().as_str(), &inviter.0]).await
}

pub async fn sweep(system: &Conn, now: Timestamp) -> Result<()> {
    system.run("delete from invitations where expires_at < $1", &[&now]).await
}
