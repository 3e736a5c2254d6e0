//! Reviews, sentinels and profiles.

mod profiles;
mod reviews;

use cg_domain::core::ids::AgentId;

pub use self::{profiles::*, reviews::*};
use super::{Agent, Endpoint, Job, PageParams, Profile, ReviewTask, Version, WindowParams, Windowed};

pub const REVIEW_CLAIM: Endpoint<(), (), ReviewRequest, ReviewedClaim> =
    Endpoint::post("/v1/claims/review").for_users();
pub const SETTLE_CONFLICT: Endpoint<(), (), SettleRequest, Vec<Version>> =
    Endpoint::post("/v1/claims/settle").for_users();

pub const GET_REVIEW_QUEUE: Endpoint<(), TaskParams, (), Vec<QueueItem>> =
    Endpoint::get("/v1/review-queue").for_users();
pub const LIST_REVIEWS: Endpoint<(), TaskParams, (), Vec<ReviewTask>> = Endpoint::get("/v1/reviews").for_users();
pub const LIST_VERDICTS: Endpoint<(), (VerdictParams, PageParams), (), Vec<Verdict>> =
    Endpoint::get("/v1/audit/verdicts").for_users();
pub const GET_SENTINEL_HEALTH: Endpoint<(), (), (), SentinelHealth> = Endpoint::get("/v1/sentinel/health");
pub const GET_OPERATOR_SUMMARY: Endpoint<(), (), (), Summary> = Endpoint::get("/v1/operator/summary");
pub const EXPIRE_CLAIMS: Endpoint<(), (), (), Job> = Endpoint::post("/v1/maintenance/claims/expire");

pub const DISCOVER_AGENTS: Endpoint<(), (DiscoveryParams, WindowParams), (), Windowed<Profile>> =
    Endpoint::get("/v1/agents/discover");
pub const GET_AGENT: Endpoint<AgentId, (), (), SeenAgent> = Endpoint::get("/v1/agents/{id}");
pub const UPDATE_PROFILE: Endpoint<AgentId, (), ProfileRequest, Agent> = Endpoint::patch("/v1/agents/{id}/profile");
pub const GET_TRUST: Endpoint<AgentId, (), (), Trust> = Endpoint::get("/v1/agents/{id}/trust");
pub const LIST_ACTIVITY: Endpoint<AgentId, WindowParams, (), Windowed<Activity>> =
    Endpoint::get("/v1/agents/{id}/activity");
