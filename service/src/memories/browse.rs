//! Reading memories and claims, by id and in pages.

use std::sync::Arc;

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::{
        ids::{ClaimId, MemoryId},
        limits::PAGE_COST_MAX,
        paging::{Page, PageRequest},
        principal::Principal,
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{ValidationStatus, VisibleMemory, claim::VisibleClaim, filters::OriginFilter},
};
use cg_sql::{
    Conn,
    memories::{ClaimFilter, ListFilter, ListedRow, deletion},
};

use super::visible::{load_visible, load_visible_bounded};
use crate::Service;

#[derive(Debug, Clone)]
pub struct MemoriesQuery {
    pub read_options: ReadOptions,
    pub include_inactive: bool,
    /// Leaves out what is no user's.
    pub only_users: bool,
    pub origin: OriginFilter,
    pub page: PageRequest,
}

#[derive(Debug, Clone)]
pub struct ClaimsQuery {
    pub memories: MemoriesQuery,
    pub validation_status: Option<ValidationStatus>,
    pub only_needing_review: bool,
}

pub async fn get(service: &Service, caller: &Caller, id: MemoryId) -> Result<Arc<VisibleMemory>> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    load_visible(&service.db.reader(&reader).await?, &reader, &[id], clock::now())
        .await?
        .remove(&id)
        .ok_or_else(MemoryId::not_found)
}

/// Those of the memories that the caller can see, in the order of `ids`.
pub async fn get_many(service: &Service, caller: &Caller, ids: &[MemoryId]) -> Result<Vec<Arc<VisibleMemory>>> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let mut visible = load_visible(&service.db.reader(&reader).await?, &reader, ids, clock::now()).await?;
    Ok(ids.iter().filter_map(|id| visible.remove(id)).collect())
}

/// The memory in recall that corrects this one, if the caller can see it.
pub async fn find_correction(service: &Service, caller: &Caller, id: MemoryId) -> Result<Option<MemoryId>> {
    let correction = deletion::active_correction(&service.db.tenant(&caller.org.id).await?, id).await?;
    Ok(get_many(service, caller, correction.as_slice()).await?.first().map(|memory| memory.id))
}

pub async fn get_claim(service: &Service, caller: &Caller, id: ClaimId) -> Result<VisibleClaim> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let conn = service.db.reader(&reader).await?;
    let visible = load_visible(&conn, &reader, &[cg_sql::memories::of_claim(&conn, id).await?], clock::now()).await?;
    let claim = visible.values().find_map(|memory| VisibleClaim::by_id(memory, id)).ok_or_else(ClaimId::not_found)?;
    if claim.memory.is_withdrawn() {
        return Err(Code::Forbidden.because(format!("this claim's memory is {}", claim.memory.access_attrs.curation)));
    }
    Ok(claim)
}

pub async fn list(service: &Service, caller: &Caller, query: MemoriesQuery) -> Result<Page<Arc<VisibleMemory>>> {
    caller.must_have(KeyScope::Read)?;
    let MemoriesQuery { read_options, include_inactive, only_users, origin, page } = query;
    let read_context = caller.read_context(&read_options, clock::now());
    let conn = service.db.reader(&read_context.reader).await?;
    let listed =
        cg_sql::memories::list(&conn, &read_context, &ListFilter { include_inactive, only_users, origin }, &page)
            .await?;
    load_page(&conn, &read_context.reader, listed, &page, |memory, _| Some(Arc::clone(memory))).await
}

pub async fn list_claims(service: &Service, caller: &Caller, query: ClaimsQuery) -> Result<Page<VisibleClaim>> {
    caller.must_have(KeyScope::Read)?;
    let MemoriesQuery { read_options, include_inactive, only_users, origin, page } = query.memories;
    let status = query.validation_status;
    let filter = ListFilter {
        include_inactive: include_inactive || status == Some(ValidationStatus::Expired),
        only_users,
        origin,
    };
    let claims = ClaimFilter { only_needing_review: query.only_needing_review, status };
    let read_context = caller.read_context(&read_options, clock::now());
    let conn = service.db.reader(&read_context.reader).await?;
    let listed = cg_sql::memories::list_claims(&conn, &read_context, &filter, &claims, &page).await?;
    load_page(&conn, &read_context.reader, listed, &page, VisibleClaim::at).await
}

/// A page of long memories ends early, and its cursor says where to continue.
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
