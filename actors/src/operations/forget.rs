//! Deleting. An agent erases only what it wrote.

use std::sync::Arc;

use cg_domain::{
    Code, Result,
    access::{Grant, Principal},
    caller::Caller,
    ids::{JobId, MemoryId, SessionId},
    keys::KeyScope,
    limits::FORGET_ITEMS_MAX,
    listing::OriginFilter,
    memory::Seen,
    scope::Scope,
    session,
};
use cg_sql::{jobs, memories};

use super::browse::see;
use crate::{
    Service, clock,
    tenant::{Unit, Write},
};

const SAMPLE_ITEMS: usize = 20;

#[derive(Debug, Clone)]
pub struct Forgetting {
    pub scope: Scope,
    pub origin: OriginFilter,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Forgotten {
    pub matched: usize,
    /// At most `FORGET_ITEMS_MAX`. Ask again for the rest.
    pub deleted: usize,
    /// In a dry run, the newest of those that match.
    pub sample: Vec<Arc<Seen>>,
}

impl Service {
    /// Returns the session that it was kept from, whose events still say the same.
    pub async fn forget(&self, caller: &Caller, id: MemoryId) -> Result<Option<SessionId>> {
        caller.must_read_and(KeyScope::Write)?;
        let (author, memory) = (caller.principal(), self.memory(caller, id).await?);
        let ids = vec![Grant::own(&author, &memory, clock::now())?.memory()];
        self.tenants.write(&caller.agent.org, Erase { author, ids }).await?;
        Ok(session::of_source(&memory.source_uri))
    }

    pub async fn forget_matching(&self, caller: &Caller, request: &Forgetting) -> Result<Forgotten> {
        caller.must_read_and(KeyScope::Write)?;
        let Forgetting { scope, origin, dry_run } = request;
        if scope.is_empty() && origin.is_empty() {
            return Err(Code::BrokenRule.because("say what to forget: a scope, a source or a range of dates"));
        }
        // A source is stored masked.
        let (author, rules) = (caller.principal(), self.rules(&caller.org).await?);
        let origin =
            &OriginFilter { source_uri: origin.source_uri.as_deref().map(|it| rules.masked(it)), ..origin.clone() };
        // Jobs go first, so that one which ends meanwhile is found as a memory.
        let waiting = jobs::unstored(&self.db.reader(&author).await?, &author, scope, origin).await?;
        let unstored = match *dry_run || waiting.is_empty() {
            true => waiting.len(),
            false => self.tenants.write(&author.org, Cancel(waiting)).await?,
        };
        let conn = self.db.reader(&author).await?;
        let limit = if *dry_run { SAMPLE_ITEMS } else { FORGET_ITEMS_MAX };
        let (matched, ids) = memories::own_matching(&conn, &author, scope, origin, limit).await?;
        let matched = matched + unstored;
        if *dry_run {
            let mut seen = see(&conn, &author, &ids, clock::now()).await?;
            return Ok(Forgotten {
                matched,
                deleted: 0,
                sample: ids.iter().filter_map(|id| seen.remove(id)).collect(),
            });
        }
        drop(conn);
        let deleted = unstored + self.tenants.write(&caller.agent.org, Erase { author, ids }).await?;
        Ok(Forgotten { matched, deleted, sample: Vec::new() })
    }
}

struct Cancel(Vec<JobId>);

impl Write for Cancel {
    type Output = usize;

    async fn apply(&self, unit: &mut Unit) -> Result<usize> {
        jobs::cancel(&unit.tx, &self.0).await
    }
}

pub(crate) struct Erase {
    pub author: Principal,
    pub ids: Vec<MemoryId>,
}

impl Write for Erase {
    type Output = usize;

    async fn apply(&self, unit: &mut Unit) -> Result<usize> {
        let erased = memories::erase(&unit.tx, &self.author, &self.ids).await?;
        for (change, standing) in &erased {
            unit.audit(unit.entry("delete_memory", &self.author).about(standing).with("memory_id", change.memory));
            unit.log([*change]);
        }
        Ok(erased.len())
    }
}
