//! A claim's history, and overriding what supersedes it.

use cg_domain::{Result, core::ids::ClaimId, memories::facts::links::SupersessionOverride, recall::hits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Claim, id_or_empty};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct SupersessionRequest {
    /// The claim that replaces this one.
    #[schemars(description = "The claim that replaces it.")]
    pub by: String,
    /// Say instead that it does not, whether that was stated or worked out.
    #[schemars(description = "Say instead that both are true.")]
    pub undo: Option<bool>,
}

impl SupersessionRequest {
    pub fn into_override(self, older: ClaimId) -> Result<SupersessionOverride> {
        Ok(SupersessionOverride { older, newer: self.by.parse()?, supersedes: self.undo != Some(true) })
    }
}

/// One statement in a fact's history.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub claim: Claim,
    pub source_agent_name: String,
    /// The claim that directly replaced it, or empty while it holds.
    pub superseded_by: String,
    pub conflicts_with: Vec<ClaimId>,
}

impl From<hits::Hit> for Version {
    fn from(hits::Hit { claim, superseded_by, conflicts_with, .. }: hits::Hit) -> Self {
        Self {
            source_agent_name: claim.memory.author_name.clone(),
            claim: (&claim).into(),
            superseded_by: id_or_empty(superseded_by),
            conflicts_with,
        }
    }
}
