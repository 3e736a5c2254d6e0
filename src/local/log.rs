//! The service's log, on standard error.

use std::io::{IsTerminal, stderr};

use anyhow::{Result, anyhow};
use cg_config::{LogFormat, Settings};
use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, prelude::*};

pub fn start(settings: &Settings) -> Result<()> {
    let level = settings.log_level.parse::<LevelFilter>();
    let level = level.map_err(|_| anyhow!("bad setting: `log_level` must be error, warn, info or debug"))?;
    // Libraries are capped at warnings, because lower levels hold SQL parameters. actix_http is off, because it logs
    // each malformed request.
    let targets = Targets::new().with_default(level.min(Level::WARN.into()));
    let targets = targets.with_target("cg", level).with_target("actix_http", LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
    let lines = match settings.log_format() {
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
