//! The memory allocator on Linux. Loading and evicting indexes fragments glibc's heap, and is slower on it.

use std::{env, os::unix::process::CommandExt, process::Command};

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// Freed pages go back to the system after a second. The usual ten keep 100 MB more while indexes are being evicted.
// SAFETY: jemalloc declares this symbol as a pointer to a C string, and only reads it.
#[allow(unsafe_code)]
#[unsafe(export_name = "_rjem_malloc_conf")]
static DEFAULT_OPTIONS: &[u8; 20] = b"dirty_decay_ms:1000\0";

/// jemalloc reads further options from this variable, before `main`.
const OPTIONS: &str = "_RJEM_MALLOC_CONF";
const OPTIONS_UNDER_A_LIMIT: &str = "retain:false,narenas:2,background_thread:false";

/// jemalloc keeps the addresses of what it has freed, and they count against `ulimit -d` and `ulimit -v`. Under such a
/// limit, this process starts again and gives them back. As a default, that could exhaust a large heap's memory maps.
pub fn fit_to_limits() -> Result<()> {
    let is_limited = [Resource::Data, Resource::As].into_iter().any(|it| getrlimit(it).current.is_some());
    if !is_limited || env::var_os(OPTIONS).is_some() {
        return Ok(());
    }
    let mut again = Command::new(env::current_exe()?);
    Err(again.args(env::args_os().skip(1)).env(OPTIONS, OPTIONS_UNDER_A_LIMIT).exec()).context("cannot restart")
}
