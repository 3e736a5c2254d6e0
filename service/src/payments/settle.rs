//! Selling one memory for one payment. The payment is bound to its buyer in Postgres before any money moves, so
//! whatever happens next, the chain can say how it ended.

use std::time::Duration;

use cg_actors::{clock, commits::Committed};
use cg_domain::{
    Code, Result,
    access::Access,
    core::{ids::MemoryId, principal::Principal},
    orgs::audit::AuditEntry,
    payments::{
        LedgerEntry, Outcome, Purchase, PurchaseStatus, Receipt, SaleItem, Side,
        x402::{Payment, Requirements},
    },
};
use cg_sql::{
    Db, TenantTx,
    db::{
        audit,
        logs::{self, Change, ChangeKind},
        tenants,
    },
    federation::outbound,
    payments::{ledger, payouts, purchases},
};
use chrono::TimeDelta;
use tokio::time::Instant;

use super::{PaymentState, chain::SettlementStatus};
use crate::{Service, core};

/// How long a request waits for a payment whose outcome is open, and how often it asks the chain.
const WAIT_MAX: Duration = Duration::from_secs(10);
/// A request for a quote waits less, so that it reports a pending payment before a peer times out.
const QUOTE_WAIT_MAX: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(400);
/// After this long a worker takes over a pending payment, in case its request has died.
const WORKER_DELAY: TimeDelta = TimeDelta::seconds(5);
const RESOLVED_AT_ONCE: i64 = 16;

/// Sells a memory, or with no payment quotes its price. The caller must have checked that the buyer may see it.
pub async fn sell(
    service: &Service,
    buyer: &Principal,
    sale_item: &SaleItem,
    payment: Option<&Payment>,
) -> Result<Outcome> {
    let deadline = Instant::now() + payment.map_or(QUOTE_WAIT_MAX, |_| WAIT_MAX);
    let mut is_submitted = false;
    let versions = ledger::earlier_versions(&service.db.tenant(&sale_item.seller.org).await?, sale_item.memory).await?;
    loop {
        // In this order, since a purchase goes from pending to bought.
        let conn = service.db.tenant(&buyer.org).await?;
        let pending = purchases::pending(&conn, &buyer.org, &versions).await?;
        if let Some(bought) = ledger::entitling(&conn, &buyer.org, sale_item.memory).await? {
            return Ok(Outcome::Bought(bought.receipt));
        }
        drop(conn);
        if Instant::now() > deadline && (is_submitted || pending.is_some()) {
            return Err(still_pending(pending.as_ref().map_or("", |it| &it.problem)));
        }
        match pending {
            Some(purchase) if resolve(service, &service.db, &purchase).await.unwrap_or(false) => {}
            Some(_) => tokio::time::sleep(POLL).await,
            None => match take_payment(service, buyer, sale_item, &versions, payment).await? {
                Some(outcome) => return Ok(outcome),
                None => is_submitted = true,
            },
        }
    }
}

/// Resumes the payments whose requests have died or given up. Returns whether there were any.
pub(super) async fn resolve_pending_payments(service: &Service) -> Result<bool> {
    let db = &service.background_db;
    let due = purchases::lease_due(&db.system().await?, clock::now(), RESOLVED_AT_ONCE).await?;
    let resume = async |purchase: &Purchase| match resolve(service, db, purchase).await? {
        false if purchase.payment.authorization.valid_before > clock::now().timestamp() => {
            // A payment for a memory that has since been withdrawn is left to expire.
            match can_be_delivered(db, purchase).await? {
                true => settle(service, db, purchase).await,
                false => Ok(()),
            }
        }
        _ => Ok(()),
    };
    let outcomes = futures_util::future::join_all(due.iter().map(resume)).await;
    let failed = |error: &cg_domain::Error| tracing::warn!("a payment stays pending: {error}");
    outcomes.into_iter().collect::<Result<()>>().inspect_err(failed)?;
    Ok(!due.is_empty())
}

/// Writes the entitlement and both ledgers in one transaction. It is idempotent.
pub(super) async fn record_purchase(
    service: &Service,
    db: &Db,
    buyer: &Principal,
    sale_item: &SaleItem,
    receipt: &Receipt,
) -> Result<()> {
    let mut tx = db.begin_across_orgs().await?;
    let mut sides = [(buyer, Side::Bought, &sale_item.seller.org), (&sale_item.seller, Side::Sold, &buyer.org)];
    // Every writer of several orgs locks them in this order.
    sides.sort_by_key(|(party, ..)| &party.org);
    for (party, side, counterparty) in sides {
        tx.act_for(&party.org).await?;
        let is_erased = tenants::lock(&tx).await?.is_some_and(|org| org.status.is_closed());
        if !is_erased && (side == Side::Bought || !party.org.is_remote()) {
            let entry =
                LedgerEntry { side, agent: party.agent, counterparty: counterparty.clone(), receipt: receipt.clone() };
            add_ledger_entry(&tx, party, sale_item, &entry).await?;
        }
    }
    tx.act_for(&buyer.org).await?;
    purchases::set_status(&tx, receipt.purchase_id, PurchaseStatus::Settled, "").await?;
    tx.act_for(&sale_item.seller.org).await?;
    let kind = if buyer.org.is_remote() { ChangeKind::SoldToPeer } else { ChangeKind::Sold };
    let mut changes = vec![Change::new(sale_item.memory, kind, true)];
    // The seller may have corrected it while the payment was open.
    for version in ledger::versions(&tx, sale_item.memory).await?.into_iter().filter(|it| *it != sale_item.memory) {
        ledger::entitle_to_successor(&tx, sale_item.memory, version).await?;
        changes.push(Change::new(version, kind, true));
    }
    let head = logs::append(&tx, &changes).await?;
    tx.commit().await?;
    service.commits.add(&sale_item.seller.org, Committed { memories: 0, head });
    Ok(())
}

/// What must be paid, or why nothing can be.
async fn quote(service: &Service, sale_item: &SaleItem) -> Result<Result<Requirements, &'static str>> {
    let asset = core::payment_asset(service).await;
    let seller = &sale_item.seller.org;
    Ok(match (asset, payouts::get(&service.db.tenant(seller).await?, seller).await?) {
        _ if service.payments.state() == PaymentState::Off => Err("its service takes no payments"),
        (None, _) => Err("its service cannot reach the chain"),
        (_, None) => Err("its seller has no payout address"),
        (Some(asset), Some(pay_to)) => {
            asset.requirements(sale_item.price, pay_to).ok_or("the asset cannot express its price")
        }
    })
}

/// `None` once the buyer has a purchase of the memory, pending or settled.
async fn take_payment(
    service: &Service,
    buyer: &Principal,
    sale_item: &SaleItem,
    versions: &[MemoryId],
    payment: Option<&Payment>,
) -> Result<Option<Outcome>> {
    let requirements = match quote(service, sale_item).await? {
        Ok(requirements) => requirements,
        Err(why) => {
            return Ok(Some(Outcome::Due {
                requirements: None,
                reason: format!("it cannot be bought, because {why}"),
            }));
        }
    };
    let refused = |reason: String| Ok(Some(Outcome::Due { requirements: Some(requirements.clone()), reason }));
    let Some((payment, (chain, facilitator))) = payment.zip(service.payments.chain_and_facilitator()) else {
        return refused(String::new());
    };
    let mut flaw = payment.flaw(&requirements, clock::now());
    if flaw.is_none() && purchases::paid_with(&service.db.system().await?, payment).await?.is_none() {
        let from_block = chain.height().await?;
        flaw = facilitator.flaw(payment, &requirements).await?;
        let id = clock::new_id();
        let status = PurchaseStatus::Pending;
        let problem = String::new();
        let buyer = buyer.clone();
        let sale_item = sale_item.clone();
        let payment = payment.clone();
        let requirements = requirements.clone();
        let purchase = Purchase { id, buyer, sale_item, requirements, payment, from_block, status, problem };
        if flaw.is_none() && begin_purchase(service, &purchase, versions).await? {
            return settle(service, &service.db, &purchase).await.map(|()| None);
        }
    }
    // Another request may have come first with the same payment.
    match purchases::paid_with(&service.db.system().await?, payment).await? {
        Some(it) if (&it.buyer.org, it.sale_item.memory) != (&buyer.org, sale_item.memory) => {
            refused("the payment has been used for another purchase".into())
        }
        Some(it) if it.status == PurchaseStatus::Failed => refused(format!("the payment failed: {}", it.problem)),
        Some(_) => Ok(None),
        None => flaw.map_or(Ok(None), refused),
    }
}

/// Records the pending purchase under the seller's lock, so that it cannot race another payment for the same memory.
async fn begin_purchase(service: &Service, purchase: &Purchase, versions: &[MemoryId]) -> Result<bool> {
    let mut tx = service.db.begin(&purchase.sale_item.seller.org).await?;
    let now = clock::now();
    tenants::lock(&tx).await?;
    tx.act_for(&purchase.buyer.org).await?;
    let is_bound = purchases::pending(&tx, &purchase.buyer.org, versions).await?.is_none()
        && purchases::begin(&tx, purchase, now + WORKER_DELAY, now).await?;
    tx.commit().await.map(|()| is_bound)
}

/// A failure leaves it pending: the facilitator holds the signature, and may use it until it expires.
async fn settle(service: &Service, db: &Db, purchase: &Purchase) -> Result<()> {
    let Some((_, facilitator)) = service.payments.chain_and_facilitator() else { return Ok(()) };
    match facilitator.settle(&purchase.payment, &purchase.requirements).await {
        Ok(transaction) => {
            let receipt = purchase.receipt(transaction, clock::now());
            record_purchase(service, db, &purchase.buyer, &purchase.sale_item, &receipt).await
        }
        Err(problem) => {
            purchases::set_status(&db.system().await?, purchase.id, PurchaseStatus::Pending, &problem).await.map(drop)
        }
    }
}

/// Asks the chain about a pending purchase. Returns whether the purchase is now settled or failed.
async fn resolve(service: &Service, db: &Db, purchase: &Purchase) -> Result<bool> {
    let Some(chain) = &service.payments.chain else { return Ok(false) };
    match chain.settlement_status(purchase, clock::now()).await? {
        SettlementStatus::Open => return Ok(false),
        SettlementStatus::Void(why) => {
            purchases::set_status(&db.system().await?, purchase.id, PurchaseStatus::Failed, why).await?
        }
        SettlementStatus::Paid { transaction } => {
            let receipt = purchase.receipt(transaction, clock::now());
            record_purchase(service, db, &purchase.buyer, &purchase.sale_item, &receipt).await?
        }
    }
    Ok(true)
}

/// Whether the buyer would get to read some version of the memory.
async fn can_be_delivered(db: &Db, Purchase { buyer, sale_item, .. }: &Purchase) -> Result<bool> {
    let conn = db.tenant(&sale_item.seller.org).await?;
    let now = clock::now();
    let versions = ledger::versions(&conn, sale_item.memory).await?;
    Ok(match buyer.org.is_remote() {
        true => !outbound::bodies(&conn, &versions, buyer.org.origin(), now).await?.is_empty(),
        false => {
            cg_sql::memories::load(&conn, &versions).await?.values().any(|it| it.access(buyer, now) != Access::Denied)
        }
    })
}

async fn add_ledger_entry(tx: &TenantTx, party: &Principal, sale_item: &SaleItem, entry: &LedgerEntry) -> Result<()> {
    let id = entry.receipt.purchase_id;
    let is_buyer = entry.side == Side::Bought;
    if is_buyer {
        ledger::entitle(tx, sale_item, id).await?;
    }
    if ledger::insert(tx, entry).await? && is_buyer && !party.org.is_remote() {
        let entry = AuditEntry::new(clock::new_id(), "buy_memory", party, clock::now()).with("purchase_id", id);
        audit::append(tx, &[AuditEntry { actor_only: true, ..entry }]).await?;
    }
    Ok(())
}

fn still_pending(problem: &str) -> cg_domain::Error {
    let so_far = if problem.is_empty() { String::new() } else { format!(" ({problem})") };
    let advice = "it will be settled or expire by itself, so ask again and make no other payment";
    Code::PaymentPending
        .because(format!("your org's payment for this memory is still pending{so_far}; {advice}"))
        .retry_after(3)
}
