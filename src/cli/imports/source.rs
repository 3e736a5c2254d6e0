//! Opens a file as text, and tells what it holds.

use std::{
    fs::File,
    io::{BufRead, BufReader, Cursor, Read, stdin},
    path::Path,
};

use anyhow::Result;
use cg_domain::orgs::export;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

const HEAD_BYTES: u64 = 64 << 10;
pub const NOT_UTF8: &str =
    "this is not UTF-8 text; save it as that, or name its encoding, as in --encoding windows-1252";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Binary,
    /// It is converted to Markdown.
    Document(cg_documents::Format),
    /// A file that `cg export` wrote.
    Export,
    Skill,
    Prose,
    Json,
    JsonLines,
    Table,
    Unknown,
}

pub struct Source {
    /// The start of the file, for telling its format. `text` yields it again.
    pub head: String,
    pub text: Box<dyn BufRead + Send>,
    pub kind: Kind,
}

impl Source {
    /// `-` is standard input. `encoding` applies only to a file that has no byte order mark and is not UTF-8.
    pub fn open(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let bytes: Box<dyn Read + Send> = if path == "-" { Box::new(stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = BufReader::new(bytes);
        let by_name = cg_documents::Format::of_extension(&extension(path));
        let format = if bytes.fill_buf()?.starts_with(b"%PDF-") { Some(cg_documents::Format::Pdf) } else { by_name };
        if let Some(format) = format.filter(|format| !format.is_text()) {
            return Ok(Self { kind: Kind::Document(format), head: String::new(), text: Box::new(bytes) });
        }
        let encoding = encoding.filter(|_| !is_utf8(path));
        let mut text = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut opening = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut opening)?;
        let head = String::from_utf8_lossy(&opening).into_owned();
        Ok(Self {
            kind: kind(path, &head),
            head,
            text: Box::new(BufReader::with_capacity(1 << 16, Cursor::new(opening).chain(text))),
        })
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A pipe cannot be read twice, and so is taken to be in the encoding that was named for it. UTF-16 of ASCII letters is
/// valid UTF-8 but for its NULs.
fn is_utf8(path: &Path) -> bool {
    let is_text = |file| BufReader::new(file).lines().all(|line| line.is_ok_and(|line| !line.contains('\0')));
    path.is_file() && File::open(path).is_ok_and(is_text)
}

fn kind(path: &Path, head: &str) -> Kind {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let head = head.trim_start();
    let first_line =
        serde_json::from_str::<serde_json::Value>(head.lines().next().unwrap_or_default()).unwrap_or_default();
    match extension(path).as_str() {
        _ if head.contains('\0') => Kind::Binary,
        other if let Some(format) = cg_documents::Format::of_extension(other) => Kind::Document(format),
        _ if first_line.get("format").is_some_and(|it| it == export::FORMAT) => Kind::Export,
        _ if name == "skill.md" || name.ends_with(".skill.md") => Kind::Skill,
        "md" | "markdown" | "mdx" | "mdc" | "txt" | "text" => Kind::Prose,
        "csv" | "tsv" => Kind::Table,
        _ if first_line.is_object() => Kind::JsonLines,
        "jsonl" | "ndjson" if !head.starts_with('[') && head.lines().next().map(str::trim) != Some("{") => {
            Kind::JsonLines
        }
        "json" | "jsonl" | "ndjson" => Kind::Json,
        "" if path == "-" && head.starts_with(['{', '[']) => Kind::Json,
        _ => Kind::Unknown,
    }
}
