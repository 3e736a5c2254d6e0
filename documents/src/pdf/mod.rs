//! PDF, which holds only pieces of text and their positions.
//!
//! `pdf-inspector` parses the file and decodes its fonts. The layout is worked out here, because the library's own
//! Markdown mixes a two-column section with the text below it, breaks tables that have no rules, and flattens code.

mod columns;
mod hyphens;
mod lines;
mod margins;
mod paragraphs;
mod tables;
mod write;

use pdf_inspector::types::ItemType;
use pdf_inspector::{DetectionConfig, PdfError, PdfOptions, ProcessMode, ScanStrategy, TextItem};

use crate::markdown::{self, FrontMatter};
use crate::{Document, cause, pattern};
use lines::Metrics;

/// In points. An image with a shorter side is a logo or a figure, not a scan of the page.
const SCAN_SIDE_MIN: f32 = 300.0;
/// A scanner may stamp a few words on each page.
const STAMP_CHARS_MAX: usize = 40;

pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let detection = DetectionConfig { strategy: ScanStrategy::Pages(vec![1]), ..DetectionConfig::default() };
    let options = PdfOptions { mode: ProcessMode::DetectOnly, detection, ..PdfOptions::default() };
    let info = pdf_inspector::process_pdf_mem_with_options(bytes, options).map_err(why_unreadable)?;
    let mut pages = vec![Vec::new(); info.page_count as usize];
    for item in pdf_inspector::extract_text_with_positions_mem(bytes).map_err(why_unreadable)? {
        if let Some(page) = pages.get_mut((item.page as usize).wrapping_sub(1)) {
            page.push(item);
        }
    }

    let mut scanned = Vec::new();
    let mut garbled = Vec::new();
    for (items, number) in pages.iter_mut().zip(1..) {
        let has_scan = items.iter().any(is_scan);
        items.retain(|item| matches!(item.item_type, ItemType::Text | ItemType::FormField));
        if is_garbled(items) {
            garbled.push(number);
            items.clear();
        } else if has_scan && letters(items).count() <= STAMP_CHARS_MAX {
            scanned.push(number);
        }
    }
    if pages.is_empty() {
        return Err(cause::damaged("it has no pages"));
    }
    if pages.iter().all(Vec::is_empty) {
        return Err(if garbled.is_empty() { cause::SCANNED } else { cause::GARBLED }.to_owned());
    }

    let date = info.mod_date.or(info.creation_date).and_then(|date| day(&date));
    let mut document = markdown::document(FrontMatter { title: info.title, date }, &lay_out(pages));
    document.warnings.extend(warning(&scanned, "is scanned, and has no text", "are scanned, and have no text"));
    document.warnings.extend(warning(&garbled, "has fonts that cannot be read", "have fonts that cannot be read"));
    Ok(document)
}

fn lay_out(pages: Vec<Vec<TextItem>>) -> Vec<String> {
    let mut pages: Vec<_> = pages.into_iter().map(lines::of_items).collect();
    let metrics = Metrics::of(&pages);
    margins::strip(&mut pages, metrics);
    let pages = pages
        .into_iter()
        .map(|page| columns::split(page).iter().map(|column| paragraphs::blocks(column, metrics)).collect::<Vec<_>>());
    hyphens::resolve(&write::blocks(pages))
}

fn why_unreadable(error: PdfError) -> String {
    match error {
        PdfError::Encrypted => cause::ENCRYPTED.to_owned(),
        PdfError::NotAPdf(_) => cause::damaged("it does not start as a PDF does"),
        _ => cause::damaged("its pages cannot be found, so it may be cut short"),
    }
}

fn is_scan(item: &TextItem) -> bool {
    matches!(item.item_type, ItemType::Image) && item.width.min(item.height) >= SCAN_SIDE_MIN
}

fn letters(items: &[TextItem]) -> impl Iterator<Item = char> {
    items.iter().flat_map(|item| item.text.chars()).filter(|letter| !letter.is_whitespace())
}

/// A font without a map to Unicode gives control, private-use or replacement characters.
fn is_garbled(items: &[TextItem]) -> bool {
    let unknown =
        letters(items).filter(|letter| letter.is_control() || matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{fffd}'));
    unknown.count() * 2 > letters(items).count()
}

/// The day in a date such as `D:20250314093000Z`. Reproducible builds write 1970 or 1980.
fn day(date: &str) -> Option<String> {
    let [year, month, day] = pattern!(r"^(?:D:)?(199\d|20\d\d)([01]\d)([0-3]\d)").captures(date)?.extract().1;
    Some(format!("{year}-{month}-{day}"))
}

fn warning(pages: &[u32], of_one: &str, of_many: &str) -> Option<String> {
    let ranges = pages.chunk_by(|page, next| page + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        single => single.iter().map(u32::to_string).collect(),
    });
    match pages {
        [] => None,
        [page] => Some(format!("page {page} {of_one}")),
        _ => Some(format!("pages {} {of_many}", ranges.collect::<Vec<_>>().join(", "))),
    }
}
