//! The memory index: memories in RAM, as postings for BM25, outlines and quantised vectors. It holds no text, and can be
//! lost at any time.

mod alike;
mod candidates;
mod document;
mod search;
mod shortlist;

use std::{ops::Range, sync::Arc};

pub use alike::Probe;
pub use candidates::Candidates;
use cg_domain::{
    access::AccessAttributes,
    core::{ids::MemoryId, time::Timestamp},
    memories::{ValidationStatus, attributes::Facets},
    text::{
        outline::{Cue, Outline},
        terms::Term,
    },
};
pub use document::{Analysis, Document};
use foldhash::HashMap;
pub use search::{Proposal, SearchQuery, SearchResults, Tally};
use smallvec::SmallVec;

use crate::embedding::vector;

/// Marks a removed memory in `Hot::access_id`, and no thread in `Hot::thread`.
const NONE: u32 = u32::MAX;
const SCANNED_MEMBERS_MAX: usize = 128;

/// The fields that a search reads for every memory, kept small.
#[derive(Debug, Clone)]
struct Hot {
    /// An index into `standings`, or `NONE` once the memory is removed.
    access_id: u32,
    /// An index into `threads`.
    thread: u32,
    length: u32,
    /// The low bits of its speaker's term. 0 for none.
    speaker: u32,
    /// The memory's range in `MemoryIndex::vectors`, counted in vectors.
    vectors: Range<u32>,
    claim_count: u16,
    expires: bool,
    tells_time: bool,
    facets: Facets,
}

/// The fields that a search reads for only a few memories.
#[derive(Debug, Clone)]
struct Cold {
    id: MemoryId,
    occurred_at: Timestamp,
    expires_at: Option<Timestamp>,
    fingerprint: u64,
    review: ValidationStatus,
    asks: bool,
    outline: Arc<Outline>,
    /// In their stored form.
    word_vectors: Box<[u8]>,
}

impl Cold {
    /// Heap bytes, including the allocator's overhead for four blocks.
    fn bytes(&self) -> usize {
        self.outline.bytes() + self.word_vectors.len() + 64
    }
}

#[derive(Debug, Clone, Copy)]
struct Posting {
    slot: u32,
    count: u16,
}

/// Most terms are rare. Keeping their lists inline saves the small allocations that would fragment the heap.
type Postings = SmallVec<[Posting; 2]>;

#[derive(Debug, Default)]
pub struct MemoryIndex {
    hot: Vec<Hot>,
    cold: Vec<Cold>,
    slots: HashMap<MemoryId, u32>,
    /// Interned. Many memories share the same attributes, so a search applies the access rule once per distinct value.
    distinct_access: Vec<Arc<AccessAttributes>>,
    access_ids: HashMap<Arc<AccessAttributes>, u32>,
    /// Each thread's slots, in the order in which they occurred.
    threads: Vec<Vec<u32>>,
    thread_ids: HashMap<i64, u32>,
    /// Each list is sorted by slot.
    postings: HashMap<Term, Postings>,
    /// What the lists take outside the table.
    posting_bytes: usize,
    vector_size: usize,
    vectors: Vec<u8>,
    /// What outlines and word vectors take.
    cold_bytes: usize,
}

impl MemoryIndex {
    /// `width` is the number of dimensions of the embedding model.
    pub fn new(width: usize) -> Self {
        Self { vector_size: vector::size(width), ..Self::default() }
    }

    pub fn contains(&self, id: MemoryId) -> bool {
        self.slots.contains_key(&id)
    }

    /// An id can come back with another text, as a peer's listing does once it is bought.
    pub fn holds_text(&self, id: MemoryId, content: &str) -> bool {
        let cold = self.slots.get(&id).and_then(|&slot| self.cold.get(slot as usize));
        cold.is_some_and(|cold| cold.fingerprint == cg_domain::text::fingerprint(content))
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = MemoryId> {
        self.slots.keys().copied()
    }

    pub fn upsert(&mut self, document: Document) {
        let Document {
            id,
            access_attrs,
            thread,
            occurred_at,
            expires_at,
            claim_count,
            review,
            facets,
            embedding,
            analysis,
        } = document;
        if let Some(Analysis { outline, dates, labels, fingerprint }) = analysis {
            self.remove(id);
            let slot = self.hot.len() as u32;
            let others = [dates.periods, dates.days, dates.yearly, labels].into_iter().flatten().map(|term| (term, 1));
            for (term, count) in outline.bag().counts.into_iter().chain(others) {
                let list = self.postings.entry(term).or_default();
                self.posting_bytes -= heap_bytes(list);
                list.push(Posting { slot, count });
                self.posting_bytes += heap_bytes(list);
            }
            let cues = outline.cues();
            let length = outline.length;
            let speaker = outline.speaker.unwrap_or(0) as u32;
            let cold = Cold {
                id,
                occurred_at,
                expires_at,
                fingerprint,
                review,
                asks: cues.has(Cue::Asks),
                outline: Arc::new(outline),
                word_vectors: Box::default(),
            };
            self.cold_bytes += cold.bytes();
            self.cold.push(cold);
            let thread = thread.map_or(NONE, |key| self.join_thread(key, slot));
            self.hot.push(Hot {
                access_id: NONE,
                thread,
                length,
                speaker,
                vectors: 0..0,
                claim_count: claim_count as u16,
                expires: false,
                tells_time: cues.has(Cue::TellsTime),
                facets,
            });
            self.slots.insert(id, slot);
        }
        let access_id = self.intern(Arc::new(access_attrs));
        let Some(&slot) = self.slots.get(&id) else { return };
        let Some((hot, cold)) = self.hot.get_mut(slot as usize).zip(self.cold.get_mut(slot as usize)) else { return };
        (hot.access_id, hot.expires, hot.facets, cold.expires_at, cold.review) =
            (access_id, expires_at.is_some(), facets, expires_at, review);
        if hot.vectors.is_empty() && embedding.passages.len().is_multiple_of(self.vector_size) {
            hot.vectors = append_vectors(&mut self.vectors, &embedding.passages, self.vector_size);
        }
        if cold.word_vectors.is_empty() {
            self.cold_bytes += embedding.words.len();
            cold.word_vectors = embedding.words.into();
        }
    }

    pub fn remove(&mut self, id: MemoryId) {
        let Some(slot) = self.slots.remove(&id) else { return };
        let Some((hot, cold)) = self.hot.get_mut(slot as usize).zip(self.cold.get_mut(slot as usize)) else { return };
        hot.access_id = NONE;
        self.cold_bytes -= cold.bytes();
        cold.outline = Arc::default();
        cold.word_vectors = Box::default();
        self.vectors.get_mut(byte_range(&hot.vectors, self.vector_size)).unwrap_or_default().fill(0);
        if self.slots.len() * 4 < self.hot.len() * 3 {
            self.compact();
        }
    }

    /// An estimate of the memory that it takes, spare capacity included.
    pub fn bytes(&self) -> usize {
        let lists = self.posting_bytes + self.threads.len() * 64;
        let tables =
            self.postings.capacity() * 8 / 7 * (size_of::<(Term, Postings)>() + 1) + self.slots.capacity() * 24;
        let items = self.hot.capacity() * (size_of::<Hot>() + size_of::<Cold>()) + self.distinct_access.len() * 256;
        size_of::<Self>() + items + self.vectors.capacity() + self.cold_bytes + lists + tables
    }

    /// Frees the spare capacity that loading has left.
    pub fn shrink_to_fit(&mut self) {
        self.hot.shrink_to_fit();
        self.cold.shrink_to_fit();
        self.vectors.shrink_to_fit();
        self.postings.values_mut().for_each(Postings::shrink_to_fit);
        self.posting_bytes = self.postings.values().map(heap_bytes).sum();
    }

    fn intern(&mut self, access_attrs: Arc<AccessAttributes>) -> u32 {
        *self.access_ids.entry(access_attrs).or_insert_with_key(|access_attrs| {
            self.distinct_access.push(Arc::clone(access_attrs));
            self.distinct_access.len() as u32 - 1
        })
    }

    fn when(&self, slot: u32) -> Option<(Timestamp, MemoryId)> {
        self.cold.get(slot as usize).map(|cold| (cold.occurred_at, cold.id))
    }

    /// The position that the slot has, or should have, among its thread's members.
    fn place_in(&self, members: &[u32], slot: u32) -> usize {
        // Scanning a short thread is quicker than looking up its members' times.
        let scanned = members.iter().take(SCANNED_MEMBERS_MAX).position(|&other| other == slot);
        scanned.unwrap_or_else(|| members.partition_point(|&other| self.when(other) < self.when(slot)))
    }

    fn join_thread(&mut self, key: i64, slot: u32) -> u32 {
        let thread = *self.thread_ids.entry(key).or_insert(self.threads.len() as u32);
        let place = self.threads.get(thread as usize).map(|members| self.place_in(members, slot));
        match self.threads.get_mut(thread as usize).zip(place) {
            Some((members, place)) => members.insert(place, slot),
            None => self.threads.push(vec![slot]),
        }
        thread
    }

    /// Reclaims the space of removed memories.
    fn compact(&mut self) {
        let old = std::mem::replace(self, Self { vector_size: self.vector_size, ..Self::default() });
        let thread_keys: HashMap<_, _> = old.thread_ids.into_iter().map(|(key, thread)| (thread, key)).collect();
        let mut moved = Vec::with_capacity(old.hot.len());
        for (hot, cold) in old.hot.into_iter().zip(old.cold) {
            moved.push(old.distinct_access.get(hot.access_id as usize).map(|access_attrs| {
                let slot = self.hot.len() as u32;
                let vectors = old.vectors.get(byte_range(&hot.vectors, self.vector_size)).unwrap_or_default();
                let vectors = append_vectors(&mut self.vectors, vectors, self.vector_size);
                let access_id = self.intern(Arc::clone(access_attrs));
                self.slots.insert(cold.id, slot);
                self.cold_bytes += cold.bytes();
                self.cold.push(cold);
                let thread = thread_keys.get(&hot.thread).map_or(NONE, |&key| self.join_thread(key, slot));
                self.hot.push(Hot { access_id, thread, vectors, ..hot });
                slot
            }));
        }
        for (term, postings) in old.postings {
            let renumber = |it: Posting| Some(Posting { slot: (*moved.get(it.slot as usize)?)?, ..it });
            let kept: Postings = postings.into_iter().filter_map(renumber).collect();
            if !kept.is_empty() {
                self.posting_bytes += heap_bytes(&kept);
                self.postings.insert(term, kept);
            }
        }
    }
}

/// Includes the allocator's overhead.
fn heap_bytes(list: &Postings) -> usize {
    if list.spilled() { list.capacity() * size_of::<Posting>() + 16 } else { 0 }
}

fn append_vectors(all: &mut Vec<u8>, new: &[u8], size: usize) -> Range<u32> {
    let start = all.len() / size;
    // Doubling would leave up to half of the index's largest block unused.
    if all.capacity() - all.len() < new.len() {
        all.reserve_exact(new.len().max(all.len() / 4));
    }
    all.extend_from_slice(new);
    start as u32..(all.len() / size) as u32
}

fn byte_range(vectors: &Range<u32>, size: usize) -> Range<usize> {
    vectors.start as usize * size..vectors.end as usize * size
}

#[cfg(test)]
mod tests;
