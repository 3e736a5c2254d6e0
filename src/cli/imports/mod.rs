//! `cg import`. Files are read as streams and sent in batches, so RAM use does not grow with the input. The service
//! turns the records into memories.

mod json;
mod prose;
mod sender;
mod source;
mod table;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cg_domain::{
    core::ids::SessionId,
    imports::{self, DateOrder, Format, field_name},
};
use clap::Args;
use encoding_rs::Encoding;
use sender::{BatchKey, BatchSender, Totals};
use serde_json::{Value, json};
use source::{Kind, Source};

use super::{
    connection::connect,
    options::{Access, PolicyArgs, merged, named, source_uri},
    orgs::export,
    output::{Output, counted, line, note, say},
};
use crate::{coding::project::Project, wire::ImportRequest};

/// Receives each record, or the reason why it is unreadable, with its line number.
pub type RecordSink<'a> = dyn FnMut(u64, Result<Value, String>) -> Result<()> + 'a;

/// How many of a file's ids are checked for repeats.
const REMEMBERED_IDS_MAX: usize = 200_000;
/// A file found in a folder is skipped if none of this many first records has a known form.
const SNIFFED_RECORDS_MAX: usize = 20;
/// The service splits a long text into pieces of at least this size, which bounds the memories that a record can yield.
const PIECE_BYTES_MIN: usize = 1_500;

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
    /// For files that are not UTF-8 and have no byte order mark, such as windows-1252
    #[arg(long, value_parser = |name: &str| Encoding::for_label(name.as_bytes()).ok_or("there is no such encoding"))]
    encoding: Option<&'static Encoding>,
    /// For a file that `cg export` made: on a hosted service, allow adding to an org that is there already
    #[arg(long)]
    merge: bool,
}

impl Import {
    pub fn run(self, out: Output) -> Result<()> {
        let is_session = |path: &Path| {
            self.format == Some(Format::Session)
                || (!path.exists() && path.to_string_lossy().parse::<SessionId>().is_ok())
        };
        for path in self.paths.iter().filter(|path| *path != "-" && !is_session(path)) {
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        }
        let client = connect()?;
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
        let mut sender = BatchSender::new(client, settings)?;
        for path in &self.paths {
            let name = path.display().to_string();
            if is_session(path) {
                let batch_key = BatchKey { format: Format::Session, source: String::new(), date_order: None };
                sender.add(&batch_key, (&name, 1), json!({ "session_id": name }), 1)?;
            } else if path.is_dir() {
                self.read_folder(path, &mut sender)?;
            } else {
                let source = Source::open(path, self.encoding).with_context(|| format!("cannot read {name}"))?;
                if source.kind == Kind::Export {
                    let is_plain = self.paths.len() == 1
                        && !self.dry_run
                        && self.scope.is_none()
                        && self.tags.is_empty()
                        && self.policy.is_empty();
                    ensure!(
                        is_plain,
                        "{name} is an export, which is restored by itself and as it is: give no other path, and no option but --merge"
                    );
                    return export::import(&name, source.text, self.merge, out);
                }
                self.read_file(path, source, true, &mut sender)?;
            }
        }
        let totals = sender.finish()?;
        out.report(&json!(totals), || self.describe(&totals))?;
        if let Some(scope) = project.filter(|_| totals.added + totals.moved > 0) {
            note(&format!("It is in this project's scope, {scope}. With --scope \"\" every project would see it."));
        }
        ensure!(totals.failed == 0, "{} could not be imported", counted(totals.failed, "record", "records"));
        Ok(())
    }

    fn read_folder(&self, folder: &Path, sender: &mut BatchSender) -> Result<()> {
        for entry in ignore::WalkBuilder::new(folder).require_git(false).sort_by_file_name(Ord::cmp).build() {
            match entry {
                // A link could lead out of the folder.
                Ok(entry) if entry.file_type().is_some_and(|it| it.is_dir()) => {}
                Ok(entry) if entry.file_type().is_none_or(|it| !it.is_file()) => sender.totals.other_files += 1,
                Ok(entry) => match Source::open(entry.path(), self.encoding) {
                    Ok(source) => self.read_file(entry.path(), source, false, sender)?,
                    Err(error) => sender.fail(&entry.path().display().to_string(), 1, &error.to_string()),
                },
                Err(error) => sender.fail(&folder.display().to_string(), 1, &error.to_string()),
            }
        }
        Ok(())
    }

    /// `is_named` means that the file was named on the command line, and so must be read. A file found in a folder is
    /// skipped if its form is unknown.
    fn read_file(&self, path: &Path, source: Source, is_named: bool, sender: &mut BatchSender) -> Result<()> {
        let name = path.display().to_string();
        let uri = source_uri(&path.to_string_lossy());
        // Standard input has no path, so its source is a fingerprint of its first bytes.
        let uri = if path == "-" { format!("stdin:{:016x}", cg_domain::text::fingerprint(&source.head)) } else { uri };
        let is_text = matches!(source.kind, Kind::Prose | Kind::Skill);
        let format = match (source.kind, self.format) {
            (Kind::Binary, _) if is_named && self.paths.len() == 1 => {
                bail!("{name} is not text; if it is UTF-16, add --encoding utf-16le")
            }
            (Kind::Binary, _) => {
                sender.totals.binary_files += 1;
                return Ok(());
            }
            (_, Some(format)) if is_named => Some(format),
            (Kind::Export, _) => None,
            (Kind::Skill, None | Some(Format::Skills)) => Some(Format::Skills),
            (_, None | Some(Format::Files)) if is_text || (is_named && source.kind == Kind::Unknown) => {
                Some(Format::Files)
            }
            (Kind::Prose | Kind::Skill | Kind::Unknown, _) | (_, Some(Format::Files | Format::Skills)) => None,
            (_, format) => Some(format.unwrap_or(Format::Records)),
        };
        let Some(format) = format else {
            sender.totals.other_files += 1;
            return Ok(());
        };
        if !matches!(format, Format::Files | Format::Skills) {
            let date_order = self.date_order.or_else(|| self.date_order_of(path, source.kind));
            return self.send_records(&name, source, &BatchKey { format, source: uri, date_order }, is_named, sender);
        }
        let batch_key = BatchKey { format, source: String::new(), date_order: self.date_order };
        let modified_at = path.metadata().and_then(|it| it.modified()).ok().map(cg_domain::core::time::Timestamp::from);
        prose::read(source.text, &mut |line, part| match part {
            Ok(_) if format == Format::Skills && line > 1 => Ok(()),
            Ok(part) => {
                let content = part.get("content").and_then(Value::as_str).unwrap_or_default();
                let memories = 1 + content.matches('\n').count() + content.len() / PIECE_BYTES_MIN;
                sender.add(
                    &batch_key,
                    (&name, line),
                    merged(part, json!({ "path": uri, "modified_at": modified_at })),
                    memories,
                )
            }
            Err(problem) => {
                sender.fail(&name, line, &problem);
                Ok(())
            }
        })
    }

    fn is_content_field(&self, name: &str) -> bool {
        match &self.content_field {
            Some(wanted) => field_name(name) == field_name(wanted),
            None => imports::is_content_field(name) || ["input", "parameters"].contains(&field_name(name).as_str()),
        }
    }

    fn read_records(&self, source: Source, take: &mut RecordSink<'_>) -> Result<()> {
        read_records(source, &|name| self.is_content_field(name), self.content_field.is_none(), take)
    }

    /// Infers a table's date order from unambiguous dates such as 25/03/2024.
    fn date_order_of(&self, path: &Path, kind: Kind) -> Option<DateOrder> {
        let source = Source::open(Some(path).filter(|it| kind == Kind::Table && it.is_file())?, self.encoding).ok()?;
        let mut orders = std::collections::BTreeSet::new();
        let mut look = |_, row: Result<Value, String>| {
            orders.extend(row.ok().and_then(DateOrder::shown_by));
            Ok(())
        };
        self.read_records(source, &mut look).ok()?;
        orders.first().copied().filter(|_| orders.len() == 1)
    }

    fn send_records(
        &self,
        name: &str,
        source: Source,
        batch_key: &BatchKey,
        is_named: bool,
        sender: &mut BatchSender,
    ) -> Result<()> {
        let mut ids = HashMap::new();
        let hasher = RandomState::new();
        let mut send = |line, record: Result<Value, String>| -> Result<()> {
            let id = record.as_ref().ok().and_then(imports::own_id).filter(|_| ids.len() < REMEMBERED_IDS_MAX);
            match record {
                Ok(record)
                    if id.is_some_and(|id| {
                        *ids.entry(hasher.hash_one(id)).or_insert(hasher.hash_one(&record)) != hasher.hash_one(&record)
                    }) =>
                {
                    sender.fail(name, line, &imports::repeated_id().message);
                }
                Ok(record) => {
                    let bytes = record.pointer("/message/content").and_then(Value::as_str).map_or(0, str::len);
                    sender.add(batch_key, (name, line), record, 1 + bytes / PIECE_BYTES_MIN)?;
                }
                Err(problem) => sender.fail(name, line, &problem),
            }
            Ok(())
        };
        let mut is_ours = is_named;
        let mut is_transcript = false;
        let mut first = Vec::new();
        self.read_records(source, &mut |line, record| {
            // Each version of Claude Code adds kinds of lines. Those that hold a message are known.
            let is_known = record.as_ref().is_ok_and(imports::transcripts::is_line);
            is_transcript |= is_known;
            if is_transcript && !is_known && record.as_ref().is_ok_and(|it| it.get("type").is_some()) {
                return Ok(());
            }
            let record = record.map(|record| imports::slimmed(self.with_content(record)));
            if is_ours {
                return send(line, record);
            }
            if first.len() < SNIFFED_RECORDS_MAX {
                is_ours = record.as_ref().map_or_else(|problem| problem == table::UNCLEAR_HEADER, is_of_known_form);
                first.push((line, record));
            }
            first.extract_if(.., |_| is_ours).try_for_each(|(line, record)| send(line, record))
        })?;
        sender.totals.other_files += usize::from(!is_ours);
        Ok(())
    }

    fn with_content(&self, mut record: Value) -> Value {
        let Some(fields) = record.as_object_mut().filter(|_| self.content_field.is_some()) else { return record };
        let renamed = |(name, value): (String, Value)| match () {
            () if self.is_content_field(&name) => ("content".into(), value),
            () if field_name(&name) == "content" => ("original_content".into(), value),
            () => (name, value),
        };
        std::mem::take(fields).into_iter().map(renamed).collect()
    }

    fn describe(&self, totals: &Totals) -> Result<()> {
        let counts = [
            (totals.updated, "updated"),
            (totals.archived, "archived"),
            (totals.unchanged, "unchanged"),
            (totals.moved, "moved into this project"),
        ];
        let counts: String =
            counts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        say!(
            "{}{} added{counts}.",
            if self.dry_run { "Dry run: " } else { "" },
            counted(totals.added, "memory", "memories")
        )?;
        let left_out = counted(totals.left_out, "memory", "memories");
        let sources: String = totals.left_out_sources.iter().map(|it| format!("\n  {}", line(it))).collect();
        let remarks = [
            (
                totals.left_out,
                format!("Left out {left_out} that you had deleted. --restore-deleted brings that back.{sources}"),
            ),
            (totals.binary_files, format!("Skipped {}.", counted(totals.binary_files, "binary file", "binary files"))),
            (
                totals.other_files,
                format!(
                    "Skipped {} of no known form. One that you name is read as text.",
                    counted(totals.other_files, "file", "files")
                ),
            ),
            (totals.masked as usize, format!("Masked {}.", counted(totals.masked as usize, "secret", "secrets"))),
            (
                totals.added * usize::from(self.policy.is_empty()),
                "Only you can read what was added. To share it, run this again with --visibility org.".into(),
            ),
        ];
        remarks.iter().filter(|(count, _)| *count > 0).for_each(|(_, remark)| note(remark));
        Ok(())
    }
}

/// A record with a text field counts even if the text is blank.
fn is_of_known_form(record: &Value) -> bool {
    let is_text = |(name, value): (&String, &Value)| imports::is_content_field(name) && value.is_string();
    imports::detect(record).is_some() || record.as_object().is_some_and(|fields| fields.iter().any(is_text))
}

/// A table's header is the row with a column for which `is_key` holds. `is_guessed` means that the user did not name
/// that column.
fn read_records(
    source: Source,
    is_key: &dyn Fn(&str) -> bool,
    is_guessed: bool,
    take: &mut RecordSink<'_>,
) -> Result<()> {
    match source.kind {
        _ if source.head.trim().is_empty() => Ok(()),
        Kind::JsonLines | Kind::Export => json::read_lines(source.text, take),
        _ if source.kind != Kind::Table && source.head.trim_start().starts_with(['{', '['])
            || source.kind == Kind::Json =>
        {
            json::read(source.text, take)
        }
        _ => match table::layout(&source.head, is_key, is_guessed) {
            Ok(layout) => table::read(source.text, layout, take),
            Err(problem) => take(1, Err(problem.into())),
        },
    }
}

/// All the records of a small file, each with its line, and with its fields' names in their usual form.
pub fn read_cases(path: &Path, keys: &[&str]) -> Result<Vec<(u64, Value)>> {
    let name = path.display();
    let mut cases = Vec::new();
    let mut take = |line, record: Result<Value, String>| {
        let Value::Object(fields) = record.map_err(|problem| anyhow::anyhow!("{name}:{line}: {problem}"))? else {
            bail!("{name}:{line}: a record must be an object")
        };
        cases.push((line, fields.into_iter().map(|(name, value)| (field_name(&name), value)).collect()));
        Ok(())
    };
    let source = Source::open(path, None).with_context(|| format!("cannot read {name}"))?;
    read_records(source, &|name| keys.contains(&field_name(name).as_str()), false, &mut take)?;
    ensure!(!cases.is_empty(), "{name} holds no case");
    Ok(cases)
}
