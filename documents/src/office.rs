//! Word processor files, slides and e-books.
//!
//! `anydoc` parses them. Its own writer is not used, because it escapes prose and keeps styling.

use std::io::{Cursor, Read};

use anydoc::ConvertError;
use anydoc::model::{Block, CellSlot, Inline, List, MarkerKind, Note, Table, TableKind, checkbox_text};

use crate::markdown::{self, FrontMatter};
use crate::{Document, cause, group, html, pattern};

const PROPERTIES_BYTES_MAX: u64 = 1 << 20;

/// `fallback` is the format to try when the content does not give its own away.
pub fn read(bytes: &[u8], fallback: anydoc::Format) -> Result<Document, String> {
    let format = anydoc::Format::from_bytes(bytes).unwrap_or(fallback);
    let source = anydoc::to_document(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => cause::ENCRYPTED.to_owned(),
        ConvertError::ResourceLimit { .. } => "it is too large to read; split it".to_owned(),
        ConvertError::Malformed { detail, .. } if detail.contains("zip archive") => {
            cause::damaged("it is cut short, or is not what its name says")
        }
        ConvertError::Malformed { detail, .. } => cause::damaged(detail),
        error => cause::damaged(error),
    })?;
    let writer = Writer { notes: &source.notes };
    let mut blocks = writer.blocks(&source.blocks);
    for (note, number) in source.notes.iter().zip(1..) {
        blocks.push(markdown::labelled(&format!("[^{number}]"), &writer.blocks(&note.blocks)));
    }
    if blocks.iter().all(String::is_empty) && !source.assets.is_empty() {
        return Err(cause::NO_TEXT.to_owned());
    }
    Ok(markdown::document(properties(bytes).unwrap_or_default(), &blocks))
}

/// The title and the date of the last change, which Office and OpenDocument both keep in Dublin Core terms.
fn properties(bytes: &[u8]) -> Option<FrontMatter> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let index = ["docProps/core.xml", "meta.xml"].iter().find_map(|name| archive.index_for_name(name))?;
    let mut xml = String::new();
    archive.by_index(index).ok()?.take(PROPERTIES_BYTES_MAX).read_to_string(&mut xml).ok()?;
    let property = |name: &str| {
        let mut elements = pattern!(r"<([\w:-]+)[^<>]*>\s*([^<\s][^<]*)").captures_iter(&xml);
        let element = elements.find(|element| group(element, 1) == name)?;
        // This decodes the entities.
        html::fragment(group(&element, 2)).ok()?.pop()
    };
    let date = ["dcterms:modified", "dc:date", "dcterms:created", "meta:creation-date"].into_iter().find_map(property);
    Some(FrontMatter { title: property("dc:title"), date: None, modified: date })
}

struct Writer<'a> {
    notes: &'a [Note],
}

impl Writer<'_> {
    fn blocks(&self, blocks: &[Block]) -> Vec<String> {
        blocks.iter().map(|block| self.block(block)).collect()
    }

    fn block(&self, block: &Block) -> String {
        match block {
            Block::Heading { level, content, .. } => markdown::heading(usize::from(*level), &self.text(content)),
            Block::Paragraph(content) => markdown::paragraph(&self.text(content)),
            Block::List(list) => self.list(list),
            Block::Table(table) => self.table(table),
            Block::BlockQuote(blocks) => markdown::quote(&self.blocks(blocks)),
            Block::CodeBlock { lang, text } => markdown::fence(lang.as_deref().unwrap_or_default(), text),
            Block::Math(formula) => format!("$${}$$", markdown::one_line(formula)),
            Block::Rule => String::new(),
        }
    }

    fn text(&self, inlines: &[Inline]) -> String {
        let pieces = inlines.iter().map(|inline| match inline {
            Inline::Text { text, style } if style.strike && !text.trim().is_empty() => format!("~~{text}~~"),
            Inline::Text { text, style } if style.code => markdown::code_span(text),
            Inline::Text { text, .. } => text.clone(),
            Inline::Link { content, .. } => self.text(content),
            Inline::NoteRef(id) => {
                let index = self.notes.iter().position(|note| note.id == *id);
                index.map(|index| format!("[^{}]", index + 1)).unwrap_or_default()
            }
            Inline::LineBreak => "\n".to_owned(),
            Inline::Math(formula) => format!("${formula}$"),
            Inline::Checkbox(checked) => format!("{} ", checkbox_text(*checked)),
            Inline::Image { .. } | Inline::Anchor(_) => String::new(),
        });
        pieces.collect()
    }

    fn list(&self, list: &List) -> String {
        markdown::list(list.items.iter().zip(list.start..).map(|(item, number)| {
            let mut blocks = self.blocks(&item.blocks);
            let label = item.marker_label.clone().unwrap_or_else(|| list.marker.label(number));
            if list.marker == MarkerKind::Bullet {
                return markdown::item("-", &blocks);
            }
            if label == format!("{number}.") {
                return markdown::item(&label, &blocks);
            }
            // Markdown cannot count "4.2" or "(b)", but the text may refer to a clause by that label.
            if let Some(first) = blocks.first_mut() {
                *first = format!("{label} {first}");
            }
            markdown::item("-", &blocks)
        }))
    }

    fn table(&self, table: &Table) -> String {
        let content = |slot: &CellSlot| match slot {
            CellSlot::Origin(cell) => self.blocks(&cell.blocks),
            CellSlot::Covered { .. } => Vec::new(),
        };
        if table.kind == TableKind::Layout || table.grid.len() < 2 || table.grid.iter().all(|row| row.len() < 2) {
            return markdown::join(&table.grid.iter().flatten().flat_map(content).collect::<Vec<_>>());
        }
        // A merged cell is repeated down its rows, and a merged header across its columns, so each row reads alone.
        let cell = |row: usize, column: usize, slot: &CellSlot| match *slot {
            CellSlot::Covered { origin_row, origin_col } if origin_col == column || row < table.header_rows => {
                let origin = table.grid.get(origin_row).and_then(|slots| slots.get(origin_col));
                markdown::cell(&origin.map(content).unwrap_or_default())
            }
            _ => markdown::cell(&content(slot)),
        };
        let rows = table.grid.iter().enumerate();
        let rows =
            rows.map(|(row, slots)| slots.iter().enumerate().map(|(column, slot)| cell(row, column, slot)).collect());
        markdown::table(&rows.collect::<Vec<_>>(), table.header_rows)
    }
}
