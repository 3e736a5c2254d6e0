//! Reads a file of records: JSON, JSON Lines, or a table with a text column.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use cg_domain::imports::{self, DateOrder, field_name};
use serde_json::Value;

use super::{
    Import, PIECE_BYTES_MIN, RecordSink, json,
    sender::{BatchKey, BatchSender, Skip},
    source::{Kind, Source},
    table,
};

/// How many of a file's ids are checked for repeats.
const REMEMBERED_IDS_MAX: usize = 200_000;
/// A file found in a folder is skipped if none of this many first records has a known form.
const SNIFFED_RECORDS_MAX: usize = 20;

impl Import {
    pub(super) fn is_content_field(&self, name: &str) -> bool {
        match &self.content_field {
            Some(wanted) => field_name(name) == field_name(wanted),
            None => imports::is_content_field(name) || ["input", "parameters"].contains(&field_name(name).as_str()),
        }
    }

    fn read_records(&self, source: Source, take: &mut RecordSink<'_>) -> Result<()> {
        read_records(source, &|name| self.is_content_field(name), self.content_field.is_none(), take)
    }

    /// Infers a table's date order from unambiguous dates such as 25/03/2024.
    pub(super) fn date_order_of(&self, path: &Path, kind: Kind) -> Option<DateOrder> {
        let source = Source::open(Some(path).filter(|it| kind == Kind::Table && it.is_file())?, self.encoding).ok()?;
        let mut orders = std::collections::BTreeSet::new();
        let mut look = |_, row: Result<Value, String>| {
            orders.extend(row.ok().and_then(DateOrder::shown_by));
            Ok(())
        };
        self.read_records(source, &mut look).ok()?;
        orders.first().copied().filter(|_| orders.len() == 1)
    }

    pub(super) fn send_records(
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
        if !is_ours {
            sender.skip(name, Skip::UnknownForm);
        }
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
