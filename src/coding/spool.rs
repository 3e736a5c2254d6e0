//! The on-disk queue of events for the service. Each event is written before it is sent and has an idempotency key, so
//! one that is sent twice is recorded once.

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use cg_domain::core::limits::{BATCH_ITEMS_MAX, BODY_BYTES_MAX};

use super::project::Project;
use crate::{
    client::{ApiError, Client},
    local::files,
    wire::{CAPTURE_SESSION, CaptureRequest, Captured},
};

const ENTRIES_MAX: usize = 10_000;

pub struct Spool {
    folder: PathBuf,
    lock: PathBuf,
}

impl Spool {
    pub fn of(project: &Project) -> Self {
        Self { folder: project.state("spool"), lock: project.state("spool.lock") }
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<PathBuf> {
        self.with_extension("json")
    }

    /// The entries that the service refused for good.
    pub fn refused(&self) -> Vec<PathBuf> {
        self.with_extension("refused")
    }

    fn with_extension(&self, extension: &str) -> Vec<PathBuf> {
        let entries = files::entries(&self.folder);
        let mut paths: Vec<_> = entries.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
        paths.sort();
        paths
    }

    pub fn add(&self, request: &mut CaptureRequest) -> Result<()> {
        ensure!(
            fs::read_dir(&self.folder).map_or(0, Iterator::count) < ENTRIES_MAX,
            "the spool is full, so events are being lost"
        );
        let name = uuid::Uuid::now_v7().simple().to_string();
        for (number, event) in request.events.iter_mut().enumerate() {
            event.key = Some(format!("{name}.{number}"));
        }
        let waiting =
            CaptureRequest { prompt: String::new(), error: String::new(), shown: Vec::new(), ..request.clone() };
        files::write_unsynced(&self.folder.join(name).with_extension("json"), &serde_json::to_vec(&waiting)?)
    }

    /// Sends all that waits, in order, and returns the answer to `current`.
    pub fn deliver(&self, client: &Client, current: &CaptureRequest) -> Result<Captured> {
        files::create_private_dir(&self.folder)?;
        let turn = files::open_private(&self.lock)?;
        turn.lock()?;
        let send = |request: &CaptureRequest| client.call(CAPTURE_SESSION).json(request).send()?.parse();
        let is_current = |path: &PathBuf| {
            let key = current.events.first().and_then(|event| event.key.as_deref());
            key.and_then(|key| key.split('.').next())
                .is_some_and(|name| path.file_stem().is_some_and(|stem| stem == name))
        };
        let waiting = self.waiting();
        let (earlier, own) = waiting.split_at(waiting.iter().position(is_current).unwrap_or(waiting.len()));
        let mut rest = earlier;
        let mut most = BATCH_ITEMS_MAX;
        while !rest.is_empty() {
            let (batch, count) = gather(rest, most);
            let (sent, later) = rest.split_at(count);
            match batch.as_ref().map(send) {
                Some(Ok(_)) => sent.iter().try_for_each(|path| files::remove(path))?,
                Some(Err(error)) if !is_final(&error) => return Err(error),
                // Retry one entry at a time, so that a bad one does not block the others.
                Some(Err(_)) if count > 1 => {
                    most = 0;
                    continue;
                }
                _ => sent.iter().try_for_each(|path| fs::rename(path, path.with_extension("refused")))?,
            }
            rest = later;
        }
        let answer = send(current)?;
        own.first().map(|path| files::remove(path)).transpose()?;
        Ok(answer)
    }
}

fn is_final(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ApiError>().is_some_and(|refused| matches!(refused.status, 400 | 413 | 422))
}

/// Merges the first entry with the following ones of the same session, and returns how many it took. The request is
/// `None` if the first is unreadable.
fn gather(paths: &[PathBuf], events_max: usize) -> (Option<CaptureRequest>, usize) {
    let read = |path: &PathBuf| {
        fs::read(path)
            .ok()
            .and_then(|bytes| Some((serde_json::from_slice::<CaptureRequest>(&bytes).ok()?, bytes.len())))
    };
    let mut entries = paths.iter().map_while(read);
    let Some((mut batch, mut bytes)) = entries.next() else { return (None, 1) };
    let mut count = 1;
    for (next, size) in entries {
        bytes += size;
        let is_same = (&next.tool_session, &next.session.source, next.share)
            == (&batch.tool_session, &batch.session.source, batch.share);
        if !is_same || bytes > BODY_BYTES_MAX / 2 || batch.events.len() + next.events.len() > events_max {
            break;
        }
        batch.events.extend(next.events);
        count += 1;
    }
    (Some(batch), count)
}
