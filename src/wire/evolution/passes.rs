//! Compact and dream, and the scopes that they work on.

use std::collections::BTreeMap;

use cg_domain::{Result, access::scope::Scope, memories::attributes::Stage};
use cg_service::evolution::{EvolutionParams, ScopeCounts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{SCOPE_DESCRIPTION, Time};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ScopeSummary {
    /// Empty for what has none.
    pub scope: String,
    /// The items in just this scope, by stage.
    pub stages: BTreeMap<Stage, i64>,
    pub last_write: Time,
}

impl From<ScopeCounts> for ScopeSummary {
    fn from(ScopeCounts { scope, stages, last_write }: ScopeCounts) -> Self {
        Self { scope: scope.as_str().into(), stages: stages.into(), last_write: Time(last_write) }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct EvolutionRequest {
    /// This scope and those under it.
    #[schemars(description = SCOPE_DESCRIPTION)]
    pub scope: Option<String>,
    /// Give the same report, and write nothing.
    #[schemars(description = "Report, and change nothing.")]
    pub dry_run: Option<bool>,
    /// For dream: do not wait out the pause since the last one.
    #[schemars(description = "Do not wait out the pause since the last dream.")]
    pub force: Option<bool>,
}

impl EvolutionRequest {
    pub fn parse(self) -> Result<EvolutionParams> {
        let scope = Scope::parse_filter(&self.scope.unwrap_or_default())?;
        Ok(EvolutionParams { scope, dry_run: self.dry_run == Some(true), force: self.force == Some(true) })
    }
}
