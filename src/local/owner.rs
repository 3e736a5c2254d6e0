//! A local service's owner, whose key lies in the data directory.

use anyhow::Result;
use cg_config::Mode;
use cg_domain::{
    Code,
    core::{ids::KeyId, time::Timestamp},
    identity::{agent::Registration, caller::Caller},
};
use cg_service::{
    Service,
    identity::{self, NewKey},
    orgs,
};

use super::data_dir::{DataDir, DataDirLock, Owner};

const OWNER_ORG: &str = "local";

/// Runs before the service takes requests, so that nobody else can create the owner's org.
pub async fn find_or_register(service: &Service, lock: &DataDirLock) -> Result<Owner> {
    if let Some(saved) = lock.dir.owner()? {
        match identity::authenticate(service, &saved.api_key).await {
            Ok(_) => return Ok(saved),
            // The database has changed. Keep the old keys, since only they can read the owner's private memories in the
            // old one.
            Err(error) if error.code == Code::Unauthenticated => {
                let kept = lock.dir.set_owner_aside(&saved)?;
                tracing::warn!("this database does not know the saved owner, whose keys are now in {}", kept.display());
            }
            Err(error) if error.code == Code::Suspended => return Ok(saved),
            Err(error) => return Err(error.into()),
        }
    } else if let Some((agent_id, key)) = orgs::recover_local_owner(service, OWNER_ORG).await? {
        tracing::warn!("owner.json was lost, so its owner has a new key; `cg keys list` shows the old one to revoke");
        let owner = Owner { admin_key: identity::new_key(), agent_id, api_key: key.secret };
        return lock.dir.save_owner(&owner).map(|()| owner);
    }
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten();
    let name = user.map_or_else(|| "owner".into(), |user| user.name);
    let registration = Registration { name, org: OWNER_ORG.into(), ..Default::default() };
    let registered = orgs::register_local_owner(service, registration).await?;
    let owner = Owner { admin_key: identity::new_key(), agent_id: registered.agent.id, api_key: registered.api_key };
    lock.dir.save_owner(&owner)?;
    Ok(owner)
}

/// Rotates a key. If it is the one in `owner.json`, the file gets the new key, or commands would stop working when the
/// overlap ends.
pub async fn rotate_key(
    service: &Service,
    caller: &Caller,
    id: KeyId,
    overlap_seconds: Option<i64>,
    expires_at: Option<Timestamp>,
) -> cg_domain::Result<NewKey> {
    let dir = DataDir::new(&service.settings.data_dir);
    let mut saved = (service.settings.mode() == Mode::Local).then(|| dir.owner().ok()).flatten().flatten();
    if let Some(owner) = &saved
        && !identity::authenticate(service, &owner.api_key).await.is_ok_and(|it| it.key.id == id)
    {
        saved = None;
    }
    let new = identity::rotate_key(service, caller, id, overlap_seconds, expires_at).await?;
    // The caller must get the new key even if the file cannot be written.
    if let Some(Err(error)) = saved.map(|owner| dir.save_owner(&Owner { api_key: new.secret.clone(), ..owner })) {
        tracing::error!("the owner's new key was not saved: {error:#}");
    }
    Ok(new)
}
