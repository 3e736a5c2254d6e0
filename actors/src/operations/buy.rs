//! Offers, and buying them: by id, or as the answer to a recall. Every recall that may reach other orgs goes through here.

use std::{sync::Arc, time::Duration};

use cg_domain::{
    Code, Result,
    access::{Access, ReadContext},
    caller::{Caller, ReadOptions},
    claim::VisibleClaim,
    ids::MemoryId,
    keys::KeyScope,
    limits::{self, QUERY_CHARS_MAX},
    memory::VisibleMemory,
    payment::{
        Outcome, Receipt, SaleItem, listing,
        x402::{Payment, Requirements},
    },
    recall::{Reason, hits::Hit, rank::Score},
    text::terms::{self, Term},
};
use cg_sql::{logs, memories::listings, payments::ledger};

use super::{RecallOptions, RecallQuery, Recalled, load_visible};
use crate::{AdmissionClass, Permit, Service, clock};

pub const OFFERS_MAX: usize = 25;
/// How many offers a recall tries, to find one that can be bought.
const QUOTED_MAX: usize = 3;
/// A peer's text comes by its log, a moment after the purchase.
const DELIVERY_POLLS: usize = 100;
const DELIVERY_POLL: Duration = Duration::from_millis(100);

/// What came with a request as its payment. One that cannot be read comes with the reason.
pub type PaymentAttempt = Option<Result<Payment, String>>;

/// Nothing was charged.
pub struct PaymentRequired {
    pub offer: Arc<VisibleMemory>,
    /// With none, it cannot be bought now.
    pub requirements: Option<Requirements>,
    /// Why not, or why the payment was refused. Empty for a plain quote.
    pub reason: String,
}

pub struct Paid<T> {
    pub value: T,
    /// Of the purchase that opened it.
    pub receipt: Option<Receipt>,
}

pub type Priced<T> = Result<Paid<T>, PaymentRequired>;

impl Service {
    /// Other orgs' priced memories that are listed under `terms`. With no terms, the newest.
    pub(super) async fn listed(
        &self,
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
        let conn = self.db.reader(&read_context.reader).await?;
        let ids =
            listings::matching(&conn, read_context, &keys, listing::shared_terms_min(keys.len()), with_bought, limit)
                .await?;
        let mut visible = load_visible(&conn, &read_context.reader, &ids, read_context.now).await?;
        Ok(ids
            .iter()
            .filter_map(|id| visible.remove(id))
            .filter(|it| read_context.access_to(it) != Access::Denied)
            .collect())
    }

    /// What the caller's org could buy, best first. With no query, the newest.
    pub async fn offers(
        &self,
        caller: &Caller,
        query: &str,
        read_options: &ReadOptions,
        limit: usize,
    ) -> Result<Vec<Arc<VisibleMemory>>> {
        caller.must_have(KeyScope::Read)?;
        limits::at_most_chars("query", query, QUERY_CHARS_MAX)?;
        let terms = (!query.trim().is_empty()).then(|| terms::of_query(query));
        let listed =
            self.listed(&caller.read_context(read_options, clock::now()), terms.as_deref(), false, limit).await?;
        Ok(listed.into_iter().filter(|it| it.is_locked()).collect())
    }

    /// The hits, and the offers that match if there is no hit or `with_offers` asks for them.
    pub async fn recall_with_offers(
        &self,
        caller: &Caller,
        query: &RecallQuery,
        with_offers: bool,
    ) -> Result<Recalled> {
        let mut recalled = self.recall(caller, query, RecallOptions::default()).await?;
        if with_offers || recalled.hits.is_empty() {
            self.add_listed(caller, query, &mut recalled).await?;
        }
        if !with_offers && !recalled.hits.is_empty() {
            recalled.offers.clear();
        }
        self.audit_read(caller, "recall");
        Ok(recalled)
    }

    pub async fn explain(&self, caller: &Caller, query: &RecallQuery) -> Result<Recalled> {
        let mut recalled = self.recall(caller, query, RecallOptions { explain: true, token_budget: None }).await?;
        self.add_listed(caller, query, &mut recalled).await?;
        self.audit_read(caller, "explain_recall");
        Ok(recalled)
    }

    /// Adds the offers that match. With no other hit, what the org has bought answers to the words that it was bought
    /// by, whatever its text says.
    pub(super) async fn add_listed(&self, caller: &Caller, query: &RecallQuery, recalled: &mut Recalled) -> Result<()> {
        if caller.heads.exchange == 0 {
            return Ok(());
        }
        let read_context = caller.read_context(&query.read_options, clock::now());
        let with_bought = recalled.hits.is_empty();
        let mut listed =
            self.listed(&read_context, Some(&terms::of_query(&query.text)), with_bought, OFFERS_MAX).await?;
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

    /// With no payment it only quotes. A memory that the caller can read costs nothing.
    pub async fn buy(
        &self,
        caller: &Caller,
        id: MemoryId,
        payment_attempt: &PaymentAttempt,
        permit: &Permit,
    ) -> Result<Priced<Arc<VisibleMemory>>> {
        let offer = self.memory(caller, id).await?;
        let buyer = caller.principal();
        permit.end();
        let _paying = self.turns.take(&buyer.org, AdmissionClass::Payment, 0).await?;
        if !offer.is_locked() {
            let receipt = self.receipt_for(caller, id).await?;
            return Ok(Ok(Paid { value: self.delivered(caller, id).await?, receipt }));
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
            self.payments.relay.get().and_then(|relay| relay.upgrade()).filter(|_| sale_item.seller.org.is_remote());
        let outcome = match &relay {
            Some(relay) => relay.buy(&buyer, &sale_item, payment).await?,
            None => self.sell(&buyer, &sale_item, payment).await?,
        };
        match outcome {
            Outcome::Due { requirements, reason } => Ok(Err(PaymentRequired {
                offer,
                requirements,
                reason: if reason.is_empty() { unusable.into() } else { reason },
            })),
            Outcome::Bought(receipt) => {
                if relay.is_some() {
                    self.record(&self.db, &buyer, &sale_item, &receipt).await?;
                }
                Ok(Ok(Paid { value: self.delivered(caller, id).await?, receipt: Some(receipt) }))
            }
        }
    }

    async fn receipt_for(&self, caller: &Caller, id: MemoryId) -> Result<Option<Receipt>> {
        Ok(ledger::entitling(&self.db.tenant(&caller.org.id).await?, &caller.org.id, id).await?.map(|it| it.receipt))
    }

    async fn delivered(&self, caller: &Caller, id: MemoryId) -> Result<Arc<VisibleMemory>> {
        for _ in 0..DELIVERY_POLLS {
            let memory = self.memory(caller, id).await?;
            if !memory.content.is_empty() {
                return Ok(memory);
            }
            tokio::time::sleep(DELIVERY_POLL).await;
        }
        Err(Code::Unavailable
            .because("it is bought, and its text has yet to come from its origin; ask again")
            .retry_after(3))
    }

    /// A payment is taken only when nothing that the caller can read matches, and only for one of the matching offers.
    pub async fn recall_or_buy(
        &self,
        caller: &Caller,
        query: &RecallQuery,
        payment_attempt: &PaymentAttempt,
        permit: &Permit,
    ) -> Result<Priced<Vec<Hit>>> {
        let Recalled { hits, mut offers, .. } = self.recall_with_offers(caller, query, false).await?;
        let named = payment_attempt.as_ref().and_then(|it| it.as_ref().ok()?.memory());
        // A retry gets its receipt again.
        let receipt = match named {
            Some(id) => self.receipt_for(caller, id).await?,
            None => None,
        };
        if let Some(id) = named.filter(|_| hits.is_empty() && receipt.is_some())
            && let Some(awaited) = self.memory(caller, id).await.ok().filter(|it| it.content.is_empty())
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
            let outcome = match self.buy(caller, offer.id, payment_attempt, permit).await {
                // A seller's trouble must not turn a recall that only asks into a failure. An open payment must, or the
                // next offer would be paid for as well.
                Err(error) if payment_attempt.is_none() && error.code != Code::PaymentPending => {
                    Err(PaymentRequired { offer: Arc::clone(offer), requirements: None, reason: error.message })
                }
                outcome => outcome?,
            };
            match outcome {
                Ok(Paid { value, receipt }) => {
                    return Ok(Ok(Paid { value: self.recall_bought(caller, query, &value).await?, receipt }));
                }
                Err(due) if due.requirements.is_some() => return Ok(Err(due)),
                Err(due) => first = first.or(Some(due)),
            }
        }
        first.map(Err).ok_or_else(MemoryId::not_found)
    }

    async fn recall_bought(
        &self,
        caller: &Caller,
        query: &RecallQuery,
        bought: &Arc<VisibleMemory>,
    ) -> Result<Vec<Hit>> {
        let heads = logs::heads(&self.db.system().await?, std::slice::from_ref(&caller.org.id)).await?.pop();
        let caller = Caller { heads: heads.map_or(caller.heads, |(_, heads)| heads), ..caller.clone() };
        let mut hits = self.recall_with_offers(&caller, query, false).await?.hits;
        if !hits.iter().any(|hit| hit.claim.memory.id == bought.id) {
            hits.splice(..0, Hit::of_listing(bought));
            hits.truncate(query.limit);
        }
        Ok(hits)
    }
}
