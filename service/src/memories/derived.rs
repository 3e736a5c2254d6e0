//! Counts what depends on memories, for the question before they are withdrawn.

use std::collections::HashSet;

use cg_actors::clock;
use cg_domain::{
    Result,
    core::{ids::MemoryId, limits::PAGE_COST_MAX},
    identity::{caller::Caller, keys::KeyScope},
};
use cg_sql::evolution::links;

use super::visible::{affordable, load_visible_bounded};
use crate::Service;

const DEPTH_MAX: usize = 8;
const COUNTED_MAX: usize = 1_000;

/// How many memories that the caller can recall were derived from `sources`, directly or through others.
pub async fn count_derived(service: &Service, caller: &Caller, sources: &[MemoryId]) -> Result<usize> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let conn = service.db.reader(&reader).await?;
    let mut seen = HashSet::<_>::from_iter(sources.iter().copied());
    let mut frontier = sources.to_vec();
    let mut derived = Vec::new();
    for _ in 0..DEPTH_MAX {
        if frontier.is_empty() {
            break;
        }
        let lineage = links::to(&conn, &frontier).await?.into_iter().filter(|(link, _)| link.relation.is_lineage());
        let new = lineage.map(|(link, _)| link.from.memory).filter(|id| seen.insert(*id));
        frontier = new.take(COUNTED_MAX - derived.len()).collect();
        derived.extend(&frontier);
    }
    let derived = affordable(&conn, derived, PAGE_COST_MAX).await?;
    let visible = load_visible_bounded(&conn, &reader, &derived, clock::now()).await?;
    Ok(visible.values().filter(|memory| memory.is_readable()).count())
}
