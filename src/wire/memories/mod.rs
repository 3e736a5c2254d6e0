//! Memories and their claims.

mod bulk;
mod claims;
mod history;
mod memory;

use cg_domain::core::ids::{ClaimId, MemoryId};

pub use self::{bulk::*, claims::*, history::*, memory::*};
use super::{Endpoint, Job, PageParams, ReadParams};

pub const STORE_MEMORY: Endpoint<(), (), StoreRequest, Stored> = Endpoint::post("/v1/memory/store").for_users();
pub const STORE_MEMORY_BATCH: Endpoint<(), (), BatchRequest, Vec<Stored>> =
    Endpoint::post("/v1/memory/store-batch").for_users();
pub const STORE_MEMORY_ASYNC: Endpoint<(), (), StoreRequest, Job> =
    Endpoint::post("/v1/memory/store-async").for_users();
pub const LIST_MEMORIES: Endpoint<(), (MemoryParams, ReadParams, PageParams), (), Vec<Memory>> =
    Endpoint::get("/v1/memories").across_users();
pub const GET_MEMORY: Endpoint<MemoryId, (), (), Memory> = Endpoint::get("/v1/memories/{id}").across_users();
pub const DELETE_MEMORY: Endpoint<MemoryId, (), (), ()> = Endpoint::delete("/v1/memories/{id}").for_users();
pub const FORGET_MEMORIES: Endpoint<(), (), ForgetRequest, Forgotten> =
    Endpoint::post("/v1/memories/forget").for_users();
pub const CHANGE_MEMORIES: Endpoint<(), (), BulkRequest, BulkOutcome> = Endpoint::post("/v1/memories/bulk").for_users();
pub const EDIT_MEMORY: Endpoint<MemoryId, (), EditRequest, Stored> =
    Endpoint::post("/v1/memories/{id}/edit").for_users();
pub const UPDATE_MEMORY_ACCESS: Endpoint<MemoryId, (), AccessRequest, Memory> =
    Endpoint::patch("/v1/memories/{id}/access").for_users();
pub const UPDATE_MEMORY_CURATION: Endpoint<MemoryId, (), CurationRequest, Memory> =
    Endpoint::patch("/v1/memories/{id}/curation").for_users();

pub const LIST_CLAIMS: Endpoint<(), (ClaimParams, MemoryParams, ReadParams, PageParams), (), Vec<Claim>> =
    Endpoint::get("/v1/claims").across_users();
pub const GET_CLAIM: Endpoint<ClaimId, (), (), Claim> = Endpoint::get("/v1/claims/{id}").across_users();
pub const UPDATE_CLAIM_ACCESS: Endpoint<ClaimId, (), AccessRequest, Claim> =
    Endpoint::patch("/v1/claims/{id}").for_users();

pub const GET_CLAIM_HISTORY: Endpoint<ClaimId, (), (), Vec<Version>> =
    Endpoint::get("/v1/claims/{id}/history").across_users();
pub const SUPERSEDE_CLAIM: Endpoint<ClaimId, (), SupersessionRequest, Vec<Version>> =
    Endpoint::post("/v1/claims/{id}/supersession").for_users();
