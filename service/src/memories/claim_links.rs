//! Loads the claims that supersede, or conflict with, those that a read has found.

use std::collections::{HashMap, HashSet};

use cg_actors::compute::{Compute, in_background};
use cg_domain::{
    Result,
    access::{Access, ReadContext},
    core::{ids::ClaimId, time::Timestamp},
    memories::{
        claim::VisibleClaim,
        facts::{self, links::ClaimLinks},
    },
};
use cg_sql::{Conn, memories::overrides};
use futures_util::try_join;

use super::visible::{VisibleMemories, affordable, load_visible_bounded};

/// How many of a fact's newest statements recall looks at.
pub(crate) const RECALLED_STATEMENTS_MAX: usize = 20;
/// A fact with more claims than this is taken to be contested.
const SURVEYED_CLAIMS_MAX: i64 = 128;
/// How many links of a chain of overrides are followed.
const ROUNDS_MAX: usize = 16;
const LINKED_COST_MAX: usize = 16 << 20;
/// Comparing a claim costs about as much as reading this much text.
const COMPARING_BYTES: usize = 64;

/// Links `claims` with every readable claim that supersedes them or conflicts with them. `visible` has the memories
/// that are loaded already. With no `compute`, the work runs at background priority.
pub(crate) async fn load_links(
    conn: &Conn,
    compute: Option<&Compute>,
    read_context: &ReadContext,
    as_of: Option<Timestamp>,
    claims: Vec<VisibleClaim>,
    mut visible: VisibleMemories,
    per_fact: usize,
) -> Result<ClaimLinks> {
    let mut links = ClaimLinks::as_of(as_of);
    let mut all_overrides = Vec::new();
    let mut asked = HashSet::new();
    let as_of = as_of.unwrap_or(Timestamp::from_timestamp(1 << 40, 0).unwrap_or_default());
    let mut frontier = claims;
    let mut cost_left = LINKED_COST_MAX;
    for _ in 0..ROUNDS_MAX {
        frontier.retain(|claim| links.add(claim.clone()));
        if frontier.is_empty() {
            break;
        }
        let keys: Vec<_> =
            frontier.iter().filter_map(|claim| claim.fact_key).filter(|key| asked.insert(*key)).collect();
        let sources: Vec<_> = frontier.iter().map(|claim| claim.memory.id).collect();
        let siblings = async {
            let keys = contested_keys(conn, compute, &keys).await?;
            if keys.is_empty() {
                Ok(Vec::new())
            } else {
                cg_sql::memories::with_facts(conn, read_context, &keys, as_of, per_fact).await
            }
        };
        let (mut linked, mut found) = try_join!(siblings, overrides::touching(conn, &sources))?;
        let known = HashSet::<_>::from_iter(frontier.iter().map(|claim| claim.id));
        found.retain(|(pair_override, _)| known.contains(&pair_override.older) || known.contains(&pair_override.newer));
        // The newest first, should there be too many.
        linked.sort_by_key(|id| std::cmp::Reverse(*id));
        linked.splice(..0, found.iter().flat_map(|(_, memories)| *memories));
        let mut listed = HashSet::new();
        let missing =
            Vec::from_iter(linked.iter().copied().filter(|id| !visible.contains_key(id) && listed.insert(*id)));
        let fitting = if cost_left > 0 { affordable(conn, missing, cost_left).await? } else { Vec::new() };
        links.is_partial |= fitting.len() < listed.len();
        let loaded = load_visible_bounded(conn, &read_context.reader, &fitting, read_context.now).await?;
        cost_left = cost_left.saturating_sub(loaded.values().map(|it| it.cost()).sum());
        visible.extend(loaded);

        let keys = HashSet::<_>::from_iter(keys);
        let overridden = HashSet::<_>::from_iter(found.iter().flat_map(|(it, _)| [it.older, it.newer]));
        let is_linked = |claim: &cg_domain::memories::claim::Claim| {
            claim.fact_key.is_some_and(|key| keys.contains(&key)) || overridden.contains(&claim.id)
        };
        let memories = linked
            .iter()
            .filter_map(|id| visible.get(id))
            .filter(|it| read_context.access_to(it) == Access::Readable && it.occurred_at <= as_of);
        let positions = memories.flat_map(|memory| {
            memory.claims.iter().enumerate().filter(|(_, it)| is_linked(it)).map(move |(at, _)| (memory, at))
        });
        frontier = positions.filter_map(|(memory, at)| VisibleClaim::at(memory, at)).collect();
        all_overrides.extend(found.into_iter().map(|(pair_override, _)| pair_override));
    }
    let count = links.claims().count();
    let link = move || {
        links.compute(all_overrides);
        links
    };
    run_comparison(compute, count, link).await
}

/// For each of `claims` that is among its fact's newest, the current claims of other authors that conflict with it.
/// Runs at background priority.
pub(crate) async fn find_rivals(
    conn: &Conn,
    read_context: &ReadContext,
    mut claims: Vec<VisibleClaim>,
    visible: VisibleMemories,
) -> Result<HashMap<ClaimId, Vec<VisibleClaim>>> {
    claims.sort_by_key(|claim| (claim.fact_key, std::cmp::Reverse((claim.memory.occurred_at, claim.id))));
    let newest = claims
        .chunk_by(|one, other| one.fact_key == other.fact_key)
        .flat_map(|of_fact| of_fact.iter().take(RECALLED_STATEMENTS_MAX));
    let claims: Vec<_> = newest.cloned().collect();
    let links = load_links(conn, None, read_context, None, claims.clone(), visible, RECALLED_STATEMENTS_MAX).await?;
    in_background(move || {
        claims.iter().map(|claim| (claim.id, links.rivals(claim).into_iter().cloned().collect())).collect()
    })
    .await
}

async fn run_comparison<T: Send + 'static>(
    compute: Option<&Compute>,
    claims: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    match compute {
        Some(compute) => compute.over(claims * COMPARING_BYTES, work).await,
        None => in_background(work).await,
    }
}

/// The fact keys whose claims may conflict. Most facts are stated once or agree, and loading their memories would
/// dominate a recall. This may read claims that the caller cannot, but only decides what to look up.
async fn contested_keys(conn: &Conn, compute: Option<&Compute>, keys: &[i64]) -> Result<Vec<i64>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let by_key = cg_sql::memories::fact_statements(conn, keys, SURVEYED_CLAIMS_MAX).await?;
    let may_clash = |it: &cg_sql::memories::Statements| {
        it.claims == SURVEYED_CLAIMS_MAX
            || it.distinct.len() > RECALLED_STATEMENTS_MAX
            || facts::any_clash(&it.distinct)
    };
    let count = by_key.values().map(|it| it.distinct.len()).sum();
    run_comparison(compute, count, move || {
        by_key.into_iter().filter(|(_, it)| may_clash(it)).map(|(key, _)| key).collect()
    })
    .await
}
