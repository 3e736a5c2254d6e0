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
    /// `-` is standard input. A byte order mark overrules `encoding`.
    pub fn open(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let bytes: Box<dyn Read + Send> = if path == "-" { Box::new(stdin()) } else { Box::new(File::open(path)?) };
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

fn kind(path: &Path, head: &str) -> Kind {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let head = head.trim_start();
    let first_line =
        serde_json::from_str::<serde_json::Value>(head.lines().next().unwrap_or_default()).unwrap_or_default();
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        _ if head.contains('\0') || head.starts_with("%PDF-") => Kind::Binary,
        _ if first_line.get("format").is_some_and(|it| it == export::FORMAT) => Kind::Export,
        _ if name == "skill.md" || name.ends_with(".skill.md") => Kind::Skill,
        "md" | "markdown" | "mdx" | "mdc" | "txt" | "text" | "rst" | "adoc" | "org" => Kind::Prose,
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
