//! Erasing all that is held about one user, whoever stored it. It runs in short transactions, and a repeat finishes
//! one that broke off.

use cg_actors::{
    session,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::{ids::OrgId, user::UserId},
    identity::{caller::Caller, keys::KeyScope},
};
use cg_sql::{
    db::tenants,
    memories::deletion,
    users::{self, UserRecords},
};

use crate::{Service, recall};

const MEMORIES_AT_ONCE: i64 = 500;
const SESSIONS_AT_ONCE: i64 = 10;

/// Erases the caller's user, and counts what went.
pub async fn erase(service: &Service, caller: &Caller, dry_run: bool) -> Result<UserRecords> {
    caller.key.must_have(KeyScope::Manage)?;
    let user = caller.user()?;
    let org = &caller.org.id;
    let records = users::count(&service.db.tenant(org).await?, org, user).await?;
    if dry_run {
        return Ok(records);
    }
    let entry = super::entry_about_user("erase_user", caller)?;
    service.tenants.write(org, entry.with("memories", records.memories).with("sessions", records.sessions)).await?;
    // Twice, because a job or a request that was under way may have stored more.
    for _ in 0..2 {
        service.tenants.write(org, DeleteRecords(user.clone())).await?;
        while erase_some_sessions(service, org, user).await? {}
        while service.tenants.write(org, EraseMemories(user.clone())).await? {}
    }
    recall::forget_indexes(service, org, &caller.users);
    Ok(records)
}

/// Returns whether there were any.
async fn erase_some_sessions(service: &Service, org: &OrgId, user: &UserId) -> Result<bool> {
    let tx = service.db.begin(org).await?;
    // Sessions are always locked before their org.
    let sessions = users::lock_some_sessions(&tx, user, SESSIONS_AT_ONCE).await?;
    if sessions.is_empty() {
        return tx.commit().await.map(|()| false);
    }
    tenants::lock(&tx).await?;
    session::delete(&service.sessions.folds, tx, sessions, session::CapturedMemories::Leave).await.map(|_| true)
}

struct DeleteRecords(UserId);

impl Write for DeleteRecords {
    type Output = ();
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        users::note_erasure(&unit.tx, &self.0, unit.now).await?;
        users::delete_records(&unit.tx, &self.0).await
    }
}

struct EraseMemories(UserId);

impl Write for EraseMemories {
    /// Whether there were any.
    type Output = bool;
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<bool> {
        unit.flush().await?;
        let ids = users::some_memories(&unit.tx, &self.0, MEMORIES_AT_ONCE).await?;
        // An earlier version may be from before the memory had a user.
        let deleted = deletion::delete(&unit.tx, &deletion::with_versions(&unit.tx, &ids).await?).await?;
        unit.log(deleted.into_iter().map(|it| it.change));
        Ok(!ids.is_empty())
    }
}
