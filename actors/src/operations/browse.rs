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
    limits::PAGE_CONTENT_BYTES_MAX,
    listing::{OriginFilter, Page, PageRequest},
    memory::{Seen, ValidationStatus},
    time::Timestamp,
};
use cg_sql::{
    Conn, audit,
    memories::{self, ClaimFilter, ListFilter, Listed},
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

/// Loads memories from Postgres and passes them through the access rule. Every read ends here.
pub(crate) async fn see(conn: &Conn, reader: &Principal, ids: &[MemoryId], now: Timestamp) -> Result<SeenMemories> {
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
    let (mut ids, mut bytes) = (Vec::new(), 0);
    let fits = |row: &&Listed| {
        if ids.last() != Some(&MemoryId(row.cursor.id)) {
            ids.push(MemoryId(row.cursor.id));
            bytes += row.content_bytes;
        }
        bytes <= PAGE_CONTENT_BYTES_MAX
    };
    let count = listed.iter().take(page.limit).take_while(fits).count();
    let Page { items, next } = Page::cut(listed, count, |row| row.cursor);
    let seen = see(conn, reader, &ids, clock::now()).await?;
    let items = items.iter().filter_map(|row| item(seen.get(&MemoryId(row.cursor.id))?, row.cursor.position as usize));
    Ok(Page { items: items.collect(), next })
}
