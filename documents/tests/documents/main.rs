//! Each format, from the bytes of a small file to its Markdown or its messages.
#![cfg(test)]

mod chats;
mod html;
mod markup;
mod notebook;
mod office;
mod pdf;
mod tables;

use std::io::{Cursor, Write};

use cg_documents::Format;

fn markdown(format: Format, bytes: impl AsRef<[u8]>) -> String {
    cg_documents::read(format, bytes.as_ref()).unwrap().markdown.trim_end().to_owned()
}

fn cause(format: Format, bytes: impl AsRef<[u8]>) -> String {
    cg_documents::read(format, bytes.as_ref()).unwrap_err()
}

/// Checks a text format with both kinds of line end.
#[track_caller]
fn check(format: Format, source: &str, expected: &str) {
    assert_eq!(markdown(format, source), expected);
    assert_eq!(markdown(format, source.replace('\n', "\r\n")), expected, "with CRLF");
    assert_eq!(markdown(format, source.replace('\n', "\r")), expected, "with CR");
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
