//! An org's content policy.

use cg_domain::{core::sha256::Hash, orgs::content_policy::ContentPolicy};
use cg_service::orgs;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::Time;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PolicyParams {
    /// An earlier version's hash.
    #[param(value_type = Option<String>)]
    pub hash: Option<Hash>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PolicyVersion {
    pub policy_hash: Hash,
    /// With the defaults filled in, as it is hashed.
    pub policy: ContentPolicy,
    /// As it was written.
    pub yaml: String,
    /// Null for the default.
    pub adopted_at: Option<Time>,
}

impl From<orgs::PolicyDocument> for PolicyVersion {
    fn from(orgs::PolicyDocument { policy, yaml, adopted_at }: orgs::PolicyDocument) -> Self {
        Self { policy_hash: policy.hash(), policy, yaml, adopted_at: adopted_at.map(Time) }
    }
}
