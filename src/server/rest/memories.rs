use actix_web::{HttpResponse, delete, get, patch, post, web::Json};
use cg_actors::operations::ClaimsQuery;
use cg_domain::ids::{ClaimId, MemoryId};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, large, paging};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params, Retry},
    },
    wire::{
        AccessRequest, BatchRequest, Claim, ClaimParams, CurationRequest, EditRequest, Flag, ForgetRequest, Forgotten,
        Job, Memory, MemoryParams, PageParams, ReadParams, ReviewRequest, StoreRequest, Stored,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(store).service(store_batch).service(store_async).service(list_memories).service(forget_memories);
    app.service(get_memory).service(delete_memory).service(edit_memory);
    app.service(update_memory_access).service(update_memory_curation);
    app.service(list_claims).service(review_claim).service(get_claim).service(update_claim_access);
}

/// Store a memory
///
/// The reply comes after the commit. Secrets are masked, and `masked` counts them.
#[utoipa::path(tag = "memories", params(("Idempotency-Key" = Option<String>, Header)), request_body = StoreRequest,
    responses((status = 200, body = Stored)))]
#[post("/v1/memory/store")]
async fn store(
    service: Service,
    Auth(caller): Auth,
    Retry(key): Retry,
    Body(body): Body<StoreRequest>,
) -> Reply<Json<Stored>> {
    caller.must_be(body.agent_id.as_deref())?;
    Ok(Json(service.store(&caller, body.into(), &key).await?.into()))
}

/// Store up to 500 memories, all or none
#[utoipa::path(tag = "memories", params(("Idempotency-Key" = Option<String>, Header)), request_body = BatchRequest,
    responses((status = 200, body = [Stored])))]
#[post("/v1/memory/store-batch")]
async fn store_batch(
    service: Service,
    Auth(caller): Auth,
    Retry(key): Retry,
    Body(body): Body<BatchRequest>,
) -> Reply<HttpResponse> {
    body.memories.iter().try_for_each(|memory| caller.must_be(memory.agent_id.as_deref()))?;
    let stored = service.store_batch(&caller, body.memories.into_iter().map(Into::into).collect(), &key).await?;
    large(HttpResponse::Ok(), stored, Stored::from).await
}

/// Store a memory through a job
#[utoipa::path(tag = "memories", params(("Idempotency-Key" = Option<String>, Header)), request_body = StoreRequest,
    responses((status = 200, body = Job)))]
#[post("/v1/memory/store-async")]
async fn store_async(
    service: Service,
    Auth(caller): Auth,
    Retry(key): Retry,
    Body(body): Body<StoreRequest>,
) -> Reply<Json<Job>> {
    caller.must_be(body.agent_id.as_deref())?;
    Ok(Json(service.store_later(&caller, body.into(), &key).await?.into()))
}

/// List readable memories, last updated first
#[utoipa::path(tag = "memories", params(MemoryParams, ReadParams, PageParams), responses((status = 200, body = [Memory])))]
#[get("/v1/memories")]
async fn list_memories(
    service: Service,
    Auth(caller): Auth,
    Params(filter): Params<MemoryParams>,
    Params(lens): Params<ReadParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    let page = service.memories(&caller, filter.parse(lens.parse()?, page.or_limit(500)?)?).await?;
    large(paging(page.next), page.items, |memory| Memory::from(memory.as_ref())).await
}

/// Get a memory, also an archived one
#[utoipa::path(tag = "memories", params(("id" = String, Path)), responses((status = 200, body = Memory)))]
#[get("/v1/memories/{id}")]
async fn get_memory(service: Service, Auth(caller): Auth, Id(id): Id<MemoryId>) -> Reply<Json<Memory>> {
    Ok(Json(service.memory(&caller, id).await?.as_ref().into()))
}

/// Delete a memory, its earlier versions and all that was made from it
#[utoipa::path(tag = "memories", params(("id" = String, Path)), responses((status = 204, description = "Deleted")))]
#[delete("/v1/memories/{id}")]
async fn delete_memory(service: Service, Auth(caller): Auth, Id(id): Id<MemoryId>) -> Reply<HttpResponse> {
    service.forget(&caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Delete the caller's memories by scope, source or date
#[utoipa::path(tag = "memories", request_body = ForgetRequest, responses((status = 200, body = Forgotten)))]
#[post("/v1/memories/forget")]
async fn forget_memories(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ForgetRequest>,
) -> Reply<Json<Forgotten>> {
    Ok(Json(service.forget_matching(&caller, &body.parse()?).await?.into()))
}

/// Store a corrected memory, and leave the old one archived and private
#[utoipa::path(tag = "memories", params(("id" = String, Path)), request_body = EditRequest,
    responses((status = 200, body = Stored)))]
#[post("/v1/memories/{id}/edit")]
async fn edit_memory(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(body): Body<EditRequest>,
) -> Reply<Json<Stored>> {
    Ok(Json(service.edit(&caller, id, body.content).await?.into()))
}

/// Change who may read a memory, and its price
#[utoipa::path(tag = "memories", params(("id" = String, Path)), request_body = AccessRequest,
    responses((status = 200, body = Memory)))]
#[patch("/v1/memories/{id}/access")]
async fn update_memory_access(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(body): Body<AccessRequest>,
) -> Reply<Json<Memory>> {
    Ok(Json(service.set_access(&caller, id, body.into()).await?.as_ref().into()))
}

/// Hide, archive or restore a memory
#[utoipa::path(tag = "memories", params(("id" = String, Path)), request_body = CurationRequest,
    responses((status = 200, body = Memory)))]
#[patch("/v1/memories/{id}/curation")]
async fn update_memory_curation(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(body): Body<CurationRequest>,
) -> Reply<Json<Memory>> {
    let memory = service.curate(&caller, id, body.curation_status, &body.reason.unwrap_or_default()).await?;
    Ok(Json(memory.as_ref().into()))
}

/// List readable claims, last updated first
#[utoipa::path(tag = "claims", params(ClaimParams, MemoryParams, ReadParams, PageParams), responses((status = 200, body = [Claim])))]
#[get("/v1/claims")]
async fn list_claims(
    service: Service,
    Auth(caller): Auth,
    Params(claims): Params<ClaimParams>,
    Params(filter): Params<MemoryParams>,
    Params(lens): Params<ReadParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    let query = ClaimsQuery {
        memories: filter.parse(lens.parse()?, page.or_limit(100)?)?,
        validation_status: claims.validation_status,
        only_needing_review: claims.only_needing_review == Some(Flag(true)),
    };
    let page = service.claims(&caller, query).await?;
    large(paging(page.next), page.items, |claim| Claim::from(&claim)).await
}

/// Get a claim
#[utoipa::path(tag = "claims", params(("id" = String, Path)), responses((status = 200, body = Claim)))]
#[get("/v1/claims/{id}")]
async fn get_claim(service: Service, Auth(caller): Auth, Id(id): Id<ClaimId>) -> Reply<Json<Claim>> {
    Ok(Json((&service.claim(&caller, id).await?).into()))
}

/// Change the access of a claim's whole memory
///
/// Widening it through one claim of several is refused.
#[utoipa::path(tag = "claims", params(("id" = String, Path)), request_body = AccessRequest,
    responses((status = 200, body = Claim)))]
#[patch("/v1/claims/{id}")]
async fn update_claim_access(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<ClaimId>,
    Body(body): Body<AccessRequest>,
) -> Reply<Json<Claim>> {
    Ok(Json((&service.set_claim_access(&caller, id, body.into()).await?).into()))
}

/// Attest or challenge a claim of the caller's org
///
/// A reviewer's vote replaces its earlier one, and an author's attestation counts for nothing.
#[utoipa::path(tag = "claims", request_body = ReviewRequest, responses((status = 200, body = Claim)))]
#[post("/v1/claims/review")]
async fn review_claim(service: Service, Auth(caller): Auth, Body(body): Body<ReviewRequest>) -> Reply<Json<Claim>> {
    caller.must_be(body.reviewer_agent_id.as_deref())?;
    let claim =
        service.review(&caller, body.claim_id.parse()?, body.decision, &body.reason.unwrap_or_default()).await?;
    Ok(Json((&claim).into()))
}
