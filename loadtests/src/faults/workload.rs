//! What one client does while the faults go on.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::{
    client::{Client, Org, Reply, Request},
    cluster::NODES,
    ledger::{Check, Count, Entry, Kind, Ledger, Marker, WriteStatus},
};
use crate::{dice::Dice, service::text};

const BATCH_MAX: usize = 6;
/// Reads and deletes pick from this many of the newest entries, where caches and the index lag.
const RECENT: usize = 12;

pub struct Workload<'a> {
    client: Client<'a>,
    orgs: &'a [Org],
    dice: Dice,
    /// The stores that had an idempotency key, to send again.
    keyed: Vec<(Request, Vec<Marker>)>,
}

impl<'a> Workload<'a> {
    pub fn new(org: &'a Org, orgs: &'a [Org], ledger: &'a Ledger, dice: Dice) -> Self {
        Self { client: Client { org, ledger }, orgs, dice, keyed: Vec::new() }
    }

    pub fn run_until(mut self, is_over: &AtomicBool) {
        while !is_over.load(Relaxed) {
            if let Err(error) = self.act() {
                self.client.ledger.report(Check::Service, format!("{error:#}"));
            }
        }
    }

    fn act(&mut self) -> Result<()> {
        match self.dice.below(100) {
            0..14 => self.store(),
            14..20 => self.store_batch(),
            20..27 => self.store_later(),
            27..31 => self.store_without_a_key(),
            31..35 => self.store_again(),
            35..42 => self.delete(),
            42..46 => self.edit_and_forget(),
            46..51 => self.capture_and_remove(),
            51..67 => self.append(),
            67..73 => self.erase(),
            73..83 => self.recall(),
            83..88 => self.pack(),
            88..96 => self.resume(),
            _ => self.read_other_org(),
        }
    }

    fn send(&mut self, request: &Request) -> Result<Reply> {
        self.client.insist(request, || self.dice.below(NODES))
    }

    fn write(&mut self, request: &Request) -> Result<Value> {
        let reply = self.send(request)?;
        reply.json().inspect(|_| self.client.ledger.add(Count::WritesAt(reply.node), 1))
    }

    fn issue(&self, kind: Kind) -> Result<Marker> {
        self.client.ledger.issue(self.client.org.number, kind, 1).pop().context("no marker")
    }

    fn memory(&mut self, marker: Marker) -> Value {
        json!({ "content": format!("{} {}", marker.text(), self.dice.sentence()) })
    }

    fn batch(&mut self) -> (Request, Vec<Marker>) {
        let markers = self.client.ledger.issue(self.client.org.number, Kind::Memory, 1 + self.dice.below(BATCH_MAX));
        let memories = Vec::from_iter(markers.iter().map(|marker| self.memory(*marker)));
        (Request::post("/v1/memory/store-batch", json!({ "memories": memories })), markers)
    }

    fn write_with_key(&mut self, mut request: Request, markers: &[Marker]) -> Result<Value> {
        request.idempotency_key = markers.first().map(|marker| marker.handle());
        self.write(&request).inspect(|_| self.keyed.push((request, markers.to_vec())))
    }

    fn acknowledge(&self, markers: &[Marker], stored: &[Value]) -> Result<()> {
        ensure!(markers.len() == stored.len(), "{} memories were sent, and {} came back", markers.len(), stored.len());
        for (marker, stored) in markers.iter().zip(stored) {
            self.client.ledger.acknowledge(*marker, text(stored.get("memory").context("no memory")?, "memory_id")?);
        }
        Ok(())
    }

    fn store(&mut self) -> Result<()> {
        let marker = self.issue(Kind::Memory)?;
        let request = Request::post("/v1/memory/store", self.memory(marker));
        let stored = self.write_with_key(request, &[marker])?;
        self.acknowledge(&[marker], &[stored])
    }

    fn store_batch(&mut self) -> Result<()> {
        let (request, markers) = self.batch();
        let stored = self.write_with_key(request, &markers)?;
        self.acknowledge(&markers, stored.as_array().context("no list")?)
    }

    fn store_later(&mut self) -> Result<()> {
        let marker = self.issue(Kind::Memory)?;
        let request = Request::post("/v1/memory/store-async", self.memory(marker));
        self.write_with_key(request, &[marker]).map(|_| self.client.ledger.set(marker, WriteStatus::Queued))
    }

    /// Cannot be retried. With no reply, the batch may be stored wholly or not at all, but never twice.
    fn store_without_a_key(&mut self) -> Result<()> {
        let (request, markers) = self.batch();
        let Some(reply) = self.client.try_once(self.dice.below(NODES), &request)? else { return Ok(()) };
        self.acknowledge(&markers, reply.json()?.as_array().context("no list")?)
    }

    /// A late retry must store nothing, even where the first try's memory has been deleted since.
    fn store_again(&mut self) -> Result<()> {
        let Some((request, markers)) = self.dice.pick(&self.keyed).cloned() else { return Ok(()) };
        let reply = self.send(&request)?;
        let is_gone = |marker: &Marker| {
            matches!(self.client.ledger.status(*marker), Some(WriteStatus::Deleting | WriteStatus::Deleted(_)))
        };
        if reply.status == StatusCode::NOT_FOUND && markers.iter().any(is_gone) { Ok(()) } else { reply.must_succeed() }
    }

    fn recent(&mut self, org: &Org, predicate: impl Fn(&Entry) -> bool) -> Option<Entry> {
        self.dice.pick(&self.client.ledger.latest(org.number, RECENT, predicate)).cloned()
    }

    fn pick_for_deletion(&mut self, kind: Kind) -> Option<Entry> {
        let entry =
            self.recent(self.client.org, |entry| entry.kind == kind && entry.status == WriteStatus::Acknowledged)?;
        self.client.ledger.begin_deleting(entry.marker).then_some(entry)
    }

    fn delete(&mut self) -> Result<()> {
        let Some(Entry { marker, receipt: Some(id), .. }) = self.pick_for_deletion(Kind::Memory) else { return Ok(()) };
        let reply = self.send(&Request::new(Method::DELETE, &format!("/v1/memories/{id}")))?;
        match reply.status {
            StatusCode::NOT_FOUND if reply.is_retry => {}
            StatusCode::NOT_FOUND => {
                self.client.ledger.report(Check::Lost, format!("{marker} was not there to delete"))
            }
            _ => reply.must_succeed()?,
        }
        self.client.ledger.set(marker, WriteStatus::Deleted(Instant::now()));
        Ok(())
    }

    /// The forget is sent while the edit is under way, and must leave neither version.
    fn edit_and_forget(&mut self) -> Result<()> {
        let old = self.issue(Kind::Doomed)?;
        let new = self.issue(Kind::Doomed)?;
        let scope = format!("doomed/{}", old.handle());
        let stored = self.write_with_key(
            Request::post("/v1/memory/store", json!({ "content": old.text(), "scope": scope })),
            &[old],
        )?;
        let id = text(stored.get("memory").context("no memory")?, "memory_id")?;
        let edit = Request::post(&format!("/v1/memories/{id}/edit"), json!({ "content": new.text() }));
        let client = self.client;
        let node = self.dice.below(NODES);
        std::thread::scope(|threads| {
            threads.spawn(|| client.try_once(node, &edit));
            self.write(&Request::post("/v1/memories/forget", json!({ "scope": scope })))
        })?;
        for marker in [old, new] {
            self.client.ledger.set(marker, WriteStatus::Deleted(Instant::now()));
        }
        Ok(())
    }

    /// Captures a prompt and a decision, lets a later session inherit them, and removes them by a forget or an erasure.
    fn capture_and_remove(&mut self) -> Result<()> {
        let marker = self.issue(Kind::Doomed)?;
        let scope = format!("project/{}", marker.handle());
        let event = |kind: &str| json!({ "event_type": kind, "content": marker.text(), "key": kind });
        let mut sessions = Vec::new();
        for (name, events) in [("first", json!([event("user_prompt"), event("decision")])), ("later", json!([]))] {
            let capture = json!({ "tool_session": name, "session": { "scope": scope }, "events": events });
            let reply = self.send(&Request::post("/v1/sessions/capture", capture))?;
            reply.must_succeed()?;
            if !reply.markers.contains(&marker) {
                self.client.ledger.report(Check::Lost, format!("{marker} is not in {}", reply.place));
            }
            sessions.push(format!(
                "/v1/sessions/{}",
                text(reply.json()?.get("session").context("no session")?, "session_id")?
            ));
        }
        let later = sessions.pop().context("no session")?;
        let removal = match self.dice.below(2) {
            0 => Request::post("/v1/memories/forget", json!({ "scope": scope })),
            _ => Request::post(&format!("{later}/erase"), json!({ "containing": marker.handle() })),
        };
        self.write(&removal)?;
        self.client.ledger.set(marker, WriteStatus::Deleted(Instant::now()));
        self.send(&Request::get(&format!("{later}/resume")))?.must_succeed()
    }

    fn session_of(&self, marker: Marker) -> Result<&'a String> {
        Dice::named(&marker.to_string()).pick(&self.client.org.sessions).context("no session")
    }

    fn append(&mut self) -> Result<()> {
        let marker = self.issue(Kind::Event)?;
        let event = json!({
            "event_type": self.dice.pick(&["decision", "todo", "note"]),
            "content": marker.text(),
            "key": marker.handle(),
            "auto_checkpoint": self.dice.below(5) == 0,
        });
        let recorded = self.write(&Request::post(&format!("{}/events", self.session_of(marker)?), event))?;
        self.client.ledger.acknowledge(marker, text(recorded.get("event").context("no event")?, "event_hash")?);
        Ok(())
    }

    fn erase(&mut self) -> Result<()> {
        let Some(Entry { marker, .. }) = self.pick_for_deletion(Kind::Event) else { return Ok(()) };
        let path = format!("{}/erase", self.session_of(marker)?);
        self.write(&Request::post(&path, json!({ "containing": marker.handle() })))?;
        self.client.ledger.set(marker, WriteStatus::Deleted(Instant::now()));
        Ok(())
    }

    fn recall(&mut self) -> Result<()> {
        self.ask(Request::recall)
    }

    fn pack(&mut self) -> Result<()> {
        self.ask(|marker| Request::post("/v1/context/compile", json!({ "query": marker.handle() })))
    }

    /// Asks for a memory that was acknowledged, and may have been deleted. If it was not, any node must find it.
    fn ask(&mut self, question: fn(Marker) -> Request) -> Result<()> {
        let was_acknowledged = |entry: &Entry| entry.kind == Kind::Memory && entry.receipt.is_some();
        let Some(Entry { marker, .. }) = self.recent(self.client.org, was_acknowledged) else { return Ok(()) };
        let reply = self.send(&question(marker))?;
        reply.must_succeed()?;
        if !reply.markers.contains(&marker) && self.client.ledger.status(marker) == Some(WriteStatus::Acknowledged) {
            self.client.ledger.report(Check::Lost, format!("{marker} is not in {}", reply.place));
        }
        Ok(())
    }

    fn resume(&mut self) -> Result<()> {
        let session = self.dice.pick(&self.client.org.sessions).context("no session")?;
        self.send(&Request::get(&format!("{session}/resume")))?.must_succeed()
    }

    /// Asks for another org's memory and session by their ids.
    fn read_other_org(&mut self) -> Result<()> {
        let Some(other) = self.dice.pick(self.orgs).filter(|org| org.number != self.client.org.number) else {
            return Ok(());
        };
        let memory = self.recent(other, |entry| entry.kind == Kind::Memory).and_then(|entry| entry.receipt);
        let session = self.dice.pick(&other.sessions).map(|session| format!("{session}/resume"));
        for path in memory.map(|id| format!("/v1/memories/{id}")).into_iter().chain(session) {
            let reply = self.send(&Request::get(&path))?;
            if reply.status != StatusCode::NOT_FOUND {
                reply.must_succeed()?;
                self.client.ledger.report(Check::Crossed, format!("{} admits another org", reply.place));
            }
        }
        Ok(())
    }
}
