//! Works out what a peer's batch does to the local replicas. A batch is accepted or refused as a whole.

use std::collections::{BTreeMap, HashMap, HashSet};

use cg_domain::{
    core::{
        ids::{MemoryId, OrgId},
        sha256,
    },
    federation::{
        Cursor, EntryKind, Failure, Fault, Filter, PEER_ORGS_MAX, Publication, Replica, ReplicaCounts, local_id,
    },
};

use crate::protocol::{BATCH_ENTRIES_MAX, BODY_BYTES_MAX, Batch, Entry, TOKEN_CHARS_MAX, quoted, to_json};

/// The quota charge for a memory's claims, vectors and index entries, on top of its body.
const OVERHEAD_BYTES: usize = 2 << 10;

/// The request that a batch must answer.
pub struct BatchRequest<'a> {
    pub own_url: &'a str,
    pub peer_url: &'a str,
    pub nonce: &'a str,
    pub cursor: &'a Cursor,
    pub accept: &'a Filter,
}

pub struct IncomingMemory {
    pub remote_id: MemoryId,
    pub replica: Replica,
    /// The local ids of earlier versions whose buyers also get this memory.
    pub bought_as: Vec<MemoryId>,
}

/// The net effect of a valid batch, before quotas are applied.
pub struct Plan {
    pub cursor: Cursor,
    pub head: i64,
    /// Each memory's state after the batch, by local id. `None` means that it is gone.
    pub outcomes: BTreeMap<MemoryId, Option<IncomingMemory>>,
}

/// Validates a batch. Returns its plan, and the bodies of the incoming memories.
pub fn check(asked: &BatchRequest<'_>, batch: Batch) -> Result<(Plan, HashMap<MemoryId, Publication>), Failure> {
    let Batch { after, entries, bookmark, head, .. } = batch;
    if (batch.recipient.as_str(), batch.nonce.as_str()) != (asked.own_url, asked.nonce) {
        return Err(Fault::Replay.because("its reply answers another request"));
    }
    if entries.len() > BATCH_ENTRIES_MAX {
        return Err(
            Fault::TooLarge.because(format!("a batch may have {BATCH_ENTRIES_MAX} entries, got {}", entries.len()))
        );
    }
    if bookmark.len() > TOKEN_CHARS_MAX || bookmark.contains(char::is_control) {
        return Err(Fault::Malformed.because(format!("a bookmark may have {TOKEN_CHARS_MAX} printable characters")));
    }
    let start = match after {
        _ if after == asked.cursor.seq => asked.cursor.clone(),
        0 => asked.cursor.restarted(),
        _ => return Err(out_of_order(asked.cursor.seq + 1, after.saturating_add(1))),
    };
    let last = after + entries.len() as i64;
    if head < last || (entries.is_empty() && head > last) {
        return Err(Fault::Gap.because(format!("its batch ends at {last}, which does not fit its head, {head}")));
    }
    let mut outcomes = BTreeMap::new();
    let mut bodies = HashMap::new();
    let is_wanted = asked.accept.matcher();
    for (due, entry) in (after + 1..).zip(entries) {
        let replica = check_entry(asked.peer_url, due, &entry)?;
        let id = local_id(asked.peer_url, entry.memory_id.0);
        match (entry.kind, replica.zip(entry.body)) {
            (EntryKind::Publish | EntryKind::Update, None) => {}
            (EntryKind::Publish | EntryKind::Update, Some((replica, body))) if is_wanted(&body) => {
                let bought_as = body.bought_as.iter().map(|it| local_id(asked.peer_url, it.0)).collect();
                outcomes.insert(id, Some(IncomingMemory { remote_id: entry.memory_id, replica, bought_as }));
                bodies.insert(id, body);
            }
            _ => {
                outcomes.insert(id, None);
                bodies.remove(&id);
            }
        }
    }
    Ok((Plan { cursor: Cursor { seq: last, bookmark, ..start }, head, outcomes }, bodies))
}

fn out_of_order(due: i64, came: i64) -> Failure {
    (if came < due { Fault::Replay } else { Fault::Gap }).because(format!("entry {came} came where {due} was due"))
}

fn check_entry(origin: &str, due: i64, entry: &Entry) -> Result<Option<Replica>, Failure> {
    if entry.seq != due {
        return Err(out_of_order(due, entry.seq));
    }
    let relayed = entry.body.as_ref().map(|body| &body.org_id).filter(|org| OrgId::stored(org).is_remote());
    if let Some(other) = relayed.or((entry.origin != origin).then_some(&entry.origin)) {
        return Err(Fault::ForeignOrigin.because(format!("entry {due} speaks for {}", quoted(other))));
    }
    let Some(body) = &entry.body else { return Ok(None) };
    let json = to_json(body);
    if json.len() > BODY_BYTES_MAX {
        return Err(Fault::TooLarge.because(format!("entry {due} has a body of over {BODY_BYTES_MAX} bytes")));
    }
    body.check().map_err(|error| Fault::Malformed.because(format!("entry {due}: {error}")))?;
    let bytes = (json.len() + OVERHEAD_BYTES) as i64;
    Ok(Some(Replica {
        org: OrgId::remote(origin, &body.org_id),
        digest: sha256::digest(json),
        text_digest: sha256::digest(&body.content),
        bytes,
    }))
}

/// What this instance stores from a peer at the time a plan is applied.
pub struct ReplicaState {
    /// Only the replicas that the plan mentions.
    pub replicas: HashMap<MemoryId, Replica>,
    pub orgs: HashSet<OrgId>,
    pub held: ReplicaCounts,
    pub bytes_max: i64,
}

/// The writes that a plan needs, to be applied in the order of the fields.
#[derive(Default)]
pub struct Changes {
    pub erased: Vec<(MemoryId, Replica)>,
    pub stored: Vec<MemoryId>,
    /// Memories that are both erased and stored with the same text. They keep their reviews.
    pub relabelled: HashSet<MemoryId>,
    /// For a stored correction, the versions whose buyers get it.
    pub bought_as: HashMap<MemoryId, Vec<MemoryId>>,
    /// The replicas that are stored or unchanged, each with its local id and its id at the peer.
    pub confirmed: Vec<(MemoryId, MemoryId, Replica)>,
    pub held: ReplicaCounts,
}

impl Changes {
    pub fn erasing(erased: Vec<(MemoryId, Replica)>, held: ReplicaCounts) -> Self {
        let bytes = held.bytes - erased.iter().map(|(_, replica)| replica.bytes).sum::<i64>();
        Self {
            held: ReplicaCounts { memories: held.memories - erased.len() as i64, bytes, ..held },
            erased,
            ..Self::default()
        }
    }
}

/// The higher quota for updates and purchases: a listing grows when it is bought, and paid text must arrive.
pub fn room_to_grow(bytes_max: i64) -> i64 {
    bytes_max.saturating_mul(2)
}

/// Applies the quota to a plan. A memory that does not fit is skipped, so that a full quota never blocks a retraction.
pub fn settle(plan: &Plan, ReplicaState { mut replicas, mut orgs, held, bytes_max }: ReplicaState) -> Changes {
    let is_outdated = |id: &MemoryId, old: &mut Replica| {
        plan.outcomes.get(id).is_some_and(|new| new.as_ref().is_none_or(|new| new.replica != *old))
    };
    let mut changes = Changes::erasing(replicas.extract_if(is_outdated).collect(), held);
    let replaced: HashMap<_, _> = changes.erased.iter().map(|(id, old)| (*id, old.text_digest)).collect();
    for (id, IncomingMemory { remote_id, replica, bought_as }) in
        plan.outcomes.iter().filter_map(|(id, it)| Some((*id, it.as_ref()?)))
    {
        if !replicas.contains_key(&id) {
            let held = &mut changes.held;
            let room =
                if replaced.contains_key(&id) || !bought_as.is_empty() { room_to_grow(bytes_max) } else { bytes_max };
            if held.bytes + replica.bytes > room || (orgs.len() >= PEER_ORGS_MAX && !orgs.contains(&replica.org)) {
                held.skipped += 1;
                continue;
            }
            (held.memories, held.bytes) = (held.memories + 1, held.bytes + replica.bytes);
            orgs.insert(replica.org.clone());
            changes.stored.push(id);
            changes.relabelled.extend((replaced.get(&id) == Some(&replica.text_digest)).then_some(id));
            changes.bought_as.extend((!bought_as.is_empty()).then(|| (id, bought_as.clone())));
        }
        changes.confirmed.push((id, *remote_id, replica.clone()));
    }
    changes
}
