//! Fetches a large file, with a progress bar when standard error is a terminal.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

/// How long the server may stay silent.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default, Clone, Copy)]
pub struct DownloadOptions<'a> {
    /// Sent to the URL's host, and not to another that it redirects to.
    pub bearer: Option<&'a str>,
    /// The SHA-256 that the file must have, in hex.
    pub checksum: Option<&'a str>,
}

/// Blocks. `path` appears only once the whole file is there.
pub fn download(url: &str, path: &Path, options: DownloadOptions<'_>, progress: &ProgressBar) -> Result<()> {
    let folder = path.parent().context("a download needs a folder")?;
    let client = reqwest::blocking::Client::builder().timeout(STALL_TIMEOUT).build()?;
    let request = options.bearer.into_iter().fold(client.get(url), |request, token| request.bearer_auth(token));
    let reply = request.send()?.error_for_status()?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    progress.set_length(reply.content_length().unwrap_or(0));
    progress.set_position(0);
    std::io::copy(&mut progress.wrap_read(reply), &mut partial).with_context(|| format!("{url} broke off"))?;
    if let Some(checksum) = options.checksum {
        ensure!(hex::encode(digest_files([partial.path()])?) == checksum, "{url} does not match its checksum");
    }
    partial.as_file().sync_all()?;
    partial.persist(path)?;
    Ok(())
}

/// The SHA-256 of the files' bytes, one file after the other.
pub fn digest_files<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<Vec<u8>> {
    let mut digest = Sha256::new();
    for path in paths {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut reader = BufReader::with_capacity(1 << 20, file);
        while let read @ [_, ..] = reader.fill_buf()? {
            digest.update(read);
            let length = read.len();
            reader.consume(length);
        }
    }
    Ok(digest.finalize().to_vec())
}

pub fn progress_bar(label: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style).with_message(format!("Fetching {label}"))
}

pub use indicatif::ProgressBar as Progress;
