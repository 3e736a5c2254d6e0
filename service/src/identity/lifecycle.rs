//! Suspending, reactivating and deleting agents, including people. Deleting revokes an agent's keys and erases nothing.

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::core::user::Users;
use cg_domain::{
    Code, Result,
    core::{
        ids::AgentId,
        limits::{self, LABEL_CHARS_MAX},
        principal::Principal,
    },
    identity::{
        agent::{Agent, AgentStatus},
        caller::Caller,
        keys::KeyScope,
        people::Role,
    },
    orgs::audit::AuditEntry,
    text::secrets,
};
use cg_sql::{
    identity::{agents, keys, people},
    live::{follows, watches},
};

use crate::Service;

/// Setting the same status again changes nothing. Deletion is final.
pub async fn set_agent_status(
    service: &Service,
    caller: &Caller,
    id: AgentId,
    status: AgentStatus,
    reason: &str,
) -> Result<Agent> {
    caller.must_have(KeyScope::Manage)?;
    limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
    let write = SetAgentStatus { caller: Some(caller.clone()), id, status, reason: secrets::masked(reason) };
    Ok(service.tenants.write(&caller.org.id, write).await?.as_listed_for(&caller.principal()))
}

/// The agent stays suspended until someone reactivates it.
pub(crate) async fn suspend_idle(service: &Service, agent: &Principal) -> Result<()> {
    let write = SetAgentStatus { caller: None, id: agent.agent, status: AgentStatus::Suspended, reason: "idle".into() };
    service.tenants.write(&agent.org, write).await.map(drop)
}

/// Refuses to take `agent`'s role away if it is the org's last owner.
pub(super) async fn must_leave_an_owner(unit: &UnitOfWork, agent: &Agent) -> Result<()> {
    if agent.role == Some(Role::Owner) && !agents::has_another_owner(&unit.tx, agent.id).await? {
        return Err(Code::BrokenRule.because("this is the org's last owner; make another first"));
    }
    Ok(())
}

struct SetAgentStatus {
    /// `None` for the service itself.
    caller: Option<Caller>,
    id: AgentId,
    status: AgentStatus,
    reason: String,
}

impl Write for SetAgentStatus {
    type Output = Agent;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Agent> {
        let Self { caller, id, status, reason } = self;
        let before = agents::get(&unit.tx, unit.tx.org(), *id).await?;
        caller.iter().try_for_each(|caller| caller.must_outrank(before.role))?;
        let action = match (before.status, status) {
            (was, _) if was == *status => return Ok(before),
            (AgentStatus::Deleted, _) => return Err(Code::BrokenRule.because("this agent has been deleted for good")),
            (_, AgentStatus::Active) => "reactivate_agent",
            (_, AgentStatus::Suspended) => "suspend_agent",
            (_, AgentStatus::Deleted) => "delete_agent",
        };
        if *status != AgentStatus::Active {
            must_leave_an_owner(unit, &before).await?;
            people::withdraw_all_by(&unit.tx, *id).await?;
        }
        if *status == AgentStatus::Deleted {
            keys::revoke_all(&unit.tx, *id).await?;
            people::remove(&unit.tx, *id).await?;
            follows::delete(&unit.tx, *id, None).await?;
            watches::deactivate(&unit.tx, &before.principal().acting_for(Users::All), None, unit.now).await?;
        }
        let suspended_at = (*status == AgentStatus::Suspended).then_some(unit.now);
        let agent =
            Agent { status: *status, suspension_reason: reason.clone(), suspended_at, updated_at: unit.now, ..before };
        agents::save(&unit.tx, &agent).await?;
        let actor = caller.as_ref().map_or_else(|| Principal::operator(&agent.org), Caller::principal);
        unit.audit(AuditEntry { target: Some(*id), ..unit.entry(action, &actor) });
        Ok(agent)
    }
}
