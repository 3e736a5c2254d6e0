//! Sends records in batches, and adds up what became of them.

use std::time::Duration;

use anyhow::{Context, Result};
use cg_domain::{
    access::policy::Visibility,
    core::limits::BODY_BYTES_MAX,
    imports::{DateOrder, Format, MEMORIES_MAX, RECORDS_MAX},
};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

use crate::{
    cli::output::line,
    client::{ApiError, Client, Reply},
    wire::{IMPORT_RECORDS, ImportRequest, Intake},
};

const BATCH_BYTES_MAX: usize = BODY_BYTES_MAX - (64 << 10);
const PROBLEMS_SHOWN_MAX: usize = 100;
const LEFT_OUT_SHOWN_MAX: usize = 10;
const SKIPPED_NAMED_MAX: usize = 10_000;
const ATTEMPTS_MAX: u64 = 12;

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub moved: usize,
    pub archived: usize,
    pub left_out: usize,
    pub left_out_sources: Vec<String>,
    pub masked: u32,
    pub failed: usize,
    pub binary_files: usize,
    pub other_files: usize,
    pub empty_files: usize,
    pub hidden_files: usize,
    /// The first `SKIPPED_NAMED_MAX` of each reason.
    pub skipped: Vec<Skipped>,
    pub skipped_messages: usize,
    /// Those of private channels and direct messages, which an import that shares leaves out.
    pub private_messages: usize,
    pub renamed: Vec<Rename>,
    /// The documents that were archived, because their files are gone.
    pub gone: Vec<String>,
    /// The first `PROBLEMS_SHOWN_MAX` failures.
    pub errors: Vec<Problem>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    Binary,
    UnknownForm,
    Empty,
    /// Hidden, ignored, or a link.
    Hidden,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub file: String,
    pub reason: Skip,
}

#[derive(Debug, Serialize)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    file: String,
    line: u64,
    message: String,
}

/// What the records of one request share.
#[derive(Debug, Clone, PartialEq)]
pub struct BatchKey {
    pub format: Format,
    pub source: String,
    pub date_order: Option<DateOrder>,
}

#[derive(Default)]
struct Batch {
    batch_key: Option<BatchKey>,
    records: Vec<Value>,
    places: Vec<(String, u64)>,
    bytes: usize,
    memories: usize,
}

pub struct BatchSender {
    client: Client,
    /// The fields that every request has.
    settings: ImportRequest,
    batch: Batch,
    progress: ProgressBar,
    pub totals: Totals,
}

impl BatchSender {
    pub fn new(client: Client, settings: ImportRequest) -> Result<Self> {
        let progress = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{spinner} {human_pos} memories in {elapsed}  {wide_msg}")?);
        Ok(Self { client, settings, batch: Batch::default(), progress, totals: Totals::default() })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn is_shared(&self) -> bool {
        self.settings.visibility.is_some_and(|it| it != Visibility::Private) || self.settings.access_list.is_some()
    }

    pub fn scope(&self) -> &str {
        self.settings.scope.as_deref().unwrap_or_default()
    }

    pub fn skip(&mut self, file: &str, reason: Skip) {
        let totals = &mut self.totals;
        let count = match reason {
            Skip::Binary => &mut totals.binary_files,
            Skip::UnknownForm => &mut totals.other_files,
            Skip::Empty => &mut totals.empty_files,
            Skip::Hidden => &mut totals.hidden_files,
        };
        *count += 1;
        totals.skipped.extend((*count <= SKIPPED_NAMED_MAX).then(|| Skipped { file: file.into(), reason }));
    }

    pub fn warn(&self, file: &str, warning: &str) {
        self.progress.suspend(|| eprintln!("{}", line(&format!("warning: {file}: {warning}"))));
    }

    /// `number` is the line, or 0 for the whole file.
    pub fn fail(&mut self, file: &str, number: u64, message: &str) {
        self.totals.failed += 1;
        if self.totals.failed <= PROBLEMS_SHOWN_MAX {
            let place = if number == 0 { file.into() } else { format!("{file}:{number}") };
            self.progress.suspend(|| eprintln!("{}", line(&format!("{place}: {message}"))));
            self.totals.errors.push(Problem { file: file.into(), line: number, message: message.into() });
        }
    }

    /// Queues a record. `memories` is an upper bound on the memories that it yields.
    pub fn add(
        &mut self,
        batch_key: &BatchKey,
        (file, number): (&str, u64),
        record: Value,
        memories: usize,
    ) -> Result<()> {
        let json = record.to_string();
        if json.len() >= BATCH_BYTES_MAX || json.contains("\\u0000") && crate::wire::holds_nul(&record) {
            let problem = if json.len() < BATCH_BYTES_MAX {
                "holds the NUL character".into()
            } else {
                format!("has more than {BATCH_BYTES_MAX} bytes")
            };
            self.fail(file, number, &format!("this record {problem}"));
            return Ok(());
        }
        let Batch { records, bytes, .. } = &self.batch;
        let is_full = records.len() == RECORDS_MAX
            || bytes + json.len() > BATCH_BYTES_MAX
            || self.batch.memories + memories > MEMORIES_MAX;
        if is_full || self.batch.batch_key.as_ref() != Some(batch_key) {
            self.flush()?;
            self.batch.batch_key = Some(batch_key.clone());
        }
        self.batch.records.push(record);
        self.batch.places.push((file.into(), number));
        self.batch.bytes += json.len() + 1;
        self.batch.memories += memories;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        let Batch { batch_key, records, places, .. } = std::mem::take(&mut self.batch);
        let Some((BatchKey { format, source, date_order }, (file, number))) = batch_key.zip(places.first()) else {
            return Ok(());
        };
        self.progress.set_message(line(file));
        let body =
            ImportRequest { format: Some(format), source: Some(source), date_order, records, ..self.settings.clone() };
        let stopped = || format!("stopped at {file}:{number}; the same command goes on from there");
        let counts = self.post(&body).with_context(stopped)?.parse()?;
        for (bad, (file, number)) in counts.errors.iter().filter_map(|bad| Some((bad, places.get(bad.index)?))) {
            self.fail(file, *number, &bad.message);
        }
        // A file that is gone is sent as an empty one, at line 0.
        for (file, _) in
            counts.without_text.iter().filter_map(|index| places.get(*index)).filter(|(_, line)| *line == 1)
        {
            self.skip(file, Skip::Empty);
        }
        let totals = &mut self.totals;
        totals.added += counts.added;
        totals.updated += counts.updated;
        totals.unchanged += counts.unchanged;
        totals.moved += counts.moved;
        totals.archived += counts.archived;
        totals.left_out += counts.left_out;
        totals.left_out_sources.extend(counts.left_out_sources);
        totals.left_out_sources.truncate(LEFT_OUT_SHOWN_MAX);
        totals.masked += counts.masked;
        self.progress.set_position((totals.added + totals.updated + totals.unchanged) as u64);
        Ok(())
    }

    /// Retries on 429 and 503, which is safe because an import is idempotent.
    fn post(&self, body: &ImportRequest) -> Result<Reply<Intake>> {
        for attempt in 1..ATTEMPTS_MAX {
            match self.client.call(IMPORT_RECORDS).json(body).send() {
                Err(error) if error.downcast_ref::<ApiError>().is_some_and(|it| matches!(it.status, 429 | 503)) => {
                    std::thread::sleep(Duration::from_secs(attempt));
                }
                outcome => return outcome,
            }
        }
        self.client.call(IMPORT_RECORDS).json(body).send()
    }

    /// Sends what is left, and starts a new count.
    pub fn finish(&mut self) -> Result<Totals> {
        let sent = self.flush();
        self.progress.finish_and_clear();
        let totals = std::mem::take(&mut self.totals);
        sent.map(|()| totals)
    }
}
