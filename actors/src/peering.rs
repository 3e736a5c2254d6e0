//! What federation needs of a node, and an org's part in it.

use std::sync::atomic::Ordering::Relaxed;

use cg_domain::{Result, access::Principal, caller::Caller, ids::OrgId, keys::KeyScope};
use cg_sql::{
    Db,
    federation::{outbound, peers},
};
use tokio::sync::Notify;

use crate::{
    Service,
    compute::Compute,
    signing::Keyring,
    tenant::{Committed, UnitOfWork, Write},
};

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
    /// The addresses of the peers that its published memories go to, or would.
    pub recipients: Vec<String>,
}

impl Service {
    pub fn parts(&self) -> NodeParts<'_> {
        NodeParts {
            db: &self.db,
            background_db: &self.background_db,
            compute: &self.compute,
            keyring: &self.folds.keyring,
            commits: &self.workers.stored.wake_publisher,
            node: self.workers.node,
        }
    }

    pub fn is_stopping(&self) -> bool {
        *self.hub.is_closed.borrow()
    }

    /// While there are none, recall does not search for their memories.
    pub fn set_has_peers(&self, has_peers: bool) {
        self.has_peers.store(has_peers, Relaxed);
    }

    pub fn set_relay(&self, relay: std::sync::Weak<dyn crate::PurchaseRelay>) {
        let _there_is_only_one = self.payments.relay.set(relay);
    }

    /// For a transaction that has not passed a tenant's actor.
    pub fn note_commit(&self, org: &OrgId, committed: Committed) {
        self.workers.stored.add(org, committed);
    }

    pub async fn own_participation(&self, caller: &Caller) -> Result<Participation> {
        caller.must_have(KeyScope::Read)?;
        self.participation(&caller.org.id).await
    }

    async fn participation(&self, org: &OrgId) -> Result<Participation> {
        let conn = self.db.tenant(org).await?;
        let mut peers = peers::list(&conn).await?;
        peers.retain(|peer| peer.send.orgs.is_empty() || peer.send.orgs.iter().any(|name| name == org.as_str()));
        let is_opted_in = !outbound::opted_in(&conn, Some(org)).await?.is_empty();
        Ok(Participation { is_opted_in, recipients: peers.into_iter().map(|peer| peer.url).collect() })
    }

    /// Opting out works while the org is suspended too.
    pub async fn opt_own_org(&self, caller: &Caller, is_in: bool) -> Result<Participation> {
        caller.key.must_have(KeyScope::Manage)?;
        if is_in {
            caller.must_have(KeyScope::Publish)?;
        }
        self.opt_as(caller.principal(), is_in).await
    }

    /// For the operator.
    pub async fn opt_org(&self, org: &OrgId, is_in: bool) -> Result<Participation> {
        self.opt_as(Principal::operator(org), is_in).await
    }

    async fn opt_as(&self, actor: Principal, is_in: bool) -> Result<Participation> {
        let org = actor.org.clone();
        self.tenants.write(&org, SetOptIn { actor, is_in }).await?;
        self.workers.stored.wake_publisher.notify_one();
        self.participation(&org).await
    }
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
