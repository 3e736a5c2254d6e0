//! What someone said at some time: a message of a chat's export, or of a commit.

use super::{Fields, ImportEntry, Options, sections};
use crate::{
    Result,
    memories::attributes::{ASSISTANT_MESSAGE, IMPORTED_MESSAGE},
    text,
};

pub(super) fn convert(mut fields: Fields, options: &Options) -> Result<Vec<ImportEntry>> {
    let id = fields.required("id")?;
    let thread = fields.required("thread")?;
    let speaker = text::one_line(&fields.required("speaker")?);
    let label = fields.text(&["label"]).unwrap_or_default();
    let date = fields.date(options.date_order)?;
    let said = text::without_frames(&fields.content()?);
    let source_type = if speaker == "Assistant" { ASSISTANT_MESSAGE } else { IMPORTED_MESSAGE };
    let entry = |(number, piece): (usize, &str)| {
        let mut entry =
            ImportEntry::new(format!("{thread}\n{id}\n{number}"), format!("{speaker}: {piece}"), source_type);
        let it = &mut entry.submission;
        it.source_uri.clone_from(&thread);
        it.occurred_at.clone_from(&date);
        it.source_metadata.source_label = text::shorten(&label, sections::TITLE_CHARS_MAX);
        it.source_metadata
            .ingest_metadata
            .extend(options.source.starts_with('/').then(|| ("file".into(), options.source.clone())));
        entry
    };
    Ok(sections::pieces(&said).into_iter().enumerate().map(entry).collect())
}
