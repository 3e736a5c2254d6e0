//! The org's content policy.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Code, Error, Result,
    access::Principal,
    caller::Caller,
    content::{ContentPolicy, Rules},
    ids::OrgId,
    keys::KeyScope,
    org::Org,
    session::chain::Hash,
    time::Timestamp,
    yaml,
};
use cg_sql::{
    policies::{self, PolicyVersion},
    sessions::publications,
};
use parking_lot::Mutex;

use crate::{
    Service, clock,
    live::webhook::guard,
    tenant::{UnitOfWork, Write},
};

const VERSIONS_MAX: i64 = 1_000;
const COMPILED_MAX: usize = 1_024;

/// Each org's policy as it was last used. A request brings the current hash, so none is used once it is replaced.
#[derive(Default)]
pub struct PolicyCache(Mutex<HashMap<OrgId, Arc<Rules>>>);

#[derive(Debug)]
pub struct PolicyDocument {
    pub policy: ContentPolicy,
    pub yaml: String,
    /// `None` for the default.
    pub adopted_at: Option<Timestamp>,
}

impl Service {
    pub(crate) async fn rules(&self, org: &Org) -> Result<Arc<Rules>> {
        let Some(hash) = org.policy_hash else { return Ok(Rules::standard()) };
        if let Some(rules) = self.compiled.0.lock().get(&org.id).filter(|rules| rules.hash == hash) {
            return Ok(Arc::clone(rules));
        }
        // It is gone only if the org has been erased.
        let Some(version) = policies::get(&self.db.tenant(&org.id).await?, &org.id, hash).await? else {
            return Ok(Rules::standard());
        };
        let rules = Arc::new(self.compute.run(move || Rules::new(version.policy, &version.path_key)).await??);
        let mut compiled = self.compiled.0.lock();
        if compiled.len() >= COMPILED_MAX {
            compiled.clear();
        }
        compiled.insert(org.id.clone(), Arc::clone(&rules));
        Ok(rules)
    }

    /// The current one, or else the version with this hash.
    pub async fn content_policy(&self, caller: &Caller, hash: Option<Hash>) -> Result<PolicyDocument> {
        caller.must_have(KeyScope::Read)?;
        let org = &caller.org;
        let standard = Rules::standard();
        let hash = hash.or(org.policy_hash).unwrap_or(standard.hash);
        match policies::get(&self.db.tenant(&org.id).await?, &org.id, hash).await? {
            Some(it) => Ok(PolicyDocument { policy: it.policy, yaml: it.source, adopted_at: Some(it.adopted_at) }),
            None if hash == standard.hash => Ok(PolicyDocument {
                policy: standard.policy.clone(),
                yaml: yaml::write(&standard.policy),
                adopted_at: None,
            }),
            None => Err(Error::not_found("policy")),
        }
    }

    /// It holds for what is written from now on. Publications that it would not allow are withdrawn.
    pub async fn set_content_policy(&self, caller: &Caller, source: String) -> Result<PolicyDocument> {
        caller.must_have(KeyScope::Manage)?;
        let yaml = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\0', "");
        let policy = self.compute.run(move || ContentPolicy::read(&source)).await??;
        if let Some(target) = &policy.publish.target {
            guard::parse_new("publish.target", target, self.guards_webhooks())?;
        }
        let path_key = clock::random_bytes::<32>().into();
        let adopted_at = clock::now();
        let version = PolicyVersion { policy: policy.clone(), source: yaml.clone(), path_key, adopted_at };
        self.tenants.write(&caller.org.id, AdoptPolicy { by: caller.principal(), version }).await?;
        Ok(PolicyDocument { policy, yaml, adopted_at: Some(adopted_at) })
    }
}

struct AdoptPolicy {
    by: Principal,
    version: PolicyVersion,
}

impl Write for AdoptPolicy {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let org = &self.by.org;
        let new = &self.version.policy;
        if policies::count(&unit.tx, org).await? >= VERSIONS_MAX
            && policies::get(&unit.tx, org, new.hash()).await?.is_none()
        {
            return Err(Code::BrokenRule.because(format!("an org may have {VERSIONS_MAX} versions of its policy")));
        }
        let hash = cg_sql::tenants::get(&unit.tx, org).await?.and_then(|org| org.policy_hash);
        let old = policies::get(&unit.tx, org, hash.unwrap_or(new.hash())).await?;
        let names = old.iter().flat_map(|old| &old.policy.publish.extra_names);
        let lost: Vec<_> = names.filter(|name| !new.publish.extra_names.contains(name)).map(String::as_str).collect();
        policies::adopt(&unit.tx, &self.version).await?;
        publications::withdraw_beyond(&unit.tx, &new.publish, &lost).await?;
        unit.audit(unit.entry("update_content_policy", &self.by).with("policy_hash", new.hash()));
        Ok(())
    }
}
