//! Reading a user's profile.

use cg_actors::clock;
use cg_domain::{
    Result,
    core::time::Timestamp,
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{claim::VisibleClaim, facts::links::ZONES_AHEAD},
    recall::passage::is_challenged,
    users::profile::{self, Profile},
};

use crate::{
    Service,
    memories::{self, RECALLED_STATEMENTS_MAX},
};

/// A profile is read from this many memories. Each is short, which bounds their cost.
const MEMORIES_MAX: usize = 300;

/// The profile of the caller's user, from the memories that the caller may read.
pub async fn get_profile(
    service: &Service,
    caller: &Caller,
    read_options: &ReadOptions,
    as_of: Option<Timestamp>,
) -> Result<Profile> {
    caller.must_have(KeyScope::Read)?;
    caller.user()?;
    let now = clock::now();
    let context = caller.read_context(read_options, now);
    let conn = service.db.reader(&context.reader).await?;
    let until = as_of.unwrap_or(now + ZONES_AHEAD);
    let ids = cg_sql::memories::with_standing_facts(&conn, &context, until, MEMORIES_MAX).await?;
    if ids.is_empty() {
        return Ok(Profile::default());
    }
    let visible = memories::load_visible_bounded(&conn, &context.reader, &ids, now).await?;
    let claims = visible.values().filter(|memory| memory.is_readable()).flat_map(VisibleClaim::all);
    let claims = Vec::from_iter(claims.filter(|claim| !is_challenged(claim)));
    let bytes = claims.iter().map(|claim| claim.statement.len()).sum();
    let mut stated = service.compute.over(bytes, move || profile::stated_in(claims)).await?;
    let claims = stated.iter().map(|(claim, _)| claim.clone()).collect();
    let compute = Some(&service.compute);
    let links = memories::load_links(&conn, compute, &context, as_of, claims, visible, RECALLED_STATEMENTS_MAX).await?;
    stated.retain(|(claim, _)| links.successor(claim).is_none());
    Ok(Profile::of(stated))
}
