//! A version of a provider on the service. It never changes.

use std::collections::BTreeMap;

use super::{MANIFEST, binding::Binding, check, normal_path, provider::Provider};
use crate::{
    Code, Result,
    access::{Access, AccessAttributes, CurationStatus, access, policy::Policy},
    core::{
        ids::{AgentId, OrgId, WorkflowId},
        json, limits,
        principal::Principal,
        time::Timestamp,
    },
    orgs::content_policy::Rules,
    text,
};

pub const FILES_MAX: usize = 500;
pub const BYTES_MAX: usize = 5 << 20;
const NODES_MAX: usize = 1_000;
const FRAMES_MAX: usize = 10_000;
const PATH_BYTES_MAX: usize = 1_000;

#[derive(Debug, Clone)]
pub struct Workflow {
    pub id: WorkflowId,
    pub owner: Principal,
    pub provider: String,
    pub version: String,
    pub description: String,
    /// The digest of all its files.
    pub digest: String,
    pub policy: Policy,
    pub approvers: Vec<AgentId>,
    /// The bindings that its runs start with.
    pub bindings: Vec<Binding>,
    pub created_at: Timestamp,
}

impl Workflow {
    pub fn is_open_to(&self, reader: &Principal) -> bool {
        let owner = self.owner.clone();
        let policy = self.policy.clone();
        let curation = CurationStatus::Active;
        let access_attrs = AccessAttributes { owner, policy, curation, scope: Default::default(), buyers: Vec::new() };
        access(reader, &access_attrs, false) == Access::Readable
            || self.approvers_in(&reader.org).contains(&reader.agent)
    }

    /// If there are none, the operator approves. Approvers have no authority over another org's runs.
    pub fn approvers_in(&self, org: &OrgId) -> &[AgentId] {
        if *org == self.owner.org { &self.approvers } else { &[] }
    }
}

/// Loads a pushed provider, within the service's limits. A secret is refused, since masking would change a file's digest.
pub fn admit(files: BTreeMap<String, String>, rules: &Rules) -> Result<Provider> {
    limits::at_most_items("files", files.len(), FILES_MAX)?;
    let too_large = |what: String| Err(Code::TooLong.at("files", format!("may hold {what}")));
    if files.values().map(String::len).sum::<usize>() > BYTES_MAX {
        return too_large(format!("{BYTES_MAX} bytes"));
    }
    let mut normal = BTreeMap::new();
    for (given, content) in files {
        let path = normal_path(&given)
            .filter(|it| it.len() <= PATH_BYTES_MAX && !it.contains(char::is_control) && !normal.contains_key(it));
        let refusal = || {
            Code::InvalidValue.at(
                "files",
                format!(
                    "has a path that leaves the provider, is too long or comes twice: {}",
                    text::quote(&text::shorten(&given, 80))
                ),
            )
        };
        let path = path.ok_or_else(refusal)?;
        let masked = rules.masked(&content);
        if let Some(line) = content.lines().zip(masked.lines()).position(|(given, masked)| given != masked) {
            let problem =
                format!("has a secret in line {} of {}; remove it, or name a variable", line + 1, text::quote(&path));
            return Err(Code::InvalidValue.at("files", problem));
        }
        normal.insert(path, content);
    }
    let provider = Provider::load_within(&normal, MANIFEST, json::VALUES_MAX)?;
    if provider.graphs.iter().map(|it| it.nodes.len()).sum::<usize>() > NODES_MAX {
        return too_large(format!("{NODES_MAX} nodes"));
    }
    let calls = provider.calls();
    let mut frames = BTreeMap::<usize, usize>::new();
    for at in check::sorted(&calls).unwrap_or_default().into_iter().rev() {
        let count = calls.get(at).into_iter().flatten().filter_map(|callee| frames.get(callee)).sum::<usize>() + 1;
        if count > FRAMES_MAX {
            return too_large(format!("{FRAMES_MAX} frames, once all subgraph calls are unfolded"));
        }
        frames.insert(at, count);
    }
    Ok(provider)
}
