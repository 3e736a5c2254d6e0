//! Reads documents as Markdown, and chat exports as messages.
//!
//! The Markdown is for a model to read, so it keeps structure (headings, lists, tables, code) and drops styling.
//! Nothing here guards against a hostile document: call [`read`] in a process with caps on memory and time.

mod asciidoc;
mod cause;
pub mod chats;
mod html;
mod markdown;
mod notebook;
mod office;
mod org;
mod pdf;
mod rows;
mod rst;
mod spreadsheet;

use serde::{Deserialize, Serialize};

pub use rows::table;

/// A kind of document that [`read`] understands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Pdf,
    /// Word, OpenDocument text or RTF.
    Word,
    Spreadsheet,
    Html,
    Notebook,
    Rst,
    AsciiDoc,
    Org,
    /// PowerPoint or an OpenDocument presentation.
    Slides,
    Epub,
}

impl Format {
    /// The format of files with this extension, which is given without its dot.
    pub fn of_extension(lower_case: &str) -> Option<Self> {
        Some(match lower_case {
            "pdf" => Self::Pdf,
            "docx" | "docm" | "doc" | "odt" | "rtf" => Self::Word,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Spreadsheet,
            "html" | "htm" | "xhtml" => Self::Html,
            "ipynb" => Self::Notebook,
            "rst" => Self::Rst,
            "adoc" | "asciidoc" => Self::AsciiDoc,
            "org" => Self::Org,
            "pptx" | "pptm" | "ppt" | "odp" => Self::Slides,
            "epub" => Self::Epub,
            _ => return None,
        })
    }

    /// Whether the caller must decode the file to UTF-8 before it calls [`read`].
    pub fn is_text(self) -> bool {
        matches!(self, Self::Html | Self::Notebook | Self::Rst | Self::AsciiDoc | Self::Org)
    }
}

/// A document as Markdown, with its title and date as front matter.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Document {
    pub markdown: String,
    /// What could not be read, for a person.
    pub warnings: Vec<String>,
}

/// Converts a document. For a text format, `bytes` is UTF-8 without a byte order mark.
///
/// The error is a plain lower-case cause for a person, such as "it is encrypted; save it without a password".
pub fn read(format: Format, bytes: &[u8]) -> Result<Document, String> {
    let text = || String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    match format {
        Format::Pdf => pdf::read(bytes),
        Format::Word => office::read(bytes, anydoc::Format::Docx),
        Format::Slides => office::read(bytes, anydoc::Format::Pptx),
        Format::Epub => office::read(bytes, anydoc::Format::Epub),
        Format::Spreadsheet => spreadsheet::read(bytes),
        Format::Html => html::read(&text()),
        Format::Notebook => notebook::read(&text()),
        Format::Rst => Ok(rst::read(&text())),
        Format::AsciiDoc => asciidoc::read(&text()),
        Format::Org => org::read(&text()),
    }
}

/// Compiles a literal pattern once.
macro_rules! pattern {
    ($source:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*REGEX
    }};
}
pub(crate) use pattern;

/// The text of a group in a match, which is empty if the group took no part in it.
fn group<'a>(found: &regex::Captures<'a>, index: usize) -> &'a str {
    found.get(index).map_or("", |group| group.as_str())
}
