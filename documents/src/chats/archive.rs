//! The JSON files of an export, whether it is a zip, a folder or a single file.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::cause;

/// The most JSON that is held at once: a day of a channel, a list of users, or one conversation.
pub const HELD_BYTES_MAX: u64 = 128 << 20;

pub struct Archive {
    /// Sorted paths inside the export, with `/` between their parts.
    pub names: Vec<String>,
    store: Store,
}

enum Store {
    Zip(ZipArchive<BufReader<File>>),
    Folder(PathBuf),
}

pub fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

impl Archive {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut archive = if path.is_dir() {
            Self { names: folder_names(path)?, store: Store::Folder(path.to_owned()) }
        } else if is_zip(path) {
            let zip = ZipArchive::new(BufReader::new(File::open(path)?))?;
            let names = zip.file_names().flatten().map(String::from).collect();
            Self { names, store: Store::Zip(zip) }
        } else {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Self { names: vec![name], store: Store::Folder(path.parent().unwrap_or(path).to_owned()) }
        };
        archive.names.retain(|name| name.to_lowercase().ends_with(".json"));
        archive.names.sort();
        Ok(archive)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.binary_search_by(|known| known.as_str().cmp(name)).is_ok()
    }

    pub fn file(&mut self, name: &str) -> Result<Box<dyn Read + '_>, String> {
        match &mut self.store {
            Store::Zip(zip) => {
                // A zip without the UTF-8 flag lists a name otherwise than it stores it.
                let listed = || zip.file_names().position(|listed| listed.is_ok_and(|listed| listed == name));
                let index = zip.index_for_name(name).or_else(listed).ok_or(ZipError::FileNotFound);
                Ok(Box::new(index.and_then(|index| zip.by_index(index)).map_err(cause::damaged)?))
            }
            Store::Folder(folder) => match File::open(folder.join(name)) {
                Ok(file) => Ok(Box::new(file)),
                Err(error) => Err(format!("it cannot be opened: {}", error.kind())),
            },
        }
    }

    /// Reads a file that holds a JSON array.
    pub fn array(&mut self, name: &str) -> Result<Vec<Value>, String> {
        let mut bytes = Vec::new();
        self.file(name)?.take(HELD_BYTES_MAX + 1).read_to_end(&mut bytes).map_err(cause::damaged)?;
        if bytes.len() as u64 > HELD_BYTES_MAX {
            return Err(format!("it is larger than {} MiB", HELD_BYTES_MAX >> 20));
        }
        serde_json::from_slice(&bytes).map_err(cause::damaged)
    }
}

/// The files in a folder and in the folders directly under it. Links are not followed.
fn folder_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_file() {
            names.push(name);
        } else if entry.file_type()?.is_dir() {
            for inner in entry.path().read_dir()? {
                let inner = inner?;
                if inner.file_type()?.is_file() {
                    names.push(format!("{name}/{}", inner.file_name().to_string_lossy()));
                }
            }
        }
    }
    Ok(names)
}
