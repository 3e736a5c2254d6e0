//! Records what the clients sent, what the service acknowledged, and the violations found.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Instant,
};

use parking_lot::Mutex;

use crate::dice::Dice;

const MARKER_START: &str = "zqmark";

/// A unique word in one memory or event, never used in a question. Wherever it appears, that text has been read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Marker {
    pub org: usize,
    serial: usize,
}

impl Marker {
    pub fn all_in(text: &str) -> BTreeSet<Self> {
        let number = |letters: &str| transposed(letters, b'a', b'0').parse().ok();
        let parse = |rest: &str| {
            let (org, rest) = rest.split_once('n')?;
            Some(Self { org: number(org)?, serial: number(rest.split_once('x')?.0)? })
        };
        text.split(MARKER_START).skip(1).filter_map(parse).collect()
    }

    /// The word to query the text by. All orgs use the same handles, so a question also matches other orgs' texts.
    pub fn handle(self) -> String {
        let mut dice = Dice::named(&self.serial.to_string());
        (0..10).filter_map(|_| dice.pick(b"bcdfghjklmnpqrtvw").copied().map(char::from)).collect()
    }

    pub fn text(self) -> String {
        format!("The crate {} holds {self}.", self.handle())
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Letters only, since Meilisearch stores no other words as plain text.
        let [org, serial] = [self.org, self.serial].map(|number| transposed(&number.to_string(), b'0', b'a'));
        write!(out, "{MARKER_START}{org}n{serial}x")
    }
}

/// Turns digits into the first ten letters, or back.
fn transposed(text: &str, from: u8, to: u8) -> String {
    text.bytes().map(|byte| char::from(byte.wrapping_sub(from).wrapping_add(to))).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Memory,
    Event,
    /// Deleted at once by the client that wrote it. The only check is that it never comes back.
    Doomed,
}

/// What is known about the write of a marked text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteStatus {
    /// It may or may not have been written.
    Sent,
    /// It must be there once the jobs have run.
    Queued,
    Acknowledged,
    Deleting,
    Deleted(Instant),
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub marker: Marker,
    pub kind: Kind,
    /// The first marker of the request that sent this one.
    pub batch: Marker,
    pub status: WriteStatus,
    /// From the acknowledgement: a memory's id, or an event's hash.
    pub receipt: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Lost,
    Doubled,
    Returned,
    Crossed,
    Chain,
    /// A reply that no fault explains, or a failure to recover.
    Service,
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    Faults,
    Replies,
    /// Tries that ended with no answer, or with 503.
    Unanswered,
    WritesAt(usize),
}

#[derive(Default)]
pub struct Ledger {
    /// By org, and then by serial.
    entries: Mutex<BTreeMap<usize, Vec<Entry>>>,
    counts: Mutex<BTreeMap<Count, usize>>,
    findings: Mutex<BTreeMap<Check, BTreeSet<String>>>,
}

impl Ledger {
    /// Markers for texts that are about to be sent together.
    pub fn issue(&self, org: usize, kind: Kind, count: usize) -> Vec<Marker> {
        let mut entries = self.entries.lock();
        let entries = entries.entry(org).or_default();
        let batch = Marker { org, serial: entries.len() };
        let markers = Vec::from_iter((batch.serial..).take(count).map(|serial| Marker { org, serial }));
        entries.extend(markers.iter().map(|&marker| Entry {
            marker,
            kind,
            batch,
            status: WriteStatus::Sent,
            receipt: None,
        }));
        markers
    }

    fn with<T>(&self, marker: Marker, work: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        self.entries.lock().get_mut(&marker.org)?.get_mut(marker.serial).map(work)
    }

    pub fn status(&self, marker: Marker) -> Option<WriteStatus> {
        self.with(marker, |entry| entry.status)
    }

    pub fn set(&self, marker: Marker, status: WriteStatus) {
        self.with(marker, |entry| entry.status = status);
    }

    pub fn acknowledge(&self, marker: Marker, receipt: String) {
        self.with(marker, |entry| (entry.status, entry.receipt) = (WriteStatus::Acknowledged, Some(receipt)));
    }

    /// False if another client was first.
    pub fn begin_deleting(&self, marker: Marker) -> bool {
        let begin = |entry: &mut Entry| {
            (entry.status == WriteStatus::Acknowledged).then(|| entry.status = WriteStatus::Deleting)
        };
        self.with(marker, begin).flatten().is_some()
    }

    pub fn entries(&self, org: usize, kind: Kind) -> Vec<Entry> {
        self.latest(org, usize::MAX, |entry| entry.kind == kind)
    }

    pub fn latest(&self, org: usize, count: usize, predicate: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let entries = self.entries.lock();
        entries.get(&org).into_iter().flatten().rev().filter(|entry| predicate(entry)).take(count).cloned().collect()
    }

    /// Whether every check has something to look at in every org.
    pub fn is_stocked(&self, orgs: usize) -> bool {
        let is_stocked = |entries: Vec<Entry>| {
            entries.iter().any(|entry| matches!(entry.status, WriteStatus::Deleted(_)))
                && entries.iter().filter(|entry| entry.status == WriteStatus::Acknowledged).count() >= 5
        };
        (0..orgs).all(|org| [Kind::Memory, Kind::Event].into_iter().all(|kind| is_stocked(self.entries(org, kind))))
    }

    /// Reports any text that was deleted before `since`. Returns all the markers found.
    pub fn screen(&self, place: &str, text: &str, since: Instant) -> BTreeSet<Marker> {
        let markers = Marker::all_in(text);
        for &marker in &markers {
            if matches!(self.status(marker), Some(WriteStatus::Deleted(at)) if at < since) {
                self.report(Check::Returned, format!("{marker} was deleted, and is in {place}"));
            }
        }
        markers
    }

    pub fn report(&self, check: Check, finding: String) {
        self.findings.lock().entry(check).or_default().insert(finding);
    }

    pub fn findings(&self) -> BTreeMap<Check, BTreeSet<String>> {
        self.findings.lock().clone()
    }

    pub fn add(&self, count: Count, added: usize) {
        *self.counts.lock().entry(count).or_default() += added;
    }

    pub fn count(&self, count: Count) -> usize {
        self.counts.lock().get(&count).copied().unwrap_or(0)
    }

    pub fn summary(&self) -> String {
        let total =
            |predicate: fn(&Entry) -> bool| self.entries.lock().values().flatten().filter(|it| predicate(it)).count();
        format!(
            "{} faults, {} memories and {} events acknowledged, {} deleted, {} replies, {} tries unanswered",
            self.count(Count::Faults),
            total(|entry| entry.kind == Kind::Memory && entry.status != WriteStatus::Sent),
            total(|entry| entry.kind == Kind::Event && entry.status != WriteStatus::Sent),
            total(|entry| matches!(entry.status, WriteStatus::Deleted(_))),
            self.count(Count::Replies),
            self.count(Count::Unanswered),
        )
    }
}
