//! Paths between two entities.

use cg_domain::{
    Result,
    caller::{Caller, Lens},
    ids::ClaimId,
    relate,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::read_options;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct RelateRequest {
    pub entity_a: String,
    pub entity_b: String,
    /// The most claims in a chain: 1 to 10; the default is 2.
    pub max_depth: Option<i64>,
    pub agent_id: Option<String>,
    pub scope: Option<String>,
    pub include_unscoped: Option<bool>,
    pub include_other_orgs: Option<bool>,
}

impl RelateRequest {
    pub fn read_options(&self, caller: &Caller) -> Result<Lens> {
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

impl From<relate::Path> for EntityPath {
    fn from(relate::Path { entities, claim_ids, statements }: relate::Path) -> Self {
        Self { entities, claim_ids, statements }
    }
}
