//! Purchases, earnings and the payout address.

use cg_domain::{access::policy::Price, payments::Side};
use cg_service::payments;

use super::prelude::*;

#[derive(Template)]
#[template(path = "payments.html")]
struct Payments<'a> {
    ctx: &'a PageContext,
    terms: wire::PaymentTerms,
    earned: Price,
    spent: Price,
    entries: Vec<wire::LedgerEntry>,
    next: Option<String>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let terms =
        wire::PaymentTerms::new(payments::payment_terms(service, caller).await?, &service.settings.payment_currency);
    let earned = payments::ledger_total(service, caller, Side::Sold).await?;
    let spent = payments::ledger_total(service, caller, Side::Bought).await?;
    let Page { items, next } = payments::list_ledger(service, caller, None, &ctx.page(PAGE_SIZE)?).await?;
    render(Payments { ctx, terms, earned, spent, entries: convert_all(items), next: ctx.next_page(&next) })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    if action != "payout" {
        return no_action(ctx, action).await;
    }
    let address = ctx
        .form
        .request::<wire::PayoutRequest>(&[], json!({ "payout_address": ctx.form.get("address").trim() }))?
        .parse()?;
    match address {
        _ if ctx.is_confirmed() => {
            payments::set_own_payout(&ctx.service, ctx.caller()?, address).await.map(|_| ActionOutcome::Stay)
        }
        Some(address) => Ok(ActionOutcome::Confirm(format!("Pay all future earnings to {address}?"))),
        None => {
            Ok(ActionOutcome::Confirm("Remove the payout address? Nothing of your org's can then be bought.".into()))
        }
    }
}
