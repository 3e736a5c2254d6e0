//! Coding sessions: recording, resuming and forking them, capture by hooks, and proving and publishing their logs.

mod capture;
mod hints;
mod history;
mod project;
mod provenance;
mod publication_delivery;
mod publish;
mod record;
mod relatives;
mod replay;
mod resume;

pub use capture::{Capture, Captured, SHOWN_MAX, capture, hook_context};
pub use cg_actors::session::Erased;
pub use history::{HistoryQuery, history};
pub use project::brief;
pub use provenance::{Proof, ProofQuery, Verified, export, prove, verify};
pub(crate) use publication_delivery::deliver_publication;
pub use publish::{Capabilities, capabilities, get_publication, publish, withdraw_publication};
pub use record::{DeltaPack, Recorded, checkpoint, delete, end, erase_events, fork, record_event, start};
pub use relatives::{Family, count_memories, family, outcomes};
pub use resume::{
    Diff, Resumed, SessionDiagnosis, diagnose, diff, get, get_event, list, list_checkpoints, list_events, own_changes,
    resume,
};
