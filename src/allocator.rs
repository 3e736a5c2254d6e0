//! The memory allocator on Linux. Loading and evicting indexes fragments glibc's heap, and is three times slower on it.

use std::{env, os::unix::process::CommandExt, process::Command};

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// jemalloc reads its options from here, before `main`.
const OPTIONS: &str = "_RJEM_MALLOC_CONF";

/// jemalloc keeps the addresses of what it has freed, and they count against `ulimit -d` and `ulimit -v`. Under such a
/// limit, this process starts again and gives them back. As a default, that could exhaust a large heap's memory maps.
pub fn fit_to_limits() -> Result<()> {
    let is_limited = [Resource::Data, Resource::As].into_iter().any(|it| getrlimit(it).current.is_some());
    if !is_limited || env::var_os(OPTIONS).is_some() {
        return Ok(());
    }
    let mut again = Command::new(env::current_exe()?);
    Err(again.args(env::args_os().skip(1)).env(OPTIONS, "retain:false,narenas:2").exec()).context("cannot restart")
}
