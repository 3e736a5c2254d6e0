//! People and invitations.

use cg_domain::{
    core::ids::{AgentId, InvitationId, OrgId},
    identity::{
        agent::AgentStatus,
        people::{self, Role},
    },
};
use cg_service::identity;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Time, id_or_empty};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RoleRequest {
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Person {
    /// The agent through which they act.
    pub agent_id: AgentId,
    pub name: String,
    pub email: String,
    pub role: Role,
    pub status: AgentStatus,
    pub last_activity_at: Option<Time>,
    pub created_at: Time,
}

impl From<people::Person> for Person {
    fn from(people::Person { agent, email }: people::Person) -> Self {
        Self {
            agent_id: agent.id,
            name: agent.name,
            email,
            role: agent.role.unwrap_or(Role::Viewer),
            status: agent.status,
            last_activity_at: agent.last_activity_at.map(Time),
            created_at: Time(agent.created_at),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct InvitationRequest {
    pub email: String,
    /// The default is `member`.
    pub role: Option<Role>,
    /// Up to 30. The default is 7.
    pub expires_in_days: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Invitation {
    pub invitation_id: InvitationId,
    pub org_id: OrgId,
    pub email: String,
    pub role: Role,
    /// Empty for the operator.
    pub invited_by: String,
    pub expires_at: Time,
    pub created_at: Time,
}

impl From<people::Invitation> for Invitation {
    fn from(
        people::Invitation { id, org, email, role, invited_by, expires_at, created_at }: people::Invitation,
    ) -> Self {
        let invited_by = id_or_empty(invited_by);
        let expires_at = Time(expires_at);
        let created_at = Time(created_at);
        Self { invitation_id: id, org_id: org, email, role, invited_by, expires_at, created_at }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Invited {
    #[serde(flatten)]
    pub details: Invitation,
    /// The code to join with. Shown this once.
    pub invitation: String,
}

impl From<identity::Invited> for Invited {
    fn from(invited: identity::Invited) -> Self {
        Self { details: invited.invitation.into(), invitation: invited.code }
    }
}
