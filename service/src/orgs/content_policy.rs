//! The org's content policy.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{principal::Principal, sha256::Hash, time::Timestamp, yaml},
    identity::{caller::Caller, keys::KeyScope},
    orgs::content_policy::{ContentPolicy, Rules},
};
use cg_sql::{
    orgs::content_policies::{self, PolicyVersion},
    sessions::publications,
};

use crate::{Service, live};

const VERSIONS_MAX: i64 = 1_000;

#[derive(Debug)]
pub struct PolicyDocument {
    pub policy: ContentPolicy,
    pub yaml: String,
    /// `None` for the default.
    pub adopted_at: Option<Timestamp>,
}

/// The current policy, or the version with `hash`.
pub async fn get_content_policy(service: &Service, caller: &Caller, hash: Option<Hash>) -> Result<PolicyDocument> {
    caller.must_have(KeyScope::Read)?;
    let org = &caller.org;
    let standard = Rules::standard();
    let hash = hash.or(org.policy_hash).unwrap_or(standard.hash);
    match content_policies::get(&service.db.tenant(&org.id).await?, &org.id, hash).await? {
        Some(it) => Ok(PolicyDocument { policy: it.policy, yaml: it.source, adopted_at: Some(it.adopted_at) }),
        None if hash == standard.hash => Ok(PolicyDocument {
            policy: standard.policy.clone(),
            yaml: yaml::write(&standard.policy),
            adopted_at: None,
        }),
        None => Err(Error::not_found("policy")),
    }
}

/// Adopts a policy written in YAML. It applies to later writes, and withdraws the publications that it forbids.
pub async fn set_content_policy(service: &Service, caller: &Caller, source: String) -> Result<PolicyDocument> {
    caller.must_have(KeyScope::Manage)?;
    let yaml = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\0', "");
    let policy = service.compute.run(move || ContentPolicy::read(&source)).await??;
    if let Some(target) = &policy.publish.target {
        live::parse_webhook_url("publish.target", target, live::guards_webhooks(service))?;
    }
    let path_key = clock::random_bytes::<32>().into();
    let adopted_at = clock::now();
    let version = PolicyVersion { policy: policy.clone(), source: yaml.clone(), path_key, adopted_at };
    service.tenants.write(&caller.org.id, AdoptContentPolicy { by: caller.principal(), version }).await?;
    Ok(PolicyDocument { policy, yaml, adopted_at: Some(adopted_at) })
}

struct AdoptContentPolicy {
    by: Principal,
    version: PolicyVersion,
}

impl Write for AdoptContentPolicy {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let org = &self.by.org;
        let new = &self.version.policy;
        if content_policies::count(&unit.tx, org).await? >= VERSIONS_MAX
            && content_policies::get(&unit.tx, org, new.hash()).await?.is_none()
        {
            return Err(Code::BrokenRule.because(format!("an org may have {VERSIONS_MAX} versions of its policy")));
        }
        let hash = cg_sql::db::tenants::get(&unit.tx, org).await?.and_then(|org| org.policy_hash);
        let old = content_policies::get(&unit.tx, org, hash.unwrap_or(new.hash())).await?;
        let names = old.iter().flat_map(|old| &old.policy.publish.extra_names);
        let lost: Vec<_> = names.filter(|name| !new.publish.extra_names.contains(name)).map(String::as_str).collect();
        content_policies::adopt(&unit.tx, &self.version).await?;
        publications::withdraw_beyond(&unit.tx, &new.publish, &lost).await?;
        unit.audit(unit.entry("update_content_policy", &self.by).with("policy_hash", new.hash()));
        Ok(())
    }
}
