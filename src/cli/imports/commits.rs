//! Reads a repository's commit messages, through git.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use cg_domain::imports::Format;
use serde_json::json;

use super::{
    PIECE_BYTES_MIN,
    sender::{BatchKey, BatchSender},
};

/// Sends the current branch's commits that touch `folder`, oldest first and without merges.
pub fn read(folder: &Path, sender: &mut BatchSender) -> Result<()> {
    let name = folder.display().to_string();
    let source = folder.canonicalize()?;
    let label = source.file_name().unwrap_or_default().to_string_lossy();
    let batch_key = BatchKey { format: Format::Messages, source: source.display().to_string(), date_order: None };
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args([
        "log",
        "-z",
        "--reverse",
        "--no-merges",
        "--no-show-signature",
        "--encoding=UTF-8",
    ]);
    git.args(["--format=%H%n%aN%n%aI%n%B", "--", "."]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut git = git.spawn().context("cannot run git, which --commits needs")?;
    for commit in BufReader::new(git.stdout.take().context("git has no output")?).split(0) {
        let commit = String::from_utf8_lossy(&commit?).into_owned();
        match commit.splitn(4, '\n').collect::<Vec<_>>().as_slice() {
            [hash, author, date, message] if !message.trim().is_empty() => {
                let thread = format!("git:{label}@{}", cg_domain::text::first_chars(hash, 12));
                let record = json!({ "id": hash, "thread": thread, "speaker": author, "text": message, "date": date });
                sender.add(&batch_key, (&name, 0), record, 1 + message.len() / PIECE_BYTES_MIN)?;
            }
            _ => sender.totals.skipped_messages += 1,
        }
    }
    let ended = git.wait_with_output()?;
    ensure!(
        ended.status.success(),
        "cannot read the commits of {name}: {}",
        String::from_utf8_lossy(&ended.stderr).trim()
    );
    Ok(())
}
