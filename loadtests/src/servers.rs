//! The commands of the servers that a run starts for itself.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

/// A command with an empty environment except `PATH`, so that it reaches only the run's own servers.
pub fn bare(program: &Path) -> Result<Command> {
    let is_name = program.components().count() == 1;
    let mut command = Command::new(if is_name { program.into() } else { std::path::absolute(program)? });
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    Ok(command)
}

pub fn installed_postgres() -> Result<PathBuf> {
    let output = Command::new("pg_config").arg("--bindir").output().context("no pg_config: give --postgres-bin")?;
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

/// Saves every second, so that after a kill it comes back with stale entries, a harder case than none.
pub fn valkey(program: &Path, address: SocketAddr) -> Result<Command> {
    let mut command = bare(program)?;
    command.args(["--bind", "127.0.0.1", "--port", &address.port().to_string(), "--save", "1 1"]);
    Ok(command)
}

pub fn meilisearch(program: &Path, address: SocketAddr) -> Result<Command> {
    let mut command = bare(program)?;
    command.args(["--no-analytics", "--http-addr", &address.to_string()]);
    Ok(command)
}
