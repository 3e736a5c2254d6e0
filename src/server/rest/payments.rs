//! Offers, purchases, the ledger and payout addresses.

use actix_web::{HttpRequest, web::Json};
use cg_domain::core::{
    ids::{MemoryId, PurchaseId},
    principal::Principal,
};
use cg_service::payments;

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Admin, Auth, Body, Id, OrgInPath, ParamGroups},
        reply::List,
        request::permit,
        routes::Routes,
        x402::{self, Payable},
    },
    wire::{
        self, Bought, LedgerEntry, LedgerParams, Offer, OfferParams, PageParams, PaymentTerms, PayoutRequest,
        ReadParams,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("payments");
    api.add(wire::LIST_OFFERS, list_offers, "List other orgs' priced memories that the caller's org has not bought");
    api.add(wire::BUY_MEMORY, buy_memory, "Buy a memory for the caller's org, with x402")
        .details("With no payment it answers 402 with a quote. An org is never charged twice for one memory.");
    api.add(wire::LIST_PURCHASES, list_purchases, "List what was bought and sold, newest first")
        .details("The whole org's with the scope `manage`, and else the caller's own.");
    api.add(wire::GET_PURCHASE, get_purchase, "Get the receipt of a purchase or a sale");
    api.add(
        wire::GET_PAYMENT_TERMS,
        get_payment_terms,
        "Show whether payments work, in which asset, and the org's payout address",
    );
    api.add(wire::SET_PAYOUT, set_own_payout, "Set the org's payout address. For an owner");
    api.add(wire::ADMIN_SET_PAYOUT, set_payout, "Set an org's payout address");
}

async fn list_offers(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, read_options)): ParamGroups<(OfferParams, ReadParams)>,
) -> ApiResult<List<Offer>> {
    let offers = payments::list_offers(
        &service,
        &caller,
        params.query.as_deref().unwrap_or_default(),
        &read_options.parse()?,
        params.limit()?,
    )
    .await?;
    Ok(List::new(Offer::all(&offers, &service.settings.payment_currency)))
}

async fn buy_memory(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    request: HttpRequest,
) -> ApiResult<Payable<Bought>> {
    let outcome = payments::buy(&service, &caller, id, &x402::payment_attempt(&request)?, &permit(&request)).await?;
    Ok(Payable::new(&service, &request, wire::PRICE_LEAD_IN, outcome, Bought::from))
}

async fn list_purchases(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(LedgerParams, PageParams)>,
) -> ApiResult<List<LedgerEntry>> {
    Ok(List::page(
        payments::list_ledger(&service, &caller, params.side, &page.or_limit(100)?).await?,
        LedgerEntry::from,
    ))
}

async fn get_purchase(service: Service, Auth(caller): Auth, Id(id): Id<PurchaseId>) -> ApiResult<Json<LedgerEntry>> {
    Ok(Json(payments::get_receipt(&service, &caller, id).await?.into()))
}

async fn get_payment_terms(service: Service, Auth(caller): Auth) -> ApiResult<Json<PaymentTerms>> {
    Ok(Json(PaymentTerms::new(payments::payment_terms(&service, &caller).await?, &service.settings.payment_currency)))
}

async fn set_own_payout(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<PayoutRequest>,
) -> ApiResult<Json<PaymentTerms>> {
    Ok(Json(PaymentTerms::new(
        payments::set_own_payout(&service, &caller, body.parse()?).await?,
        &service.settings.payment_currency,
    )))
}

async fn set_payout(
    service: Service,
    _: Admin,
    OrgInPath(org): OrgInPath,
    Body(body): Body<PayoutRequest>,
) -> ApiResult<Json<PaymentTerms>> {
    Ok(Json(PaymentTerms::new(
        payments::set_payout(&service, Principal::operator(&org), body.parse()?).await?,
        &service.settings.payment_currency,
    )))
}
