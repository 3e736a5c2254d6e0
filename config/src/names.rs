//! Catches misspelled settings, which would otherwise leave a default in force unnoticed.

use anyhow::{Result, bail};
use config::{Config, Source};

use crate::DEFAULTS;

/// `CG_` variables that are valid but are not settings of the service.
const OTHERS: &[&str] = &[
    "config",
    "server_url",
    "agent_key",
    "agent_id",
    "workspace",
    "delta_token_budget",
    "mcp_tools",
    "wallet_key",
    "wallet_asset",
    "wallet_decimals",
];

fn settings() -> impl Iterator<Item = &'static str> + Clone {
    DEFAULTS.lines().filter_map(|line| Some(line.trim_start_matches("# ").split_once(" = ")?.0))
}

/// The known name most like `name`. `None` if `name` is itself known.
fn nearest(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let likeness =
        |other: &str| strsim::sorensen_dice(name, other) + 2.0 * strsim::normalized_damerau_levenshtein(name, other);
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|nearest| *nearest != name)
}

pub fn check_file(file: &Config) -> Result<()> {
    for name in file.collect()?.keys() {
        if let Some(nearest) = nearest(name, settings()) {
            bail!("there is no setting `{name}`; the nearest is `{nearest}`");
        }
    }
    Ok(())
}

/// A warning for each `CG_` variable of this process that nothing reads.
pub fn unknown_variables() -> Vec<String> {
    let mut warnings: Vec<_> = std::env::vars_os().filter_map(|(name, _)| warning(name.to_str()?)).collect();
    warnings.sort();
    warnings
}

fn warning(variable: &str) -> Option<String> {
    let nearest = nearest(&variable.strip_prefix("CG_")?.to_lowercase(), settings().chain(OTHERS.iter().copied()))?;
    Some(format!("{variable} is no setting, and has no effect; the nearest is CG_{}", nearest.to_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::warning;

    #[test]
    fn a_misspelled_variable_gets_the_nearest_name_suggested() {
        for (typed, meant) in
            [("CG_PROT", "CG_PORT"), ("CG_DB_URL", "_URL"), ("CG_RATE_LIMIT", "CG_RATE_LIMIT_PER_MINUTE")]
        {
            assert!(warning(typed).unwrap().ends_with(meant), "{typed}");
        }
    }

    #[test]
    fn a_known_or_unprefixed_variable_gets_no_warning() {
        assert_eq!(["CG_TLS_CA_FILE", "CG_AGENT_KEY", "CGO_ENABLED"].map(warning), [None, None, None]);
    }
}
