//! Finds the claims that a new memory may replace, for its author to confirm.

use std::sync::Arc;

use cg_actors::clock;
use cg_domain::{
    Result,
    access::{Access, ReadContext, scope::ScopeFilter},
    core::limits::{QUERY_CHARS_MAX, QUESTION_COST_MAX},
    identity::{
        caller::{Caller, LogHeads},
        keys::KeyScope,
    },
    memories::{Memory, claim::VisibleClaim, draft::Submission},
    orgs::Org,
    recall::{
        changes::{self, CHECKED_MAX},
        filter::RecallFilter,
        passage::PassageSource,
        rank::Score,
    },
    text,
};

use super::retrieval::Retrieval;
use crate::{
    Service,
    memories::{self, IdempotencyKey, RECALLED_STATEMENTS_MAX, Stored},
};

/// Stores a memory, and lists the claims that it may replace. The list is `None` if the search failed, since the memory is
/// stored by then.
pub async fn store_and_check(
    service: &Service,
    caller: &Caller,
    submission: Submission,
    key: &IdempotencyKey,
) -> Result<(Stored, Option<Vec<VisibleClaim>>)> {
    caller.must_read_and(KeyScope::Write)?;
    let stored = memories::store(service, caller, submission, key).await?;
    let found = may_replace(service, &caller.org, caller.heads, &stored.memory).await;
    Ok((stored, found.inspect_err(|error| tracing::warn!("checking a store for changes: {error}")).ok()))
}

pub(crate) async fn may_replace(
    service: &Service,
    org: &Org,
    heads: LogHeads,
    new: &Memory,
) -> Result<Vec<VisibleClaim>> {
    Ok(changes::nearest(earlier_claims(service, org, heads, new, changes::is_near).await?))
}

/// The current claims that best match a new memory and could be replaced by it. The search is made as its author, in the
/// org's log up to `heads`.
pub(super) async fn earlier_claims(
    service: &Service,
    org: &Org,
    heads: LogHeads,
    new: &Memory,
    is_wanted: fn(&Score) -> bool,
) -> Result<Vec<(VisibleClaim, Score)>> {
    let scopes = ScopeFilter { under: new.access_attrs.scope.clone(), include_unscoped: false };
    let reader = new.access_attrs.owner.clone();
    let read_context = Arc::new(ReadContext { reader, scopes, other_orgs: false, now: clock::now() });
    // Memories that are labelled with other users must not take the places of this one's.
    let label = new.labelled_user().filter(|_| read_context.reader.users.id().is_none());
    let metadata = label.map(|user| ("user_id".into(), user.into())).into_iter().collect();
    let filter = Arc::new(RecallFilter { as_of: Some(new.occurred_at), metadata, ..RecallFilter::default() });
    let retrieval = Retrieval { service, org, heads, read_context: &read_context, filter: &filter, count: CHECKED_MAX };
    let results = retrieval.ask(text::first_chars(&new.content, QUERY_CHARS_MAX)).await?.results;
    let mut proposals: Vec<_> = results.into_iter().flat_map(|it| it.proposals).collect();
    proposals.retain(|it| it.memory != new.id && is_wanted(&it.score));
    if proposals.is_empty() {
        return Ok(Vec::new());
    }

    let conn = service.db.reader(&read_context.reader).await?;
    let ids = memories::affordable(&conn, proposals.iter().map(|it| it.memory).collect(), QUESTION_COST_MAX).await?;
    let visible = memories::load_visible_bounded(&conn, &read_context.reader, &ids, read_context.now).await?;
    let best_claims = proposals.into_iter().filter_map(|proposal| {
        let memory = visible.get(&proposal.memory).filter(|it| read_context.access_to(it) == Access::Readable)?;
        let source = PassageSource::new(Arc::clone(memory), proposal.sentences, |_| None);
        source.claims_best_first(&filter).into_iter().next().map(|(claim, _)| (claim, proposal.score))
    });
    let mut found: Vec<_> = best_claims.filter(|(claim, _)| changes::could_replace(new, claim)).collect();
    let claims = found.iter().map(|(claim, _)| claim.clone()).collect();
    let compute = Some(&service.compute);
    let links =
        memories::load_links(&conn, compute, &read_context, None, claims, visible, RECALLED_STATEMENTS_MAX).await?;
    found.retain(|(claim, _)| links.successor(claim).is_none());
    Ok(found)
}
