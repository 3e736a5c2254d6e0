//! Keeps what was imported of a folder true to it: reads its files, follows renames, and archives what is gone.

use std::{
    collections::{BTreeMap, HashSet},
    io::ErrorKind,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Result, ensure};
use cg_documents::chats;
use cg_domain::access::scope::Scope;

use super::{Importer, renames::Renames, sender::Skip, source::Source, sources};
use crate::{cli::output::counted, wire::ImportedSource};

/// A file's size, and when it was changed.
type Stamp = Option<(u64, SystemTime)>;

pub struct Folder {
    /// As the user gave it.
    path: PathBuf,
    /// What its files' sources start with.
    prefix: String,
    /// Its files as they were when it was last read.
    stamps: BTreeMap<PathBuf, Stamp>,
    is_read: bool,
}

/// What a folder holds.
#[derive(Default)]
struct Listing {
    /// An export of chats is one entry, even if it is a folder.
    files: BTreeMap<PathBuf, Stamp>,
    folders: Vec<PathBuf>,
    errors: Vec<String>,
}

impl Listing {
    fn of(folder: &Path) -> Self {
        let mut listing = Self::default();
        let mut export = None::<PathBuf>;
        for entry in ignore::WalkBuilder::new(folder).require_git(false).build() {
            let entry = match entry {
                Ok(entry) if export.as_ref().is_some_and(|export| entry.path().starts_with(export)) => continue,
                Ok(entry) => entry,
                Err(error) => {
                    listing.errors.push(error.to_string());
                    continue;
                }
            };
            let stamp = entry.metadata().ok().and_then(|it| Some((it.len(), it.modified().ok()?)));
            match entry.file_type() {
                Some(kind) if kind.is_dir() && chats::is_export(entry.path()) => {
                    export = Some(entry.path().into());
                    listing.files.insert(entry.into_path(), stamp);
                }
                Some(kind) if kind.is_dir() => listing.folders.push(entry.into_path()),
                Some(kind) if kind.is_file() => drop(listing.files.insert(entry.into_path(), stamp)),
                // A link could lead out of the folder.
                _ => {}
            }
        }
        listing
    }

    /// The entries of its folders that are not listed.
    fn left_out(&self) -> Vec<PathBuf> {
        let folders = HashSet::<_>::from_iter(&self.folders);
        let entries = self.folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let mut paths = Vec::from_iter(
            entries.map(|it| it.path()).filter(|it| !self.files.contains_key(it) && !folders.contains(it)),
        );
        paths.sort();
        paths
    }
}

/// A file that is there but unreadable or ignored is not gone, and nor is one whose stored path is not its real one.
fn is_gone(document: &ImportedSource) -> bool {
    let is_exact = !document.source.contains("[REDACTED") && !document.source.contains(char::REPLACEMENT_CHARACTER);
    let is_missing = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
    is_exact && Path::new(&document.source).symlink_metadata().is_err_and(|error| is_missing(error.kind()))
}

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        let prefix = path.canonicalize()?.join("").display().to_string();
        Ok(Self { path: path.into(), prefix, stamps: BTreeMap::new(), is_read: false })
    }

    pub fn has_changed(&self) -> bool {
        Listing::of(&self.path).files != self.stamps
    }

    /// So that the next `sync` reads every file.
    pub fn forget_stamps(&mut self) {
        self.stamps.clear();
    }

    /// Reads the files that have changed since the last call.
    pub(super) fn sync(&mut self, importer: &mut Importer) -> Result<()> {
        let listing = Listing::of(&self.path);
        let before = std::mem::replace(&mut self.stamps, listing.files.clone());
        let name = self.path.display().to_string();
        listing.errors.iter().for_each(|error| importer.sender.fail(&name, 0, error));
        if !std::mem::replace(&mut self.is_read, true) {
            listing.left_out().iter().for_each(|path| importer.sender.skip(&path.display().to_string(), Skip::Hidden));
        }
        let scope = Scope::parse(importer.sender.scope())?;
        let mut documents = sources::all(importer.sender.client(), &self.prefix)?;
        documents.retain(|it| it.kind == "document" && it.scope == scope.as_str());
        let gone = Vec::from_iter(documents.extract_if(.., |it| is_gone(it)));
        // More likely a drive that is not mounted than a wish to archive everything.
        ensure!(
            gone.is_empty() || !listing.files.is_empty(),
            "{name} is empty, but {} imported from it, so nothing was changed. To remove that, run: cg forget --source {name}",
            counted(gone.len(), "document was", "documents were")
        );
        let mut renames = Renames::load(importer.sender.client(), &self.prefix, &scope, gone, documents)?;
        for (path, _) in listing.files.iter().filter(|(path, stamp)| before.get(*path) != Some(stamp)) {
            if chats::is_export(path) {
                importer.read_chats(path)?;
                continue;
            }
            match Source::open(path, importer.options.encoding) {
                Ok(source) => importer.read_file(path, source, Some(&mut renames))?,
                Err(error) => importer.sender.fail(&path.display().to_string(), 0, &error.to_string()),
            }
        }
        // A renamed file must arrive before what is left of the old ones is archived.
        importer.sender.flush()?;
        renames.into_unmatched().try_for_each(|it| importer.archive(it.source, it.memory_count as usize))
    }
}
