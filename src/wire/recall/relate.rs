//! Paths between two entities.

use cg_domain::{
    Result,
    core::ids::ClaimId,
    identity::caller::{Caller, ReadOptions},
    recall::relate,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{OTHER_ORGS_DESCRIPTION, SCOPE_DESCRIPTION, read_options};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct RelateRequest {
    #[schemars(description = "A name.")]
    pub entity_a: String,
    #[schemars(description = "Another name.")]
    pub entity_b: String,
    /// The most claims in a chain: 1 to 10; the default is 2.
    #[schemars(description = "The most claims in a chain; the default is 2.")]
    pub max_depth: Option<i64>,
    #[schemars(skip)]
    pub agent_id: Option<String>,
    #[schemars(description = SCOPE_DESCRIPTION)]
    pub scope: Option<String>,
    #[schemars(skip)]
    pub include_unscoped: Option<bool>,
    #[schemars(description = OTHER_ORGS_DESCRIPTION)]
    pub include_other_orgs: Option<bool>,
}

impl RelateRequest {
    pub fn read_options(&self, caller: &Caller) -> Result<ReadOptions> {
        caller.must_be(self.agent_id.as_deref())?;
        read_options(self.scope.as_deref(), self.include_unscoped, self.include_other_orgs)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EntityPath {
    /// Names, from `entity_a` to `entity_b`.
    pub entities: Vec<String>,
    pub claim_ids: Vec<ClaimId>,
    pub statements: Vec<String>,
}

impl From<relate::ClaimChain> for EntityPath {
    fn from(relate::ClaimChain { entities, claim_ids, statements }: relate::ClaimChain) -> Self {
        Self { entities, claim_ids, statements }
    }
}
