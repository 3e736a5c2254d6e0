//! Markdown and text, split at headings. Each section starts with the headings above it, so that it makes sense alone.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::json;

use super::{Extent, Fields, ImportBudget, ImportEntry, MEMORIES_MAX, Options, check_tags, too_much};
use crate::{Result, core::yaml::front_matter, text};

const PIECE_BYTES_MAX: usize = 6_000;
const TITLE_CHARS_MAX: usize = 200;

pub(super) fn unreadable_front_matter(problem: String) -> crate::Error {
    crate::Code::InvalidValue.because(format!("its front matter is unreadable: {problem}"))
}

/// Where best to cut a text that is longer than `most` bytes: after a paragraph, a line, a sentence or a word.
pub fn cut_at(text: &str, most: usize) -> usize {
    let head = text.get(..text.floor_char_boundary(most)).unwrap_or(text);
    let after = |mark: &str| head.rfind(mark).map(|at| at + mark.len()).filter(|at| *at > most / 4);
    ["\n\n", "\n", ". ", "。", " "].into_iter().find_map(after).filter(|_| text.len() > most).unwrap_or(head.len())
}

pub(super) fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(cut_at(text, PIECE_BYTES_MAX));
        pieces.extend(Some(piece.trim_end().trim_start_matches('\n')).filter(|piece| !piece.is_empty()));
        text = rest;
    }
    pieces
}

/// The headings above a section, each with its level, and its text.
type Section<'a> = (Vec<(usize, String)>, &'a str);

fn short(title: &str) -> String {
    text::shorten(&text::one_line(title), TITLE_CHARS_MAX)
}

/// Splits at headings. A section's own heading is kept whole, and the headings above it are shortened.
fn split(body: &str) -> Result<Vec<Section<'_>>> {
    let mut sections = Vec::new();
    let mut above = Vec::<(usize, String)>::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut in_heading = false;
    let mut address = String::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let text = body.get(start..range.start).unwrap_or_default();
                // Keep a heading with no text under it, since it may be the note's only content.
                let is_leaf = above
                    .last()
                    .is_some_and(|(last, title)| *last >= level as usize || title.chars().count() > TITLE_CHARS_MAX);
                sections.extend((is_leaf || !text.trim().is_empty()).then(|| (above.clone(), text)));
                if sections.len() >= MEMORIES_MAX {
                    return Err(too_much());
                }
                above.last_mut().into_iter().for_each(|(_, title)| *title = short(title));
                above.retain(|(higher, _)| *higher < level as usize);
                above.push((level as usize, String::new()));
                (start, depth, in_heading) = (range.end, 1, true);
            }
            Event::Start(Tag::Link { dest_url, .. }) if in_heading => {
                (depth, address) = (depth + 1, format!(" ({dest_url})"))
            }
            Event::End(TagEnd::Link) if in_heading => {
                depth -= 1;
                above.last_mut().into_iter().for_each(|(_, title)| *title += &address);
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => (depth, in_heading) = (depth.saturating_sub(1), in_heading && depth > 1),
            Event::Text(heading_text) | Event::Code(heading_text) | Event::InlineHtml(heading_text) if in_heading => {
                above.last_mut().into_iter().for_each(|(_, title)| *title += &heading_text)
            }
            Event::SoftBreak if in_heading => above.last_mut().into_iter().for_each(|(_, title)| title.push(' ')),
            _ => {}
        }
    }
    sections.push((above, body.get(start..).unwrap_or_default()));
    Ok(sections)
}

/// The date in a file name such as `2024-03-11.md`.
fn day_in(path: &str) -> Option<String> {
    let name = path.rsplit(['/', '\\']).next()?;
    chrono::NaiveDate::parse_from_str(name.get(..10)?, "%Y-%m-%d").ok().map(|day| day.to_string())
}

pub(super) fn convert(mut fields: Fields, options: &Options) -> Result<Vec<ImportEntry>> {
    let path = fields.required("path")?;
    let content = fields.text(&["content"]).unwrap_or_default().replace('\r', "\n");
    let part = fields.take(&["part"]).and_then(|it| it.as_u64()).unwrap_or(0) as u32;
    let (front, body) = if part == 0 { front_matter(&content) } else { (Ok(json!({})), content.as_str()) };
    let opens_with_field =
        content.lines().nth(1).and_then(|it| it.split_once(':')).is_some_and(|(name, _)| !name.contains(' '));
    let mut front =
        Fields::of(front.or_else(|problem| {
            if opens_with_field { Err(unreadable_front_matter(problem)) } else { Ok(json!({})) }
        })?)?;
    // An unreadable date, as in a template, is ignored. Only an ambiguous date is an error.
    let date = front
        .date(options.date_order)
        .or_else(|it| if it.message.contains(super::fields::AMBIGUOUS_DATE) { Err(it) } else { Ok(None) })?
        .or_else(|| day_in(&path));
    let is_undated = date.is_none();
    let date = date.or(fields.text(&["modified_at"]));
    let title = front.text(&["title"]);
    let tags = front.tags();
    let mut heading_counts = HashMap::<String, usize>::new();
    let metadata = front.into_metadata();
    let mut entries = Vec::new();
    let short_title = title.as_deref().map(short);
    let mut budget = ImportBudget::default();
    check_tags(&tags)?;
    for (mut above, text) in split(body)? {
        let title = if above.is_empty() { &title } else { &short_title };
        if let Some(title) = title.as_ref().filter(|_| above.first().is_none_or(|(level, _)| *level > 1)) {
            above.insert(0, (1, title.clone()));
        }
        let own = above.last().map(|(_, title)| title.clone()).filter(|title| title.chars().count() > TITLE_CHARS_MAX);
        let text = own.map_or(text.into(), |long| format!("{long}\n\n{text}"));
        let titles: Vec<_> = above.iter().map(|(_, title)| short(title)).collect();
        let lead: String = above
            .iter()
            .zip(&titles)
            .map(|((level, _), title)| format!("{} {title}\n\n", "#".repeat(*level)))
            .collect();
        let heading = titles.join(" > ");
        let mut pieces = pieces(&text);
        pieces.extend((pieces.is_empty() && !heading.is_empty()).then_some(""));
        *heading_counts.entry(heading.clone()).or_default() += usize::from(!pieces.is_empty());
        let extent = if pieces.len() > 1 { Extent::Pieces } else { Extent::Section };
        for piece in pieces {
            let mut entry = ImportEntry {
                part,
                extent,
                is_undated,
                ..ImportEntry::new(format!("{path}\n{part}\n{heading}"), format!("{lead}{piece}"), "document")
            };
            let it = &mut entry.submission;
            (it.source_uri, it.occurred_at, it.attributes.tags, it.source_metadata.metadata) =
                (path.clone(), date.clone(), tags.clone(), metadata.clone());
            it.source_metadata.section_refs.extend(Some(heading.clone()).filter(|it| !it.is_empty()));
            it.source_metadata.source_label.clone_from(&heading);
            budget.add(&entry)?;
            entries.push(entry);
        }
    }
    for entry in
        entries.iter_mut().filter(|it| heading_counts.get(&it.submission.source_metadata.source_label) > Some(&1))
    {
        entry.extent = Extent::DuplicateHeading;
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{imports, imports::Format};

    fn sections(content: &str) -> Vec<(String, String)> {
        let entries =
            imports::convert(Format::Files, json!({ "path": "a.md", "content": content }), &Options::default())
                .unwrap();
        entries.into_iter().map(|it| (it.submission.source_metadata.source_label, it.submission.content)).collect()
    }

    #[test]
    fn a_file_splits_at_its_headings_however_it_was_saved() {
        let file = "---\ntitle: Ops\n---\nIntro.\n\n## Back `up`\n\n```sh\n# no heading\n```\n\nRestore\n-------\n### Disk\nMount it.\n## Empty\n";
        let expected = [
            ("Ops", "# Ops\n\nIntro."),
            ("Ops > Back up", "# Ops\n\n## Back up\n\n```sh\n# no heading\n```"),
            ("Ops > Restore > Disk", "# Ops\n\n## Restore\n\n### Disk\n\nMount it."),
            ("Ops > Empty", "# Ops\n\n## Empty\n\n"),
        ];
        for saved in [file.into(), format!("\u{feff}{}", file.replace('\n', "\r\n")), file.replace('\n', "\r")] {
            assert_eq!(sections(&saved), expected.map(|(heading, content)| (heading.into(), content.into())));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_word_is_lost(lines in prop::collection::vec(("#|## |# |- |> |```|===|    ||\n", 1..400_usize), 1..12)) {
            let words = |line: usize, count| (0..count).map(move |word| format!("w{line}x{word}z"));
            let text = lines.iter().enumerate().map(|(line, (mark, count))| format!("{mark}{}", Vec::from_iter(words(line, *count)).join(" ")));
            let kept: String = sections(&Vec::from_iter(text).join("\n")).into_iter().map(|(_, content)| content).collect();
            prop_assert!(lines.iter().enumerate().flat_map(|(line, (_, count))| words(line, *count)).all(|word| kept.contains(&word)));
        }
    }
}
