//! What the federation crate needs from the service, and an org's opt-in to federation.

use cg_actors::{
    compute::Compute,
    signing::Keyring,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::{ids::OrgId, principal::Principal},
    identity::{caller::Caller, keys::KeyScope},
};
use cg_sql::{
    Db,
    federation::{outbound, peers},
};
use tokio::sync::Notify;

use crate::Service;

pub use cg_actors::commits::Committed;

/// The shared resources that the federation crate may use.
pub struct NodeParts<'a> {
    /// For requests.
    pub db: &'a Db,
    /// For workers.
    pub background_db: &'a Db,
    pub compute: &'a Compute,
    pub keyring: &'a Keyring,
    /// Wakes one waiter when a change log has grown, or an org has opted in or out.
    pub commits: &'a Notify,
    /// Names this process in a lease.
    pub node: uuid::Uuid,
}

pub struct Participation {
    pub is_opted_in: bool,
    /// The URLs of the peers that get the org's published memories, or would if it opted in.
    pub recipients: Vec<String>,
}

pub fn parts(service: &Service) -> NodeParts<'_> {
    NodeParts {
        db: &service.db,
        background_db: &service.background_db,
        compute: &service.compute,
        keyring: &service.keyring,
        commits: &service.commits.wake_publisher,
        node: service.scheduler.node_id,
    }
}

/// Wakes the workers after a transaction that did not go through the tenant's actor.
pub fn note_commit(service: &Service, org: &OrgId, committed: Committed) {
    service.commits.add(org, committed);
}

/// Works while the org is suspended, as opting out does.
pub async fn own_participation(service: &Service, caller: &Caller) -> Result<Participation> {
    caller.key.must_have(KeyScope::Read)?;
    participation(service, &caller.org.id).await
}

/// Opts the caller's org in or out. Opting out also works while the org is suspended.
pub async fn set_own_participation(service: &Service, caller: &Caller, is_in: bool) -> Result<Participation> {
    caller.key.must_have(KeyScope::Manage)?;
    if is_in {
        caller.must_have(KeyScope::Publish)?;
    }
    opt_as(service, caller.principal(), is_in).await
}

/// Opts an org in or out. For the operator.
pub async fn set_participation(service: &Service, org: &OrgId, is_in: bool) -> Result<Participation> {
    opt_as(service, Principal::operator(org), is_in).await
}

async fn participation(service: &Service, org: &OrgId) -> Result<Participation> {
    let conn = service.db.tenant(org).await?;
    let mut peers = peers::list(&conn).await?;
    peers.retain(|peer| peer.send.orgs.is_empty() || peer.send.orgs.iter().any(|name| name == org.as_str()));
    let is_opted_in = !outbound::opted_in(&conn, Some(org)).await?.is_empty();
    Ok(Participation { is_opted_in, recipients: peers.into_iter().map(|peer| peer.url).collect() })
}

async fn opt_as(service: &Service, actor: Principal, is_in: bool) -> Result<Participation> {
    let org = actor.org.clone();
    service.tenants.write(&org, SetOptIn { actor, is_in }).await?;
    service.commits.wake_publisher.notify_one();
    participation(service, &org).await
}

struct SetOptIn {
    actor: Principal,
    is_in: bool,
}

impl Write for SetOptIn {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        unit.org()?;
        if outbound::set_opted_in(&unit.tx, self.is_in).await? {
            unit.audit(unit.entry(if self.is_in { "federation_opt_in" } else { "federation_opt_out" }, &self.actor));
        }
        Ok(())
    }
}
