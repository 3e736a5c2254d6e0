//! Offers, purchases, the ledger, payout addresses, and on-chain identity.

use actix_web::{HttpRequest, HttpResponse, get, patch, post, web::Json};
use cg_domain::{
    access::Principal,
    ids::{MemoryId, PurchaseId},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Admin, Auth, Body, Id, NamedOrg, Params},
        x402,
    },
    wire,
    wire::{
        Bought, ChallengeRequest, IdentityChallenge, IdentityProof, LedgerEntry, LedgerParams, Offer, OfferParams,
        PageParams, PaymentDue, PaymentTerms, PayoutRequest, ProofRequest, ReadParams, Time,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(list_offers).service(buy_memory).service(list_purchases).service(get_purchase);
    app.service(get_payment_terms).service(set_own_payout).service(set_payout);
    app.service(identity_challenge).service(prove_identity);
}

/// List other orgs' priced memories that the caller's org has not bought
#[utoipa::path(tag = "payments", params(OfferParams, ReadParams), responses((status = 200, body = [Offer])))]
#[get("/v1/offers")]
async fn list_offers(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<OfferParams>,
    Params(lens): Params<ReadParams>,
) -> Reply<Json<Vec<Offer>>> {
    let offers =
        service.offers(&caller, params.query.as_deref().unwrap_or_default(), &lens.parse()?, params.limit()?).await?;
    Ok(Json(Offer::all(&offers, &service.settings.payment_currency)))
}

/// Buy a memory for the caller's org, with x402
///
/// With no payment it answers 402 with a quote. An org is never charged twice for one memory.
#[utoipa::path(tag = "payments", params(("id" = String, Path), ("PAYMENT-SIGNATURE" = Option<String>, Header)),
    responses((status = 200, body = Bought), (status = 402, body = PaymentDue)))]
#[post("/v1/memories/{id}/purchase")]
async fn buy_memory(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    request: HttpRequest,
) -> Reply<HttpResponse> {
    let outcome = service.buy(&caller, id, &x402::tender(&request)?, &x402::turn(&request)).await?;
    Ok(x402::respond(&service, &request, wire::COSTS, outcome, Bought::from))
}

/// List what was bought and sold, newest first
///
/// The whole org's with the scope `manage`, and else the caller's own.
#[utoipa::path(tag = "payments", params(LedgerParams, PageParams), responses((status = 200, body = [LedgerEntry])))]
#[get("/v1/purchases")]
async fn list_purchases(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<LedgerParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(service.ledger(&caller, params.side, &page.or_limit(100)?).await?, LedgerEntry::from))
}

/// Get the receipt of a purchase or a sale
#[utoipa::path(tag = "payments", params(("id" = String, Path)), responses((status = 200, body = LedgerEntry)))]
#[get("/v1/purchases/{id}")]
async fn get_purchase(service: Service, Auth(caller): Auth, Id(id): Id<PurchaseId>) -> Reply<Json<LedgerEntry>> {
    Ok(Json(service.receipt(&caller, id).await?.into()))
}

/// Show whether payments work, in which asset, and the org's payout address
#[utoipa::path(tag = "payments", responses((status = 200, body = PaymentTerms)))]
#[get("/v1/org/payments")]
async fn get_payment_terms(service: Service, Auth(caller): Auth) -> Reply<Json<PaymentTerms>> {
    Ok(Json(PaymentTerms::new(service.payment_terms(&caller).await?, &service.settings.payment_currency)))
}

/// Set the org's payout address. For an owner
#[utoipa::path(tag = "payments", request_body = PayoutRequest, responses((status = 200, body = PaymentTerms)))]
#[patch("/v1/org/payments")]
async fn set_own_payout(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<PayoutRequest>,
) -> Reply<Json<PaymentTerms>> {
    Ok(Json(PaymentTerms::new(
        service.set_own_payout(&caller, body.parse()?).await?,
        &service.settings.payment_currency,
    )))
}

/// Set an org's payout address
#[utoipa::path(tag = "payments", params(("org" = String, Path)), request_body = PayoutRequest,
    responses((status = 200, body = PaymentTerms)), security(("admin_key" = [])))]
#[patch("/v1/admin/orgs/{org}/payments")]
async fn set_payout(
    service: Service,
    _: Admin,
    NamedOrg(org): NamedOrg,
    Body(body): Body<PayoutRequest>,
) -> Reply<Json<PaymentTerms>> {
    Ok(Json(PaymentTerms::new(
        service.set_payout(Principal::operator(&org), body.parse()?).await?,
        &service.settings.payment_currency,
    )))
}

/// Get a message to sign, to prove an ERC-8004 identity
#[utoipa::path(tag = "agents", request_body = ChallengeRequest, responses((status = 200, body = IdentityChallenge)))]
#[post("/v1/identity/challenge")]
async fn identity_challenge(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ChallengeRequest>,
) -> Reply<Json<IdentityChallenge>> {
    let challenge = service.identity_challenge(&caller, body.token_id).await?;
    Ok(Json(IdentityChallenge { message: challenge.message, expires_at: Time(challenge.expires_at) }))
}

/// Answer the caller's challenge with the signature of the token's owner or wallet
#[utoipa::path(tag = "agents", request_body = ProofRequest, responses((status = 200, body = IdentityProof)))]
#[post("/v1/identity/proof")]
async fn prove_identity(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ProofRequest>,
) -> Reply<Json<IdentityProof>> {
    Ok(Json(service.prove_identity(&caller, &body.signature).await?.into()))
}
