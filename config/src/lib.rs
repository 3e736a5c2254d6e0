//! Typed settings: `default.toml`, then the file that `CG_CONFIG` names, then `CG_` variables.

mod names;
pub mod paths;

use std::{collections::HashSet, num::NonZero, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use config::{Config, Environment, File, FileFormat};
pub use names::unknown_variables;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

pub const DEFAULTS: &str = include_str!("../default.toml");
const HUGGING_FACE: &str = "https://huggingface.co";
const SECRET_CHARS_MIN: usize = 24;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// How the states of a text's tokens become its vector.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Mean,
    /// The first token's state.
    Cls,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Settings {
    host: Option<String>,
    pub port: u16,
    pub public_base_url: Option<String>,
    pub admin_key: Option<SecretString>,
    pub metrics_key: Option<SecretString>,
    pub tls_cert_file: Option<PathBuf>,
    pub tls_key_file: Option<PathBuf>,
    pub tls_ca_file: Option<PathBuf>,
    pub trusted_proxies: usize,
    drain_seconds: Option<u16>,
    pub database_url: Option<SecretString>,
    pub redis_url: Option<SecretString>,
    pub secret_key: Option<SecretString>,
    #[serde(default = "paths::data_dir")]
    pub data_dir: PathBuf,
    pub postgres_bin: Option<PathBuf>,
    pub postgres_download_url: String,
    pub database_connections: usize,
    pub embedding_model: String,
    pub embedding_pooling: Option<Pooling>,
    pub embedding_query_prefix: Option<String>,
    pub embedding_passage_prefix: Option<String>,
    pub embedding_url: Option<String>,
    pub embedding_key: Option<SecretString>,
    pub meili_url: Option<String>,
    pub meili_key: Option<SecretString>,
    pub model_hub_url: String,
    pub model_hub_token: Option<SecretString>,
    #[serde(default = "paths::model_cache_dir")]
    pub model_cache_dir: PathBuf,
    pub view_memory_mb: usize,
    pub rate_limit_per_minute: NonZero<u32>,
    pub write_queue_max: NonZero<u16>,
    pub pack_retention_days: NonZero<u16>,
    pub read_audit_days: NonZero<u16>,
    pub session_retention_days: Option<NonZero<u16>>,
    pub claim_staleness_threshold_days: u16,
    pub trust_promotion_min_attestations: NonZero<u8>,
    pub trust_promotion_min_age_days: u16,
    pub claim_expiry_sweep_seconds: NonZero<u16>,
    pub idle_suspension_days: Option<NonZero<u16>>,
    pub webhook_timeout_seconds: NonZero<u8>,
    pub delivery_max_attempts: NonZero<u8>,
    pub payment_currency: String,
    pub chain_rpc_url: Option<SecretString>,
    pub x402_facilitator_url: Option<String>,
    pub x402_facilitator_key_id: Option<String>,
    pub x402_facilitator_key: Option<SecretString>,
    pub x402_asset: Option<String>,
    pub x402_asset_version: Option<String>,
    pub identity_registry: Option<String>,
    pub llm_base_url: Option<String>,
    pub llm_model: Option<String>,
    pub llm_api_key: Option<SecretString>,
    pub llm_timeout_seconds: NonZero<u8>,
    pub evolution_seconds: u32,
    pub converge_similarity: f32,
    pub converge_pair_similarity: f32,
    pub promote_uses: u16,
    pub promote_age_hours: u16,
    pub distil_uses: u16,
    pub procedure_uses: u16,
    pub procedure_age_hours: u16,
    pub dream_min_items: u16,
    pub dream_pause_hours: u16,
    pub log_level: String,
    log_format: Option<LogFormat>,
}

impl Settings {
    pub fn load() -> Result<Self> {
        // `Environment` would panic on any variable that is not Unicode, even one without our prefix.
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::from_variables(variables.collect())
    }

    fn from_variables(variables: config::Map<String, String>) -> Result<Self> {
        let mut sources = Config::builder().add_source(File::from_str(DEFAULTS, FileFormat::Toml));
        if let Some(path) = variables.get("CG_CONFIG").filter(|path| !path.is_empty()) {
            let file = Config::builder().add_source(File::new(path, FileFormat::Toml)).build();
            // The rest of a parser's message quotes the line, which may hold a secret.
            let first_line =
                |error: config::ConfigError| error.to_string().lines().next().unwrap_or_default().to_owned();
            let file = file.map_err(|error| anyhow!("cannot read the settings file {path}: {}", first_line(error)))?;
            names::check_file(&file).with_context(|| format!("bad setting in {path}"))?;
            sources = sources.add_source(file);
        }
        let [hub_url, hub_token] =
            ["HF_ENDPOINT", "HF_TOKEN"].map(|name| variables.get(name).filter(|it| !it.is_empty()).cloned());
        let sources = sources.add_source(Environment::with_prefix("CG").ignore_empty(true).source(Some(variables)));
        let mut settings: Self = sources.build().and_then(Config::try_deserialize).context("bad setting")?;
        // Hugging Face's token is not for a hub that our own setting names.
        if settings.model_hub_url == HUGGING_FACE {
            settings.model_hub_url = hub_url.unwrap_or(settings.model_hub_url);
            settings.model_hub_token = settings.model_hub_token.or(hub_token.map(Into::into));
        }
        settings.data_dir = std::path::absolute(&settings.data_dir).context("bad setting `data_dir`")?;
        ensure!(settings.database_connections >= 4, "bad setting: `database_connections` must be at least 4");
        ensure!(
            settings.tls_cert_file.is_some() == settings.tls_key_file.is_some(),
            "bad setting: `tls_cert_file` and `tls_key_file` go together"
        );
        ensure!(
            [settings.converge_similarity, settings.converge_pair_similarity].iter().all(|it| (0.5..=1.0).contains(it)),
            "bad setting: `converge_similarity` and `converge_pair_similarity` must be 0.5 to 1"
        );
        Ok(settings)
    }

    /// Refuses guessable secrets. Only the server checks, since a client must send whatever secret the server has.
    pub fn check_secrets(&self) -> Result<()> {
        let all =
            [("admin_key", &self.admin_key), ("secret_key", &self.secret_key), ("metrics_key", &self.metrics_key)];
        for (name, secret) in all {
            ensure!(
                secret.as_ref().is_none_or(|secret| is_strong(secret.expose_secret())),
                "bad setting: `{name}` is too weak: it needs {SECRET_CHARS_MIN} or more varied characters and no spaces, as from `openssl rand -hex 32`"
            );
        }
        Ok(())
    }

    /// How long a stopping node goes on serving, so that a load balancer can notice that it is not ready.
    pub fn drain_seconds(&self) -> u16 {
        self.drain_seconds.unwrap_or(if self.mode() == Mode::Hosted && self.database_url.is_some() { 5 } else { 0 })
    }

    pub fn log_format(&self) -> LogFormat {
        self.log_format.unwrap_or(if self.mode() == Mode::Hosted { LogFormat::Json } else { LogFormat::Text })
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

/// Counts distinct three-byte sequences, to catch a short word that is repeated to make up the length.
fn is_strong(secret: &str) -> bool {
    let runs: HashSet<_> = secret.as_bytes().windows(3).collect();
    secret.len() >= SECRET_CHARS_MIN
        && runs.len() > SECRET_CHARS_MIN / 2
        && secret.bytes().all(|it| it.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/hosted.example.toml");

    fn load(variables: &[(&str, &str)]) -> Result<Settings> {
        Settings::from_variables(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
    }

    #[test]
    fn an_empty_admin_key_means_local_mode_on_loopback() {
        let settings = load(&[("CG_ADMIN_KEY", "")]).unwrap();
        assert_eq!(settings.mode(), Mode::Local);
        assert_eq!(settings.host(), "127.0.0.1");
    }

    #[test]
    fn an_admin_key_means_hosted_mode_on_all_interfaces() {
        let settings = load(&[("CG_ADMIN_KEY", "0123")]).unwrap();
        assert_eq!(settings.mode(), Mode::Hosted);
        assert_eq!(settings.host(), "0.0.0.0");
    }

    #[test]
    fn the_default_port_is_8420() {
        assert_eq!(load(&[]).unwrap().port, 8420);
    }

    #[test]
    fn the_file_overrides_the_defaults() {
        let settings = load(&[("CG_CONFIG", EXAMPLE_FILE)]).unwrap();
        assert_eq!(settings.view_memory_mb, 2048);
    }

    #[test]
    fn a_variable_overrides_only_its_own_setting_in_the_file() {
        let settings = load(&[("CG_CONFIG", EXAMPLE_FILE), ("CG_DATABASE_CONNECTIONS", "9")]).unwrap();
        assert_eq!(settings.database_connections, 9);
        assert_eq!(settings.view_memory_mb, 2048);
    }

    #[test]
    fn hugging_faces_variables_name_the_hub_and_its_token() {
        let settings = load(&[("HF_ENDPOINT", "https://mirror.example.com"), ("HF_TOKEN", "hf_1")]).unwrap();
        assert_eq!(settings.model_hub_url, "https://mirror.example.com");
        assert_eq!(settings.model_hub_token.unwrap().expose_secret(), "hf_1");
    }

    #[test]
    fn hugging_faces_token_is_not_used_for_another_hub() {
        let settings = load(&[("CG_MODEL_HUB_URL", "https://hub.example.com"), ("HF_TOKEN", "hf_1")]).unwrap();
        assert!(settings.model_hub_token.is_none());
    }

    #[test]
    fn a_random_secret_is_strong() {
        assert!(is_strong("9f86d081884c7d659a2feaa0"));
    }

    #[test]
    fn a_short_or_repetitive_secret_is_weak() {
        for secret in ["changeme".to_owned(), "changeme".repeat(5), "a".repeat(64)] {
            assert!(!is_strong(&secret), "{secret}");
        }
    }

    #[test]
    fn the_error_for_a_bad_value_names_its_setting() {
        for (variable, value, name) in [("CG_PORT", "80000", "port"), ("CG_WRITE_QUEUE_MAX", "0", "write_queue_max")] {
            let error = format!("{:#}", load(&[(variable, value)]).unwrap_err());
            assert!(error.contains(name), "{error}");
        }
    }
}
