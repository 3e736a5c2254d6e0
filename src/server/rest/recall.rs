use actix_web::{HttpRequest, HttpResponse, get, post, web::Json};
use cg_actors::operations::Recalled;
use cg_domain::{
    Code,
    caller::Caller,
    ids::{ClaimId, PackId},
    limits::{self, DECISIONS_MAX},
    pack,
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::Service;
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id},
        x402,
    },
    wire::{
        CompileRequest, EntityPath, Explanation, Hit, ONLY_PRICED, Offer, Pack, PaymentDue, RecallReply, RecallRequest,
        RelateRequest, SupersessionRequest, Version,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(recall).service(explain_recall).service(relate).service(claim_history).service(supersede_claim);
    app.service(compile_context).service(get_context_pack).service(explain_context_pack);
}

/// Recall claims, best first
///
/// Answers 402 with an x402 quote when only priced memories of other orgs match, unless `include_offers` is set.
#[utoipa::path(tag = "recall", request_body = RecallRequest, params(("PAYMENT-SIGNATURE" = Option<String>, Header)),
    responses((status = 200, body = RecallReply), (status = 402, body = PaymentDue)))]
#[post("/v1/memory/recall")]
async fn recall(
    service: Service,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<RecallRequest>,
) -> Reply<HttpResponse> {
    let with_offers = body.include_offers == Some(true);
    let detail = body.detail;
    let query = body.parse(&caller)?;
    if with_offers {
        let Recalled { hits, offers, .. } = service.recall_with_offers(&caller, &query, true).await?;
        let offers = Offer::all(&offers, &service.settings.payment_currency);
        return Ok(HttpResponse::Ok().json(RecallReply::WithOffers { hits: Hit::all(&hits, detail), offers }));
    }
    let outcome = service.recall_or_buy(&caller, &query, &x402::tender(&request)?, &x402::turn(&request)).await?;
    Ok(x402::respond(&service, &request, ONLY_PRICED, outcome, |paid| RecallReply::Hits(Hit::all(&paid.value, detail))))
}

/// Recall, and say why each claim was taken or left out
#[utoipa::path(tag = "recall", request_body = RecallRequest, responses((status = 200, body = Explanation)))]
#[post("/v1/memory/recall/explain")]
async fn explain_recall(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<RecallRequest>,
) -> Reply<Json<Explanation>> {
    let decision_limit = limits::count("decision_limit", body.decision_limit, 25, DECISIONS_MAX)?;
    let detail = body.detail;
    let query = body.parse(&caller)?;
    let recalled = service.explain(&caller, &query).await?;
    Ok(Json(Explanation::new(query.text, recalled, decision_limit, detail)))
}

/// Find how two entities are connected
///
/// Each claim that names both, or else one shortest chain of claims.
#[utoipa::path(tag = "recall", request_body = RelateRequest, responses((status = 200, body = [EntityPath])))]
#[post("/v1/memory/relate")]
async fn relate(service: Service, Auth(caller): Auth, Body(body): Body<RelateRequest>) -> Reply<Json<Vec<EntityPath>>> {
    let paths =
        service.relate(&caller, [&body.entity_a, &body.entity_b], body.max_depth, &body.read_options(&caller)?).await?;
    Ok(Json(paths.into_iter().map(Into::into).collect()))
}

fn pack_body(service: &Service, caller: &Caller, pack: pack::Pack) -> Json<Pack> {
    Json(Pack::new(pack, caller.agent.id, service.settings.claim_staleness_threshold_days))
}

/// Compile a context pack that fits a token budget
#[utoipa::path(tag = "packs", request_body = CompileRequest, responses((status = 200, body = Pack)))]
#[post("/v1/context/compile")]
async fn compile_context(service: Service, Auth(caller): Auth, Body(body): Body<CompileRequest>) -> Reply<Json<Pack>> {
    Ok(pack_body(&service, &caller, service.compile(&caller, &body.parse(&caller)?).await?))
}

/// Get one of the caller's packs, with what the caller may still read
#[utoipa::path(tag = "packs", params(("id" = String, Path)), responses((status = 200, body = Pack)))]
#[get("/v1/context/{id}")]
async fn get_context_pack(service: Service, Auth(caller): Auth, Id(id): Id<PackId>) -> Reply<Json<Pack>> {
    Ok(pack_body(&service, &caller, service.pack(&caller, id).await?))
}

/// Get a pack that was compiled with explanations
#[utoipa::path(tag = "packs", params(("id" = String, Path)), responses((status = 200, body = Pack)))]
#[get("/v1/context/{id}/explain")]
async fn explain_context_pack(service: Service, Auth(caller): Auth, Id(id): Id<PackId>) -> Reply<Json<Pack>> {
    let pack = service.pack(&caller, id).await?;
    if pack.saved.filter_counts.is_none() {
        return Err(Code::BrokenRule.because("this pack was compiled without `include_explanations`").into());
    }
    Ok(pack_body(&service, &caller, pack))
}

/// Show how the fact that a claim states has changed, oldest first
#[utoipa::path(tag = "claims", params(("id" = String, Path)), responses((status = 200, body = [Version])))]
#[get("/v1/claims/{id}/history")]
async fn claim_history(service: Service, Auth(caller): Auth, Id(id): Id<ClaimId>) -> Reply<Json<Vec<Version>>> {
    Ok(Json(service.history(&caller, id).await?.into_iter().map(Into::into).collect()))
}

/// State or undo that one of the caller's claims is superseded
///
/// Answers with the claim's history.
#[utoipa::path(tag = "claims", params(("id" = String, Path)), request_body = SupersessionRequest, responses((status = 200, body = [Version])))]
#[post("/v1/claims/{id}/supersession")]
async fn supersede_claim(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<ClaimId>,
    Body(body): Body<SupersessionRequest>,
) -> Reply<Json<Vec<Version>>> {
    Ok(Json(service.rule(&caller, body.into_override(id)?).await?.into_iter().map(Into::into).collect()))
}
