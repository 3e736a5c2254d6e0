//! Deleting memories, by id or by filter.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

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
    memories::deletion::{self, Selection, SessionMemory},
    recall::packs,
};

use super::{browse, derived::count_derived, visible::load_visible};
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
    /// How many memories match and are readable, but may not be deleted by the caller.
    pub not_deletable: usize,
    pub pack_questions: usize,
    pub erased_events: usize,
    /// In a dry run, how many memories in recall were derived from those that match.
    pub derived: usize,
    /// In a dry run, the newest of those that match.
    pub sample: Vec<Arc<VisibleMemory>>,
}

#[derive(Debug, Default)]
pub struct DeletionPreview {
    pub other_versions: usize,
    pub derived: usize,
    pub erased_events: usize,
}

/// Deletes one of the caller's own memories, with its earlier versions and any events that it was captured from.
pub async fn forget(service: &Service, caller: &Caller, id: MemoryId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    Grant::own(&caller.principal(), &*browse::get(service, caller, id).await?, clock::now())?;
    forget_own(service, caller, &[id]).await
}

/// Deletes memories that are known to be the caller's own.
pub(super) async fn forget_own(service: &Service, caller: &Caller, ids: &[MemoryId]) -> Result<()> {
    let delete =
        || service.tenants.write(&caller.org.id, DeleteMemories { author: caller.principal(), ids: ids.into() });
    let captured = delete().await?;
    if !captured.is_empty() {
        erase_captured(service, caller, captured, false).await?;
        // The first write deleted nothing, and the erasure took only what hooks had captured.
        delete().await?;
    }
    Ok(())
}

/// What deleting the caller's memories would take with them.
pub async fn preview_deletion(service: &Service, caller: &Caller, ids: &[MemoryId]) -> Result<DeletionPreview> {
    caller.must_read_and(KeyScope::Write)?;
    let author = caller.principal();
    let conn = service.db.reader(&author).await?;
    let versions = HashSet::<_>::from_iter(deletion::with_versions(&conn, ids).await?);
    let captured = captured_versions(&conn, &author, ids).await?;
    drop(conn);
    Ok(DeletionPreview {
        other_versions: versions.len().saturating_sub(ids.len()),
        derived: count_derived(service, caller, &Vec::from_iter(versions)).await?,
        erased_events: erase_captured(service, caller, captured, true).await?,
    })
}

/// Deletes the memories that match the filter, or in a dry run counts them.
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
    let unstored = deletion::pending_store_jobs(&conn, author, scope, origin).await?.len();
    let (matched, ids) = selection.deletable(&conn, FORGET_ITEMS_MAX).await?;
    let newest = Vec::from_iter(ids.iter().copied().take(SAMPLE_ITEMS));
    let mut visible = load_visible(&conn, author, &newest, clock::now()).await?;
    let pack_questions = packs::count_questions(&conn, author, scope, origin).await?;
    let captured = captured_versions(&conn, author, &ids).await?;
    drop(conn);
    Ok(Forgotten {
        matched: matched + unstored,
        pack_questions,
        derived: count_derived(service, caller, &ids).await?,
        erased_events: erase_captured(service, caller, captured, true).await?,
        sample: newest.iter().filter_map(|id| visible.remove(id)).collect(),
        ..Forgotten::default()
    })
}

/// Selects again after each erasure, so that the last selection is made under the same lock as the deletion.
async fn forget_all(service: &Service, caller: &Caller, selection: &Selection) -> Result<Forgotten> {
    let mut erased = 0;
    let mut erased_events = 0;
    loop {
        let (step, captured) = service.tenants.write(&caller.org.id, DeleteMatchingMemories(selection.clone())).await?;
        let count = captured.len();
        erased_events += erase_captured(service, caller, captured, false).await?;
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

/// Erases captured memories together with the events that hold the same text. Returns how many events those are.
async fn erase_captured(
    service: &Service,
    caller: &Caller,
    captured: Vec<SessionMemory>,
    dry_run: bool,
) -> Result<usize> {
    let mut projects = HashMap::<_, Vec<_>>::new();
    for memory in captured {
        let lineage = memory.scope.is_empty().then_some(memory.session);
        projects.entry((memory.scope.clone(), lineage)).or_default().push(memory);
    }
    let mut events = 0;
    for ((scope, _), captured) in projects {
        let Some(session) = captured.first().map(|it| it.session) else { continue };
        let rules = core::content_rules(service, &caller.org).await?;
        let target = EraseTarget::Memories(captured);
        let erased = service.sessions.erase(&caller.principal(), session, scope, target, dry_run, rules).await?;
        events += erased.sequences.values().map(Vec::len).sum::<usize>();
    }
    Ok(events)
}

/// The versions of the memories that hooks captured. A tenant write cannot delete these, because sessions must be
/// locked before the org.
async fn captured_versions(conn: &Conn, author: &Principal, ids: &[MemoryId]) -> Result<Vec<SessionMemory>> {
    deletion::kept_among(conn, author, &deletion::with_versions(conn, ids).await?).await
}

struct DeleteMemories {
    author: Principal,
    ids: Vec<MemoryId>,
}

impl Write for DeleteMemories {
    /// The captured memories that an erasure must delete instead.
    type Output = Vec<SessionMemory>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        unit.flush().await?;
        let captured = captured_versions(&unit.tx, &self.author, &self.ids).await?;
        if captured.is_empty() {
            unit.delete(&self.author, &self.ids).await?;
        }
        Ok(captured)
    }
}

struct DeleteMatchingMemories(Selection);

impl Write for DeleteMatchingMemories {
    /// With the memories that an erasure must delete first. If there are any, nothing has been deleted.
    type Output = (Forgotten, Vec<SessionMemory>);

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        let Selection { caller, scope, origin, .. } = &self.0;
        // An edit in this same transaction has not been written yet.
        unit.flush().await?;
        let (matched, ids) = self.0.deletable(&unit.tx, FORGET_ITEMS_MAX).await?;
        let captured = captured_versions(&unit.tx, caller, &ids).await?;
        if !captured.is_empty() {
            return Ok((Forgotten { matched, ..Forgotten::default() }, captured));
        }
        let unstored =
            jobs::cancel(&unit.tx, &deletion::pending_store_jobs(&unit.tx, caller, scope, origin).await?).await?;
        let pack_questions = packs::forget_questions(&unit.tx, caller, scope, origin).await?;
        unit.delete(caller, &ids).await?;
        let forgotten = Forgotten {
            matched: matched + unstored,
            deleted: ids.len() + unstored,
            pack_questions,
            ..Forgotten::default()
        };
        Ok((forgotten, captured))
    }
}
