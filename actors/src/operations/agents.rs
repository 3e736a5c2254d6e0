//! Registration, keys, and the settings of agents and orgs.

use cg_domain::{
    Code, Result,
    access::Principal,
    agent::{Agent, Caller, Registration, Sponsor},
    audit::AuditEntry,
    ids::AgentId,
    keys::{self, Key, KeyDigest, Power},
    listing::{Page, PageRequest},
    policy::PolicyChange,
};
use cg_sql::{agents, tenants};

use crate::{
    Service, clock,
    tenant::{Unit, Write},
};

#[derive(Debug)]
pub struct Registered {
    pub agent: Agent,
    /// Shown once. Only its digest is stored.
    pub api_key: String,
}

impl Service {
    /// A secret with the form and strength of an API key.
    pub fn new_key() -> String {
        keys::api_key(clock::random_bytes())
    }

    pub async fn authenticate(&self, api_key: &str) -> Result<Caller> {
        let caller = agents::authenticate(&self.db.system().await?, &keys::digest(api_key)).await?;
        caller.ok_or_else(|| Code::Unauthenticated.because("this API key is unknown"))
    }

    pub async fn register(&self, sponsor: Sponsor, registration: Registration) -> Result<Registered> {
        let agent = Agent::new(registration, clock::new_id(), clock::now())?;
        if matches!(&sponsor, Sponsor::Member(member, _) if member.org != agent.org) {
            return Err(Code::Forbidden.at("org_id", "must be the key's own org; another needs the admin key"));
        }
        let api_key = Self::new_key();
        let write = Register { agent: agent.clone(), sponsor, key: keys::digest(&api_key) };
        self.tenants.write(&agent.org, write).await?;
        Ok(Registered { agent, api_key })
    }

    pub async fn agents(&self, caller: &Caller, page: &PageRequest) -> Result<Page<Agent>> {
        agents::list(&self.db.tenant(&caller.agent.org).await?, &caller.agent.org, page).await
    }

    pub async fn agent(&self, caller: &Caller, id: AgentId) -> Result<Agent> {
        let org = &caller.agent.org;
        agents::get(&self.db.tenant(org).await?, org, id).await?.ok_or_else(AgentId::not_found)
    }

    pub async fn set_defaults(&self, caller: &Caller, id: AgentId, change: PolicyChange) -> Result<Agent> {
        caller.must_have(Power::Manage)?;
        if id != caller.agent.id {
            return Err(Code::Forbidden.because("an agent may change only its own defaults"));
        }
        self.tenants.write(&caller.agent.org, SetDefaults { caller: caller.principal(), change }).await
    }

    pub async fn set_include_other_orgs(&self, caller: &Caller, include: bool) -> Result<()> {
        caller.must_have(Power::Manage)?;
        self.tenants.write(&caller.agent.org, SetIncludeOtherOrgs { caller: caller.principal(), include }).await
    }
}

struct Register {
    agent: Agent,
    sponsor: Sponsor,
    key: KeyDigest,
}

impl Write for Register {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        let Self { agent, sponsor, key } = self;
        let is_new_org = tenants::found(&unit.tx, unit.now).await?;
        let actor = match sponsor {
            Sponsor::Founder if !is_new_org => {
                return Err(Code::Forbidden.at("org_id", "exists; joining it needs a member's key or the admin key"));
            }
            Sponsor::Member(member, _) => member.clone(),
            Sponsor::Admin | Sponsor::Founder => agent.principal(),
        };
        let powers = if let Sponsor::Member(_, powers) = sponsor { powers.clone() } else { Power::ALL.to_vec() };
        let first_key = Key { id: clock::new_id(), name: "registration".into(), powers, created_at: agent.created_at };
        agents::insert(&unit.tx, agent, sponsor).await?;
        cg_sql::keys::insert(&unit.tx, agent.id, &first_key, key).await?;
        unit.audit(AuditEntry { target: Some(agent.id), ..unit.entry("register_agent", &actor) });
        Ok(())
    }
}

struct SetDefaults {
    caller: Principal,
    change: PolicyChange,
}

impl Write for SetDefaults {
    type Output = Agent;

    async fn apply(&self, unit: &mut Unit) -> Result<Agent> {
        let agent = agents::lock(&unit.tx, self.caller.agent).await?.ok_or_else(AgentId::not_found)?;
        let defaults = agent.defaults.changed(&self.change, "default_")?;
        agents::set_defaults(&unit.tx, agent.id, &defaults, unit.now).await?;
        unit.audit(unit.entry("update_agent_defaults", &self.caller).with("visibility", defaults.visibility));
        Ok(Agent { defaults, updated_at: unit.now, ..agent })
    }
}

struct SetIncludeOtherOrgs {
    caller: Principal,
    include: bool,
}

impl Write for SetIncludeOtherOrgs {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        tenants::set_include_other_orgs(&unit.tx, self.include).await?;
        unit.audit(unit.entry("update_org", &self.caller).with("include_other_orgs", self.include));
        Ok(())
    }
}
