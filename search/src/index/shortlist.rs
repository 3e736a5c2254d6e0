//! The best slots so far. Repeats of one text get only a few places, so that they cannot fill the list.

use std::{cmp::Reverse, collections::HashMap, hash::Hash};

const REPEATS_MAX: usize = 16;

pub struct Shortlist<Key> {
    size: usize,
    offers: Vec<(i32, u32, Key)>,
    floor: i32,
}

impl<Key: Eq + Copy + Hash> Shortlist<Key> {
    pub fn new(size: usize) -> Self {
        Self { size, offers: Vec::new(), floor: i32::MIN }
    }

    #[inline]
    pub fn offer(&mut self, estimate: f32, slot: u32, repeat_key: impl FnOnce() -> Key) {
        let estimate = (estimate * 1e4) as i32;
        if estimate >= self.floor {
            self.offers.push((estimate, slot, repeat_key()));
            if self.offers.len() >= 2 * self.size {
                self.prune();
            }
        }
    }

    fn prune(&mut self) {
        let mut repeats = HashMap::with_capacity(self.offers.len());
        self.offers.sort_unstable_by_key(|&(estimate, slot, _)| Reverse((estimate, slot)));
        self.offers
            .retain(|(.., key)| *repeats.entry(*key).and_modify(|count| *count += 1).or_insert(1) <= REPEATS_MAX);
        self.offers.truncate(self.size);
        self.floor = self.offers.get(self.size - 1).map_or(self.floor, |(estimate, ..)| *estimate);
    }

    pub fn best_first(mut self) -> Vec<u32> {
        self.prune();
        self.offers.into_iter().map(|(_, slot, _)| slot).collect()
    }
}
