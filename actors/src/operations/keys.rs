//! An agent's further keys, and what a key may do.

use cg_domain::{
    Code, Result,
    access::Principal,
    agent::Caller,
    ids::KeyId,
    keys::{self, Key, KeyDigest, Power},
    limits,
    policy::{Policy, Visibility},
};
use cg_sql::{Conn, agents, instance, instance::SigningKey};

use crate::{
    Service, clock,
    tenant::{Unit, Write},
};

const KEYS_PER_AGENT_MAX: usize = 500;

impl Service {
    /// Returns the secret too, this once.
    pub async fn create_key(&self, caller: &Caller, name: &str, powers: Vec<Power>) -> Result<(Key, String)> {
        caller.must_have(Power::Manage)?;
        powers.iter().try_for_each(|power| caller.must_have(*power))?;
        let powers = Power::ALL.iter().copied().filter(|power| powers.contains(power)).collect();
        let key =
            Key { id: clock::new_id(), name: limits::name("name", name)?.into(), powers, created_at: clock::now() };
        let secret = Self::new_key();
        let write = CreateKey { owner: caller.principal(), key: key.clone(), digest: keys::digest(&secret) };
        self.tenants.write(&caller.agent.org, write).await.map(|()| (key, secret))
    }

    pub async fn keys(&self, caller: &Caller) -> Result<Vec<Key>> {
        cg_sql::keys::list(&self.db.tenant(&caller.agent.org).await?, caller.agent.id).await
    }

    /// Any key may revoke itself.
    pub async fn revoke_key(&self, caller: &Caller, id: KeyId) -> Result<()> {
        if id != caller.key.id {
            caller.must_have(Power::Manage)?;
        }
        self.tenants.write(&caller.agent.org, RevokeKey { owner: caller.principal(), id }).await
    }

    pub async fn signing_keys(&self) -> Result<Vec<SigningKey>> {
        instance::keys(&self.db.system().await?).await
    }
}

/// Refuses a policy that opens a memory to another org, unless the caller's key may publish.
pub(super) async fn check_reach(conn: &Conn, caller: &Caller, policy: &Policy) -> Result<()> {
    let org = &caller.agent.org;
    match caller.must_have(Power::Publish) {
        Err(refusal) if policy.visibility > Visibility::Org && agents::crosses_orgs(conn, org, policy).await? => {
            Err(refusal)
        }
        _ => Ok(()),
    }
}

struct CreateKey {
    owner: Principal,
    key: Key,
    digest: KeyDigest,
}

impl Write for CreateKey {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        if cg_sql::keys::list(&unit.tx, self.owner.agent).await?.len() >= KEYS_PER_AGENT_MAX {
            return Err(
                Code::BrokenRule.because(format!("an agent may have {KEYS_PER_AGENT_MAX} keys; revoke one first"))
            );
        }
        cg_sql::keys::insert(&unit.tx, self.owner.agent, &self.key, &self.digest).await?;
        unit.audit(unit.entry("create_key", &self.owner).with("key_id", self.key.id));
        Ok(())
    }
}

struct RevokeKey {
    owner: Principal,
    id: KeyId,
}

impl Write for RevokeKey {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        agents::lock(&unit.tx, self.owner.agent).await?;
        let (this, others): (Vec<_>, Vec<_>) =
            cg_sql::keys::list(&unit.tx, self.owner.agent).await?.into_iter().partition(|key| key.id == self.id);
        if this.is_empty() {
            return Err(KeyId::not_found());
        }
        if !others.iter().any(|key| key.powers.contains(&Power::Manage)) {
            return Err(Code::BrokenRule.because("this is the agent's last key that can make keys; make another first"));
        }
        cg_sql::keys::revoke(&unit.tx, self.owner.agent, self.id).await?;
        unit.audit(unit.entry("revoke_key", &self.owner).with("key_id", self.id));
        Ok(())
    }
}
