//! Browsing what a caller can read: by filter, and by entity.

use std::sync::Arc;

use cg_actors::clock;
use cg_domain::{
    Result,
    core::{
        ids::MemoryId,
        limits::{self, LABEL_CHARS_MAX},
        paging::{Page, PageRequest},
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{
        VisibleMemory,
        claim::VisibleClaim,
        filters::{BrowseFilter, OriginFilter},
    },
    text::entities::{Entity, alias_key},
};
use cg_sql::memories::browse;

use super::visible::load_visible;
use crate::Service;

/// How many of the last updated memories the top entities are counted over.
const ENTITY_SAMPLE: i64 = 1_000;

pub async fn list_by_filter(
    service: &Service,
    caller: &Caller,
    browse_filter: BrowseFilter,
    origin: &OriginFilter,
    read_options: &ReadOptions,
    page: &PageRequest,
) -> Result<Page<Arc<VisibleMemory>>> {
    caller.must_have(KeyScope::Read)?;
    let read_context = caller.read_context(read_options, clock::now());
    let conn = service.db.reader(&read_context.reader).await?;
    let listed = browse::list(&conn, &read_context, browse_filter, origin, page).await?;
    let Page { items, next } = Page::cut(listed, page.limit, |cursor| *cursor);
    let ids = Vec::from_iter(items.iter().map(|cursor| MemoryId(cursor.id)));
    let mut visible = load_visible(&conn, &read_context.reader, &ids, read_context.now).await?;
    Ok(Page { items: ids.iter().filter_map(|id| visible.remove(id)).collect(), next })
}

/// The most named entities of the caller's own org, each with how many claims name it.
pub async fn top_entities(service: &Service, caller: &Caller, limit: usize) -> Result<Vec<(Entity, i64)>> {
    caller.must_have(KeyScope::Read)?;
    let read_context = caller.read_context(&ReadOptions::default(), clock::now());
    browse::top_entities(&service.db.reader(&read_context.reader).await?, &read_context, ENTITY_SAMPLE, limit).await
}

/// The readable claims that name an entity.
pub async fn claims_about(service: &Service, caller: &Caller, entity: &str, limit: usize) -> Result<Vec<VisibleClaim>> {
    caller.must_have(KeyScope::Read)?;
    let key = alias_key(limits::required("entity", entity, LABEL_CHARS_MAX)?);
    let read_context = caller.read_context(&ReadOptions::default(), clock::now());
    let conn = service.db.reader(&read_context.reader).await?;
    let found = browse::naming(&conn, &read_context, &key, limit).await?;
    let visible =
        load_visible(&conn, &read_context.reader, &Vec::from_iter(found.iter().map(|(id, _)| *id)), read_context.now)
            .await?;
    Ok(found
        .iter()
        .filter_map(|(id, position)| VisibleClaim::at(visible.get(id).filter(|it| it.is_readable())?, *position))
        .collect())
}
