//! Looking up whom a request's access lists name.

use std::collections::HashSet;

use cg_domain::{
    Result,
    access::policy::PolicyChange,
    core::ids::{AgentId, OrgId},
    identity::{caller::Caller, grantees::GranteeDirectory, keys::KeyScope},
};
use cg_sql::identity::grantees;

use crate::Service;

/// Loads what is needed to resolve `entries`, limited to what a member of `org` may name.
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
    directory.agents = grantees::agents(&system, &ids).await?;
    if directory.agents.len() < entries.len() {
        directory.orgs.extend(grantees::orgs(&system, &Vec::from_iter(entries)).await?);
        drop(system);
        directory.team = grantees::teammates(&service.db.tenant(org).await?, org).await?;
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
