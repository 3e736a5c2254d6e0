//! Markdown and text, split at headings. Each section starts with the headings above it, so that it makes sense alone.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{
    Extent, Fields, ImportBudget, ImportEntry, MEMORIES_MAX, Options,
    properties::{self, PROPERTIES_LABEL, Properties},
    too_much,
};
use crate::{
    Result,
    memories::{PAGE, attributes::Attributes},
    text,
};

const PIECE_BYTES_MAX: usize = 6_000;
pub(super) const TITLE_CHARS_MAX: usize = 200;
const MOVABLE_BYTES_MIN: usize = 20;
/// A line that starts a table's row, which is a section of its own.
const ROW_MARK: &str = "<!-- row -->";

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

/// Where a text stands in its file.
#[derive(Debug, Clone, Default)]
struct Place {
    /// The headings above it, each with its level.
    headings: Vec<(usize, String)>,
    page: Option<u32>,
}

fn short(title: &str) -> String {
    text::shorten(&text::one_line(title), TITLE_CHARS_MAX)
}

/// The number in a line `<!-- page 3 -->`, which starts a page.
fn page_number(html: &str) -> Option<u32> {
    html.trim().strip_prefix("<!-- page ")?.strip_suffix(" -->")?.parse().ok()
}

/// Splits at headings, pages and rows. A section's own heading is kept whole, and the headings above it are shortened.
/// Also returns the place at the end.
fn split(body: &str, mut place: Place) -> Result<(Vec<(Place, &str)>, Place)> {
    let mut sections = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut in_heading = false;
    let mut is_bare = false;
    let mut address = String::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        let text = body.get(start..range.start).unwrap_or_default();
        let above = &mut place.headings;
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                // Keep a heading with no text under it, since it may be the note's only content.
                let is_leaf = above
                    .last()
                    .is_some_and(|(last, title)| *last >= level as usize || title.chars().count() > TITLE_CHARS_MAX);
                sections.extend(((is_leaf && is_bare) || !text.trim().is_empty()).then(|| (place.clone(), text)));
                let above = &mut place.headings;
                above.last_mut().into_iter().for_each(|(_, title)| *title = short(title));
                above.retain(|(higher, _)| *higher < level as usize);
                above.push((level as usize, String::new()));
                (start, depth, in_heading, is_bare) = (range.end, 1, true, true);
            }
            Event::Html(html) if depth == 1 && (html.trim() == ROW_MARK || page_number(&html).is_some()) => {
                if !text.trim().is_empty() {
                    sections.push((place.clone(), text));
                    is_bare = false;
                }
                place.page = page_number(&html).or(place.page);
                start = range.end;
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
        if sections.len() >= MEMORIES_MAX {
            return Err(too_much());
        }
    }
    let rest = body.get(start..).unwrap_or_default();
    sections.extend((is_bare || !rest.trim().is_empty()).then(|| (place.clone(), rest)));
    Ok((sections, place))
}

fn lead(headings: &[(usize, String)]) -> String {
    headings.iter().map(|(level, title)| format!("{} {title}\n\n", "#".repeat(*level))).collect()
}

/// What the next part of a long file goes on from: the front matter, the open headings and the page. `context` is what
/// `part` went on from.
pub fn context_after(context: &str, part: &str) -> String {
    let whole = format!("{context}{part}");
    let (front, body) = properties::split(&whole);
    let (_, Place { headings, page }) = split(body, Place::default()).unwrap_or_default();
    let page = page.map(|number| format!("<!-- page {number} -->\n\n")).unwrap_or_default();
    let headings = Vec::from_iter(headings.into_iter().map(|(level, title)| (level, short(&title))));
    format!("{}\n{}{page}", Some(front).filter(|it| it.len() <= PIECE_BYTES_MAX).unwrap_or_default(), lead(&headings))
}

/// The headings that open a section's text: its own, under the note's title or else its name.
fn shown_headings(own: &[(usize, String)], title: Option<&String>, name: Option<&String>) -> Vec<(usize, String)> {
    let top = own.first().filter(|(level, _)| *level == 1).map(|(_, top)| top.to_lowercase());
    let title = match &top {
        None => name,
        Some(top) => title.filter(|title| !top.contains(&title.to_lowercase())),
    };
    let Some(title) = title else { return own.into() };
    let lowered = own.iter().map(|(level, heading)| ((level + usize::from(top.is_some())).min(6), heading.clone()));
    [(1, title.clone())].into_iter().chain(lowered).collect()
}

/// A section without what it has from its place in a file: the headings above it, and the note's properties.
pub fn own_text(content: &str) -> String {
    let paragraphs = content.split("\n\n").skip_while(|it| it.starts_with('#') && !it.contains('\n'));
    Vec::from_iter(paragraphs.filter(|it| !it.starts_with(PROPERTIES_LABEL))).join("\n")
}

/// A digest of a section's own text, by which it is known in another file or under another heading. `None` for any
/// other memory, and for a text so short that it could match by chance.
pub fn section_digest(content: &str, attributes: &Attributes) -> Option<i64> {
    attributes.imported.as_ref()?.section.as_ref()?;
    let body = own_text(content);
    (body.len() >= MOVABLE_BYTES_MIN).then(|| text::fingerprint(&body).cast_signed())
}

pub(super) fn convert(mut fields: Fields, options: &Options) -> Result<Vec<ImportEntry>> {
    let path = fields.required("path")?;
    let [content, context] =
        ["content", "context"].map(|it| fields.text(&[it]).unwrap_or_default().replace('\r', "\n"));
    let part = fields.take(&["part"]).and_then(|it| it.as_u64()).unwrap_or(0) as u32;
    let (front, opening) = properties::split(if part == 0 { &content } else { &context });
    let (body, start) =
        if part == 0 { (opening, Place::default()) } else { (&*content, split(opening, Place::default())?.1) };
    let note = Properties::of(&path, front, options.date_order)?;
    let date = note.date.clone().or(note.modified.clone()).or(fields.text(&["modified_at"]));
    let mut heading_counts = HashMap::<String, usize>::new();
    let mut entries = Vec::new();
    let mut budget = ImportBudget::default();
    let [short_title, short_name] = [&note.title, &note.name].map(|it| it.as_deref().map(short));
    let mut is_first = part == 0;
    let (mut sections, _) = split(body, start)?;
    sections.extend((sections.is_empty() && is_first && note.says_anything()).then(Default::default));
    for (Place { headings: mut above, page }, text) in sections {
        let title = if above.is_empty() && is_first { &note.title } else { &short_title };
        if let Some(title) = title.as_ref().filter(|_| above.first().is_none_or(|(level, _)| *level > 1)) {
            above.insert(0, (1, title.clone()));
        }
        let long_heading =
            above.last().map(|(_, title)| title.clone()).filter(|it| it.chars().count() > TITLE_CHARS_MAX);
        above.iter_mut().for_each(|(_, title)| *title = short(title));
        let heading = Vec::from_iter(above.iter().map(|(_, title)| title.as_str())).join(" > ");
        let lead = lead(&shown_headings(&above, short_title.as_ref(), short_name.as_ref()));
        let properties = std::mem::take(&mut is_first).then(|| note.paragraph(&lead)).flatten();
        let paragraphs = [long_heading.as_deref(), Some(text.trim_end()), properties.as_deref()];
        let text = Vec::from_iter(paragraphs.into_iter().flatten().filter(|it| !it.is_empty())).join("\n\n");
        let mut pieces = pieces(&text);
        pieces.extend(pieces.is_empty().then_some(""));
        *heading_counts.entry(heading.clone()).or_default() += 1;
        let extent = if pieces.len() > 1 { Extent::Pieces } else { Extent::Section };
        for piece in pieces {
            let mut entry = ImportEntry {
                part,
                extent,
                is_undated: note.date.is_none(),
                ..ImportEntry::new(format!("{path}\n{part}\n{heading}"), format!("{lead}{piece}"), "document")
            };
            let it = &mut entry.submission;
            it.source_uri.clone_from(&path);
            it.occurred_at.clone_from(&date);
            it.attributes.tags.clone_from(&note.tags);
            it.source_metadata.metadata.clone_from(&note.metadata);
            it.source_metadata.metadata.extend(page.map(|number| (PAGE.into(), number.to_string())));
            it.source_metadata.section_refs.extend(Some(heading.clone()).filter(|it| !it.is_empty()));
            let place =
                [Some(heading.clone()).filter(|it| !it.is_empty()), page.map(|number| format!("page {number}"))];
            it.source_metadata.source_label = Vec::from_iter(place.into_iter().flatten()).join(", ");
            budget.add(&entry)?;
            entries.push((heading.clone(), entry));
        }
    }
    let told_apart = |(heading, entry): (String, ImportEntry)| match heading_counts.get(&heading) {
        Some(2..) => ImportEntry { extent: Extent::DuplicateHeading, ..entry },
        _ => entry,
    };
    Ok(entries.into_iter().map(told_apart).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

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

    fn contents(path: &str, content: &str) -> Vec<String> {
        let entries = imports::convert(Format::Files, json!({ "path": path, "content": content }), &Options::default());
        entries.unwrap().into_iter().map(|it| it.submission.content).collect()
    }

    #[test]
    fn a_note_with_no_title_goes_by_its_name() {
        assert_eq!(
            contents("Greenhouse.md", "Water.\n## Valve\nShed."),
            ["# Greenhouse\n\nWater.", "# Greenhouse\n\n## Valve\n\nShed."]
        );
    }

    #[test]
    fn a_title_stands_above_another_top_heading_and_properties_end_the_first_section() {
        let note = "---\ntitle: Kestrel\naliases: [Falcon]\nlayout: post\n---\n# Overview\nSpring.\n# Cost\nLow.";
        let first = "# Kestrel\n\n## Overview\n\nSpring.\n\nProperties: file: plan; aliases: Falcon";
        assert_eq!(contents("plan.md", note), [first, "# Kestrel\n\n## Cost\n\nLow."]);
    }

    #[test]
    fn a_note_of_properties_alone_is_kept() {
        assert_eq!(contents("Film.md", "---\nyear: 1987\n---\n"), ["# Film\n\nProperties: year: 1987"]);
    }

    #[test]
    fn the_day_of_the_last_save_dates_a_note_but_is_no_change_to_it() {
        let record = json!({ "path": "a.pdf", "content": "---\nmodified: 2019-05-04\n---\nText" });
        let entry = imports::convert(Format::Files, record, &Options::default()).unwrap().remove(0);
        assert!(entry.is_undated && entry.submission.source_metadata.metadata.is_empty());
        assert!(entry.submission.occurred_at.unwrap().starts_with("2019-05-04"));
    }

    #[test]
    fn an_empty_note_gives_nothing() {
        assert_eq!(contents("Film.md", "---\nlayout: post\n---\n \n"), [""; 0]);
    }

    #[test]
    fn a_section_is_split_at_pages_and_rows() {
        let file = "<!-- page 1 -->\n\n# Rent\n\nOne.\n\n<!-- page 2 -->\n\nTwo.\n\n<!-- row -->\n\nThree.\n\n<!-- page 3 -->\n";
        let expected = [("Rent, page 1", "One."), ("Rent, page 2", "Two."), ("Rent, page 2", "Three.")];
        assert_eq!(sections(file), expected.map(|(label, text)| (label.into(), format!("# Rent\n\n{text}"))));
    }

    #[test]
    fn a_later_part_goes_on_under_the_headings_date_and_page_of_the_one_before() {
        let context = context_after("", "---\ndate: 2019-05-04\n---\n# Rent\n<!-- page 7 -->\n\n## Due\nMonthly.\n");
        let record = json!({ "path": "a.md", "content": "On the first.", "part": 2, "context": context_after(&context, "More.\n") });
        let memory = imports::convert(Format::Files, record, &Options::default()).unwrap().remove(0).submission;
        assert_eq!(memory.source_metadata.source_label, "Rent > Due, page 7");
        assert!(memory.occurred_at.unwrap().starts_with("2019-05-04"));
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
