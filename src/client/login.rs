//! The saved login.

use std::path::PathBuf;

use anyhow::Result;
use cg_config::paths;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::local::files;

/// `~/.contextgraph/config.json`. With no `server_url`, the key is for the local service.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SavedLogin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// Whether signing in with a password created the key. If so, logging out revokes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_signed_in: bool,
    /// The active session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    /// Where that session was started.
    pub session_folder: Option<std::path::PathBuf>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

impl SavedLogin {
    pub fn path() -> PathBuf {
        paths::client_dir().join("config.json")
    }

    pub fn load() -> Result<Self> {
        let saved: Self = files::read_json(&Self::path())?.unwrap_or_default();
        let set = |value: Option<String>| value.filter(|value| !value.is_empty());
        Ok(Self { server_url: set(saved.server_url), api_key: set(saved.api_key), ..saved })
    }

    pub fn save(&self) -> Result<()> {
        files::write_json(&Self::path(), self)
    }
}
