//! Deleting memories, by id or by filter.

use std::{collections::HashMap, sync::Arc};

use cg_actors::{
    clock,
    session::EraseTarget,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    access::scope::Scope,
    core::{ids::MemoryId, limits::FORGET_ITEMS_MAX, principal::Principal},
    identity::{caller::Caller, keys::KeyScope},
    memories::{VisibleMemory, filters::OriginFilter, grant::Grant},
};
use cg_sql::{
    Conn,
    db::jobs,
    memories::deletion::{
        Selection, SessionMemory, {self},
    },
    recall::packs,
};

use super::{browse, visible::load_visible};
use crate::{Service, core};

const SAMPLE_ITEMS: usize = 20;

#[derive(Debug, Clone)]
pub struct ForgetFilter {
    pub scope: Scope,
    pub origin: OriginFilter,
    /// Also teammates' memories that are open to the whole org.
    pub include_teammates: bool,
    pub dry_run: bool,
}

#[derive(Debug, Default)]
pub struct Forgotten {
    pub matched: usize,
    /// About `FORGET_ITEMS_MAX` at most. Ask again for the rest.
    pub deleted: usize,
    /// Those that match and that the caller can read, but may not delete.
    pub not_deletable: usize,
    pub pack_questions: usize,
    pub erased_events: usize,
    /// In a dry run, the newest of those that match.
    pub sample: Vec<Arc<VisibleMemory>>,
}

pub async fn forget(service: &Service, caller: &Caller, id: MemoryId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    let author = caller.principal();
    Grant::own(&author, &*browse::get(service, caller, id).await?, clock::now())?;
    let kept = service.tenants.write(&caller.org.id, Delete { author, id }).await?;
    forget_kept(service, caller, kept, false).await.map(drop)
}

pub async fn forget_matching(service: &Service, caller: &Caller, request: &ForgetFilter) -> Result<Forgotten> {
    caller.must_read_and(KeyScope::Write)?;
    let ForgetFilter { scope, mut origin, include_teammates, dry_run } = request.clone();
    if scope.is_empty() && origin.is_empty() {
        return Err(Code::BrokenRule.because("say what to forget: a scope, a source or a range of dates"));
    }
    if include_teammates {
        caller.must_have(KeyScope::Manage)?;
    }
    // A source is stored masked.
    let rules = core::content_rules(service, &caller.org).await?;
    origin.source_uri = origin.source_uri.map(|it| rules.masked(&it));
    let selection = Selection { caller: caller.principal(), scope, origin, include_teammates };
    let forgotten = if dry_run {
        preview(service, caller, &selection).await?
    } else {
        forget_all(service, caller, &selection).await?
    };
    let conn = service.db.reader(&selection.caller).await?;
    let not_deletable = selection.count_others(&conn, caller.org.include_other_orgs, clock::now()).await?;
    Ok(Forgotten { not_deletable, ..forgotten })
}

async fn preview(service: &Service, caller: &Caller, selection: &Selection) -> Result<Forgotten> {
    let Selection { caller: author, scope, origin, .. } = selection;
    let conn = service.db.reader(author).await?;
    let unstored = deletion::unstored(&conn, author, scope, origin).await?.len();
    let (matched, ids) = selection.deletable(&conn, FORGET_ITEMS_MAX).await?;
    let newest = Vec::from_iter(ids.iter().copied().take(SAMPLE_ITEMS));
    let mut visible = load_visible(&conn, author, &newest, clock::now()).await?;
    let pack_questions = packs::count_questions(&conn, author, scope, origin).await?;
    let kept = kept_versions(&conn, author, &ids).await?;
    drop(conn);
    Ok(Forgotten {
        matched: matched + unstored,
        pack_questions,
        erased_events: forget_kept(service, caller, kept, true).await?,
        sample: newest.iter().filter_map(|id| visible.remove(id)).collect(),
        ..Forgotten::default()
    })
}

/// Chooses again after each erasure, so that the last choice is made under the same lock as the deleting.
async fn forget_all(service: &Service, caller: &Caller, selection: &Selection) -> Result<Forgotten> {
    let mut erased = 0;
    let mut erased_events = 0;
    loop {
        let (step, kept) = service.tenants.write(&caller.org.id, Forget(selection.clone())).await?;
        let count = kept.len();
        erased_events += forget_kept(service, caller, kept, false).await?;
        if count == 0 || erased + count >= FORGET_ITEMS_MAX {
            return Ok(Forgotten {
                matched: erased + step.matched,
                deleted: erased + count + step.deleted,
                erased_events,
                ..step
            });
        }
        erased += count;
    }
}

/// A memory that a hook kept goes in one transaction with the events that say the same. Returns how many those are.
async fn forget_kept(service: &Service, caller: &Caller, kept: Vec<SessionMemory>, dry_run: bool) -> Result<usize> {
    let mut projects = HashMap::<_, Vec<_>>::new();
    for memory in kept {
        let lineage = memory.scope.is_empty().then_some(memory.session);
        projects.entry((memory.scope.clone(), lineage)).or_default().push(memory);
    }
    let mut events = 0;
    for ((scope, _), kept) in projects {
        let Some(session) = kept.first().map(|it| it.session) else { continue };
        let rules = core::content_rules(service, &caller.org).await?;
        let target = EraseTarget::Memories(kept);
        let erased = service.sessions.erase(&caller.principal(), session, scope, target, dry_run, rules).await?;
        events += erased.sequences.values().map(Vec::len).sum::<usize>();
    }
    Ok(events)
}

/// Those of the memories' versions that hooks kept. Sessions are locked before the org, so no write can delete these.
async fn kept_versions(conn: &Conn, author: &Principal, ids: &[MemoryId]) -> Result<Vec<SessionMemory>> {
    deletion::kept_among(conn, author, &deletion::with_versions(conn, ids).await?).await
}

struct Delete {
    author: Principal,
    id: MemoryId,
}

impl Write for Delete {
    /// What is left for an erasure to delete.
    type Output = Vec<SessionMemory>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        unit.flush().await?;
        let kept = kept_versions(&unit.tx, &self.author, &[self.id]).await?;
        if kept.is_empty() {
            unit.delete(&self.author, &[self.id]).await?;
        }
        Ok(kept)
    }
}

struct Forget(Selection);

impl Write for Forget {
    /// With the memories that an erasure must delete first. If there are any, nothing has been deleted.
    type Output = (Forgotten, Vec<SessionMemory>);

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        let Selection { caller, scope, origin, .. } = &self.0;
        // An edit in this same transaction has not been written yet.
        unit.flush().await?;
        let (matched, ids) = self.0.deletable(&unit.tx, FORGET_ITEMS_MAX).await?;
        let kept = kept_versions(&unit.tx, caller, &ids).await?;
        if !kept.is_empty() {
            return Ok((Forgotten { matched, ..Forgotten::default() }, kept));
        }
        let unstored = jobs::cancel(&unit.tx, &deletion::unstored(&unit.tx, caller, scope, origin).await?).await?;
        let pack_questions = packs::forget_questions(&unit.tx, caller, scope, origin).await?;
        unit.delete(caller, &ids).await?;
        let forgotten = Forgotten {
            matched: matched + unstored,
            deleted: ids.len() + unstored,
            pack_questions,
            ..Forgotten::default()
        };
        Ok((forgotten, kept))
    }
}
