use crate::{Document, cause};
use pdf_inspector::{MarkdownOptions, MarkdownProfile, PdfError, PdfOptions};
pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let markdown = MarkdownOptions {
        profile: MarkdownProfile::Compact,
        format_urls: false,
        detect_italic: false,
        detect_underline: false,
        include_links: false,
        include_page_numbers: true,
        ..MarkdownOptions::default()
    };
    let r = pdf_inspector::process_pdf_mem_with_options(bytes, PdfOptions { markdown, ..PdfOptions::default() })
        .map_err(|error| match error {
            PdfError::Encrypted => cause::ENCRYPTED.to_owned(),
            error => cause::damaged(error),
        })?;
    Ok(Document {
        warnings: vec![format!("{:?} {:?} {:?} {:?}", r.pdf_type, r.ocr_reasons_by_page, r.title, r.creation_date)],
        markdown: r.markdown.unwrap_or_default(),
    })
}
