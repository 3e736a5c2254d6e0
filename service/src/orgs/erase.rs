//! Erasing all that an org, or one deleted agent, has stored. It runs in short transactions, and any node can resume
//! it.

use std::collections::HashSet;

use cg_actors::{
    clock, session,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::{
        ids::{AgentId, OrgId},
        user::Users,
    },
    identity::{agent::AgentStatus, caller::Caller},
    orgs::{Org, OrgStatus, audit::AuditEntry},
};
use cg_sql::{
    Db,
    db::tenants,
    identity::{agents, grantees},
    orgs::erasure,
};
use chrono::TimeDelta;

use crate::{Service, recall, scheduler::Step};

const MEMORIES_AT_ONCE: i64 = 500;
const SESSIONS_AT_ONCE: i64 = 10;
/// How long nodes keep looking at an erased org, so that one that was busy or cut off still drops its index.
const ERASURE_NOTICE_PERIOD: TimeDelta = TimeDelta::hours(1);

/// Erases all that a deleted agent stored. Only an owner may, since this includes private memories that nobody can
/// read.
pub async fn erase_agent(service: &Service, caller: &Caller, id: AgentId) -> Result<()> {
    caller.must_be_owner()?;
    let org = &caller.org.id;
    if agents::get(&service.db.tenant(org).await?, org, id).await?.status != AgentStatus::Deleted {
        return Err(Code::BrokenRule.because("delete the agent first"));
    }
    let entry = AuditEntry::new(clock::new_id(), "erase_agent", &caller.principal(), clock::now());
    service.tenants.write(org, AuditEntry { target: Some(id), ..entry }).await?;
    // Twice, because the agent's jobs are deleted last and may have stored more until then.
    for _ in 0..2 {
        while erase_some(service, &service.db, org, Some(id)).await? {}
    }
    Ok(())
}

/// Erases one batch, and returns whether more may be left. With no `agent`, the org must be marked as being erased.
pub(super) async fn erase_some(service: &Service, db: &Db, org: &OrgId, agent: Option<AgentId>) -> Result<bool> {
    if service.tenants.write(org, EraseMemories(agent)).await? {
        return Ok(true);
    }
    let tx = db.begin(org).await?;
    // Sessions are always locked before their org.
    let locked_sessions = cg_sql::sessions::lock_some(&tx, agent, SESSIONS_AT_ONCE).await?;
    // Another node may have finished, and the name been given out again.
    if !may_erase(tenants::lock(&tx).await?.as_ref(), agent) {
        return Ok(false);
    }
    if !locked_sessions.is_empty() {
        return session::delete(&service.sessions.folds, tx, locked_sessions, session::CapturedMemories::Leave)
            .await
            .map(|_| true);
    }
    let is_more = erasure::delete_some(&tx, agent).await?;
    tx.commit().await?;
    if !is_more && agent.is_none() {
        finish_erasure(db, org).await?;
    }
    Ok(is_more)
}

pub(super) async fn erase_closed_orgs(service: &Service) -> Result<Step> {
    let closed = tenants::closed(&service.background_db.system().await?, clock::now() - ERASURE_NOTICE_PERIOD).await?;
    let mut outcome = Ok(Step::Done);
    for org in closed {
        recall::forget_indexes(service, &org.id, &Users::All);
        if org.status == OrgStatus::Erasing {
            // One org's trouble must not stop the others.
            outcome = erase_some(service, &service.background_db, &org.id, None).await.and(outcome).map(|_| Step::More);
        }
    }
    outcome
}

/// Marks the org as erased, after which its name can be reused.
async fn finish_erasure(db: &Db, org: &OrgId) -> Result<()> {
    close_grants_to(db, org).await?;
    let tx = db.begin(org).await?;
    if may_erase(tenants::lock(&tx).await?.as_ref(), None) {
        tenants::mark_erased(&tx, clock::now()).await?;
    }
    tx.commit().await
}

fn may_erase(org: Option<&Org>, agent: Option<AgentId>) -> bool {
    agent.is_some() || org.is_some_and(|org| org.status == OrgStatus::Erasing)
}

/// Closes other orgs' grants to an erased org, so that a new org of that name does not inherit them.
async fn close_grants_to(db: &Db, erased: &OrgId) -> Result<()> {
    let sharing = grantees::orgs_sharing_with(&db.tenant(erased).await?, erased).await?;
    let naming = grantees::orgs_naming(&db.system().await?, erased).await?;
    for org in HashSet::<_>::from_iter(sharing.into_iter().chain(naming)) {
        let tx = db.begin(&org).await?;
        tenants::lock(&tx).await?;
        grantees::close_absent(&tx).await?;
        tx.commit().await?;
    }
    Ok(())
}

struct EraseMemories(Option<AgentId>);

impl Write for EraseMemories {
    /// Whether there were any.
    type Output = bool;
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<bool> {
        if !may_erase(unit.org().ok(), self.0) {
            return Ok(false);
        }
        let changes = cg_sql::memories::erase_some(&unit.tx, self.0, MEMORIES_AT_ONCE).await?;
        let were_any = !changes.is_empty();
        unit.log(changes);
        Ok(were_any)
    }
}
