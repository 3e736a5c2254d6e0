//! Looking around what a caller can read: by shelf, and from entity to entity.

use std::sync::Arc;

use cg_domain::{
    Result,
    caller::{Caller, Lens},
    claim::SeenClaim,
    ids::MemoryId,
    keys::KeyScope,
    limits::{self, LABEL_CHARS_MAX},
    listing::{Page, PageRequest, Shelf},
    memory::Seen,
    text::entities::{Entity, alias_key},
};
use cg_sql::memories::shelves;

use super::see;
use crate::{Service, clock};

/// How many of the last updated memories the top entities are counted over.
const ENTITY_SAMPLE: i64 = 1_000;

impl Service {
    pub async fn shelf(
        &self,
        caller: &Caller,
        shelf: Shelf,
        lens: &Lens,
        page: &PageRequest,
    ) -> Result<Page<Arc<Seen>>> {
        caller.must_have(KeyScope::Read)?;
        let reach = caller.reach(lens, clock::now());
        let conn = self.db.reader(&reach.reader).await?;
        let Page { items, next } =
            Page::cut(shelves::list(&conn, &reach, shelf, page).await?, page.limit, |cursor| *cursor);
        let ids = Vec::from_iter(items.iter().map(|cursor| MemoryId(cursor.id)));
        let mut seen = see(&conn, &reach.reader, &ids, reach.now).await?;
        Ok(Page { items: ids.iter().filter_map(|id| seen.remove(id)).collect(), next })
    }

    /// Of the caller's own org, each with how many claims name it.
    pub async fn top_entities(&self, caller: &Caller, limit: usize) -> Result<Vec<(Entity, i64)>> {
        caller.must_have(KeyScope::Read)?;
        let reach = caller.reach(&Lens::default(), clock::now());
        shelves::top_entities(&self.db.reader(&reach.reader).await?, &reach, ENTITY_SAMPLE, limit).await
    }

    pub async fn claims_about(&self, caller: &Caller, entity: &str, limit: usize) -> Result<Vec<SeenClaim>> {
        caller.must_have(KeyScope::Read)?;
        let key = alias_key(limits::required("entity", entity, LABEL_CHARS_MAX)?);
        let reach = caller.reach(&Lens::default(), clock::now());
        let conn = self.db.reader(&reach.reader).await?;
        let found = shelves::naming(&conn, &reach, &key, limit).await?;
        let seen = see(&conn, &reach.reader, &Vec::from_iter(found.iter().map(|(id, _)| *id)), reach.now).await?;
        Ok(found
            .iter()
            .filter_map(|(id, position)| SeenClaim::at(seen.get(id).filter(|it| it.is_readable())?, *position))
            .collect())
    }
}
