//! Purchases, earnings and the payout address.

use cg_domain::{access::policy::Price, payments::Side};
use cg_service::payments;

use super::prelude::*;

#[derive(Template)]
#[template(path = "payments.html")]
struct Payments<'a> {
    v: &'a Visit,
    terms: wire::PaymentTerms,
    earned: Price,
    spent: Price,
    entries: Vec<wire::LedgerEntry>,
    next: Option<String>,
}

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    let terms =
        wire::PaymentTerms::new(payments::payment_terms(service, caller).await?, &service.settings.payment_currency);
    let earned = payments::ledger_total(service, caller, Side::Sold).await?;
    let spent = payments::ledger_total(service, caller, Side::Bought).await?;
    let Page { items, next } = payments::list_ledger(service, caller, None, &v.page(PAGE_SIZE)?).await?;
    render(Payments { v, terms, earned, spent, entries: shown(items), next: v.next_page(&next) })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    if action != "payout" {
        return no_action(v, action).await;
    }
    let address = v
        .form
        .request::<wire::PayoutRequest>(&[], json!({ "payout_address": v.form.get("address").trim() }))?
        .parse()?;
    match address {
        _ if v.is_confirmed() => payments::set_own_payout(&v.service, v.caller()?, address).await.map(|_| Done::Stay),
        Some(address) => Ok(Done::Ask(format!("Pay all future earnings to {address}?"))),
        None => Ok(Done::Ask("Remove the payout address? Nothing of your org's can then be bought.".into())),
    }
}
