//! AsciiDoc, by way of HTML.

use asciidoc_html5::{Options, SafeMode};
use asciidoc_parser::document::InterpretedValue;
use regex::Captures;

use crate::markdown::{self, FrontMatter};
use crate::{Document, html, pattern};

pub fn read(text: &str) -> Result<Document, String> {
    // The secure mode reads no other file: it turns an include directive into a link.
    let options = Options::new()
        .safe_mode(SafeMode::Secure)
        .embedded(true)
        .set("showtitle")
        .set("experimental")
        .unset("toc")
        .unset("icons")
        .unset("sectnums");
    let source = asciidoc_html5::load_with(&usual_case(text), &options);
    let date = ["revdate", "date"].iter().find_map(|name| match source.attribute_value(name) {
        InterpretedValue::Value(date) => Some(date),
        _ => None,
    });
    let title = source.doctitle().filter(|_| source.header().title().is_some());
    let front = FrontMatter {
        modified: None,
        title: title.map(html::fragment).transpose()?.map(|title| title.join(" ")),
        date,
    };
    let rendered = asciidoc_html5::convert_document_with(&source, &options);
    Ok(markdown::document(front, &html::fragment(&rendered)?))
}

/// The parser knows block styles in lower case only, and admonitions in upper case only.
fn usual_case(text: &str) -> String {
    let style = pattern!(r"(?i)^\[(source|listing|literal|quote|verse|example|sidebar|discrete|comment)[,\]]");
    let admonition =
        pattern!(r"(?i)^\[(note|tip|important|warning|caution)\]$|^(note|tip|important|warning|caution): ");
    let mut lines: Vec<String> = Vec::new();
    let mut open_listing = None;
    for line in text.lines() {
        if pattern!(r"^(-{4,}|\.{4,}|```)").is_match(line) {
            let delimiter = if line.starts_with('`') { "```" } else { line.trim_end() };
            open_listing = if open_listing == Some(delimiter) { None } else { open_listing.or(Some(delimiter)) };
        }
        let starts_block = lines.last().is_none_or(String::is_empty) || line.starts_with('[');
        if open_listing.is_some() || !starts_block {
            lines.push(line.to_owned());
            continue;
        }
        let line = style.replace(line, |found: &Captures| found.get_match().as_str().to_lowercase());
        lines
            .push(admonition.replace(&line, |found: &Captures| found.get_match().as_str().to_uppercase()).into_owned());
    }
    lines.join("\n")
}
