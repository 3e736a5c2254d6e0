//! Says what an import did, and names what it did not take.

use anyhow::Result;

use super::{
    Import,
    sender::{Skip, Totals},
};
use crate::cli::output::{counted, line, note, say};

const NAMES_SHOWN_MAX: usize = 10;

/// A line for each of the first names.
fn listed(names: impl IntoIterator<Item = String>, count: usize) -> String {
    let lines = names.into_iter().take(NAMES_SHOWN_MAX).map(|name| format!("\n  {}", line(&name)));
    let more =
        (count > NAMES_SHOWN_MAX).then(|| format!("\n  and {} more; --json has the names", count - NAMES_SHOWN_MAX));
    lines.chain(more).collect()
}

impl Import {
    pub(super) fn describe(&self, totals: &Totals) -> Result<()> {
        let counts = [
            (totals.updated, "updated"),
            (totals.archived, "archived"),
            (totals.unchanged, "unchanged"),
            (totals.moved * usize::from(totals.renamed.is_empty()), "moved into this project"),
        ];
        let counts: String =
            counts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        let added = counted(totals.added, "memory", "memories");
        say!("{}{added} added{counts}.", if self.dry_run { "Dry run: " } else { "" })?;
        let files = |count| counted(count, "file", "files");
        if let count @ 1.. = totals.renamed.len() {
            let renames = totals.renamed.iter().map(|it| format!("{} is now {}", it.from, it.to));
            say!("Followed {}:{}", counted(count, "rename", "renames"), listed(renames, count))?;
        }
        if let count @ 1.. = totals.gone.len() {
            say!(
                "Archived what came from {}:{}",
                counted(count, "file that is gone", "files that are gone"),
                listed(totals.gone.clone(), count)
            )?;
        }
        let skipped = |count, reason, why: &str| {
            let names = totals.skipped.iter().filter(|it| it.reason == reason).map(|it| it.file.clone());
            (count, format!("Skipped {} {why}:{}", files(count), listed(names, count)))
        };
        let left_out = counted(totals.left_out, "memory", "memories");
        let sources = listed(totals.left_out_sources.clone(), 0);
        let remarks = [
            (
                totals.left_out,
                format!("Left out {left_out} that you had deleted. --restore-deleted brings that back.{sources}"),
            ),
            skipped(totals.binary_files, Skip::Binary, "of a binary kind, such as images"),
            skipped(totals.other_files, Skip::UnknownForm, "of no known form. One that you name is read as text"),
            skipped(totals.empty_files, Skip::Empty, "with no text"),
            skipped(totals.hidden_files, Skip::Hidden, "(hidden, ignored, or a link; a folder counts as one)"),
            (
                totals.skipped_messages,
                format!(
                    "Skipped {} with no text, such as notices.",
                    counted(totals.skipped_messages, "message", "messages")
                ),
            ),
            (
                totals.private_messages,
                format!(
                    "Left out {} of private channels and direct messages. An import that shares nothing takes them.",
                    counted(totals.private_messages, "message", "messages")
                ),
            ),
            (totals.masked as usize, format!("Masked {}.", counted(totals.masked as usize, "secret", "secrets"))),
            (
                totals.added * usize::from(self.policy.is_empty()),
                "New text is private to you. To share it, run this again with --visibility org.".into(),
            ),
        ];
        remarks.iter().filter(|(count, _)| *count > 0).for_each(|(_, remark)| note(remark));
        Ok(())
    }
}
