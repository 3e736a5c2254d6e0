//! Small files that only their owner may read, written whole or not at all.

use std::{
    fs::{self, DirBuilder, File},
    io::{ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Serialize, de::DeserializeOwned};

pub fn create_private_dir(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .with_context(|| format!("cannot create {}", path.display()))
}

/// Opens for appending, and creates the file if need be.
pub fn open_private(path: &Path) -> Result<File> {
    File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .with_context(|| format!("cannot open {}", path.display()))
}

pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, File::sync_all)
}

/// Skips fsync, for hooks that have a deadline. A power cut may lose the file.
pub fn write_unsynced(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, |_| Ok(()))
}

fn write(path: &Path, bytes: &[u8], sync: fn(&File) -> std::io::Result<()>) -> Result<()> {
    let folder = path.parent().context("a file needs a folder")?;
    create_private_dir(folder)?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        sync(file.as_file())?;
        anyhow::Ok(file.persist(path)?)
    };
    write().map(drop).with_context(|| format!("cannot write {}", path.display()))
}

/// A private temporary file in the folder of `path`, for `persist` to move there once it is complete.
pub fn temp_file_for(path: &Path) -> Result<tempfile::NamedTempFile> {
    // Moving a file there would replace a device or a pipe.
    ensure!(!path.exists() || path.is_file(), "{} is not a plain file", path.display());
    let folder = std::path::absolute(path)?.parent().context("a file needs a folder")?.to_owned();
    tempfile::Builder::new()
        .prefix(".cg-")
        .tempfile_in(folder)
        .map_err(|error| anyhow!("cannot write {}: {}", path.display(), error.kind()))
}

pub fn persist(draft: tempfile::NamedTempFile, path: &Path) -> Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_private(path, format!("{}\n", serde_json::to_string_pretty(value)?).as_bytes())
}

/// `None` when there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| serde_json::from_str(cg_domain::text::trim(&text));
    read_text(path)?.map(parse).transpose().with_context(|| format!("cannot read {}", path.display()))
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Empty if the folder cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Deletes all but the `count` last written of the folder's files that have an extension.
pub fn keep_newest(folder: &Path, count: usize) {
    let mut paths = Vec::from_iter(entries(folder).filter(|path| path.extension().is_some()));
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|it| it.modified()).ok()));
    paths.iter().skip(count).for_each(|path| drop(fs::remove_file(path)));
}

/// The line of a log that most likely says why its program stopped.
pub fn last_error_line(log: &str) -> &str {
    let mut lines = log.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    let complaint = lines.clone().find(|line| ["FATAL", "PANIC", "error:"].iter().any(|mark| line.contains(mark)));
    complaint.or_else(|| lines.next()).unwrap_or("it left no message")
}
