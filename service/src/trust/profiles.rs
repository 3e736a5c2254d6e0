//! Agents as others see them: profiles, discovery, trust and activity.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::{ids::AgentId, paging::OffsetPage, time::Timestamp},
    identity::{
        agent::Agent,
        caller::{Caller, ReadOptions},
        keys::KeyScope,
        profile::{DiscoveryFilter, ProfileChange},
    },
    memories::{ValidationStatus, claim::VisibleClaim},
    orgs::audit::AuditEntry,
};
use cg_sql::{
    db::audit,
    identity::agents,
    memories::authored::{self, ClaimCounts},
};

use crate::{Service, identity, memories};

/// The limit for the caller's org, and again for all other orgs together.
const DISCOVERED_MAX: i64 = 10_000;

#[derive(Debug)]
pub enum Activity {
    ClaimCreated(VisibleClaim),
    Audited(AuditEntry),
}

impl Activity {
    pub fn at(&self) -> Timestamp {
        match self {
            Self::ClaimCreated(claim) => claim.memory.created_at,
            Self::Audited(entry) => entry.at,
        }
    }
}

/// An agent of any org whose profile is open to the caller.
pub async fn get_profile(service: &Service, caller: &Caller, id: AgentId) -> Result<Agent> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let agent = agents::find(&service.db.reader(&reader).await?, id).await?;
    agent.filter(|agent| agent.shows_profile_to(&reader)).ok_or_else(AgentId::not_found)
}

pub async fn set_profile(service: &Service, caller: &Caller, id: AgentId, mut change: ProfileChange) -> Result<Agent> {
    caller.must_have(KeyScope::Write)?;
    if id != caller.agent.id {
        return Err(Code::Forbidden.because("an agent may change only its own profile"));
    }
    identity::resolve_grantees(service, caller, &mut change.audience, "profile_").await?;
    service.tenants.write(&caller.org.id, SetProfile { caller: caller.clone(), change }).await
}

/// Searches the profiles that are open to the caller. Returns the total count and one page.
pub async fn discover(
    service: &Service,
    caller: &Caller,
    discovery: DiscoveryFilter,
    window: OffsetPage,
) -> Result<(usize, Vec<Agent>)> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let all = agents::discoverable(&service.db.reader(&reader).await?, &reader.org, DISCOVERED_MAX).await?;
    let found = service.compute.over(all.len() * size_of::<Agent>(), move || discovery.select(all, &reader)).await?;
    Ok((found.len(), window.of(found)))
}

/// The agent, with counts of those of its claims that the caller can see.
pub async fn agent_trust(service: &Service, caller: &Caller, id: AgentId) -> Result<(Agent, ClaimCounts)> {
    let agent = get_profile(service, caller, id).await?;
    let read_context = caller.read_context(&ReadOptions::of_every_org(), clock::now());
    let counts =
        authored::count_claims(&service.db.reader(&read_context.reader).await?, &read_context, &agent.org, Some(id))
            .await?;
    Ok((agent, counts))
}

/// An agent's claims and audit entries, newest first, with their total count. Only its own org sees the audit entries.
pub async fn agent_activity(
    service: &Service,
    caller: &Caller,
    id: AgentId,
    window: OffsetPage,
) -> Result<(usize, Vec<Activity>)> {
    let (agent, mut counts) = agent_trust(service, caller, id).await?;
    let read_context = caller.read_context(&ReadOptions::of_every_org(), clock::now());
    counts.by_status.remove(&ValidationStatus::Expired);
    let conn = service.db.reader(&read_context.reader).await?;
    let claims = authored::newest_claims(&conn, &read_context, &agent.org, id, window.end()).await?;
    let visible = memories::load_visible(
        &conn,
        &read_context.reader,
        &claims.iter().map(|(memory, _)| *memory).collect::<Vec<_>>(),
        read_context.now,
    )
    .await?;
    let (audited, entries) = audit::by_actor(&conn, &read_context.reader, id, window.end()).await?;
    let claims = claims.iter().filter_map(|(memory, position)| VisibleClaim::at(visible.get(memory)?, *position));
    let mut all: Vec<_> =
        claims.map(Activity::ClaimCreated).chain(entries.into_iter().map(Activity::Audited)).collect();
    all.sort_by_key(|activity| std::cmp::Reverse(activity.at()));
    Ok((counts.of(ValidationStatus::ALL) + audited, window.of(all)))
}

struct SetProfile {
    caller: Caller,
    change: ProfileChange,
}

impl Write for SetProfile {
    type Output = Agent;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Agent> {
        let before = agents::get(&unit.tx, unit.tx.org(), self.caller.agent.id).await?;
        let agent = Agent { profile: before.profile.changed(&self.change)?, updated_at: unit.now, ..before };
        identity::check_may_publish(&unit.tx, &self.caller, &agent.profile.audience).await?;
        agents::save(&unit.tx, &agent).await?;
        unit.audit(
            unit.entry("update_agent_profile", &agent.principal())
                .with("visibility", agent.profile.audience.visibility),
        );
        Ok(agent)
    }
}
