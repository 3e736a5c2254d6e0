//! `cg import`. Files are read one at a time and sent in batches, so RAM use does not grow with the input. The service
//! turns the records into memories.

mod commits;
pub mod converter;
mod file;
mod folder;
mod json;
mod prose;
mod records;
mod renames;
mod report;
mod sender;
mod source;
pub mod sources;
mod table;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use cg_domain::{
    core::ids::SessionId,
    imports::{DateOrder, Format},
    orgs::export::Grants,
};
use clap::Args;
use converter::Converter;
use encoding_rs::Encoding;
use folder::Folder;
pub use records::read_cases;
use sender::{BatchKey, BatchSender};
use serde_json::{Value, json};
use source::{Kind, Source};

use super::{
    connection::connect,
    options::{Access, PolicyArgs, named},
    orgs::export,
    output::{Output, counted, note},
};
use crate::{
    coding::project::Project,
    wire::{Flag, ImportRequest, RestoreParams},
};

/// Receives each record, or the reason why it is unreadable, with its line number.
pub type RecordSink<'a> = dyn FnMut(u64, Result<Value, String>) -> Result<()> + 'a;

/// The service splits a long text into pieces of at least this size, which bounds the memories that a record can yield.
const PIECE_BYTES_MIN: usize = 1_500;
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Import {
    /// Folders, files, a session's id, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The default goes by each file's name and each record's fields
    #[arg(long, ignore_case = true, value_parser = named(Format::ALL, Format::as_str))]
    format: Option<Format>,
    /// Where to put it, such as payments/api. In a project that has `cg init`, the default is its scope
    #[arg(long)]
    scope: Option<String>,
    /// May be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Also bring back what you have deleted
    #[arg(long)]
    restore_deleted: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The column or field that holds the text, if it is not content, text, memory or the like
    #[arg(long, value_name = "NAME")]
    content_field: Option<String>,
    /// How to read 01/02/2024
    #[arg(long, ignore_case = true, value_parser = named(DateOrder::ALL, DateOrder::as_str))]
    date_order: Option<DateOrder>,
    /// For the files that are not UTF-8 and have no byte order mark, such as windows-1252
    #[arg(long, value_parser = |name: &str| Encoding::for_label(name.as_bytes()).ok_or("there is no such encoding"))]
    encoding: Option<&'static Encoding>,
    /// Import the commit messages of the git repositories at these paths, and not their files
    #[arg(long, conflicts_with_all = ["format", "watch"])]
    commits: bool,
    /// Keep running, and import each folder's changes as they happen
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
    /// For a file that `cg export` made: on a hosted service, allow adding to an org that is there already
    #[arg(long)]
    merge: bool,
    /// For a file that `cg export` made: keep or close its grants to other orgs, if their names exist here
    #[arg(long, ignore_case = true, value_parser = named(Grants::ALL, Grants::as_str))]
    grants: Option<Grants>,
}

/// An import that is under way.
struct Importer<'a> {
    options: &'a Import,
    sender: BatchSender,
    converter: Converter,
}

impl Import {
    pub fn run(self, out: Output) -> Result<()> {
        for path in self.paths.iter().filter(|path| *path != "-" && !self.is_session(path)) {
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        }
        ensure!(!self.watch || self.paths.iter().all(|path| path.is_dir()), "--watch takes only folders");
        let Access { visibility, access_list, price } = self.policy.parse()?;
        let project = if self.scope.is_none() { Project::enrolled_scope()? } else { None };
        let settings = ImportRequest {
            scope: self.scope.clone().or(project.clone()),
            scope_is_default: Some(project.is_some()),
            tags: Some(self.tags.clone()),
            visibility,
            access_list,
            price,
            restore_deleted: Some(self.restore_deleted),
            dry_run: Some(self.dry_run),
            ..Default::default()
        };
        let sender = BatchSender::new(connect()?, settings)?;
        let mut importer = Importer { options: &self, sender, converter: Converter::default() };
        let mut folders = Vec::new();
        for path in &self.paths {
            let name = path.display().to_string();
            if self.is_session(path) {
                let batch_key = BatchKey { format: Format::Session, source: String::new(), date_order: None };
                importer.sender.add(&batch_key, (&name, 1), json!({ "session_id": name }), 1)?;
            } else if self.commits {
                commits::read(path, &mut importer.sender)?;
            } else if cg_documents::chats::is_export(path) {
                importer.read_chats(path)?;
            } else if path.is_dir() {
                folders.push_mut(Folder::new(path)?).sync(&mut importer)?;
            } else {
                let source = Source::open(path, self.encoding).with_context(|| format!("cannot read {name}"))?;
                if source.kind == Kind::Export {
                    return self.restore(&name, source, out);
                }
                importer.read_file(path, source, None)?;
            }
        }
        let totals = importer.sender.finish()?;
        out.report(&json!(totals), || self.describe(&totals))?;
        if let Some(scope) = project.filter(|_| totals.added + totals.moved > 0) {
            note(&format!("It is in this project's scope, {scope}. With --scope \"\" every project would see it."));
        }
        if totals.added + totals.updated > 0 && !self.dry_run {
            sources::show_vectors_being_made(importer.sender.client())?;
        }
        if self.watch {
            return self.keep_in_step(&mut folders, &mut importer, out);
        }
        ensure!(
            totals.failed == 0,
            "{} could not be imported",
            counted(totals.failed, "file or record", "files or records")
        );
        Ok(())
    }

    fn is_session(&self, path: &Path) -> bool {
        self.format == Some(Format::Session) || (!path.exists() && path.to_string_lossy().parse::<SessionId>().is_ok())
    }

    fn restore(&self, name: &str, export: Source, out: Output) -> Result<()> {
        let is_plain = self.paths.len() == 1
            && !self.dry_run
            && self.scope.is_none()
            && self.tags.is_empty()
            && self.policy.is_empty();
        ensure!(
            is_plain,
            "{name} is an export, which is restored by itself and as it is: give no other path, and no option but --merge and --grants"
        );
        export::import(name, export.text, &RestoreParams { merge: Some(Flag(self.merge)), grants: self.grants }, out)
    }

    /// Runs until it is interrupted. It looks at the files' dates, since network drives send no notice of a change.
    fn keep_in_step(&self, folders: &mut [Folder], importer: &mut Importer, out: Output) -> Result<()> {
        note("Watching for changes. Ctrl-C ends it.");
        loop {
            std::thread::sleep(WATCH_INTERVAL);
            for folder in folders.iter_mut().filter(|folder| folder.has_changed()) {
                let synced = folder.sync(importer);
                match synced.and(importer.sender.finish()) {
                    Ok(totals) => out.report(&json!(totals), || self.describe(&totals))?,
                    Err(error) => {
                        note(&format!("error: {error:#}"));
                        folder.forget_stamps();
                        std::thread::sleep(RETRY_INTERVAL);
                    }
                }
            }
        }
    }
}
