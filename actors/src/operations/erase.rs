//! Erasing all that an org, or one deleted agent, has stored. It goes in short transactions, and can be taken up again.

use cg_domain::{
    Code, Result,
    agent::AgentStatus,
    audit::AuditEntry,
    caller::Caller,
    ids::{AgentId, OrgId},
    org::{Org, OrgStatus},
};
use cg_sql::{Db, agents, erasure, memories, sessions, tenants};

use super::grantees::close_grants_to;
use crate::{
    Service, clock, session,
    tenant::{UnitOfWork, Write},
};

const MEMORIES_AT_ONCE: i64 = 500;
const SESSIONS_AT_ONCE: i64 = 10;

impl Service {
    /// For an owner. Nobody else can, since the agent's private memories are closed to all.
    pub async fn erase_agent(&self, caller: &Caller, id: AgentId) -> Result<()> {
        caller.must_be_owner()?;
        let org = &caller.org.id;
        if agents::get(&self.db.tenant(org).await?, org, id).await?.status != AgentStatus::Deleted {
            return Err(Code::BrokenRule.because("delete the agent first"));
        }
        let entry = AuditEntry::new(clock::new_id(), "erase_agent", &caller.principal(), clock::now());
        self.tenants.write(org, AuditEntry { target: Some(id), ..entry }).await?;
        // Its jobs go last, and may have stored more until then.
        for _ in 0..2 {
            while self.erase_some(&self.db, org, Some(id)).await? {}
        }
        Ok(())
    }

    /// Whether more may be left. With no `agent`, the org must be marked as being erased.
    pub(crate) async fn erase_some(&self, db: &Db, org: &OrgId, agent: Option<AgentId>) -> Result<bool> {
        if self.tenants.write(org, EraseMemories(agent)).await? {
            return Ok(true);
        }
        let tx = db.begin(org).await?;
        // Sessions are always locked before their org.
        let doomed = sessions::lock_some(&tx, agent, SESSIONS_AT_ONCE).await?;
        // Another node may have finished, and the name been given out again.
        if !is_due(tenants::lock(&tx).await?.as_ref(), agent) {
            return Ok(false);
        }
        if !doomed.is_empty() {
            return session::delete(&self.folds, tx, doomed, session::KeptMemories::Leave).await.map(|_| true);
        }
        let is_more = erasure::delete_some(&tx, agent).await?;
        tx.commit().await?;
        if !is_more && agent.is_none() {
            finish(db, org).await?;
        }
        Ok(is_more)
    }
}

/// After this the name can be given out again.
async fn finish(db: &Db, org: &OrgId) -> Result<()> {
    close_grants_to(db, org).await?;
    let tx = db.begin(org).await?;
    if is_due(tenants::lock(&tx).await?.as_ref(), None) {
        tenants::mark_erased(&tx, clock::now()).await?;
    }
    tx.commit().await
}

fn is_due(org: Option<&Org>, agent: Option<AgentId>) -> bool {
    agent.is_some() || org.is_some_and(|org| org.status == OrgStatus::Erasing)
}

struct EraseMemories(Option<AgentId>);

impl Write for EraseMemories {
    /// Whether there were any.
    type Output = bool;
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<bool> {
        if !is_due(unit.org().ok(), self.0) {
            return Ok(false);
        }
        let changes = memories::erase_some(&unit.tx, self.0, MEMORIES_AT_ONCE).await?;
        let were_any = !changes.is_empty();
        unit.log(changes);
        Ok(were_any)
    }
}
