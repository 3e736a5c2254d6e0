//! Reads JSON and JSON Lines a record at a time, each with its line.

use std::{
    cell::Cell,
    fmt,
    io::{self, BufRead, Read},
};

use anyhow::Result;
use cg_domain::imports::field_name;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

use super::{RecordSink, source::NOT_UTF8};
use crate::cli::output::note;

const RECORD_BYTES_MAX: usize = 32 << 20;
/// The fields in which other systems' exports and replies hold their list.
const WRAPPERS: &[&str] =
    &["results", "result", "memories", "records", "documents", "chunks", "traces", "tools", "items", "data", "rows"];

const ONE_PAGE: &str = "warning: this is one page of a longer list, as its `next` shows; import the other pages too";

fn too_long() -> String {
    format!("this record has more than {RECORD_BYTES_MAX} bytes")
}

fn problem(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ").map_or(message.as_str(), |(what, _)| what) {
        "invalid unicode code point" => NOT_UTF8.into(),
        _ if error.is_eof() => "this is not JSON: it is cut short".into(),
        _ if error.is_data() => "expected a list of records here".into(),
        what => format!("this is not JSON: {what}"),
    }
}

/// Reads JSON Lines. A bad line is reported, and reading goes on.
pub fn read_lines(mut text: impl BufRead, take: &mut RecordSink<'_>) -> Result<()> {
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if text.by_ref().take(RECORD_BYTES_MAX as u64).read_until(b'\n', &mut line)? == RECORD_BYTES_MAX {
            text.skip_until(b'\n')?;
            take(number, Err(too_long()))?;
        } else if line.is_empty() {
            break;
        } else {
            // Concatenated files may each start with a byte order mark.
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            match serde_json::from_slice(line).ok().filter(|it| is_record(it) && wrapper_in(it).is_none()) {
                Some(fields) => take(number, Ok(fields.into()))?,
                None => read(line, &mut |_, record| take(number, record))?,
            }
        }
    }
    Ok(())
}

/// Reads an array, an object that wraps one, or concatenated records. A syntax error ends the file.
pub fn read(text: impl Read, take: &mut RecordSink<'_>) -> Result<()> {
    let line = Cell::new(1);
    let bytes = Cell::new(0);
    let mut parser = serde_json::Deserializer::from_reader(Counting { text, line: &line, bytes: &bytes });
    let mut records = Records { line: &line, bytes: &bytes, take, stop: None };
    while parser.end().is_err() {
        if let Err(error) = parser.deserialize_any(&mut records) {
            return records.stop.map_or_else(|| (records.take)(line.get(), Err(problem(&error))), Err);
        }
    }
    Ok(())
}

/// Counts lines and bytes. serde_json reads one byte at a time, so the counts give the parser's position.
struct Counting<'a, R> {
    text: R,
    line: &'a Cell<u64>,
    /// Since the last record.
    bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.line.update(|line| line + buffer.iter().take(count).filter(|byte| **byte == b'\n').count() as u64);
        self.bytes.update(|bytes| bytes + count);
        if self.bytes.get() > RECORD_BYTES_MAX { Err(io::Error::other(too_long())) } else { Ok(count) }
    }
}

struct Records<'a, 'b> {
    line: &'a Cell<u64>,
    bytes: &'a Cell<usize>,
    take: &'a mut RecordSink<'b>,
    /// The error from `take` that stopped the parser.
    stop: Option<anyhow::Error>,
}

impl Records<'_, '_> {
    fn give<E: Error>(&mut self, line: u64, record: Value) -> Result<(), E> {
        self.bytes.set(0);
        self.stop = (self.take)(line, Ok(record)).err();
        self.stop.as_ref().map_or(Ok(()), |_| Err(E::custom("stopped")))
    }
}

struct Placed<'a>(&'a Cell<u64>);

impl<'de> DeserializeSeed<'de> for Placed<'_> {
    type Value = (u64, Value);

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        Ok((self.0.get(), Value::deserialize(parser)?))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Records<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Records<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some((line, record)) = list.next_element_seed(Placed(self.line))? {
            self.give(line, record)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let line = self.line.get();
        let mut fields = Map::new();
        let mut is_wrapper = false;
        while let Some(name) = object.next_key::<String>()? {
            if WRAPPERS.contains(&name.as_str()) && !is_record(&fields) {
                is_wrapper = true;
                object.next_value_seed(&mut *self)?;
            } else {
                fields.insert(name, object.next_value()?);
            }
        }
        // A field such as `note` before the list makes a wrapper look like a record at first.
        while let Some(Value::Array(list)) = wrapper_in(&fields).and_then(|name| fields.remove(name)) {
            list.into_iter().try_for_each(|record| self.give(line, record))?;
        }
        if !is_wrapper || is_record(&fields) {
            return self.give(line, fields.into());
        }
        if fields.get("next").and_then(Value::as_str).is_some_and(|next| !next.is_empty()) {
            note(ONE_PAGE);
        }
        Ok(())
    }
}

/// The field that holds the list of records, if the object is a wrapper. `note` and `notes` fields do not make it a
/// record.
fn wrapper_in(fields: &Map<String, Value>) -> Option<&'static str> {
    let is_one = |it: &Value| it.as_object().is_some_and(is_record);
    let holds_records =
        |name: &&str| fields.get(*name).and_then(Value::as_array).is_some_and(|list| list.iter().any(is_one));
    let wrapper = WRAPPERS.iter().copied().find(holds_records)?;
    let mut rest = fields.clone();
    rest.retain(|name, _| !["note", "notes"].contains(&field_name(name).as_str()));
    (!is_record(&rest)).then_some(wrapper)
}

fn is_record(fields: &Map<String, Value>) -> bool {
    fields.contains_key("input") || cg_domain::imports::detect(&fields.clone().into()).is_some()
}
