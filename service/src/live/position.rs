//! Where a stream has got to, and the event id that says so.

use aws_lc_rs::cipher::{AES_128, DecryptingKey, DecryptionContext, EncryptingKey, UnboundCipherKey};

const SEQ_BITS: u32 = 44;
const PART_BITS: u32 = 13;
const CHECK_BITS: u32 = u128::BITS - 2 * SEQ_BITS - PART_BITS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StreamPosition {
    /// The last fully sent entry of the org's own log, and of the exchange log.
    pub done: [i64; 2],
    /// If an entry is partly sent: the index of its log, and the number of the last event sent.
    pub begun: Option<(usize, u16)>,
}

/// Encrypts a position into an event id of one AES block. Gaps in plain ids would reveal how many writes the reader may
/// not see.
pub struct EventIds {
    sealing: EncryptingKey,
    opening: DecryptingKey,
}

impl EventIds {
    pub fn new(key: &[u8; 16]) -> anyhow::Result<Self> {
        let key = || UnboundCipherKey::new(&AES_128, key);
        Ok(Self { sealing: EncryptingKey::ecb(key()?)?, opening: DecryptingKey::ecb(key()?)? })
    }

    /// `stream` tells the ids of one kind of stream from those of another.
    pub fn seal(&self, StreamPosition { done: [own, exchange], begun }: StreamPosition, stream: u64) -> String {
        let part = begun.map_or(0, |(log, number)| (u128::from(number) + 1) << 1 | log as u128);
        let fields = ((own as u128) << SEQ_BITS | exchange as u128) << PART_BITS | part;
        let mut block = (fields << CHECK_BITS | low_bits(stream.into(), CHECK_BITS)).to_be_bytes();
        self.sealing.encrypt(&mut block).expect("one whole block can be encrypted");
        format!("{:032x}", u128::from_be_bytes(block))
    }

    pub fn open(&self, id: &str, stream: u64) -> Option<StreamPosition> {
        let mut block = u128::from_str_radix(id, 16).ok()?.to_be_bytes();
        self.opening.decrypt(&mut block, DecryptionContext::None).ok()?;
        let block = Some(u128::from_be_bytes(block))
            .filter(|it| low_bits(*it, CHECK_BITS) == low_bits(stream.into(), CHECK_BITS))?;
        let part = low_bits(block >> CHECK_BITS, PART_BITS);
        let seqs = block >> (CHECK_BITS + PART_BITS);
        let begun = (part >> 1).checked_sub(1).map(|number| ((part & 1) as usize, number as u16));
        Some(StreamPosition { done: [(seqs >> SEQ_BITS) as i64, low_bits(seqs, SEQ_BITS) as i64], begun })
    }
}

fn low_bits(value: u128, bits: u32) -> u128 {
    value & ((1 << bits) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_opens_to_the_position_that_was_sealed() {
        let ids = EventIds::new(&[7; 16]).unwrap();
        for begun in [None, Some((0, 0)), Some((1, 0)), Some((1, 1_001))] {
            let position = StreamPosition { done: [(1 << SEQ_BITS) - 1, 5], begun };
            let id = ids.seal(position, 9);
            assert_eq!(ids.open(&id, 9), Some(position));
        }
    }

    #[test]
    fn an_id_does_not_open_for_another_kind_of_stream() {
        let ids = EventIds::new(&[7; 16]).unwrap();
        for begun in [None, Some((0, 0)), Some((1, 0)), Some((1, 1_001))] {
            let id = ids.seal(StreamPosition { done: [(1 << SEQ_BITS) - 1, 5], begun }, 9);
            assert_eq!(ids.open(&id, 8), None);
        }
    }

    #[test]
    fn an_id_that_was_never_sealed_does_not_open() {
        assert_eq!(EventIds::new(&[7; 16]).unwrap().open("17", 9), None);
    }
}
