//! Finds the memories that may repeat a claim. Reads a bounded number of postings, so that the cost does not grow with
//! the index.

use cg_domain::{access::AccessAttributes, core::ids::MemoryId, text::terms::Term};

use super::MemoryIndex;

const RAREST_TERMS: usize = 3;
/// How many postings are read from each end of a term's list. The oldest give all repeats of a claim common neighbours.
const POSTINGS_PER_END: usize = 24;
const SHARED_MIN: f32 = 0.4;

/// The terms of a claim whose likely repeats are wanted.
pub struct Probe {
    pub memory: MemoryId,
    pub terms: Vec<Term>,
    /// The terms that a memory must have: the claim's names and numbers.
    pub required: Vec<Term>,
}

impl MemoryIndex {
    /// Memories that share the most terms come first. Ties go to the oldest.
    pub fn alike(&self, probe: &Probe, count: usize, admits: impl Fn(&AccessAttributes) -> bool) -> Vec<MemoryId> {
        let lists = |terms: &[Term]| Vec::from_iter(terms.iter().map(|term| self.postings_of(*term)));
        let mut all = lists(&probe.terms);
        let mut required = lists(&probe.required);
        [&mut all, &mut required].into_iter().for_each(|lists| lists.sort_by_key(|list| list.len()));
        let rarest = required.iter().take(1).chain(all.iter().filter(|list| list.len() > 1).take(RAREST_TERMS));
        let ends =
            rarest.flat_map(|list| list.iter().take(POSTINGS_PER_END).chain(list.iter().rev().take(POSTINGS_PER_END)));
        let mut slots: Vec<_> = ends.map(|posting| posting.slot).collect();
        slots.sort_unstable();
        slots.dedup();
        let shared = |slot: u32| {
            let holds = |list: &&&[super::Posting]| list.binary_search_by_key(&slot, |it| it.slot).is_ok();
            let (hot, cold) = self
                .hot
                .get(slot as usize)
                .zip(self.cold.get(slot as usize))
                .filter(|_| required.iter().all(|it| holds(&it)))?;
            let access_attrs = self.distinct_access.get(hot.access_id as usize)?;
            let shared = all.iter().filter(holds).count();
            (cold.id != probe.memory && shared as f32 >= SHARED_MIN * all.len() as f32 && admits(access_attrs))
                .then_some((shared, cold.id))
        };
        let mut found: Vec<_> = slots.into_iter().filter_map(shared).collect();
        found.sort_by_key(|(shared, id)| (std::cmp::Reverse(*shared), *id));
        found.into_iter().take(count).map(|(_, id)| id).collect()
    }
}
