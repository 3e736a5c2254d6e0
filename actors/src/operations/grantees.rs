//! Looking up whom a request's access lists name, and closing the grants to an org that is gone.

use std::collections::HashSet;

use cg_domain::{
    Result,
    caller::Caller,
    grantee::GranteeDirectory,
    ids::{AgentId, OrgId},
    keys::KeyScope,
    policy::PolicyChange,
};
use cg_sql::{Db, grants, tenants};

use crate::Service;

impl Service {
    /// All that is needed to resolve `entries`, as far as someone of `org` may name them.
    pub(super) async fn directory(&self, org: &OrgId, entries: impl Iterator<Item = &str>) -> Result<GranteeDirectory> {
        let entries = HashSet::<_>::from_iter(entries);
        let mut directory = GranteeDirectory { orgs: vec![org.clone()], ..GranteeDirectory::default() };
        if entries.is_empty() {
            return Ok(directory);
        }
        let ids = Vec::from_iter(entries.iter().filter_map(|it| it.parse::<AgentId>().ok()));
        let system = self.db.system().await?;
        directory.agents = grants::agents(&system, &ids).await?;
        if directory.agents.len() < entries.len() {
            directory.orgs.extend(grants::orgs(&system, &Vec::from_iter(entries)).await?);
            drop(system);
            directory.team = grants::teammates(&self.db.tenant(org).await?, org).await?;
        }
        Ok(directory)
    }

    pub(super) async fn directory_for(
        &self,
        caller: &Caller,
        entries: impl Iterator<Item = &str>,
    ) -> Result<GranteeDirectory> {
        let suggests = caller.key.must_have(KeyScope::Read).is_ok();
        Ok(GranteeDirectory { suggests, ..self.directory(&caller.org.id, entries).await? })
    }

    /// `prefix` starts the field's name in errors.
    pub(super) async fn resolve_grantees(
        &self,
        caller: &Caller,
        change: &mut PolicyChange,
        prefix: &str,
    ) -> Result<()> {
        self.directory_for(caller, change.grantees()).await?.resolve(change, prefix)
    }
}

/// For an org that is being erased, whose name can then be given out again.
pub(super) async fn close_grants_to(db: &Db, erased: &OrgId) -> Result<()> {
    let sharing = grants::orgs_sharing_with(&db.tenant(erased).await?, erased).await?;
    let naming = grants::orgs_naming(&db.system().await?, erased).await?;
    for org in HashSet::<_>::from_iter(sharing.into_iter().chain(naming)) {
        let tx = db.begin(&org).await?;
        tenants::lock(&tx).await?;
        grants::close_absent(&tx).await?;
        tx.commit().await?;
    }
    Ok(())
}
