//! Creating, limiting, suspending and changing orgs. Operations that take no caller are for the operator.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{ids::OrgId, principal::Principal},
    identity::{
        agent::{Registration, Sponsor},
        caller::{Caller, ReadOptions},
        keys::KeyScope,
        people::Role,
    },
    orgs::{Org, OrgStatus, QuotaChange, Quotas, StorageUsage},
};
use cg_domain::{core::ids::AgentId, identity::keys::Key};
use cg_sql::{db::tenants, federation::outbound, memories::browse};

use super::erase::erase_some;
use crate::{
    Service, core,
    evolution::LLM_FOLLOWER,
    identity::{self, Registered},
};

#[derive(Debug, Clone, Copy)]
pub enum OrgChange {
    /// Can also reuse the name of an erased org.
    Create(QuotaChange),
    Limit(QuotaChange),
    Suspend,
    Resume,
    /// The org's keys stop working at once. A worker then deletes its data.
    Erase,
}

/// Fields that are not set stay unchanged.
#[derive(Debug, Clone, Copy, Default)]
pub struct OrgSettings {
    pub include_other_orgs: Option<bool>,
    pub use_llm: Option<bool>,
}

pub async fn get(service: &Service, id: &OrgId) -> Result<(Org, StorageUsage)> {
    let conn = service.db.tenant(id).await?;
    let (org, storage_usage) = futures_util::try_join!(tenants::get(&conn, id), tenants::storage_usage(&conn, id))?;
    Ok((org.ok_or_else(|| Error::not_found("org"))?, storage_usage))
}

/// The caller's org. Its storage totals include everyone's private memories, so only managers get them in full.
pub async fn get_own(service: &Service, caller: &Caller) -> Result<(Org, StorageUsage)> {
    if caller.manages() { get(service, &caller.org.id).await } else { get_as_visible(service, caller).await }
}

/// The caller's org, with storage usage counted over only the memories that the caller may see.
pub async fn get_as_visible(service: &Service, caller: &Caller) -> Result<(Org, StorageUsage)> {
    let (org, storage_usage) = get(service, &caller.org.id).await?;
    let read_context = caller.read_context(&ReadOptions::default(), clock::now());
    let (memories, bytes) = browse::count(&service.db.reader(&read_context.reader).await?, &read_context).await?;
    Ok((org, StorageUsage { memories, bytes, ..storage_usage }))
}

/// All orgs in order of name, starting after `after`. For the operator.
pub async fn list(service: &Service, after: &str, limit: usize) -> Result<Vec<(Org, StorageUsage)>> {
    tenants::list(&service.db.system().await?, after, limit as i64).await
}

pub async fn change(service: &Service, id: &OrgId, change: OrgChange) -> Result<(Org, StorageUsage)> {
    change_as(service, Principal::operator(id), change).await
}

/// Starts to erase the caller's org, even a suspended one. `confirmation` must be the org's name.
pub async fn erase_own(service: &Service, caller: &Caller, confirmation: &str) -> Result<(Org, StorageUsage)> {
    caller.must_be_owner()?;
    if confirmation != caller.org.id.as_str() {
        return Err(Code::BrokenRule.at("org_id", "must be the name of your own org, to confirm"));
    }
    change_as(service, caller.principal(), OrgChange::Erase).await
}

pub async fn set_settings(service: &Service, caller: &Caller, settings: OrgSettings) -> Result<(Org, StorageUsage)> {
    caller.must_have(KeyScope::Manage)?;
    if settings.use_llm == Some(true) && core::llm(service).is_none() {
        return Err(Code::BrokenRule.at("use_llm", "needs an LLM, and the operator has set no `CG_LLM_BASE_URL`"));
    }
    service.tenants.write(&caller.org.id, SetOrgSettings { caller: caller.principal(), settings }).await?;
    get(service, &caller.org.id).await
}

/// A new key for the owner of a local service's org, if it has one. Only that agent can read its private memories.
pub async fn recover_local_owner(service: &Service, org: &str) -> Result<Option<(AgentId, identity::NewKey)>> {
    let org = OrgId::parse("org_id", org)?;
    let owner = cg_sql::identity::agents::owning_agent(&service.db.tenant(&org).await?, &org).await?;
    let Some(owner) = owner else { return Ok(None) };
    if get(service, &org).await?.0.status.is_closed() {
        return Ok(None);
    }
    let key = Key::unbounded(clock::new_id(), "recovered", clock::now());
    Ok(Some((owner, identity::add_key(service, Principal::new(org, owner), key, None).await?)))
}

/// Registers the user of a local service as the owner of its org.
pub async fn register_local_owner(service: &Service, registration: Registration) -> Result<Registered> {
    let org = OrgId::parse("org_id", &registration.org)?;
    // An owner who erased their org starts afresh.
    if get(service, &org).await.is_ok_and(|(org, _)| org.status.is_closed()) {
        while erase_some(service, &service.db, &org, None).await? {}
        change(service, &org, OrgChange::Create(Default::default())).await?;
    }
    identity::register_as(service, Some(Role::Owner), Sponsor::Admin, registration).await
}

async fn change_as(service: &Service, actor: Principal, change: OrgChange) -> Result<(Org, StorageUsage)> {
    let id = actor.org.clone();
    service.tenants.write(&id, ChangeOrg { actor, change }).await?;
    get(service, &id).await
}

struct ChangeOrg {
    actor: Principal,
    change: OrgChange,
}

impl Write for ChangeOrg {
    type Output = ();
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let is_new = matches!(self.change, OrgChange::Create(_)) && unit.create_org_if_missing().await?;
        let org = unit.org()?.clone();
        let (action, org) = match (self.change, org.status) {
            (OrgChange::Create(quotas), status) if is_new || status == OrgStatus::Erased => {
                let quotas = Quotas::default().changed(quotas);
                ("create_org", Org { status: OrgStatus::Active, quotas, created_at: unit.now, ..org })
            }
            (OrgChange::Erase, status) if status.is_closed() => return Ok(()),
            (_, status) if status.is_closed() => return Err(Code::BrokenRule.because(format!("this org is {status}"))),
            (OrgChange::Create(_), _) => return Err(Code::BrokenRule.at("org_id", "exists already")),
            (OrgChange::Limit(quotas), _) => ("limit_org", Org { quotas: org.quotas.changed(quotas), ..org }),
            (OrgChange::Suspend, _) => ("suspend_org", Org { status: OrgStatus::Suspended, ..org }),
            (OrgChange::Resume, _) => ("resume_org", Org { status: OrgStatus::Active, ..org }),
            (OrgChange::Erase, _) => {
                // The org's audit trail goes with it.
                tracing::info!(org = %org.id, by = %self.actor.agent, "erasing an org");
                outbound::set_opted_in(&unit.tx, false).await?;
                ("erase_org", Org { status: OrgStatus::Erasing, ..org })
            }
        };
        unit.audit(unit.entry(action, &self.actor));
        unit.save_org(org).await
    }
}

struct SetOrgSettings {
    caller: Principal,
    settings: OrgSettings,
}

impl Write for SetOrgSettings {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let old = unit.org()?.clone();
        let include_other_orgs = self.settings.include_other_orgs.unwrap_or(old.include_other_orgs);
        let use_llm = self.settings.use_llm.unwrap_or(old.use_llm);
        // Only what is stored from now on is refined.
        if use_llm && !old.use_llm {
            let head = tenants::change_head(&unit.tx, &old.id).await?;
            cg_sql::db::logs::advance(&unit.tx, Some(&old.id), LLM_FOLLOWER, head).await?;
        }
        unit.save_org(Org { include_other_orgs, use_llm, ..old }).await?;
        unit.audit(
            unit.entry("update_org", &self.caller)
                .with("include_other_orgs", include_other_orgs)
                .with("use_llm", use_llm),
        );
        Ok(())
    }
}
