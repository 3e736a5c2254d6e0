//! Making, rotating and revoking API keys. A key reads as its agent, so only an owner can make one for another agent.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    access::policy::{Policy, Visibility},
    core::{
        ids::{AgentId, KeyId},
        limits::{self, KEY_OVERLAP_SECONDS_MAX, KEYS_PER_AGENT_MAX},
        principal::Principal,
        sha256,
        time::Timestamp,
    },
    identity::{
        agent::AgentStatus,
        caller::Caller,
        keys::{self, Key, KeyDigest, KeyScope, NewKeyParams},
    },
    orgs::audit::AuditEntry,
};
use cg_sql::{
    Conn,
    identity::{agents, people},
};
use chrono::TimeDelta;

use super::{agents::DEFAULT_GRANTED_SCOPES, authenticate};
use crate::Service;

const OVERLAP_SECONDS: i64 = 86_400;

#[derive(Debug)]
pub struct NewKey {
    pub key: Key,
    /// Shown once. Only its digest is stored.
    pub secret: String,
}

pub async fn create_key(service: &Service, caller: &Caller, params: NewKeyParams) -> Result<NewKey> {
    must_make_keys(caller)?;
    let params = NewKeyParams { user: caller.users.owner_of_new(params.user)?, ..params };
    let key = caller.key.make(params, KeyScope::EVERYDAY, clock::new_id(), clock::now())?;
    add_key(service, caller.principal(), key, None).await
}

/// Replaces a key with one like it. The old key keeps working during the overlap. With no `expires_at`, the new key
/// expires when the old one would have.
pub async fn rotate_key(
    service: &Service,
    caller: &Caller,
    id: KeyId,
    overlap_seconds: Option<i64>,
    expires_at: Option<Timestamp>,
) -> Result<NewKey> {
    must_make_keys(caller)?;
    let overlap =
        limits::within("overlap_seconds", overlap_seconds.unwrap_or(OVERLAP_SECONDS), 0..=KEY_OVERLAP_SECONDS_MAX)?;
    let old = list_keys(service, caller, None).await?.into_iter().find(|key| key.id == id);
    let now = clock::now();
    let Key { name, scopes, makes_keys, user, expires_at: old_end, is_grant, .. } = old.ok_or_else(KeyId::not_found)?;
    if is_grant {
        return Err(Code::BrokenRule.because("a connected app renews its own tokens; revoke it and connect it again"));
    }
    let expires_at = expires_at.or(old_end);
    if expires_at.is_some_and(|end| end <= now) {
        return Err(Code::BrokenRule.because("this key has expired; say when its successor is to expire"));
    }
    if expires_at.is_none() && caller.key.max_child_expiry().is_some() {
        return Err(Code::Forbidden.because("this key may not rotate one that outlasts it"));
    }
    let scopes = Some(KeyScope::common(&scopes, caller.agent.role.map_or(KeyScope::ALL, |role| role.scopes())));
    let key =
        caller.key.make(NewKeyParams { name, scopes, makes_keys, user, expires_at }, &[], clock::new_id(), now)?;
    add_key(service, caller.principal(), key, Some((id, now + TimeDelta::seconds(overlap)))).await
}

/// Gives a locked-out agent a new first key. For an owner, whose export already holds the agent's private memories.
pub async fn issue_key(
    service: &Service,
    caller: &Caller,
    agent: AgentId,
    scopes: Option<Vec<KeyScope>>,
) -> Result<NewKey> {
    caller.must_be_active().and_then(|()| caller.must_be_owner())?;
    must_make_keys(caller)?;
    let params = NewKeyParams { name: "recovery".into(), scopes, makes_keys: true, ..NewKeyParams::default() };
    let key = caller.key.make(params, DEFAULT_GRANTED_SCOPES, clock::new_id(), clock::now())?;
    let secret = authenticate::new_key();
    let write = IssueKey { owner: caller.principal(), agent, key: key.clone(), digest: sha256::digest(&secret) };
    service.tenants.write(&caller.org.id, write).await.map(|()| NewKey { key, secret })
}

/// The caller's own keys, or with `manage` another agent's.
pub async fn list_keys(service: &Service, caller: &Caller, of: Option<AgentId>) -> Result<Vec<Key>> {
    let agent = of.unwrap_or(caller.agent.id);
    if agent != caller.agent.id {
        // Allowed while the org is suspended, as revoking is.
        caller.key.must_have(KeyScope::Manage)?;
    }
    service.usage.save(&service.db).await?;
    let conn = service.db.tenant(&caller.org.id).await?;
    cg_sql::identity::keys::list(&conn, agents::get(&conn, &caller.org.id, agent).await?.id).await
}

/// Any key may revoke itself, which is also how a person signs out.
pub async fn revoke_key(service: &Service, caller: &Caller, id: KeyId) -> Result<()> {
    service.tenants.write(&caller.org.id, RevokeKey { caller: caller.clone(), id }).await
}

pub(crate) async fn add_key(
    service: &Service,
    owner: Principal,
    key: Key,
    replaces: Option<(KeyId, Timestamp)>,
) -> Result<NewKey> {
    let secret = authenticate::new_key();
    let org = owner.org.clone();
    let write = AddKey { owner, key: key.clone(), digest: sha256::digest(&secret), replaces };
    service.tenants.write(&org, write).await.map(|()| NewKey { key, secret })
}

/// Refuses a key that may not make keys. A leaked key could otherwise make a successor that outlives its revocation.
pub(super) fn must_make_keys(caller: &Caller) -> Result<()> {
    if caller.key.makes_keys {
        return Ok(());
    }
    Err(Code::Forbidden
        .because("this key may not make or change its agent's keys; use the agent's first key, or sign in"))
}

/// Refuses a policy that opens a memory to another org, unless the caller's key may publish and it is no user's.
pub(crate) async fn check_may_publish(conn: &Conn, caller: &Caller, policy: &Policy) -> Result<()> {
    let permission = match caller.users.id() {
        Some(_) => Err(Code::BrokenRule.at("visibility", "must keep a user's memory within its org")),
        None => caller.must_have(KeyScope::Publish),
    };
    match permission {
        Err(refusal)
            if policy.visibility > Visibility::Org && agents::crosses_orgs(conn, &caller.org.id, policy).await? =>
        {
            Err(refusal)
        }
        _ => Ok(()),
    }
}

struct AddKey {
    owner: Principal,
    key: Key,
    digest: KeyDigest,
    /// A key that is to expire, and when.
    replaces: Option<(KeyId, Timestamp)>,
}

impl Write for AddKey {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        must_have_room(&cg_sql::identity::keys::list(&unit.tx, self.owner.agent).await?)?;
        cg_sql::identity::keys::insert(&unit.tx, self.owner.agent, &self.key, Some(&self.digest)).await?;
        let mut entry = unit.entry("create_key", &self.owner);
        if let Some((old, end)) = self.replaces {
            cg_sql::identity::keys::expire(&unit.tx, old, end).await?;
            entry = unit.entry("rotate_key", &self.owner).with("replaces", old);
        }
        unit.audit(entry.with("key_id", self.key.id));
        Ok(())
    }
}

pub(super) fn must_have_room(held: &[Key]) -> Result<()> {
    if held.len() >= KEYS_PER_AGENT_MAX {
        return Err(Code::BrokenRule.because(format!("an agent may have {KEYS_PER_AGENT_MAX} keys; revoke one first")));
    }
    Ok(())
}

struct IssueKey {
    owner: Principal,
    agent: AgentId,
    key: Key,
    digest: KeyDigest,
}

impl Write for IssueKey {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let agent = agents::get(&unit.tx, &self.owner.org, self.agent).await?;
        if agent.role.is_some() {
            return Err(
                Code::Forbidden.because("nobody may make a person's key; the operator can reset their password")
            );
        }
        if agent.status == AgentStatus::Deleted {
            return Err(Code::BrokenRule.because("this agent has been deleted for good"));
        }
        let held = cg_sql::identity::keys::list(&unit.tx, agent.id).await?;
        if !keys::is_locked_out(&held, unit.now) {
            return Err(
                Code::BrokenRule.because("this agent has a key that makes keys; if that is lost, revoke it first")
            );
        }
        must_have_room(&held)?;
        cg_sql::identity::keys::insert(&unit.tx, agent.id, &self.key, Some(&self.digest)).await?;
        let entry = unit.entry("issue_key", &self.owner).with("key_id", self.key.id);
        unit.audit(AuditEntry { target: Some(agent.id), ..entry });
        Ok(())
    }
}

struct RevokeKey {
    caller: Caller,
    id: KeyId,
}

impl Write for RevokeKey {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self { caller, id } = self;
        let (holder, key) = cg_sql::identity::keys::get(&unit.tx, *id).await?;
        if holder != caller.agent.id {
            // Allowed while the org is suspended too, so that a leak can always be stopped.
            caller.key.must_have(KeyScope::Manage)?;
            if agents::get(&unit.tx, &caller.org.id, holder).await?.role
                == Some(cg_domain::identity::people::Role::Owner)
            {
                caller.must_be_owner()?;
            }
        } else if *id != caller.key.id || (caller.token_signer.is_some() && !key.is_login) {
            // A token with fewer scopes must not end a key that has more.
            must_make_keys(caller)?;
        }
        if holder == caller.agent.id
            && people::of_agent(&unit.tx, &caller.org.id, holder).await?.is_none()
            && key.is_last_maker(&cg_sql::identity::keys::list(&unit.tx, holder).await?, unit.now)
        {
            return Err(Code::BrokenRule
                .because("this is the agent's last key that can make keys, or the longest-lived; rotate it instead"));
        }
        cg_sql::identity::keys::revoke(&unit.tx, *id).await?;
        if !key.is_login {
            unit.audit(AuditEntry {
                target: Some(holder),
                ..unit.entry("revoke_key", &caller.principal()).with("key_id", id)
            });
        }
        Ok(())
    }
}
