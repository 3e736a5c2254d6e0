//! Adds to a recall the priced memories of other orgs that match it. `payments` buys them.

use std::sync::Arc;

use cg_actors::clock;
use cg_domain::{
    Result,
    access::{Access, ReadContext},
    identity::caller::Caller,
    memories::{VisibleMemory, claim::VisibleClaim},
    payments::listing,
    recall::{Reason, hits::Hit, rank::Score},
    text::terms::{self, Term},
};
use cg_sql::payments::listings;

use super::pipeline::{self, RecallOptions, RecallQuery, Recalled};
use crate::{Service, memories};

pub const OFFERS_MAX: usize = 25;

/// The hits, and the offers that match if there is no hit or `with_offers` asks for them.
pub async fn recall_with_offers(
    service: &Service,
    caller: &Caller,
    query: &RecallQuery,
    with_offers: bool,
) -> Result<Recalled> {
    let mut recalled = pipeline::audited_recall(service, caller, query, RecallOptions::default()).await?;
    if with_offers || recalled.hits.is_empty() {
        add_offers(service, caller, query, &mut recalled).await?;
    }
    if !with_offers && !recalled.hits.is_empty() {
        recalled.offers.clear();
    }
    Ok(recalled)
}

/// A recall that also says which matches were left out, and why.
pub async fn explain(service: &Service, caller: &Caller, query: &RecallQuery) -> Result<Recalled> {
    let options = RecallOptions { explain: true, ..RecallOptions::default() };
    let mut recalled = pipeline::audited_recall(service, caller, query, options).await?;
    add_offers(service, caller, query, &mut recalled).await?;
    Ok(recalled)
}

/// Other orgs' priced memories that are listed under `terms`. With no terms, the newest.
pub(crate) async fn find_listings(
    service: &Service,
    read_context: &ReadContext,
    terms: Option<&[Term]>,
    with_bought: bool,
    limit: usize,
) -> Result<Vec<Arc<VisibleMemory>>> {
    let keys: Vec<_> = match terms {
        Some(terms) => terms.iter().take(listing::QUESTION_TERMS_MAX).copied().map(listing::key).collect(),
        None => vec![listing::EVERY.into()],
    };
    if !read_context.other_orgs || keys.is_empty() {
        return Ok(Vec::new());
    }
    let conn = service.db.reader(&read_context.reader).await?;
    let ids = listings::matching(&conn, read_context, &keys, listing::shared_terms_min(keys.len()), with_bought, limit)
        .await?;
    let mut visible = memories::load_visible(&conn, &read_context.reader, &ids, read_context.now).await?;
    Ok(ids
        .iter()
        .filter_map(|id| visible.remove(id))
        .filter(|it| read_context.access_to(it) != Access::Denied)
        .collect())
}

/// Adds the offers that match. With no other hit, a memory that the org has bought is a hit if its listing matches,
/// even if its text does not.
pub(super) async fn add_offers(
    service: &Service,
    caller: &Caller,
    query: &RecallQuery,
    recalled: &mut Recalled,
) -> Result<()> {
    if caller.heads.exchange == 0 {
        return Ok(());
    }
    let read_context = caller.read_context(&query.read_options, clock::now());
    let with_bought = recalled.hits.is_empty();
    let mut listed =
        find_listings(service, &read_context, Some(&terms::of_query(&query.text)), with_bought, OFFERS_MAX).await?;
    // A locked memory's source and metadata are part of what is locked.
    listed.retain(|it| query.filter.admits(it) && (it.is_readable() || query.filter.labels().is_empty()));
    let (offers, bought): (Vec<_>, Vec<_>) = listed.into_iter().partition(|it| it.is_locked());
    if with_bought {
        let hits = bought.iter().filter(|it| !it.content.is_empty()).flat_map(Hit::of_listing);
        recalled.hits = hits.filter(|hit| hit.score.value >= query.min_score).take(query.limit).collect();
    }
    let locked = offers.iter().filter_map(|it| VisibleClaim::at(it, 0));
    recalled.left_out.extend(locked.map(|claim| (Hit::new(claim, Score::default()), Reason::PaymentRequired)));
    recalled.count(Reason::PaymentRequired, offers.iter().map(|it| it.claims.len()).sum());
    recalled.offers = offers;
    Ok(())
}
