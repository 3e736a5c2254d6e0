//! Where things are kept when no setting says otherwise.

use std::path::PathBuf;

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

/// The folder for the CLI's own files.
pub fn client_dir() -> PathBuf {
    home().join(".contextgraph")
}

pub fn data_dir() -> PathBuf {
    // Postgres refuses to run as root, and the user that it runs as instead cannot enter root's home.
    if rustix::process::geteuid().is_root() { "/var/lib/contextgraph".into() } else { client_dir().join("data") }
}

pub fn model_cache_dir() -> PathBuf {
    let cache = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    cache.map_or_else(|| home().join(".cache"), PathBuf::from).join("contextgraph/models")
}
