//! A session's bundle as files, and `cg verify`, which checks one with no service.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cg_domain::{
    core::{ids::SessionId, sha256::Hash},
    sessions::{
        chain::PublicKey,
        provenance::{
            bundle::{self, BundleHeader, LINE_BYTES_MAX, PART_BYTES_MAX},
            public::Submission,
            verify::{FaultCode, Trust, Verification, Verifier},
        },
    },
};
use clap::Args;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    cli::output::{line, note, say},
    coding::{directory, project},
    local::files,
};

const META: &str = "session.meta.json";
const EVENTS: &str = "events.jsonl";
const GRAPH: &str = "graph.public.jsonld";
/// The other files, each with the bundle's field that it holds and the code for when it is unreadable.
const PARTS: [(&str, &str, FaultCode); 4] = [
    ("hashes.json", "commitments", FaultCode::CommitmentMismatch),
    ("metrics.json", "metrics", FaultCode::SummaryMismatch),
    ("claims.json", "claims", FaultCode::SummaryMismatch),
    ("submission.json", "submission", FaultCode::BadSignature),
];

pub fn folder_of(workspace: &Path, id: SessionId) -> PathBuf {
    workspace.join(directory::NAME).join("sessions").join(id.to_string())
}

/// Warns of exported bundles in this workspace that may still hold erased text. They are the user's files, so they are
/// not deleted.
pub fn note_unchanged(may_hold_it: impl Fn(SessionId) -> bool) -> Result<()> {
    let bundles = project::workspace(None)?.join(directory::NAME).join("sessions");
    for entry in std::fs::read_dir(bundles).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().parse().is_ok_and(&may_hold_it) {
            note(&format!("{} is as it was. Export again, or delete it.", entry.path().display()));
        }
    }
    Ok(())
}

/// Writes a bundle as a folder. File names are fixed and symlinks are refused, so nothing is written outside it.
pub fn unpack(bundle: impl BufRead, workspace: &Path, id: SessionId) -> Result<PathBuf> {
    directory::create(workspace)?;
    let folder = folder_of(workspace, id);
    for it in folder.ancestors().take(2) {
        ensure!(!it.is_symlink(), "{} is a link; remove it", it.display());
    }
    files::create_private_dir(&folder)?;
    let mut events = BufWriter::new(files::temp_file_for(&folder.join(EVENTS))?);
    let fields = bundle::read(bundle, |event| writeln!(events, "{}", event.replace('\n', " ")));
    let fields = Value::from(fields.context("the export broke off, or is no bundle")?);
    files::persist(events.into_inner()?, &folder.join(EVENTS))?;
    let meta = json!({ "session": fields.get("session"), "keys": fields.get("keys") });
    let parts = PARTS.map(|(name, field, _)| (name, fields.get(field)));
    for (name, part) in parts.into_iter().chain([(META, Some(&meta)), (GRAPH, fields.pointer("/submission/graph"))]) {
        let path = folder.join(name);
        part.map_or_else(|| files::remove(&path), |part| files::write_json(&path, part))?;
    }
    Ok(folder)
}

#[derive(Args)]
pub struct Verify {
    /// A bundle, as a folder or one file, or a submission
    path: PathBuf,
    /// The signer's public key, from /.well-known/contextgraph-keys. Repeat it for a key that was rotated
    #[arg(long, value_name = "PUBLIC_KEY", allow_hyphen_values = true, value_parser = |it: &str| PublicKey::deserialize(json!(it.trim())))]
    key: Vec<PublicKey>,
    /// A checkpoint that the log must have
    #[arg(long, value_name = "HASH", value_parser = hash)]
    checkpoint: Option<Hash>,
}

pub fn hash(text: &str) -> Result<Hash, &'static str> {
    format!("sha256:{}", text.trim().to_lowercase().trim_start_matches("sha256:")).try_into()
}

/// A bundle that could not be checked at all: the fault, the event's sequence number if known, and the cause.
struct UnreadableBundle(FaultCode, Option<u64>, String);

impl Verify {
    pub fn run(self) -> Result<()> {
        ensure!(self.path.exists(), "there is no {}", self.path.display());
        let trust = Trust { keys: self.key, checkpoint: self.checkpoint };
        let outcome = if self.path.is_dir() { of_folder(&self.path, &trust) } else { of_file(&self.path, &trust) };
        let report = outcome.unwrap_or_else(|UnreadableBundle(code, sequence, cause)| {
            let mut report = Verification::default();
            report.fault(code, sequence, cause);
            report
        });
        say!("{:#}", json!(report))?;
        if report.valid && !report.trusted_key {
            note("Anyone can sign a log with a key of their own. Give --key to check who signed this one.");
        }
        if report.valid && report.withheld > 0 {
            note("Bodies are withheld, so metrics and claims beside the log could not be checked.");
        }
        must_be_valid(&report)
    }
}

pub fn must_be_valid(report: &Verification) -> Result<()> {
    let Some(fault) = report.errors.first() else { return Ok(()) };
    let place = fault.sequence.map(|sequence| format!(" at event {sequence}")).unwrap_or_default();
    bail!("{}{place}{}{}", fault.code, if fault.cause.is_empty() { "" } else { ": " }, line(&fault.cause))
}

fn open(path: &Path) -> io::Result<BufReader<File>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    if file.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        file.consume(3);
    }
    Ok(file)
}

fn parse_fields<T: for<'a> Deserialize<'a>>(fields: Map<String, Value>) -> Result<T, UnreadableBundle> {
    serde_path_to_error::deserialize(Value::from(fields)).map_err(|error| {
        let field = error.path().to_string();
        let code =
            PARTS.iter().find(|(_, name, _)| field.starts_with(name)).map_or(FaultCode::CommitmentMismatch, |it| it.2);
        UnreadableBundle(
            code,
            None,
            format!("this is no session's bundle: {}", cg_domain::text::shorten(&error.to_string(), 200)),
        )
    })
}

/// Reads the file twice, because the commitments may come after the events.
fn of_file(path: &Path, trust: &Trust) -> Result<Verification, UnreadableBundle> {
    let read = |take: &mut dyn FnMut(&str)| {
        let mut count = 0;
        let take = |event: &str| {
            count += 1;
            take(event);
            Ok(())
        };
        let fields = open(path).map_err(serde_json::Error::io).and_then(|file| bundle::read(file, take));
        fields.map_err(|error| {
            UnreadableBundle(
                FaultCode::HashMismatch,
                Some(count + 1),
                format!("the file is cut short or unreadable: {error}"),
            )
        })
    };
    let fields = read(&mut |_| {})?;
    if fields.contains_key("graph") {
        return Ok(trust.verify_submission(&parse_fields::<Submission>(fields)?));
    }
    let mut verifier = Verifier::of_bundle(parse_fields(fields)?, trust);
    read(&mut |event| verifier.take(event.as_bytes()))?;
    Ok(verifier.finish(None).0)
}

fn of_folder(folder: &Path, trust: &Trust) -> Result<Verification, UnreadableBundle> {
    let mut values_left = bundle::VALUES_MAX;
    let mut part = |name: &str, code| match open(&folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => (file
            .map_err(serde_json::Error::io)
            .and_then(|file| serde_json::from_reader(file.take(PART_BYTES_MAX as u64))))
        .and_then(|json: Box<RawValue>| bundle::parse_strict(&json, &mut values_left))
        .map(Some)
        .map_err(|error| {
            UnreadableBundle(code, None, format!("{name} is cut short, too large or unreadable: {error}"))
        }),
    };
    let Some(Value::Object(mut fields)) = part(META, FaultCode::CommitmentMismatch)? else {
        return Err(UnreadableBundle(
            FaultCode::CommitmentMismatch,
            None,
            format!("this folder has no {META} of a bundle"),
        ));
    };
    for (name, field, code) in PARTS {
        fields.extend(part(name, code)?.map(|part| (field.into(), part)));
    }
    let cover: BundleHeader = parse_fields(fields)?;
    if part(GRAPH, FaultCode::BadSignature)?
        .is_some_and(|graph| cover.submission.as_ref().is_none_or(|it| it.graph != graph))
    {
        return Err(UnreadableBundle(
            FaultCode::BadSignature,
            None,
            format!("{GRAPH} is not the graph that was signed"),
        ));
    }
    let mut verifier = Verifier::of_bundle(cover, trust);
    if let Err(error) = open(&folder.join(EVENTS)).and_then(|file| each_line(file, |line| verifier.take(line))) {
        verifier.fault(FaultCode::HashMismatch, format!("{EVENTS}: {error}"));
    }
    Ok(verifier.finish(None).0)
}

fn each_line(mut file: impl BufRead, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut line = Vec::new();
    while file.by_ref().take(LINE_BYTES_MAX as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        if line.len() > LINE_BYTES_MAX {
            return Err(io::Error::other(format!("an event may have {LINE_BYTES_MAX} bytes")));
        }
        if !line.trim_ascii().is_empty() {
            take(&line);
        }
        line.clear();
    }
    Ok(())
}
