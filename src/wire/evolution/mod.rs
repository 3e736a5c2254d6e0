//! Feedback, links, skills, compact and dream.

mod expand;
mod feedback;
mod links;
mod passes;
mod skills;

use cg_domain::{
    core::ids::{LinkId, MemoryId},
    memories::item::ItemId,
};
use serde_json::Value;

pub use self::{expand::*, feedback::*, links::*, passes::*, skills::*};
use super::{Admission::Read, Endpoint, Job, PageParams, ScopeParams};

pub const EXPAND: Endpoint<(), (), ExpandRequest, Vec<Expanded>> =
    Endpoint::post("/v1/memory/expand").admission(Read).across_users();
pub const GIVE_FEEDBACK: Endpoint<(), (), FeedbackRequest, Boost> = Endpoint::post("/v1/feedback").for_users();
pub const REPORT_USAGE: Endpoint<(), (), UsageReport, UsageApplied> = Endpoint::post("/v1/feedback/usage").for_users();
pub const ADD_LINK: Endpoint<(), (), LinkRequest, Link> = Endpoint::post("/v1/links").for_users();
pub const REMOVE_LINK: Endpoint<LinkId, (), (), ()> = Endpoint::delete("/v1/links/{id}").for_users();
pub const GET_EVIDENCE: Endpoint<ItemId, (), (), Evidence> = Endpoint::get("/v1/items/{id}/evidence").for_users();
pub const LIST_SCOPES: Endpoint<(), ScopeParams, (), Vec<ScopeSummary>> = Endpoint::get("/v1/scopes").across_users();
pub const COMPACT: Endpoint<(), (), EvolutionRequest, Job> = Endpoint::post("/v1/evolution/compact").for_users();
pub const DREAM: Endpoint<(), (), EvolutionRequest, Job> = Endpoint::post("/v1/evolution/dream").for_users();

pub const LIST_SKILLS: Endpoint<(), (ScopeParams, SkillParams, PageParams), (), Vec<Skill>> =
    Endpoint::get("/v1/skills").for_users();
pub const GET_SKILL: Endpoint<MemoryId, (), (), Skill> = Endpoint::get("/v1/skills/{id}").for_users();
pub const UPDATE_SKILL: Endpoint<MemoryId, (), SkillRequest, Skill> = Endpoint::patch("/v1/skills/{id}").for_users();
pub const REPORT_SKILL_OUTCOME: Endpoint<MemoryId, (), OutcomeRequest, Skill> =
    Endpoint::post("/v1/skills/{id}/outcome").for_users();
pub const LIST_TOOLS: Endpoint<(), (ToolParams, ScopeParams), (), Vec<Value>> = Endpoint::get("/v1/tools").for_users();
