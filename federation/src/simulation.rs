//! Tests the merge against a model sender, over a network that drops, repeats and reorders replies.

use std::collections::{BTreeMap, BTreeSet};

use cg_domain::{
    core::{
        ids::{AgentId, MemoryId},
        time::Timestamp,
    },
    federation::{Cursor, EntryKind, Filter, Publication, Replica, ReplicaCounts},
};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use uuid::Uuid;

use crate::{
    merge::{self, BatchRequest, Changes, ReplicaState},
    protocol::{Batch, Entry, VERSION},
};

const SENDER: &str = "https://a.example";
const RECEIVER: &str = "https://b.example";
const BATCH_ENTRIES: usize = 3;

pub fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases, ..Config::default() }
}

#[derive(Debug, Clone)]
enum Step {
    /// With a text that was never used before.
    Publish(u8),
    Retract(u8),
    Pull,
    /// Delivers any reply sent so far, counted from the newest.
    Deliver(usize),
    BackUp,
    Restore,
}

#[derive(Clone, Default)]
struct Sender {
    log: Vec<(EntryKind, u8, String)>,
    /// Each memory's text, and the sequence number of its latest entry.
    published: BTreeMap<u8, (String, usize)>,
}

impl Sender {
    fn answer(&self, nonce: &str, cursor: &Cursor) -> Batch {
        let is_known = self.log.iter().any(|(.., mark)| *mark == cursor.bookmark);
        let after = if is_known { cursor.seq as usize } else { 0 };
        let entry = |(seq, (kind, memory, _)): (usize, &(EntryKind, u8, String))| Entry {
            seq: seq as i64,
            origin: SENDER.into(),
            kind: *kind,
            memory_id: MemoryId(Uuid::from_u128((*memory).into())),
            body: self.published.get(memory).filter(|(_, at)| *at == seq).map(|(text, _)| body(text)),
        };
        let entries: Vec<_> = (1..).zip(&self.log).skip(after).take(BATCH_ENTRIES).map(entry).collect();
        Batch {
            protocol: VERSION,
            recipient: RECEIVER.into(),
            nonce: nonce.into(),
            successions: Vec::new(),
            after: after as i64,
            bookmark: self.log.last().map(|(.., mark)| mark.clone()).unwrap_or_default(),
            head: self.log.len() as i64,
            entries,
        }
    }

    fn texts(&self) -> BTreeSet<String> {
        self.published.values().map(|(text, _)| text.clone()).collect()
    }
}

fn body(text: &str) -> Publication {
    Publication {
        org_id: "acme".into(),
        agent_id: AgentId(Uuid::nil()),
        author_name: "alice".into(),
        content: text.into(),
        price: Default::default(),
        description: String::new(),
        bought_as: Vec::new(),
        scope: String::new(),
        source_uri: String::new(),
        source_metadata: Default::default(),
        occurred_at: Timestamp::UNIX_EPOCH,
        created_at: Timestamp::UNIX_EPOCH,
        expires_at: None,
    }
}

#[derive(Default)]
struct Receiver {
    cursor: Cursor,
    /// The nonce of the outstanding request.
    nonce: String,
    held: ReplicaCounts,
    copies: BTreeMap<MemoryId, (Replica, i32, String)>,
}

impl Receiver {
    fn receive(&mut self, batch: Batch, bytes_max: i64) {
        let accept = &Filter::default();
        let Self { cursor, nonce, .. } = &*self;
        let Ok((plan, bodies)) =
            merge::check(&BatchRequest { own_url: RECEIVER, peer_url: SENDER, nonce, cursor, accept }, batch)
        else {
            return;
        };
        let named = self.copies.iter().filter(|(id, _)| plan.outcomes.contains_key(id));
        let replicas = named.map(|(id, copy)| (*id, copy.0.clone())).collect();
        let changes =
            merge::settle(&plan, ReplicaState { replicas, orgs: Default::default(), held: self.held, bytes_max });
        changes.erased.iter().for_each(|(id, _)| drop(self.copies.remove(id)));
        for (id, _, replica) in changes.confirmed {
            let text = if changes.stored.contains(&id) { &bodies[&id].content } else { &self.copies[&id].2 }.clone();
            self.copies.insert(id, (replica, plan.cursor.round, text));
        }
        (self.cursor, self.held, self.nonce) = (plan.cursor, changes.held, String::new());
        if self.cursor.has_stale && self.cursor.seq == plan.head {
            let stale = self.copies.extract_if(.., |_, copy| copy.1 < self.cursor.round).map(|(id, copy)| (id, copy.0));
            (self.held, self.cursor.has_stale) = (Changes::erasing(stale.collect(), self.held).held, false);
        }
    }

    fn texts(&self) -> BTreeSet<String> {
        self.copies.values().map(|copy| copy.2.clone()).collect()
    }
}

/// Returns what the sender has published and what the receiver holds, once the network has healed.
fn run(steps: Vec<Step>, bytes_max: i64) -> (BTreeSet<String>, BTreeSet<String>) {
    let mut sender = Sender::default();
    let mut backup = Sender::default();
    let mut receiver = Receiver::default();
    let mut sent = Vec::<Batch>::new();
    let mut dropped = BTreeSet::new();
    let healed = std::iter::repeat_n([Step::Pull, Step::Deliver(0)], steps.len() / BATCH_ENTRIES + 2).flatten();
    for (tick, step) in steps.into_iter().chain(healed).enumerate() {
        let unique = format!("t{tick}");
        let before = receiver.texts();
        match step {
            Step::Publish(memory) => {
                let was_out = sender.published.insert(memory, (unique.clone(), sender.log.len() + 1)).is_some();
                sender.log.push((if was_out { EntryKind::Update } else { EntryKind::Publish }, memory, unique));
            }
            Step::Retract(memory) => {
                sender.log.extend(sender.published.remove(&memory).map(|_| (EntryKind::Retract, memory, unique)))
            }
            Step::Pull => {
                sent.push(sender.answer(&unique, &receiver.cursor));
                receiver.nonce = unique;
            }
            Step::Deliver(age) => {
                sent.iter().rev().nth(age).into_iter().for_each(|it| receiver.receive(it.clone(), bytes_max))
            }
            Step::BackUp => backup = sender.clone(),
            Step::Restore => {
                // What the backup holds is published again, and a reply from before the restore is lost with it.
                (sender, receiver.nonce) = (backup.clone(), String::new());
                dropped.retain(|text| !sender.texts().contains(text));
            }
        }
        let now = receiver.texts();
        dropped.extend(before.difference(&now).filter(|text| !sender.texts().contains(*text)).cloned());
        assert!(now.is_disjoint(&dropped), "retracted text has returned");
        let bytes: i64 = receiver.copies.values().map(|copy| copy.0.bytes).sum();
        assert_eq!(receiver.held.memories, now.len() as i64);
        assert_eq!(receiver.held.bytes, bytes);
        assert!(bytes / 2 <= bytes_max);
    }
    (sender.texts(), receiver.texts())
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        8 => (0..8_u8).prop_map(Step::Publish),
        5 => (0..8_u8).prop_map(Step::Retract),
        8 => Just(Step::Pull),
        8 => Just(Step::Deliver(0)),
        6 => (1..12_usize).prop_map(Step::Deliver),
        1 => Just(Step::BackUp),
        1 => Just(Step::Restore),
    ];
    prop::collection::vec(step, 0..200)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn replicas_converge_without_retracted_text_returning(steps in steps()) {
        let (published, held) = run(steps, i64::MAX);
        prop_assert_eq!(held, published);
    }

    #[test]
    fn a_full_quota_holds_up_no_retraction(steps in steps()) {
        let (published, held) = run(steps, 7_000);
        prop_assert!(held.is_subset(&published));
    }
}
