//! The export file: JSON Lines with a header, a record to a line, and an end line that counts the records.

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{
    Code, Error, Result,
    access::closed,
    core::{
        ids::{AgentId, OrgId},
        limits::EXPORT_LINE_BYTES_MAX,
        time::Timestamp,
    },
    named_enum,
};

pub const FORMAT: &str = "contextgraph-export";
/// One user's records, for that user to keep. An import does not take it.
pub const USER_FORMAT: &str = "contextgraph-user-export";
/// Raise it when a record gains, loses or changes a field.
pub const VERSION: u32 = 3;
const END: &str = "end";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    pub org_id: OrgId,
    /// Whether the export is limited to what `exported_by` could read.
    pub partial: bool,
    pub exported_by: AgentId,
    pub exported_at: Timestamp,
    pub org_created_at: Timestamp,
    pub include_other_orgs: bool,
    /// The public keys that verify the export's checkpoints, in hex, by key id.
    pub signing_keys: std::collections::BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct End {
    pub records: u64,
}

named_enum! {
    /// What an import does with the file's grants to other orgs.
    #[schema(as = ImportedGrants)]
    Grants {
        /// The orgs here are the ones that the file means.
        Keep = "keep",
        Close = "close",
    }
}

/// The access lists in each type of record.
const ACCESS_LISTS: &[(&str, &[&str])] = &[
    ("memory", &["/access_list"]),
    ("workflow", &["/access_list"]),
    ("agent", &["/default_access_list", "/profile_access_list"]),
    ("job", &["/payload/draft/policy/access_list"]),
];

/// The orgs besides `own` that a record grants access to, and the record with those grants closed. `None` if it has none.
pub fn close_grants(kind: &str, data: &str, own: &OrgId) -> Option<(Vec<String>, String)> {
    let (_, lists) = ACCESS_LISTS.iter().find(|(it, _)| *it == kind)?;
    let mut record: Value = serde_json::from_str(data).ok()?;
    let is_other_org = |it: &&str| *it != own.as_str() && !closed::is_closed(it) && it.parse::<AgentId>().is_err();
    let mut orgs = Vec::new();
    for list in *lists {
        for grantee in record.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(org) = grantee.as_str().filter(is_other_org) else {
                continue;
            };
            orgs.push(org.to_owned());
            *grantee = closed::close(org).into();
        }
    }
    (!orgs.is_empty()).then(|| (orgs, record.to_string()))
}

pub fn record_line(kind: &str, data: &str) -> String {
    format!("{{\"type\": \"{kind}\", \"data\": {data}}}\n")
}

pub fn end_line(records: u64) -> String {
    record_line(END, &format!("{{\"records\": {records}}}"))
}

#[derive(Debug)]
pub enum Line {
    Header(Header),
    Record { number: u64, kind: String, data: String },
}

pub fn fault(line: u64, problem: impl std::fmt::Display) -> Error {
    Code::InvalidExport.because(format!("line {line}: {problem}; nothing was imported"))
}

/// Reads a file as its bytes arrive, and holds no more than one line of it.
#[derive(Debug, Default)]
pub struct Reader {
    unfinished: Vec<u8>,
    lines: u64,
    records: u64,
    has_begun: bool,
    has_ended: bool,
}

impl Reader {
    /// The lines that `bytes` complete.
    pub fn take(&mut self, bytes: &[u8]) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend_from_slice(piece);
            if self.unfinished.strip_suffix(b"\n").unwrap_or(&self.unfinished).len() > EXPORT_LINE_BYTES_MAX {
                return Err(fault(self.lines + 1, format!("a line may have {EXPORT_LINE_BYTES_MAX} bytes")));
            }
            if piece.ends_with(b"\n") {
                lines.extend(self.read_line()?);
            }
        }
        Ok(lines)
    }

    /// Succeeds only for a whole file, and returns how many records it has.
    pub fn finish(mut self) -> Result<u64> {
        if !self.unfinished.is_empty() {
            self.read_line()?;
        }
        match (self.has_begun, self.has_ended) {
            (false, _) => Err(fault(1, "the file is empty")),
            (_, false) => Err(fault(self.lines, "the file stops here, before its end line, so it was cut short")),
            _ => Ok(self.records),
        }
    }

    fn read_line(&mut self) -> Result<Option<Line>> {
        self.lines += 1;
        let bytes = std::mem::take(&mut self.unfinished);
        let text = str::from_utf8(&bytes).map_err(|_| fault(self.lines, "this is not UTF-8 text, as an export is"))?;
        match crate::text::trim(text) {
            "" => Ok(None),
            text => self.parse(text).map_err(|problem| fault(self.lines, problem)),
        }
    }

    fn parse(&mut self, text: &str) -> Result<Option<Line>, String> {
        #[derive(Deserialize)]
        struct Record<'a> {
            r#type: String,
            #[serde(borrow)]
            data: &'a RawValue,
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            return header(text).map(|header| Some(Line::Header(header)));
        }
        if self.has_ended {
            return Err("something follows the end line".into());
        }
        let Record { r#type: kind, data } = serde_json::from_str(text).map_err(|error| match error.is_eof() {
            true => "this record is cut short",
            false => "this is no record: one is a JSON object with `type` and `data`",
        })?;
        if kind != END {
            self.records += 1;
            return Ok(Some(Line::Record { number: self.lines, kind, data: data.get().into() }));
        }
        let End { records } = serde_json::from_str(data.get()).map_err(|_| "the end line lacks its count")?;
        self.has_ended = true;
        match records == self.records {
            true => Ok(None),
            false => Err(format!("the end line counts {records} records, and the file has {}", self.records)),
        }
    }
}

fn header(text: &str) -> Result<Header, String> {
    #[derive(Deserialize)]
    struct Kind {
        format: String,
        version: u32,
    }
    let kind = serde_json::from_str::<Kind>(text).ok().filter(|kind| kind.format == FORMAT);
    let version = kind.ok_or("this is not the header of a ContextGraph export")?.version;
    if version > VERSION {
        return Err(format!("the export has version {version}, and this service reads up to {VERSION}; upgrade it"));
    }
    let header: Header = serde_json::from_str(text)
        .map_err(|error| format!("the header is unreadable: {}", crate::text::shorten(&error.to_string(), 160)))?;
    let org_id = OrgId::parse("org_id", header.org_id.as_str()).map_err(|error| error.message)?;
    Ok(Header { org_id, ..header })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn file() -> String {
        let header = Header {
            format: FORMAT.into(),
            version: VERSION,
            org_id: OrgId::stored("café"),
            partial: false,
            exported_by: AgentId(Default::default()),
            exported_at: Timestamp::UNIX_EPOCH,
            org_created_at: Timestamp::UNIX_EPOCH,
            include_other_orgs: true,
            signing_keys: Default::default(),
        };
        let records = record_line("memory", r#"{"content": "数据库\n"}"#).repeat(2);
        format!("{}\n{records}{}", serde_json::to_string(&header).unwrap(), end_line(2))
    }

    fn read(bytes: &[u8], step: usize) -> Result<(usize, u64)> {
        let mut reader = Reader::default();
        let mut lines = 0;
        for piece in bytes.chunks(step) {
            lines += reader.take(piece)?.len();
        }
        Ok((lines, reader.finish()?))
    }

    #[test]
    fn a_file_reads_the_same_as_people_save_it() {
        let saved = format!("\u{feff}{}", file().replace("}\n", "}\r\n\r\n").trim_end());
        assert_eq!([file(), saved].map(|text| read(text.as_bytes(), 7)), [Ok((3, 2)), Ok((3, 2))]);
    }

    #[test]
    fn a_lines_end_does_not_count_towards_its_limit() {
        let padded = |length| read((" ".repeat(length) + "\n" + &file()).as_bytes(), 1 << 20).is_ok();
        assert_eq!([EXPORT_LINE_BYTES_MAX, EXPORT_LINE_BYTES_MAX + 1].map(padded), [true, false]);
    }

    #[test]
    fn a_truncated_file_is_refused() {
        let file = file();
        for length in 0..file.trim_end().len() {
            assert!(read(file.as_bytes().split_at(length).0, 50).unwrap_err().message.starts_with("line "));
        }
    }

    #[test]
    fn a_file_that_lost_a_record_is_refused() {
        let file = file();
        let short: String = file.split_inclusive('\n').enumerate().filter(|(at, _)| *at != 1).map(|it| it.1).collect();
        let refusal = "line 3: the end line counts 2 records, and the file has 1; nothing was imported";
        assert_eq!(read(short.as_bytes(), 50).unwrap_err().message, refusal);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_damage_panics_or_depends_on_how_the_bytes_arrive(at: prop::sample::Index, byte: u8, step in 1..99_usize) {
            let mut bytes = file().into_bytes();
            *at.get_mut(&mut bytes) = byte;
            prop_assert_eq!(read(&bytes, step), read(&bytes, bytes.len()));
        }
    }
}
