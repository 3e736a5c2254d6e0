//! The view: memories in RAM, as postings for BM25 and quantised vectors. It holds no text, and can be lost at any time.

mod search;

use std::{collections::HashMap, ops::Range, sync::Arc};

use cg_domain::{
    access::Standing,
    ids::MemoryId,
    text::{
        self,
        terms::{self, Bag, Term},
    },
    time::Timestamp,
};
pub use search::{Findings, Proposal, Question, Tally};

use crate::embedding::vector;

/// What a view keeps of a memory's text. Making one is the costly part of indexing, and needs no lock.
#[derive(Debug)]
pub struct Analysis {
    bag: Bag,
    fingerprint: u64,
}

impl Analysis {
    pub fn of(content: &str) -> Self {
        Self { bag: terms::bag(content), fingerprint: text::fingerprint(content) }
    }
}

#[derive(Debug)]
pub struct Document {
    pub id: MemoryId,
    pub standing: Standing,
    pub expires_at: Option<Timestamp>,
    pub claim_count: usize,
    pub vectors: Vec<u8>,
    /// Text never changes, so a memory that the view holds needs none.
    pub analysis: Option<Analysis>,
}

#[derive(Debug)]
struct Item {
    id: MemoryId,
    /// An index into `standings`, or `None` once the memory is gone.
    standing: Option<u32>,
    expires_at: Option<Timestamp>,
    fingerprint: u64,
    length: u32,
    claim_count: u16,
    /// Its place among the view's vectors.
    vectors: Range<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Posting {
    slot: u32,
    count: u16,
}

#[derive(Debug, Default)]
pub struct View {
    items: Vec<Item>,
    slots: HashMap<MemoryId, u32>,
    /// Memories share few standings, so a search applies the access rule to each of those and not to each memory.
    standings: Vec<Arc<Standing>>,
    standing_ids: HashMap<Arc<Standing>, u32>,
    postings: HashMap<Term, Vec<Posting>>,
    posting_count: usize,
    vector_size: usize,
    vectors: Vec<u8>,
}

impl View {
    /// `width` is that of the model whose vectors it will hold.
    pub fn new(width: usize) -> Self {
        Self { vector_size: vector::size(width), ..Self::default() }
    }

    pub fn contains(&self, id: MemoryId) -> bool {
        self.slots.contains_key(&id)
    }

    pub fn upsert(&mut self, document: Document) {
        let Document { id, standing, expires_at, claim_count, vectors, analysis } = document;
        if let Some(Analysis { bag, fingerprint }) = analysis.filter(|_| !self.contains(id)) {
            let slot = self.items.len() as u32;
            self.posting_count += bag.counts.len();
            for (term, count) in bag.counts {
                self.postings.entry(term).or_insert_with(|| Vec::with_capacity(1)).push(Posting { slot, count });
            }
            let (length, claim_count) = (bag.length, claim_count as u16);
            self.items.push(Item { id, standing: None, expires_at, fingerprint, length, claim_count, vectors: 0..0 });
            self.slots.insert(id, slot);
        }
        let standing = self.intern(Arc::new(standing));
        let Some(item) = self.slots.get(&id).and_then(|&slot| self.items.get_mut(slot as usize)) else { return };
        item.standing = Some(standing);
        item.expires_at = expires_at;
        if item.vectors.is_empty() && vectors.len().is_multiple_of(self.vector_size) {
            item.vectors = append_vectors(&mut self.vectors, &vectors, self.vector_size);
        }
    }

    pub fn remove(&mut self, id: MemoryId) {
        let Some(item) = self.slots.remove(&id).and_then(|slot| self.items.get_mut(slot as usize)) else { return };
        item.standing = None;
        self.vectors.get_mut(byte_range(&item.vectors, self.vector_size)).unwrap_or_default().fill(0);
        if self.slots.len() * 4 < self.items.len() * 3 {
            self.compact();
        }
    }

    /// An estimate of the memory that it takes, spare capacity included.
    pub fn bytes(&self) -> usize {
        let lists = self.posting_count * size_of::<Posting>() * 3 / 2 + self.postings.len() * 24;
        let tables = self.postings.capacity() * size_of::<(Term, Vec<Posting>)>() + self.slots.capacity() * 21;
        size_of::<Self>()
            + self.items.len() * size_of::<Item>()
            + self.standings.len() * 256
            + self.vectors.len()
            + lists
            + tables
    }

    fn intern(&mut self, standing: Arc<Standing>) -> u32 {
        *self.standing_ids.entry(standing).or_insert_with_key(|standing| {
            self.standings.push(Arc::clone(standing));
            self.standings.len() as u32 - 1
        })
    }

    /// Gives back the space of removed memories.
    fn compact(&mut self) {
        let old = std::mem::replace(self, Self { vector_size: self.vector_size, ..Self::default() });
        let mut moved = Vec::with_capacity(old.items.len());
        for item in old.items {
            let standing = item.standing.and_then(|standing| old.standings.get(standing as usize));
            moved.push(standing.map(|standing| {
                let slot = self.items.len() as u32;
                let vectors = old.vectors.get(byte_range(&item.vectors, self.vector_size)).unwrap_or_default();
                let vectors = append_vectors(&mut self.vectors, vectors, self.vector_size);
                let standing = Some(self.intern(Arc::clone(standing)));
                self.slots.insert(item.id, slot);
                self.items.push(Item { standing, vectors, ..item });
                slot
            }));
        }
        for (term, postings) in old.postings {
            let renumber = |it: Posting| Some(Posting { slot: (*moved.get(it.slot as usize)?)?, ..it });
            let kept: Vec<_> = postings.into_iter().filter_map(renumber).collect();
            if !kept.is_empty() {
                self.posting_count += kept.len();
                self.postings.insert(term, kept);
            }
        }
    }
}

fn append_vectors(all: &mut Vec<u8>, new: &[u8], size: usize) -> Range<u32> {
    let start = all.len() / size;
    all.extend_from_slice(new);
    start as u32..(all.len() / size) as u32
}

fn byte_range(vectors: &Range<u32>, size: usize) -> Range<usize> {
    vectors.start as usize * size..vectors.end as usize * size
}

#[cfg(test)]
mod tests;
