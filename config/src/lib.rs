//! Typed settings: `default.toml`, then the file that `CG_CONFIG` names, then `CG_` variables.

pub mod paths;

use std::{num::NonZero, path::PathBuf};

use anyhow::{Context, Result, ensure};
use config::{Config, Environment, File, FileFormat};
use secrecy::SecretString;
use serde::Deserialize;

pub const DEFAULTS: &str = include_str!("../default.toml");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One person's machine: loopback only.
    Local,
    Hosted,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Hosted => "hosted",
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Settings {
    host: Option<String>,
    pub port: u16,
    pub admin_key: Option<SecretString>,
    pub database_url: Option<SecretString>,
    pub redis_url: Option<SecretString>,
    pub secret_key: Option<SecretString>,
    #[serde(default = "paths::data_dir")]
    pub data_dir: PathBuf,
    pub postgres_bin: Option<PathBuf>,
    pub postgres_download_url: String,
    pub database_connections: usize,
    pub embedding_model: String,
    pub embedding_url: Option<String>,
    pub embedding_key: Option<SecretString>,
    pub meili_url: Option<String>,
    pub meili_key: Option<SecretString>,
    pub model_hub_url: String,
    #[serde(default = "paths::model_cache_dir")]
    pub model_cache_dir: PathBuf,
    pub view_memory_mb: usize,
    pub rate_limit_per_minute: NonZero<u32>,
    pub write_queue_max: NonZero<u16>,
    pub pack_retention_days: NonZero<u16>,
    pub session_retention_days: Option<NonZero<u16>>,
    pub claim_staleness_threshold_days: u16,
    pub payment_currency: String,
    pub log_level: String,
}

impl Settings {
    pub fn load() -> Result<Self> {
        // `Environment` would panic on a variable that is not Unicode, also on one that is none of ours.
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::from_variables(variables.collect())
    }

    fn from_variables(variables: config::Map<String, String>) -> Result<Self> {
        let mut sources = Config::builder().add_source(File::from_str(DEFAULTS, FileFormat::Toml));
        if let Some(path) = variables.get("CG_CONFIG").filter(|path| !path.is_empty()) {
            sources = sources.add_source(File::new(path, FileFormat::Toml));
        }
        let sources = sources.add_source(Environment::with_prefix("CG").ignore_empty(true).source(Some(variables)));
        let mut settings: Self = sources.build().and_then(Config::try_deserialize).context("bad setting")?;
        settings.data_dir = std::path::absolute(&settings.data_dir).context("bad setting `data_dir`")?;
        ensure!(settings.database_connections >= 4, "bad setting: `database_connections` must be at least 4");
        Ok(settings)
    }

    pub fn mode(&self) -> Mode {
        if self.admin_key.is_some() { Mode::Hosted } else { Mode::Local }
    }

    pub fn host(&self) -> &str {
        self.host.as_deref().unwrap_or(match self.mode() {
            Mode::Local => "127.0.0.1",
            Mode::Hosted => "0.0.0.0",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(variables: &[(&str, &str)]) -> Result<Settings> {
        Settings::from_variables(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
    }

    #[test]
    fn the_admin_key_decides_the_mode_and_the_address() {
        let local = load(&[("CG_ADMIN_KEY", "")]).unwrap();
        assert_eq!((local.mode(), local.host(), local.port), (Mode::Local, "127.0.0.1", 8420));
        let hosted = load(&[("CG_ADMIN_KEY", "0123")]).unwrap();
        assert_eq!((hosted.mode(), hosted.host()), (Mode::Hosted, "0.0.0.0"));
    }

    #[test]
    fn variables_beat_the_file_and_the_file_beats_the_defaults() {
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/hosted.example.toml");
        let settings = load(&[("CG_CONFIG", example), ("CG_DATABASE_CONNECTIONS", "9")]).unwrap();
        assert_eq!((settings.view_memory_mb, settings.database_connections), (2048, 9));
    }

    #[test]
    fn a_bad_value_is_named() {
        for (variable, value, name) in [("CG_PORT", "80000", "port"), ("CG_WRITE_QUEUE_MAX", "0", "write_queue_max")] {
            let error = format!("{:#}", load(&[(variable, value)]).unwrap_err());
            assert!(error.contains(name), "{error}");
        }
    }
}
