//! The audit trail.

use std::collections::BTreeMap;

use cg_domain::{
    core::ids::{AgentId, AuditId},
    orgs::audit::AuditEntry,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Flag, Time};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditParams {
    #[param(value_type = Option<bool>)]
    pub newest_first: Option<Flag>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub audit_id: AuditId,
    pub action: String,
    pub actor_agent_id: AgentId,
    pub target_agent_id: Option<AgentId>,
    pub details: BTreeMap<String, String>,
    pub timestamp: Time,
}

impl From<AuditEntry> for Audit {
    fn from(AuditEntry { id, action, actor, target, details, at, .. }: AuditEntry) -> Self {
        Self { audit_id: id, action, actor_agent_id: actor, target_agent_id: target, details, timestamp: Time(at) }
    }
}
