//! Whether the embedding model reads an org's languages.

use cg_service::recall;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LanguageCheck {
    /// How many of the latest memories were looked at, up to 100.
    pub sampled: usize,
    /// Those that are not in English, and that the embedding model cannot read.
    pub unreadable: usize,
    /// What to set. Empty if nothing needs to change.
    pub advice: String,
}

impl From<recall::LanguageCheck> for LanguageCheck {
    fn from(check: recall::LanguageCheck) -> Self {
        Self { sampled: check.sampled, unreadable: check.unreadable, advice: check.advice().unwrap_or_default() }
    }
}
