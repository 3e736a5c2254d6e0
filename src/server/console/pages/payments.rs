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
    list: Listing<wire::LedgerEntry>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let terms = terms(ctx).await?;
    let earned = payments::ledger_total(service, caller, Side::Sold).await?;
    let spent = payments::ledger_total(service, caller, Side::Bought).await?;
    let fetch = async |page| {
        let Page { items, next } = payments::list_ledger(service, caller, None, &page).await?;
        Ok(Page { items: convert_all(items), next })
    };
    let keep = |it: &wire::LedgerEntry| {
        ctx.matches(&[it.counterparty_org_id.as_str(), &it.receipt.transaction], it.side.as_str())
    };
    render(Payments { ctx, terms, earned, spent, list: Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await? })
}

async fn terms(ctx: &PageContext) -> Result<wire::PaymentTerms> {
    let terms = payments::payment_terms(&ctx.service, ctx.caller()?).await?;
    Ok(wire::PaymentTerms::new(terms, &ctx.service.settings.payment_currency))
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    if action != "payout" {
        return no_action(ctx, action).await;
    }
    ctx.must_be_unchanged(&terms(ctx).await?.payout_address)?;
    let typed = json!({ "payout_address": ctx.form.get("address").trim() });
    let address = ctx.form.request::<wire::PayoutRequest>(&[], typed)?.parse()?;
    ctx.confirm(match address {
        Some(address) => {
            Question::new(format!("Pay all future earnings to {address}?")).effect("A payment cannot be taken back.")
        }
        None => Question::new("Remove the payout address?").effect("Nothing of your org's can then be bought."),
    })?;
    payments::set_own_payout(&ctx.service, ctx.caller()?, address).await?;
    done(address.map_or("Removed the payout address.".into(), |address| format!("Earnings now go to {address}.")))
}
