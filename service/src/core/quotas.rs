//! The storage quota, for writes that do not go through the tenant's actor.

use cg_domain::{
    Result,
    identity::caller::Caller,
    orgs::{Org, StorageUsage},
};
use cg_sql::db::tenants;

use crate::Service;

/// Takes no lock, so concurrent writes may together exceed the quota.
pub(crate) async fn must_be_within_quota(service: &Service, caller: &Caller, bytes: usize) -> Result<()> {
    let Org { id, quotas, .. } = &caller.org;
    let added = StorageUsage::of_memories(0, bytes.max(1));
    if !quotas.apply_to(added) {
        return Ok(());
    }
    quotas.must_allow(tenants::storage_usage(&service.db.tenant(id).await?, id).await?, added)
}
