//! Memories and their claims.

use actix_web::web::Json;
use cg_domain::core::ids::{ClaimId, MemoryId};
use cg_service::memories::{self, ClaimsQuery};

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body, Id, Idempotency, ParamGroups},
        reply::{Empty, List, NoContent},
        routes::Routes,
    },
    wire::{
        self, AccessRequest, BatchRequest, BulkOutcome, BulkRequest, Claim, ClaimParams, CurationRequest, EditRequest,
        Flag, ForgetRequest, Forgotten, Job, Memory, MemoryParams, PageParams, ReadParams, StoreRequest, Stored,
        SupersessionRequest, Version,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("memories");
    api.add(wire::STORE_MEMORY, store, "Store a memory")
        .details("The reply comes after the commit. Secrets are masked, and `masked` counts them.");
    api.add(wire::STORE_MEMORY_BATCH, store_batch, "Store up to 500 memories, all or none");
    api.add(wire::STORE_MEMORY_ASYNC, store_async, "Store a memory through a job");
    api.add(wire::LIST_MEMORIES, list_memories, "List readable memories, last updated first");
    api.add(wire::GET_MEMORY, get_memory, "Get a memory, also an archived one");
    api.add(wire::DELETE_MEMORY, delete_memory, "Delete a memory, its earlier versions and all that was made from it")
        .describe_reply("Deleted");
    api.add(wire::FORGET_MEMORIES, forget_memories, "Delete the caller's memories by scope, source or date");
    api.add(wire::CHANGE_MEMORIES, change_memories, "Share, archive, restore or delete up to 500 memories")
        .details("Each is checked as it would be alone. One that is refused does not stop the others.");
    api.add(wire::EDIT_MEMORY, edit_memory, "Store a corrected memory, and leave the old one archived and private");
    api.add(wire::UPDATE_MEMORY_ACCESS, update_memory_access, "Change who may read a memory, and its price");
    api.add(wire::UPDATE_MEMORY_CURATION, update_memory_curation, "Hide, archive or restore a memory");

    let mut api = routes.group("claims");
    api.add(wire::LIST_CLAIMS, list_claims, "List readable claims, last updated first");
    api.add(wire::GET_CLAIM, get_claim, "Get a claim");
    api.add(wire::UPDATE_CLAIM_ACCESS, update_claim_access, "Change the access of a claim's whole memory")
        .details("Widening it through one claim of several is refused.");
    api.add(wire::GET_CLAIM_HISTORY, claim_history, "Show how the fact that a claim states has changed, oldest first");
    api.add(wire::SUPERSEDE_CLAIM, supersede_claim, "State or undo that one of the caller's claims is superseded")
        .details("Answers with the claim's history.");
}

async fn store(
    service: Service,
    Auth(caller): Auth,
    Idempotency(key): Idempotency,
    Body(body): Body<StoreRequest>,
) -> ApiResult<Json<Stored>> {
    caller.must_be(body.agent_id.as_deref())?;
    Ok(Json(match body.check_changes {
        Some(true) => cg_service::recall::store_and_check(&service, &caller, body.into(), &key).await?.into(),
        _ => memories::store(&service, &caller, body.into(), &key).await?.into(),
    }))
}

async fn store_batch(
    service: Service,
    Auth(caller): Auth,
    Idempotency(key): Idempotency,
    Body(body): Body<BatchRequest>,
) -> ApiResult<List<Stored>> {
    body.memories.iter().try_for_each(|memory| caller.must_be(memory.agent_id.as_deref()))?;
    let batch = body.memories.into_iter().map(StoreRequest::into_unchecked).collect::<Result<_, _>>()?;
    let stored = memories::store_batch(&service, &caller, batch, &key).await?;
    List::large(stored, None, Stored::from).await
}

async fn store_async(
    service: Service,
    Auth(caller): Auth,
    Idempotency(key): Idempotency,
    Body(body): Body<StoreRequest>,
) -> ApiResult<Json<Job>> {
    caller.must_be(body.agent_id.as_deref())?;
    Ok(Json(memories::store_later(&service, &caller, body.into_unchecked()?, &key).await?.into()))
}

async fn list_memories(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((filter, read_options, page)): ParamGroups<(MemoryParams, ReadParams, PageParams)>,
) -> ApiResult<List<Memory>> {
    let page = memories::list(&service, &caller, filter.parse(read_options.parse()?, page.or_limit(500)?)?).await?;
    List::large(page.items, page.next, |memory| Memory::from(memory.as_ref())).await
}

async fn get_memory(service: Service, Auth(caller): Auth, Id(id): Id<MemoryId>) -> ApiResult<Json<Memory>> {
    Ok(Json(memories::get(&service, &caller, id).await?.as_ref().into()))
}

async fn delete_memory(service: Service, Auth(caller): Auth, Id(id): Id<MemoryId>) -> ApiResult<NoContent> {
    memories::forget(&service, &caller, id).await?;
    Ok(Empty)
}

async fn forget_memories(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ForgetRequest>,
) -> ApiResult<Json<Forgotten>> {
    Ok(Json(memories::forget_matching(&service, &caller, &body.parse()?).await?.into()))
}

async fn change_memories(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<BulkRequest>,
) -> ApiResult<Json<BulkOutcome>> {
    let (ids, change) = body.parse()?;
    Ok(Json(memories::change_many(&service, &caller, &ids, &change).await?.into()))
}

async fn edit_memory(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(body): Body<EditRequest>,
) -> ApiResult<Json<Stored>> {
    Ok(Json(memories::edit(&service, &caller, id, body.content).await?.into()))
}

async fn update_memory_access(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(body): Body<AccessRequest>,
) -> ApiResult<Json<Memory>> {
    Ok(Json(memories::set_access(&service, &caller, id, body.into()).await?.as_ref().into()))
}

async fn update_memory_curation(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(body): Body<CurationRequest>,
) -> ApiResult<Json<Memory>> {
    let memory =
        memories::set_curation(&service, &caller, id, body.curation_status, &body.reason.unwrap_or_default()).await?;
    Ok(Json(memory.as_ref().into()))
}

async fn list_claims(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((claims, filter, read_options, page)): ParamGroups<(ClaimParams, MemoryParams, ReadParams, PageParams)>,
) -> ApiResult<List<Claim>> {
    let query = ClaimsQuery {
        memories: filter.parse(read_options.parse()?, page.or_limit(100)?)?,
        validation_status: claims.validation_status,
        only_needing_review: claims.only_needing_review == Some(Flag(true)),
    };
    let page = memories::list_claims(&service, &caller, query).await?;
    List::large(page.items, page.next, |claim| Claim::from(&claim)).await
}

async fn get_claim(service: Service, Auth(caller): Auth, Id(id): Id<ClaimId>) -> ApiResult<Json<Claim>> {
    Ok(Json((&memories::get_claim(&service, &caller, id).await?).into()))
}

async fn update_claim_access(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<ClaimId>,
    Body(body): Body<AccessRequest>,
) -> ApiResult<Json<Claim>> {
    Ok(Json((&memories::set_claim_access(&service, &caller, id, body.into()).await?).into()))
}

async fn claim_history(service: Service, Auth(caller): Auth, Id(id): Id<ClaimId>) -> ApiResult<List<Version>> {
    Ok(List::new(memories::history(&service, &caller, id).await?.into_iter().map(Into::into)))
}

async fn supersede_claim(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<ClaimId>,
    Body(body): Body<SupersessionRequest>,
) -> ApiResult<List<Version>> {
    Ok(List::new(
        memories::override_supersession(&service, &caller, body.into_override(id)?).await?.into_iter().map(Into::into),
    ))
}
