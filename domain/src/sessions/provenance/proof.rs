//! The Merkle proofs of RFC 6962. A proof is a list of subtree roots. These functions return the subtrees as ranges of
//! leaves, so the caller can hash each one from the log in little memory.

use std::ops::Range;

/// Descends towards `leaf` until `stop` holds. Returns the subtree reached and the siblings on its path, lowest first.
fn descend(size: u64, leaf: u64, stop: impl Fn(&Range<u64>) -> bool) -> (Range<u64>, Vec<Range<u64>>) {
    let mut tree = 0..size;
    let mut uncles = Vec::new();
    while tree.end - tree.start > 1 && !stop(&tree) {
        let middle = tree.start + (tree.end - tree.start).next_power_of_two() / 2;
        let left = tree.start..middle;
        let right = middle..tree.end;
        let (next, uncle) = if leaf < middle { (left, right) } else { (right, left) };
        uncles.insert(0, uncle);
        tree = next;
    }
    (tree, uncles)
}

/// The proof that event `sequence` is in the tree of `size` events.
pub fn inclusion(sequence: u64, size: u64) -> Vec<Range<u64>> {
    descend(size, sequence - 1, |_| false).1
}

/// The proof that the tree of `from` events is a prefix of the tree of `to` events.
pub fn consistency(from: u64, to: u64) -> Vec<Range<u64>> {
    let (shared, uncles) = descend(to, from - 1, |tree| tree.end == from);
    // The checker has the older root already.
    Some(shared).filter(|tree| tree.start > 0).into_iter().chain(uncles).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{core::sha256::Hash, sessions::chain::Head};

    fn root(leaves: Range<u64>) -> Hash {
        let mut head = Head::default();
        leaves.for_each(|leaf| head.push(Hash([leaf as u8; 32])));
        head.merkle_root()
    }

    /// The checks of RFC 9162, sections 2.1.3.2 and 2.1.4.2. Returns the older root and the newer.
    fn climb(start: Hash, mut at: u64, mut last: u64, path: &[Hash]) -> (Hash, Hash) {
        let mut older = start;
        let mut newer = start;
        for hash in path {
            assert!(last > 0, "the path is too long");
            if at % 2 == 1 || at == last {
                (older, newer) = (Hash::of_node(*hash, older), Hash::of_node(*hash, newer));
                while at.is_multiple_of(2) && at > 0 {
                    (at, last) = (at / 2, last / 2);
                }
            } else {
                newer = Hash::of_node(newer, *hash);
            }
            (at, last) = (at / 2, last / 2);
        }
        assert_eq!(last, 0, "the path is too short");
        (older, newer)
    }

    fn roots(trees: Vec<Range<u64>>) -> Vec<Hash> {
        trees.into_iter().map(root).collect()
    }

    #[test]
    fn inclusion_proofs_verify_for_every_size_up_to_65() {
        for size in 1..=65_u64 {
            for n in 1..=size {
                assert_eq!(climb(root(n - 1..n), n - 1, size - 1, &roots(inclusion(n, size))).1, root(0..size));
            }
        }
    }

    #[test]
    fn consistency_proofs_verify_for_every_size_up_to_65() {
        for size in 1..=65_u64 {
            assert!(consistency(size, size).is_empty());
            for from in 1..size {
                let mut path = roots(consistency(from, size));
                let start = if from.is_power_of_two() { root(0..from) } else { path.remove(0) };
                let shift = (from - 1).trailing_ones();
                assert_eq!(
                    climb(start, (from - 1) >> shift, (size - 1) >> shift, &path),
                    (root(0..from), root(0..size))
                );
            }
        }
    }
}
