//! An org's content policy: what is masked, how much of an event is kept, and what a session may publish.

pub mod event_types;
mod read;
mod rules;

use std::collections::BTreeMap;

pub use read::POLICY_BYTES_MAX;
pub use rules::Rules;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{core::sha256::Hash, named_enum};
use event_types::EventStatus;

/// Hashed and stored as JSON, under these names.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContentPolicy {
    pub redact: Redact,
    pub capture: Capture,
    pub publish: Publishing,
    /// A JSON Schema for the `data` of each of the org's own event types.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = Object)]
    pub event_types: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<ClaimRule>,
}

impl ContentPolicy {
    pub fn hash(&self) -> Hash {
        Hash::of_policy(self)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Redact {
    pub builtin: bool,
    pub patterns: Vec<Redaction>,
    /// Keys to leave out of metadata and data, at any depth.
    pub drop_fields: Vec<String>,
}

impl Default for Redact {
    fn default() -> Self {
        Self { builtin: true, patterns: Vec::new(), drop_fields: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Redaction {
    pub name: String,
    pub regex: String,
}

named_enum! {
    #[derive(Default)]
    Capture {
        #[default]
        Full = "full",
        Hashes = "hashes",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Publishing {
    pub level: PublishLevel,
    pub include_task: bool,
    /// Programs and frameworks that claims may name, beside the well-known ones.
    pub extra_names: Vec<String>,
    /// Where submissions are posted.
    pub target: Option<String>,
}

named_enum! {
    /// Each shows all that the one before does.
    #[derive(Default)]
    PublishLevel {
        #[default]
        None = "none",
        Commitment = "commitment",
        Claims = "claims",
        Full = "full",
    }
}

/// Gives a claim to a session whose events match these steps, in order.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimRule {
    pub claim_type: String,
    pub confidence: f64,
    pub sequence: Vec<RuleStep>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleStep {
    pub event_type: String,
    #[serde(default)]
    pub status: Option<EventStatus>,
    #[serde(default = "once")]
    pub min_count: usize,
}

fn once() -> usize {
    1
}
