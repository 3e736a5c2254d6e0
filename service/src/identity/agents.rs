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

/// What a member's key hands on, unless the registration says otherwise.
const HANDED_ON: &[KeyScope] = &[KeyScope::Read, KeyScope::Write, KeyScope::Publish, KeyScope::Review];

#[derive(Debug)]
pub struct Registered {
    pub agent: Agent,
    /// Shown once. Only its digest is stored.
    pub api_key: String,
}

pub async fn register_agent(service: &Service, sponsor: Sponsor, registration: Registration) -> Result<Registered> {
    register_as(service, None, sponsor, registration).await
}

pub(crate) async fn register_as(
    service: &Service,
    role: Option<Role>,
    sponsor: Sponsor,
    mut registration: Registration,
) -> Result<Registered> {
    let params = NewKeyParams {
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
    // A founder has shown no key, and must learn nothing of an org that has the name already.
    if matches!(sponsor, Sponsor::Founder) {
        directory.team.clear();
    }
    GranteeDirectory { suggests: true, ..directory }.resolve(&mut registration.defaults, "default_")?;
    let id = clock::new_id();
    let now = clock::now();
    let agent = Agent { role, ..Agent::new(registration, clock::new_id(), now)? };
    let key = match &sponsor {
        Sponsor::Member(_, key) => key.make(params, HANDED_ON, id, now)?,
        _ => Key::unbounded(id, "", now).make(params, KeyScope::ALL, id, now)?,
    };
    let api_key = authenticate::new_key();
    service
        .tenants
        .write(&agent.org, Register { agent: agent.clone(), sponsor, key, digest: sha256::digest(&api_key) })
        .await?;
    Ok(Registered { agent, api_key })
}

pub async fn list_agents(service: &Service, caller: &Caller, page: &PageRequest) -> Result<Page<Agent>> {
    caller.must_have(KeyScope::Read)?;
    let Page { items, next } = agents::list(&service.db.tenant(&caller.org.id).await?, &caller.org.id, page).await?;
    Ok(Page { items: items.into_iter().map(|agent| agent.as_listed_for(&caller.principal())).collect(), next })
}

pub async fn set_defaults(service: &Service, caller: &Caller, id: AgentId, mut change: PolicyChange) -> Result<Agent> {
    caller.must_have(KeyScope::Write)?;
    if id != caller.agent.id {
        return Err(Code::Forbidden.because("an agent may change only its own defaults"));
    }
    resolve_grantees(service, caller, &mut change, "default_").await?;
    service.tenants.write(&caller.org.id, SetDefaults { caller: caller.clone(), change }).await
}

struct Register {
    agent: Agent,
    sponsor: Sponsor,
    key: Key,
    digest: KeyDigest,
}

impl Write for Register {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self { agent, sponsor, key, digest } = self;
        let is_new_org = unit.found_org().await?;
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

struct SetDefaults {
    caller: Caller,
    change: PolicyChange,
}

impl Write for SetDefaults {
    type Output = Agent;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Agent> {
        let before = agents::get(&unit.tx, unit.tx.org(), self.caller.agent.id).await?;
        let agent =
            Agent { defaults: before.defaults.changed(&self.change, "default_")?, updated_at: unit.now, ..before };
        // Otherwise the agent's other keys would publish on this one's word.
        check_may_publish(&unit.tx, &self.caller, &agent.defaults).await?;
        agents::save(&unit.tx, &agent).await?;
        unit.audit(
            unit.entry("update_agent_defaults", &agent.principal()).with("visibility", agent.defaults.visibility),
        );
        Ok(agent)
    }
}

/// Any key may see its own agent.
pub async fn own_agent(service: &Service, caller: &Caller) -> Result<Agent> {
    agents::get(&service.db.tenant(&caller.org.id).await?, &caller.org.id, caller.agent.id).await
}
