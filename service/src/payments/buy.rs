//! Buying an offer: by id, or as the answer to a recall.

use std::{sync::Arc, time::Duration};

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::{
        ids::MemoryId,
        limits::{self, QUERY_CHARS_MAX},
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::VisibleMemory,
    payments::{
        Outcome, Receipt, SaleItem,
        x402::{Payment, Requirements},
    },
    recall::hits::Hit,
    text::terms,
};
use cg_sql::{db::logs, payments::ledger};

use super::settle::{self, record_purchase};
use crate::{
    Service,
    admission::{self, Permit},
    memories,
    recall::{self, RecallQuery, Recalled},
};

/// How many offers a recall tries, to find one that can be bought.
const QUOTED_MAX: usize = 3;
/// A peer's text arrives through federation a moment after the purchase, so it is polled for.
const DELIVERY_POLLS: usize = 100;
const DELIVERY_POLL: Duration = Duration::from_millis(100);

/// The payment sent with a request, if any. An unreadable payment is an `Err` with the reason.
pub type PaymentAttempt = Option<Result<Payment, String>>;

/// The answer when a memory must be paid for first. Nothing was charged.
pub struct PaymentRequired {
    pub offer: Arc<VisibleMemory>,
    /// `None` if the memory cannot be bought now.
    pub requirements: Option<Requirements>,
    /// Why it cannot be bought, or why the payment was refused. Empty for a plain quote.
    pub reason: String,
}

pub struct Paid<T> {
    pub value: T,
    /// The receipt of the purchase that unlocked `value`, if there was one.
    pub receipt: Option<Receipt>,
}

pub type Priced<T> = Result<Paid<T>, PaymentRequired>;

/// What the caller's org could buy, best first. With no query, the newest.
pub async fn list_offers(
    service: &Service,
    caller: &Caller,
    query: &str,
    read_options: &ReadOptions,
    limit: usize,
) -> Result<Vec<Arc<VisibleMemory>>> {
    caller.must_have(KeyScope::Read)?;
    limits::at_most_chars("query", query, QUERY_CHARS_MAX)?;
    let terms = (!query.trim().is_empty()).then(|| terms::of_query(query));
    let listed = recall::find_listings(
        service,
        &caller.read_context(read_options, clock::now()),
        terms.as_deref(),
        false,
        limit,
    )
    .await?;
    Ok(listed.into_iter().filter(|it| it.is_locked()).collect())
}

/// Buys a memory, or with no payment quotes its price. A memory that the caller can read costs nothing.
pub async fn buy(
    service: &Service,
    caller: &Caller,
    id: MemoryId,
    payment_attempt: &PaymentAttempt,
    permit: &Permit,
) -> Result<Priced<Arc<VisibleMemory>>> {
    let offer = memories::get(service, caller, id).await?;
    let buyer = caller.principal();
    permit.end();
    let _paying = admission::payment_permit(service, &buyer.org).await?;
    if !offer.is_locked() {
        let receipt = receipt_for(service, caller, id).await?;
        return Ok(Ok(Paid { value: wait_for_text(service, caller, id).await?, receipt }));
    }
    let (payment, unusable) = match payment_attempt {
        Some(Ok(payment)) if payment.memory().is_some_and(|it| it != id) => {
            (None, "the payment answers the quote for another memory")
        }
        Some(Ok(payment)) => (Some(payment), ""),
        Some(Err(problem)) => (None, problem.as_str()),
        None => (None, ""),
    };
    let sale_item =
        SaleItem { memory: id, seller: offer.access_attrs.owner.clone(), price: offer.access_attrs.policy.price };
    let relay =
        service.payments.relay.get().and_then(|relay| relay.upgrade()).filter(|_| sale_item.seller.org.is_remote());
    let outcome = match &relay {
        Some(relay) => relay.buy(&buyer, &sale_item, payment).await?,
        None => settle::sell(service, &buyer, &sale_item, payment).await?,
    };
    match outcome {
        Outcome::Due { requirements, reason } => Ok(Err(PaymentRequired {
            offer,
            requirements,
            reason: if reason.is_empty() { unusable.into() } else { reason },
        })),
        Outcome::Bought(receipt) => {
            if relay.is_some() {
                record_purchase(service, &service.db, &buyer, &sale_item, &receipt).await?;
            }
            Ok(Ok(Paid { value: wait_for_text(service, caller, id).await?, receipt: Some(receipt) }))
        }
    }
}

/// Recalls, and quotes or buys a matching offer only if nothing that the caller can read matches.
pub async fn recall_or_buy(
    service: &Service,
    caller: &Caller,
    query: &RecallQuery,
    payment_attempt: &PaymentAttempt,
    permit: &Permit,
) -> Result<Priced<Vec<Hit>>> {
    let Recalled { hits, mut offers, .. } = recall::recall_with_offers(service, caller, query, false).await?;
    let named = payment_attempt.as_ref().and_then(|it| it.as_ref().ok()?.memory());
    // A retry gets its receipt again.
    let receipt = match named {
        Some(id) => receipt_for(service, caller, id).await?,
        None => None,
    };
    if let Some(id) = named.filter(|_| hits.is_empty() && receipt.is_some())
        && let Some(awaited) = memories::get(service, caller, id).await.ok().filter(|it| it.content.is_empty())
    {
        // A peer's text is still on its way. `buy` waits for it, and nothing else is quoted in its place.
        offers = vec![awaited];
    }
    if !hits.is_empty() || offers.is_empty() {
        return Ok(Ok(Paid { value: hits, receipt }));
    }
    offers.sort_by_key(|offer| Some(offer.id) != named);
    let mut first = None;
    for offer in offers.iter().take(QUOTED_MAX) {
        let outcome = match buy(service, caller, offer.id, payment_attempt, permit).await {
            // A seller's error must not fail a recall that carries no payment. A pending payment must, or the next
            // offer would be paid for as well.
            Err(error) if payment_attempt.is_none() && error.code != Code::PaymentPending => {
                Err(PaymentRequired { offer: Arc::clone(offer), requirements: None, reason: error.message })
            }
            outcome => outcome?,
        };
        match outcome {
            Ok(Paid { value, receipt }) => {
                return Ok(Ok(Paid { value: recall_bought(service, caller, query, &value).await?, receipt }));
            }
            Err(due) if due.requirements.is_some() => return Ok(Err(due)),
            Err(due) => first = first.or(Some(due)),
        }
    }
    first.map(Err).ok_or_else(MemoryId::not_found)
}

async fn receipt_for(service: &Service, caller: &Caller, id: MemoryId) -> Result<Option<Receipt>> {
    Ok(ledger::entitling(&service.db.tenant(&caller.org.id).await?, &caller.org.id, id).await?.map(|it| it.receipt))
}

async fn wait_for_text(service: &Service, caller: &Caller, id: MemoryId) -> Result<Arc<VisibleMemory>> {
    for _ in 0..DELIVERY_POLLS {
        let memory = memories::get(service, caller, id).await?;
        if !memory.content.is_empty() {
            return Ok(memory);
        }
        tokio::time::sleep(DELIVERY_POLL).await;
    }
    Err(Code::Unavailable
        .because("it is bought, and its text has yet to come from its origin; ask again")
        .retry_after(3))
}

async fn recall_bought(
    service: &Service,
    caller: &Caller,
    query: &RecallQuery,
    bought: &Arc<VisibleMemory>,
) -> Result<Vec<Hit>> {
    let heads = logs::heads(&service.db.system().await?, std::slice::from_ref(&caller.org.id)).await?.pop();
    let caller = Caller { heads: heads.map_or(caller.heads, |(_, heads)| heads), ..caller.clone() };
    let mut hits = recall::recall_with_offers(service, &caller, query, false).await?.hits;
    if !hits.iter().any(|hit| hit.claim.memory.id == bought.id) {
        hits.splice(..0, Hit::of_listing(bought));
        hits.truncate(query.limit);
    }
    Ok(hits)
}
