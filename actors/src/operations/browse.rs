//! Reading memories, claims and the audit trail, by id and in pages.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Code, Result,
    access::Principal,
    audit::AuditEntry,
    caller::{Caller, ReadOptions},
    claim::VisibleClaim,
    ids::{ClaimId, MemoryId},
    keys::KeyScope,
    limits::{PAGE_COST_MAX, READ_COST_MAX},
    listing::{OriginFilter, Page, PageRequest},
    memory::{ValidationStatus, VisibleMemory},
    time::Timestamp,
};
use cg_sql::{
    Conn, audit,
    memories::{self, ClaimFilter, ListFilter, ListedRow, cost},
};

use crate::{Service, clock};

#[derive(Debug, Clone)]
pub struct MemoriesQuery {
    pub read_options: ReadOptions,
    pub include_inactive: bool,
    pub origin: OriginFilter,
    pub page: PageRequest,
}

#[derive(Debug, Clone)]
pub struct ClaimsQuery {
    pub memories: MemoriesQuery,
    pub validation_status: Option<ValidationStatus>,
    pub only_needing_review: bool,
}

pub(crate) type VisibleMemories = HashMap<MemoryId, Arc<VisibleMemory>>;

/// So few are loaded without asking what they cost.
const UNCOUNTED_MAX: usize = 32;

/// The first of `ids` that fit in `cost_max`.
pub(crate) async fn affordable(conn: &Conn, ids: Vec<MemoryId>, cost_max: usize) -> Result<Vec<MemoryId>> {
    if ids.len() <= UNCOUNTED_MAX {
        return Ok(ids);
    }
    let costs = cost::of(conn, &ids).await?;
    let fitting = cost::affordable(&costs, cost_max);
    Ok(if fitting.len() < costs.len() { fitting } else { ids })
}

/// Loads memories from Postgres and passes them through the access rule. It refuses more than a node should hold.
pub(crate) async fn load_visible(
    conn: &Conn,
    reader: &Principal,
    ids: &[MemoryId],
    now: Timestamp,
) -> Result<VisibleMemories> {
    if ids.len() > UNCOUNTED_MAX && cost::of(conn, ids).await?.iter().map(|it| it.cost).sum::<usize>() > READ_COST_MAX {
        return Err(Code::TooLong.because("these memories are too long to read at once; ask for fewer"));
    }
    load_visible_bounded(conn, reader, ids, now).await
}

/// The same for memories whose cost the caller has bounded. Every read ends here.
pub(crate) async fn load_visible_bounded(
    conn: &Conn,
    reader: &Principal,
    ids: &[MemoryId],
    now: Timestamp,
) -> Result<VisibleMemories> {
    let loaded = memories::load(conn, ids).await?.into_iter();
    Ok(loaded.filter_map(|(id, memory)| Some((id, Arc::new(memory.visible_to(reader, now)?)))).collect())
}

impl Service {
    pub async fn memory(&self, caller: &Caller, id: MemoryId) -> Result<Arc<VisibleMemory>> {
        caller.must_have(KeyScope::Read)?;
        let reader = caller.principal();
        load_visible(&self.db.reader(&reader).await?, &reader, &[id], clock::now())
            .await?
            .remove(&id)
            .ok_or_else(MemoryId::not_found)
    }

    pub async fn claim(&self, caller: &Caller, id: ClaimId) -> Result<VisibleClaim> {
        caller.must_have(KeyScope::Read)?;
        let reader = caller.principal();
        let conn = self.db.reader(&reader).await?;
        let visible = load_visible(&conn, &reader, &[memories::of_claim(&conn, id).await?], clock::now()).await?;
        let claim =
            visible.values().find_map(|memory| VisibleClaim::by_id(memory, id)).ok_or_else(ClaimId::not_found)?;
        if claim.memory.is_withdrawn() {
            return Err(
                Code::Forbidden.because(format!("this claim's memory is {}", claim.memory.access_attrs.curation))
            );
        }
        Ok(claim)
    }

    pub async fn memories(&self, caller: &Caller, query: MemoriesQuery) -> Result<Page<Arc<VisibleMemory>>> {
        caller.must_have(KeyScope::Read)?;
        let MemoriesQuery { read_options, include_inactive, origin, page } = query;
        let read_context = caller.read_context(&read_options, clock::now());
        let conn = self.db.reader(&read_context.reader).await?;
        let listed = memories::list(&conn, &read_context, &ListFilter { include_inactive, origin }, &page).await?;
        load_page(&conn, &read_context.reader, listed, &page, |memory, _| Some(Arc::clone(memory))).await
    }

    pub async fn claims(&self, caller: &Caller, query: ClaimsQuery) -> Result<Page<VisibleClaim>> {
        caller.must_have(KeyScope::Read)?;
        let MemoriesQuery { read_options, include_inactive, origin, page } = query.memories;
        let status = query.validation_status;
        let filter =
            ListFilter { include_inactive: include_inactive || status == Some(ValidationStatus::Expired), origin };
        let claims = ClaimFilter { only_needing_review: query.only_needing_review, status };
        let read_context = caller.read_context(&read_options, clock::now());
        let conn = self.db.reader(&read_context.reader).await?;
        let listed = memories::list_claims(&conn, &read_context, &filter, &claims, &page).await?;
        load_page(&conn, &read_context.reader, listed, &page, VisibleClaim::at).await
    }

    pub async fn audit(&self, caller: &Caller, newest_first: bool, page: &PageRequest) -> Result<Page<AuditEntry>> {
        caller.must_have(KeyScope::Read)?;
        audit::list(&self.db.tenant(&caller.agent.org).await?, &caller.principal(), newest_first, page).await
    }
}

/// A page of long memories ends early, and its cursor says where to go on.
async fn load_page<T>(
    conn: &Conn,
    reader: &Principal,
    listed: Vec<ListedRow>,
    page: &PageRequest,
    item: impl Fn(&Arc<VisibleMemory>, usize) -> Option<T>,
) -> Result<Page<T>> {
    let mut ids = Vec::new();
    let mut cost = 0;
    let fits = |row: &&ListedRow| {
        let id = MemoryId(row.cursor.id);
        if ids.last() != Some(&id) && (ids.is_empty() || cost + row.cost <= PAGE_COST_MAX) {
            ids.push(id);
            cost += row.cost;
        }
        ids.last() == Some(&id)
    };
    let count = listed.iter().take(page.limit).take_while(fits).count();
    let Page { items, next } = Page::cut(listed, count, |row| row.cursor);
    let visible = load_visible_bounded(conn, reader, &ids, clock::now()).await?;
    let items =
        items.iter().filter_map(|row| item(visible.get(&MemoryId(row.cursor.id))?, row.cursor.position as usize));
    Ok(Page { items: items.collect(), next })
}
