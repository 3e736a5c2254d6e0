//! Fetches a large file, with a progress bar when standard error is a terminal.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

/// How long the server may stay silent.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// Blocks. `path` appears only once the whole file is there.
pub fn download(url: &str, path: &Path, progress: &ProgressBar) -> Result<()> {
    let folder = path.parent().context("a download needs a folder")?;
    let client = reqwest::blocking::Client::builder().timeout(STALL_TIMEOUT).build()?;
    let reply = client.get(url).send()?.error_for_status()?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    progress.set_length(reply.content_length().unwrap_or(0));
    progress.set_position(0);
    std::io::copy(&mut progress.wrap_read(reply), &mut partial).with_context(|| format!("{url} broke off"))?;
    partial.as_file().sync_all()?;
    partial.persist(path)?;
    Ok(())
}

pub fn progress_bar(label: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style).with_message(format!("Fetching {label}"))
}

pub use indicatif::ProgressBar as Progress;
