//! Reading memories, claims and the audit trail, by id and in pages.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Code, Result,
    access::Principal,
    audit::AuditEntry,
    caller::{Caller, Lens},
    claim::SeenClaim,
    ids::{ClaimId, MemoryId},
    keys::KeyScope,
    limits::{PAGE_COST_MAX, READ_COST_MAX},
    listing::{OriginFilter, Page, PageRequest},
    memory::{Seen, ValidationStatus},
    time::Timestamp,
};
use cg_sql::{
    Conn, audit,
    memories::{self, ClaimFilter, ListFilter, Listed, cost},
};

use crate::{Service, clock};

#[derive(Debug, Clone)]
pub struct MemoriesQuery {
    pub lens: Lens,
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

pub(crate) type SeenMemories = HashMap<MemoryId, Arc<Seen>>;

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
pub(crate) async fn see(conn: &Conn, reader: &Principal, ids: &[MemoryId], now: Timestamp) -> Result<SeenMemories> {
    if ids.len() > UNCOUNTED_MAX && cost::of(conn, ids).await?.iter().map(|it| it.cost).sum::<usize>() > READ_COST_MAX {
        return Err(Code::TooLong.because("these memories are too long to read at once; ask for fewer"));
    }
    see_bounded(conn, reader, ids, now).await
}

/// The same for memories whose cost the caller has bounded. Every read ends here.
pub(crate) async fn see_bounded(
    conn: &Conn,
    reader: &Principal,
    ids: &[MemoryId],
    now: Timestamp,
) -> Result<SeenMemories> {
    let loaded = memories::load(conn, ids).await?.into_iter();
    Ok(loaded.filter_map(|(id, memory)| Some((id, Arc::new(memory.seen_by(reader, now)?)))).collect())
}

impl Service {
    pub async fn memory(&self, caller: &Caller, id: MemoryId) -> Result<Arc<Seen>> {
        caller.must_have(KeyScope::Read)?;
        let reader = caller.principal();
        see(&self.db.reader(&reader).await?, &reader, &[id], clock::now())
            .await?
            .remove(&id)
            .ok_or_else(MemoryId::not_found)
    }

    pub async fn claim(&self, caller: &Caller, id: ClaimId) -> Result<SeenClaim> {
        caller.must_have(KeyScope::Read)?;
        let reader = caller.principal();
        let conn = self.db.reader(&reader).await?;
        let seen = see(&conn, &reader, &[memories::of_claim(&conn, id).await?], clock::now()).await?;
        let claim = seen.values().find_map(|memory| SeenClaim::by_id(memory, id)).ok_or_else(ClaimId::not_found)?;
        if claim.memory.is_withdrawn() {
            return Err(Code::Forbidden.because(format!("this claim's memory is {}", claim.memory.standing.curation)));
        }
        Ok(claim)
    }

    pub async fn memories(&self, caller: &Caller, query: MemoriesQuery) -> Result<Page<Arc<Seen>>> {
        caller.must_have(KeyScope::Read)?;
        let MemoriesQuery { lens, include_inactive, origin, page } = query;
        let reach = caller.reach(&lens, clock::now());
        let conn = self.db.reader(&reach.reader).await?;
        let listed = memories::list(&conn, &reach, &ListFilter { include_inactive, origin }, &page).await?;
        load_page(&conn, &reach.reader, listed, &page, |memory, _| Some(Arc::clone(memory))).await
    }

    pub async fn claims(&self, caller: &Caller, query: ClaimsQuery) -> Result<Page<SeenClaim>> {
        caller.must_have(KeyScope::Read)?;
        let MemoriesQuery { lens, include_inactive, origin, page } = query.memories;
        let status = query.validation_status;
        let filter =
            ListFilter { include_inactive: include_inactive || status == Some(ValidationStatus::Expired), origin };
        let claims = ClaimFilter { only_needing_review: query.only_needing_review, status };
        let reach = caller.reach(&lens, clock::now());
        let conn = self.db.reader(&reach.reader).await?;
        let listed = memories::list_claims(&conn, &reach, &filter, &claims, &page).await?;
        load_page(&conn, &reach.reader, listed, &page, SeenClaim::at).await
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
    listed: Vec<Listed>,
    page: &PageRequest,
    item: impl Fn(&Arc<Seen>, usize) -> Option<T>,
) -> Result<Page<T>> {
    let mut ids = Vec::new();
    let mut cost = 0;
    let fits = |row: &&Listed| {
        let id = MemoryId(row.cursor.id);
        if ids.last() != Some(&id) && (ids.is_empty() || cost + row.cost <= PAGE_COST_MAX) {
            ids.push(id);
            cost += row.cost;
        }
        ids.last() == Some(&id)
    };
    let count = listed.iter().take(page.limit).take_while(fits).count();
    let Page { items, next } = Page::cut(listed, count, |row| row.cursor);
    let seen = see_bounded(conn, reader, &ids, clock::now()).await?;
    let items = items.iter().filter_map(|row| item(seen.get(&MemoryId(row.cursor.id))?, row.cursor.position as usize));
    Ok(Page { items: items.collect(), next })
}
