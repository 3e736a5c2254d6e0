//! Registering agents, and their defaults.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    access::policy::PolicyChange,
    core::{
        ids::{AgentId, OrgId},
        paging::{Page, PageRequest},
        sha256,
    },
    identity::{
        agent::{Agent, Registration, Sponsor},
        caller::Caller,
        grantees::GranteeDirectory,
        keys::{Key, KeyDigest, KeyScope, NewKeyParams},
        people::Role,
    },
    orgs::{StorageUsage, audit::AuditEntry},
};
use cg_sql::{
    db::logs::{Change, ChangeKind},
    identity::agents,
};

use super::{
    authenticate,
    grantees::{grantee_directory, resolve_grantees},
    keys::check_may_publish,
};
use crate::Service;

/// The scopes that a member's key grants a new agent, unless the registration names others.
pub(super) const DEFAULT_GRANTED_SCOPES: &[KeyScope] =
    &[KeyScope::Read, KeyScope::Write, KeyScope::Publish, KeyScope::Review];

#[derive(Debug)]
pub struct Registered {
    pub agent: Agent,
    /// Shown once. Only its digest is stored.
    pub api_key: String,
}

/// Creates an agent with its first key, and its org if that is new.
pub async fn register_agent(service: &Service, sponsor: Sponsor, registration: Registration) -> Result<Registered> {
    register_as(service, None, sponsor, registration).await
}

pub async fn list_agents(service: &Service, caller: &Caller, page: &PageRequest) -> Result<Page<Agent>> {
    caller.must_have(KeyScope::Read)?;
    let Page { items, next } = agents::list(&service.db.tenant(&caller.org.id).await?, &caller.org.id, page).await?;
    Ok(Page { items: items.into_iter().map(|agent| agent.as_listed_for(&caller.principal())).collect(), next })
}

/// The org's first `limit` agents and people. It works while the org is suspended, since keys and usage name them.
pub async fn list_members(service: &Service, caller: &Caller, limit: usize) -> Result<Vec<Agent>> {
    caller.key.must_have(KeyScope::Read)?;
    let page = PageRequest { limit, after: None };
    let members = agents::list(&service.db.tenant(&caller.org.id).await?, &caller.org.id, &page).await?.items;
    Ok(members.into_iter().map(|agent| agent.as_listed_for(&caller.principal())).collect())
}

/// Changes the default access policy of the caller's new memories.
pub async fn set_defaults(service: &Service, caller: &Caller, id: AgentId, mut change: PolicyChange) -> Result<Agent> {
    caller.must_have(KeyScope::Write)?;
    if id != caller.agent.id {
        return Err(Code::Forbidden.because("an agent may change only its own defaults"));
    }
    resolve_grantees(service, caller, &mut change, "default_").await?;
    service.tenants.write(&caller.org.id, SetAgentDefaults { caller: caller.clone(), change }).await
}

/// Any key may see its own agent.
pub async fn own_agent(service: &Service, caller: &Caller) -> Result<Agent> {
    agents::get(&service.db.tenant(&caller.org.id).await?, &caller.org.id, caller.agent.id).await
}

pub(crate) async fn register_as(
    service: &Service,
    role: Option<Role>,
    sponsor: Sponsor,
    mut registration: Registration,
) -> Result<Registered> {
    let params = NewKeyParams {
        user: None,
        name: "registration".into(),
        scopes: registration.scopes.take(),
        makes_keys: true,
        expires_at: None,
    };
    let org = OrgId::parse("org_id", &registration.org)?;
    if matches!(&sponsor, Sponsor::Member(member, _) if member.org != org) {
        return Err(Code::Forbidden.at("org_id", "must be the key's own org; another needs the admin key"));
    }
    let mut directory = grantee_directory(service, &org, registration.defaults.grantees()).await?;
    // A founder is not authenticated, and must learn nothing about an existing org of that name.
    if matches!(sponsor, Sponsor::Founder) {
        directory.team.clear();
    }
    GranteeDirectory { suggests: true, ..directory }.resolve(&mut registration.defaults, "default_")?;
    let id = clock::new_id();
    let now = clock::now();
    let agent = Agent { role, ..Agent::new(registration, clock::new_id(), now)? };
    let key = match &sponsor {
        Sponsor::Member(_, key) => key.make(params, DEFAULT_GRANTED_SCOPES, id, now)?,
        _ => Key::unbounded(id, "", now).make(params, KeyScope::ALL, id, now)?,
    };
    let api_key = authenticate::new_key();
    let write = RegisterAgent { agent: agent.clone(), sponsor, key, digest: sha256::digest(&api_key) };
    service.tenants.write(&agent.org, write).await?;
    Ok(Registered { agent, api_key })
}

struct RegisterAgent {
    agent: Agent,
    sponsor: Sponsor,
    key: Key,
    digest: KeyDigest,
}

impl Write for RegisterAgent {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self { agent, sponsor, key, digest } = self;
        let is_new_org = unit.create_org_if_missing().await?;
        let actor = match sponsor {
            Sponsor::Founder if !is_new_org => {
                return Err(Code::Forbidden.at("org_id", "exists; joining it needs a member's key or the admin key"));
            }
            Sponsor::Member(member, _) => member.clone(),
            _ => agent.principal(),
        };
        unit.reserve(StorageUsage::AGENT).await?;
        agents::insert(&unit.tx, agent, sponsor).await?;
        cg_sql::identity::keys::insert(&unit.tx, agent.id, key, Some(digest)).await?;
        unit.log([Change::of_agent(ChangeKind::Registered, agent.id)]);
        unit.audit(AuditEntry { target: Some(agent.id), ..unit.entry("register_agent", &actor) });
        Ok(())
    }
}

struct SetAgentDefaults {
    caller: Caller,
    change: PolicyChange,
}

impl Write for SetAgentDefaults {
    type Output = Agent;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Agent> {
        let before = agents::get(&unit.tx, unit.tx.org(), self.caller.agent.id).await?;
        let agent =
            Agent { defaults: before.defaults.changed(&self.change, "default_")?, updated_at: unit.now, ..before };
        // Otherwise a key that may not publish could make the agent's other keys publish.
        check_may_publish(&unit.tx, &self.caller, &agent.defaults).await?;
        agents::save(&unit.tx, &agent).await?;
        unit.audit(
            unit.entry("update_agent_defaults", &agent.principal()).with("visibility", agent.defaults.visibility),
        );
        Ok(agent)
    }
}
