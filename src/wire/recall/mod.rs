//! Recall, explain, relate and context packs.

mod explain;
mod languages;
mod packs;
mod relate;
mod search;

use cg_domain::core::ids::PackId;

pub use self::{explain::*, languages::*, packs::*, relate::*, search::*};
use super::{Admission::Read, Authentication::AdminKey, Endpoint};

/// Answers 402 with a `PaymentDue` when only priced memories match.
pub const RECALL: Endpoint<(), (), RecallRequest, RecallReply> =
    Endpoint::post("/v1/memory/recall").admission(Read).across_users();
pub const EXPLAIN_RECALL: Endpoint<(), (), RecallRequest, Explanation> =
    Endpoint::post("/v1/memory/recall/explain").admission(Read).across_users();
pub const RELATE: Endpoint<(), (), RelateRequest, Vec<EntityPath>> =
    Endpoint::post("/v1/memory/relate").admission(Read).across_users();
pub const CHECK_LANGUAGES: Endpoint<(), (), (), LanguageCheck> = Endpoint::get("/v1/memory/languages").for_users();

pub const COMPILE_CONTEXT: Endpoint<(), (), CompileRequest, Pack> =
    Endpoint::post("/v1/context/compile").admission(Read).across_users();
pub const GET_CONTEXT_PACK: Endpoint<PackId, (), (), Pack> = Endpoint::get("/v1/context/{id}").across_users();
pub const EXPLAIN_CONTEXT_PACK: Endpoint<PackId, (), (), Pack> =
    Endpoint::get("/v1/context/{id}/explain").across_users();

pub const REINDEX: Endpoint<(), (), (), ()> = Endpoint::post("/v1/admin/reindex").auth(AdminKey);
