//! Streams `conversations.json`, the one large array that both ChatGPT and Claude.ai export.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::Deserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde_json::Value;

use super::archive::{Archive, HELD_BYTES_MAX};
use super::{Sink, chatgpt, claude};
use crate::{cause, pattern};

/// How much of a file is looked at to recognise it.
const START_BYTES: u64 = 256 << 10;
const FILE_BYTES_MAX: u64 = 8 << 30;

pub fn has_usual_name(path: &str) -> bool {
    pattern!(r"(?i)(^|[/\\])conversations[^/\\]*\.json$").is_match(path)
}

/// The files that hold conversations. If one is recognised, so are the others, and a bad one is reported when read.
pub fn files(archive: &mut Archive) -> Vec<String> {
    let names: Vec<String> = archive.names.iter().filter(|name| has_usual_name(name)).cloned().collect();
    let mut starts_as_export = |name: &String| {
        let mut start = Vec::new();
        let was_read = archive.file(name).is_ok_and(|file| file.take(START_BYTES).read_to_end(&mut start).is_ok());
        let shape = pattern!(r#"(?s)^\s*\[\s*\{.*("mapping"\s*:\s*\{.*"(parent|children)"|"chat_messages")\s*:"#);
        was_read && shape.is_match(&String::from_utf8_lossy(&start))
    };
    if names.iter().any(&mut starts_as_export) { names } else { Vec::new() }
}

pub fn read(archive: &mut Archive, name: &str, sink: &mut Sink) -> io::Result<()> {
    let file = match archive.file(name) {
        Ok(file) => file,
        Err(cause) => return sink.bad_file(name, cause),
    };
    let held_bytes = Cell::new(0);
    let reader = BufReader::new(Counted { inner: file.take(FILE_BYTES_MAX), held_bytes: &held_bytes });
    let mut refusal = None;
    let each = EachElement(|conversation: Value| {
        held_bytes.set(0);
        let read = if conversation.get("mapping").is_some() { chatgpt::read } else { claude::read };
        refusal = read(&conversation, sink).err();
        refusal.is_none()
    });
    let outcome = serde_json::Deserializer::from_reader(reader).deserialize_seq(each);
    match (refusal, outcome) {
        (Some(error), _) => Err(error),
        (None, Err(_)) if held_bytes.get() > HELD_BYTES_MAX => {
            sink.bad_file(name, format!("a conversation in it is larger than {} MiB", HELD_BYTES_MAX >> 20))
        }
        (None, Err(error)) => sink.bad_file(name, cause::damaged(error)),
        (None, Ok(())) => Ok(()),
    }
}

/// Fails once too much has been read since the count was last reset.
struct Counted<'a, R> {
    inner: R,
    held_bytes: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.held_bytes.set(self.held_bytes.get() + count as u64);
        if self.held_bytes.get() > HELD_BYTES_MAX { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}

/// Calls a function with each element of an array, until it returns false.
struct EachElement<F>(F);

impl<'de, F: FnMut(Value) -> bool> Visitor<'de> for EachElement<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            if !(self.0)(element) {
                return Err(A::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
