//! State that the agent protocols keep between calls: an A2A task or a UCP checkout. It is stored as JSON under these
//! names. It holds ids and no memory text, so access is checked again whenever it is shown.

use serde::{Deserialize, Serialize};

use crate::core::{
    ids::{ClaimId, MemoryId, PackId, ProtocolTaskId},
    time::Timestamp,
};

#[derive(Debug, Clone)]
pub struct ProtocolTask {
    pub id: ProtocolTaskId,
    pub body: TaskBody,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TaskBody {
    Task { context: String, is_done: bool, result: TaskResult },
    Checkout { memory: MemoryId, is_canceled: bool },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskResult {
    Stored(MemoryId),
    /// Each hit with its score.
    Recalled(Vec<(MemoryId, ClaimId, f32)>),
    Packed(PackId),
    /// Only this priced memory matched.
    Locked(MemoryId),
}
