//! Looking up whom a request's access lists name.

use std::collections::HashSet;

use cg_domain::{
    Result,
    caller::Caller,
    grantee::GranteeDirectory,
    ids::{AgentId, OrgId},
    keys::KeyScope,
    policy::PolicyChange,
};
use cg_sql::grants;

use crate::Service;

/// All that is needed to resolve `entries`, as far as someone of `org` may name them.
pub(super) async fn grantee_directory(
    service: &Service,
    org: &OrgId,
    entries: impl Iterator<Item = &str>,
) -> Result<GranteeDirectory> {
    let entries = HashSet::<_>::from_iter(entries);
    let mut directory = GranteeDirectory { orgs: vec![org.clone()], ..GranteeDirectory::default() };
    if entries.is_empty() {
        return Ok(directory);
    }
    let ids = Vec::from_iter(entries.iter().filter_map(|it| it.parse::<AgentId>().ok()));
    let system = service.db.system().await?;
    directory.agents = grants::agents(&system, &ids).await?;
    if directory.agents.len() < entries.len() {
        directory.orgs.extend(grants::orgs(&system, &Vec::from_iter(entries)).await?);
        drop(system);
        directory.team = grants::teammates(&service.db.tenant(org).await?, org).await?;
    }
    Ok(directory)
}

pub(crate) async fn grantee_directory_for(
    service: &Service,
    caller: &Caller,
    entries: impl Iterator<Item = &str>,
) -> Result<GranteeDirectory> {
    let suggests = caller.key.must_have(KeyScope::Read).is_ok();
    Ok(GranteeDirectory { suggests, ..grantee_directory(service, &caller.org.id, entries).await? })
}

/// `prefix` starts the field's name in errors.
pub(crate) async fn resolve_grantees(
    service: &Service,
    caller: &Caller,
    change: &mut PolicyChange,
    prefix: &str,
) -> Result<()> {
    grantee_directory_for(service, caller, change.grantees()).await?.resolve(change, prefix)
}
