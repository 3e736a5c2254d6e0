//! Stemming, with a cache in front, since a few thousand words make up most of any text.

use std::{
    borrow::Cow,
    hash::BuildHasher,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use foldhash::quality::RandomState;
use rust_stemmers::{Algorithm, Stemmer};

use super::{script, terms::WORD_BYTES_MAX};

const LENGTH_BITS: u64 = 0xff;
const _: () = assert!(WORD_BYTES_MAX as u64 <= LENGTH_BITS);

/// Most stems are a prefix of their word. A slot holds a word's hash, with that prefix's length in the lowest byte.
static PREFIXES: [AtomicU64; 1 << 15] = [const { AtomicU64::new(0) }; _];
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

pub fn stem(word: &str) -> Cow<'_, str> {
    let hash = HASHER.hash_one(word);
    let slot = PREFIXES.get(hash as usize % PREFIXES.len()).expect("the index is below the length");
    let cached = slot.load(Relaxed);
    if cached & !LENGTH_BITS == hash & !LENGTH_BITS
        && let Some(stem) = word.get(..(cached & LENGTH_BITS) as usize)
    {
        return stem.into();
    }
    let Some(algorithm) = algorithm(word) else { return word.into() };
    let stem = Stemmer::create(algorithm).stem(word);
    if word.starts_with(stem.as_ref()) {
        slot.store(hash & !LENGTH_BITS | stem.len() as u64, Relaxed);
    }
    stem
}

fn algorithm(word: &str) -> Option<Algorithm> {
    match word.chars().next()? {
        _ if word.len() > WORD_BYTES_MAX || word.contains(char::is_numeric) => None,
        c if script::is_latin(c) => Some(Algorithm::English),
        c if script::is_cyrillic(c) => Some(Algorithm::Russian),
        c if script::is_arabic(c) => Some(Algorithm::Arabic),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_cached_stem_is_the_stemmers(word in "[a-zé]{1,6}(s|ing|ies|y|ational|ed)?|[а-я]{1,8}") {
            let expected = Stemmer::create(algorithm(&word).unwrap()).stem(&word);
            prop_assert_eq!([stem(&word), stem(&word)], [expected.clone(), expected]);
        }
    }
}
