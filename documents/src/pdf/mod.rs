//! PDF, which holds only pieces of text and their positions.
//!
//! `pdf-inspector` parses the file and decodes its fonts. The layout is worked out here, because the library's own
//! Markdown mixes a two-column section with the text below it, breaks tables that have no rules, and flattens code.

mod columns;
mod hyphens;
mod lines;
mod margins;
mod pages;
mod paragraphs;
mod tables;
mod write;

use pdf_inspector::{DetectionConfig, PdfError, ScanStrategy};

use crate::markdown::{self, FrontMatter};
use crate::{Document, cause, pattern};
use lines::Metrics;
use pages::Page;

pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let detection = DetectionConfig { strategy: ScanStrategy::Pages(vec![1]), ..DetectionConfig::default() };
    let unreadable = |error| why_unreadable(error, bytes);
    let info = pdf_inspector::detect_pdf_type_mem_with_config(bytes, detection).map_err(unreadable)?;
    let pages = pages::read(bytes, info.page_count).map_err(unreadable)?;
    let numbers = |has: fn(&Page) -> bool| -> Vec<u32> {
        pages.iter().zip(1..).filter(|(page, _)| has(page)).map(|(_, number)| number).collect()
    };
    let scanned = numbers(|page| page.is_scan);
    let garbled = numbers(|page| page.is_garbled);
    if pages.is_empty() {
        return Err(unreadable(PdfError::InvalidStructure));
    }
    if pages.iter().all(|page| page.is_scan || (page.items.is_empty() && page.recognised.is_empty())) {
        let cause = match (scanned.is_empty(), garbled.is_empty()) {
            (false, _) => cause::SCANNED,
            (true, false) => cause::GARBLED,
            (true, true) => cause::NO_TEXT,
        };
        return Err(cause.to_owned());
    }

    let date = info.mod_date.or(info.creation_date).and_then(|date| day(&date));
    let mut document =
        markdown::document(FrontMatter { title: info.title, date: None, modified: date }, &lay_out(pages));
    document.warnings.extend(warning(&scanned, "is scanned, and has no text", "are scanned, and have no text"));
    document.warnings.extend(warning(&garbled, "has fonts that cannot be read", "have fonts that cannot be read"));
    Ok(document)
}

fn lay_out(mut sources: Vec<Page>) -> Vec<String> {
    let mut pages: Vec<_> =
        sources.iter_mut().map(|source| lines::of_items(std::mem::take(&mut source.items))).collect();
    let metrics = Metrics::of(&pages);
    for (page, source) in pages.iter_mut().zip(&sources) {
        page.extend(lines::of_plain_text(&source.recognised, metrics));
    }
    margins::strip(&mut pages, metrics);
    let pages = pages
        .into_iter()
        .map(|page| columns::split(page).iter().map(|column| paragraphs::blocks(column, metrics)).collect::<Vec<_>>());
    hyphens::resolve(&write::blocks(pages))
}

fn why_unreadable(error: PdfError, bytes: &[u8]) -> String {
    match error {
        PdfError::Encrypted => cause::ENCRYPTED.to_owned(),
        PdfError::NotAPdf(_) => cause::damaged("it does not start as a PDF does"),
        // The library takes some ways of encrypting for damage.
        _ if bytes.windows(8).any(|key| key == b"/Encrypt") => cause::ENCRYPTED.to_owned(),
        _ => cause::damaged("its pages cannot be found, so it may be cut short"),
    }
}

/// The day in a date such as `D:20250314093000Z`. Reproducible builds write 1970 or 1980.
fn day(date: &str) -> Option<String> {
    let found = pattern!(r"^(?:D:)?(199\d|20\d\d)([01]\d)([0-3]\d)").captures(date)?;
    Some(found.extract::<3>().1.join("-"))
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
