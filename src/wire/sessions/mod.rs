//! Sessions, checkpoints and provenance.

mod checkpoints;
mod history;
mod provenance;
mod session;

use cg_domain::{
    core::ids::{AgentId, SessionId},
    sessions::{
        event::EventRequest,
        provenance::{public::Submission, verify::Verification},
    },
};

pub use self::{checkpoints::*, history::*, provenance::*, session::*};
use super::{Admission::Unmetered, Authentication::Anonymous, Endpoint, PageParams, Raw};

pub const CREATE_SESSION: Endpoint<(), (), SessionRequest, Session> = Endpoint::post("/v1/sessions").for_users();
pub const LIST_SESSIONS: Endpoint<(), (SessionParams, PageParams), (), Vec<Session>> =
    Endpoint::get("/v1/sessions").for_users();
pub const CAPTURE_SESSION: Endpoint<(), (), CaptureRequest, Captured> =
    Endpoint::post("/v1/sessions/capture").for_users();
pub const LIST_PAST_SESSIONS: Endpoint<(), HistoryParams, (), Vec<PastSession>> =
    Endpoint::get("/v1/sessions/history").for_users();
pub const GET_BRIEF: Endpoint<(), BriefParams, (), Brief> = Endpoint::get("/v1/sessions/brief").for_users();
pub const GET_SESSION: Endpoint<SessionId, (), (), Session> = Endpoint::get("/v1/sessions/{id}").for_users();
pub const DELETE_SESSION: Endpoint<SessionId, (), (), ()> = Endpoint::delete("/v1/sessions/{id}").for_users();
pub const RECORD_EVENT: Endpoint<SessionId, (), EventRequest, Recorded> =
    Endpoint::post("/v1/sessions/{id}/events").for_users();
pub const LIST_EVENTS: Endpoint<SessionId, PageParams, (), Vec<Event>> =
    Endpoint::get("/v1/sessions/{id}/events").for_users();
pub const TAKE_CHECKPOINT: Endpoint<SessionId, (), CheckpointRequest, DeltaPack> =
    Endpoint::post("/v1/sessions/{id}/checkpoint").for_users();
pub const LIST_CHECKPOINTS: Endpoint<SessionId, PageParams, (), Vec<Checkpoint>> =
    Endpoint::get("/v1/sessions/{id}/checkpoints").for_users();
pub const FORK_SESSION: Endpoint<SessionId, (), ForkRequest, Session> =
    Endpoint::post("/v1/sessions/{id}/fork").for_users();
pub const RESUME_SESSION: Endpoint<SessionId, (), (), Resumed> = Endpoint::get("/v1/sessions/{id}/resume").for_users();
pub const DIFF_SESSION: Endpoint<SessionId, DiffParams, (), Diff> = Endpoint::get("/v1/sessions/{id}/diff").for_users();
pub const DIAGNOSE_SESSION: Endpoint<SessionId, (), (), Doctor> = Endpoint::get("/v1/sessions/{id}/doctor").for_users();
pub const GET_PUBLIC_KEYS: Endpoint<(), (), (), PublicKeys> =
    Endpoint::get("/.well-known/contextgraph-keys").auth(Anonymous).admission(Unmetered);

pub const END_SESSION: Endpoint<SessionId, (), EndRequest, Recorded> =
    Endpoint::post("/v1/sessions/{id}/end").for_users();
pub const SUMMARIZE_SESSION: Endpoint<SessionId, (), (), SessionSummary> =
    Endpoint::get("/v1/sessions/{id}/summary").for_users();
pub const VERIFY_SESSION: Endpoint<SessionId, (), (), Verification> =
    Endpoint::get("/v1/sessions/{id}/verify").for_users();
pub const EXPORT_SESSION: Endpoint<SessionId, SessionExportParams, (), Raw> =
    Endpoint::get("/v1/sessions/{id}/export").for_users();
pub const GET_SESSION_PROOF: Endpoint<SessionId, ProofParams, (), Proof> =
    Endpoint::get("/v1/sessions/{id}/proof").for_users();
pub const ERASE_EVENTS: Endpoint<SessionId, (), EraseEventsRequest, ErasedEvents> =
    Endpoint::post("/v1/sessions/{id}/erase").for_users();
pub const PUBLISH_SESSION: Endpoint<SessionId, (), PublishRequest, Submission> =
    Endpoint::post("/v1/sessions/{id}/publish");
pub const WITHDRAW_SESSION: Endpoint<SessionId, (), (), ()> = Endpoint::delete("/v1/sessions/{id}/publish");
pub const GET_CAPABILITIES: Endpoint<AgentId, PageParams, (), Capabilities> =
    Endpoint::get("/v1/agents/{id}/capabilities");
