//! `cg sources`, and how far the service is with what was imported.

use std::{
    io::{IsTerminal, stderr},
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, first_items, full_path},
        output::{Output, counted, facts, line, moment, say},
    },
    client::Client,
    wire::{HEALTH, ImportedSource, LIST_SOURCES, SourceParams},
};

const POLL_INTERVAL_MIN: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Sources {
    /// Only this file, or those in this folder
    path: Option<PathBuf>,
    #[command(flatten)]
    paging: CursorPaging,
}

impl Sources {
    pub fn run(self, out: Output) -> Result<()> {
        let with_slash =
            |path: &PathBuf| Some(full_path(&path.to_string_lossy())? + if path.is_dir() { "/" } else { "" });
        let params = SourceParams { prefix: self.path.as_ref().and_then(with_slash) };
        let reply = connect()?.call(LIST_SOURCES).query(&(params, self.paging.params())).send()?;
        out.list(&reply, "Nothing is imported. `cg import FOLDER` brings a folder in.", |it: ImportedSource| {
            let memories = counted(it.memory_count as usize, "memory", "memories");
            say!("{}\n  {}", line(&it.source), facts(&[&it.kind, &memories, &it.scope, &moment(it.imported_at)]))
        })
    }
}

/// The caller's sources that start with `prefix`.
pub fn all(client: &Client, prefix: &str) -> Result<Vec<ImportedSource>> {
    client.call(LIST_SOURCES).all_pages((SourceParams { prefix: Some(prefix.into()) }, first_items(10_000)))?.parse()
}

/// In a terminal, shows a bar until the imported memories can be recalled by meaning too.
pub fn show_vectors_being_made(client: &Client) -> Result<()> {
    let style = ProgressStyle::with_template(
        "Making vectors {wide_bar} {human_pos}/{human_len}, {eta} left. Ctrl-C leaves it to the service",
    )?;
    let bar = ProgressBar::new(0).with_style(style);
    while stderr().is_terminal() && client.call(HEALTH).send()?.parse()?.indexing {
        let started = Instant::now();
        let waiting = all(client, "")?.iter().map(|source| source.without_vectors as u64).sum::<u64>();
        if waiting == 0 {
            break;
        }
        let total = waiting.max(bar.length().unwrap_or(0));
        bar.set_length(total);
        bar.set_position(total - waiting);
        // Asking must not slow the work down.
        std::thread::sleep(POLL_INTERVAL_MIN.max(10 * started.elapsed()));
    }
    bar.finish_and_clear();
    Ok(())
}
