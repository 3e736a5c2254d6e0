//! Each org's content policy, compiled and cached.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Result,
    core::ids::OrgId,
    orgs::{Org, content_policy::Rules},
};
use cg_sql::orgs::content_policies;
use parking_lot::Mutex;

use crate::Service;

const CACHED_MAX: usize = 1_024;

/// Each org's compiled policy. Every request carries the current hash, so a replaced policy is never used.
#[derive(Default)]
pub struct PolicyCache(Mutex<HashMap<OrgId, Arc<Rules>>>);

pub(crate) async fn content_rules(service: &Service, org: &Org) -> Result<Arc<Rules>> {
    let Some(hash) = org.policy_hash else { return Ok(Rules::standard()) };
    if let Some(rules) = service.core.policies.0.lock().get(&org.id).filter(|rules| rules.hash == hash) {
        return Ok(Arc::clone(rules));
    }
    // The version is missing only if the org has been erased.
    let Some(version) = content_policies::get(&service.db.tenant(&org.id).await?, &org.id, hash).await? else {
        return Ok(Rules::standard());
    };
    let rules = Arc::new(service.compute.run(move || Rules::new(version.policy, &version.path_key)).await??);
    let mut compiled = service.core.policies.0.lock();
    if compiled.len() >= CACHED_MAX {
        compiled.clear();
    }
    compiled.insert(org.id.clone(), Arc::clone(&rules));
    Ok(rules)
}
