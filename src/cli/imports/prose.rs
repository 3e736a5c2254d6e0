//! Reads Markdown and text in parts that fit a request.

use std::io::{BufRead, Read};

use anyhow::Result;
use cg_domain::imports::sections::{context_after, cut_at};
use serde_json::json;

use super::{RecordSink, source::NOT_UTF8};

const PART_BYTES_MAX: usize = 256 << 10;
/// Each line could be a heading, and so become a memory of its own.
const PART_LINES_MAX: usize = 4_000;

/// A part ends before a heading where it can.
fn end_of_part(text: &str) -> usize {
    let most = text.match_indices('\n').nth(PART_LINES_MAX).map_or(PART_BYTES_MAX, |(at, _)| at.min(PART_BYTES_MAX));
    let end = cut_at(text, most);
    let heading = text.get(..end).and_then(|head| head.rfind("\n#")).filter(|at| end < text.len() && *at > end / 2);
    heading.map_or(end, |at| at + 1)
}

pub fn read(mut text: impl BufRead, take: &mut RecordSink<'_>) -> Result<()> {
    let mut waiting = Vec::new();
    let mut line = 1;
    let mut context = String::new();
    for part in 0.. {
        // A little more than a part, so that a character which is cut in two lies beyond it.
        let wanted = PART_BYTES_MAX + 8 - waiting.len();
        text.by_ref().take(wanted as u64).read_to_end(&mut waiting)?;
        let valid = waiting.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        if valid.len() < waiting.len().min(PART_BYTES_MAX + 1) {
            return take(line + valid.matches('\n').count() as u64, Err(NOT_UTF8.into()));
        }
        let content = valid.split_at(end_of_part(valid)).0;
        let end = content.len();
        let goes_on = content.len() < waiting.len();
        take(line, Ok(json!({ "content": content, "part": part, "goes_on": goes_on, "context": context })))?;
        if goes_on {
            context = context_after(&context, &content.replace("\r\n", "\n"));
        }
        line += content.matches('\n').count() as u64;
        waiting.drain(..end);
        if !goes_on {
            break;
        }
    }
    Ok(())
}
