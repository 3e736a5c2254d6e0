//! Converts documents to Markdown in a child process. A parser that panics, loops or unpacks a bomb then costs one file.
//!
//! A request is a line of JSON and then the file's bytes. A reply is a line of JSON.

use std::{
    io::{BufRead, BufReader, Read, Write, stdin, stdout},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::Duration,
};

use anyhow::{Context, Result};
use cg_documents::{Document, Format};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::{source::NOT_UTF8, table};

const FILE_BYTES_MAX: u64 = 200 << 20;
const TEXT_BYTES_MAX: usize = 64 << 20;
const MEMORY_BYTES_MAX: u64 = 2 << 30;
/// The time for a file, and how much more each megabyte gets.
const TIME_MAX: Duration = Duration::from_secs(30);
const TIME_PER_MEGABYTE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Conversion {
    Document(Format),
    /// With its delimiter.
    Table(u8),
}

/// The error is the cause, for a person.
type Converted = Result<Document, String>;

/// Starts its process at the first document, and again after a failure.
#[derive(Default)]
pub struct Converter(Option<Worker>);

struct Worker {
    process: Child,
    replies: Receiver<String>,
}

impl Converter {
    pub fn convert(&mut self, conversion: Conversion, file: impl Read) -> Converted {
        let mut bytes = Vec::new();
        file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        if bytes.len() as u64 > FILE_BYTES_MAX {
            return Err(format!("it has more than {} MB; split it", FILE_BYTES_MAX >> 20));
        }
        let mut worker = self.0.take().map_or_else(Worker::start, Ok).map_err(|error| format!("{error:#}"))?;
        let time_max = TIME_MAX + TIME_PER_MEGABYTE * (bytes.len() >> 20) as u32;
        let sent = worker.send(conversion, &bytes).map_err(|_| RecvTimeoutError::Disconnected);
        let reply = sent.and_then(|()| worker.replies.recv_timeout(time_max)).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                format!("reading it took more than {} seconds; it may be damaged", time_max.as_secs())
            }
            RecvTimeoutError::Disconnected => {
                format!("it is damaged, or needs more than {} GB of memory", MEMORY_BYTES_MAX >> 30)
            }
        })?;
        let converted = serde_json::from_str(&reply).map_err(|_| "it is damaged")?;
        self.0 = Some(worker);
        converted
    }
}

impl Worker {
    fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("convert-documents").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().context("cannot start the reader of documents")?;
        let output = BufReader::new(process.stdout.take().context("the reader has no output")?);
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|reply| sender.send(reply)));
        Ok(Self { process, replies })
    }

    fn send(&mut self, conversion: Conversion, bytes: &[u8]) -> Result<()> {
        let input = self.process.stdin.as_mut().context("the reader has no input")?;
        writeln!(input, "{}", serde_json::json!((conversion, bytes.len())))?;
        Ok(input.write_all(bytes)?)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _already_ended = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The child process. It answers requests until its input ends.
pub fn serve() -> Result<()> {
    // Some systems cannot limit memory, and the limit on time still holds there.
    let _unsupported =
        setrlimit(Resource::Data, Rlimit { current: Some(MEMORY_BYTES_MAX), maximum: Some(MEMORY_BYTES_MAX) });
    let _unsupported = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let mut input = stdin().lock();
    while let Some(request) = input.by_ref().lines().next() {
        let (conversion, length) = serde_json::from_str(&request?)?;
        let mut bytes = vec![0; length];
        input.read_exact(&mut bytes)?;
        writeln!(stdout(), "{}", serde_json::to_string(&convert(conversion, &bytes))?)?;
    }
    Ok(())
}

fn convert(conversion: Conversion, bytes: &[u8]) -> Converted {
    let text = || str::from_utf8(bytes).map_err(|_| NOT_UTF8);
    let document = match conversion {
        Conversion::Document(format) if format.is_text() => cg_documents::read(format, text()?.as_bytes())?,
        Conversion::Document(format) => cg_documents::read(format, bytes)?,
        Conversion::Table(delimiter) => {
            Document { markdown: table::as_markdown(text()?, delimiter), warnings: Vec::new() }
        }
    };
    if document.markdown.len() > TEXT_BYTES_MAX {
        return Err(format!("it holds more than {} MB of text; split it", TEXT_BYTES_MAX >> 20));
    }
    Ok(Document { markdown: document.markdown.replace('\0', ""), ..document })
}
