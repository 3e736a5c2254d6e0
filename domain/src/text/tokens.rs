//! Token counts, by the `cl100k_base` vocabulary.

use std::cell::RefCell;

use xxhash_rust::xxh3::xxh3_64;

use super::{ELLIPSIS, first_chars};

/// The tokenizer's time grows faster than the length of an unbroken run, so long texts are counted in pieces.
/// That can only add tokens.
const PIECE_CHARS_MAX: usize = 2_048;

/// No ordinary word that is longer has a token of its own.
const WORD_TOKEN_BYTES_MAX: usize = 24;

const CACHE_SLOTS: usize = 1 << 14;

thread_local! {
    /// A direct-mapped cache of token counts by word hash. A lookup is many times faster than the tokenizer.
    static COUNTS: RefCell<Vec<(u64, usize)>> = RefCell::new(vec![(0, 0); CACHE_SLOTS]);
}

pub fn count(text: &str) -> usize {
    COUNTS.with_borrow_mut(|counts| {
        let cached_count = |word: &str| {
            let hash = xxh3_64(word.as_bytes());
            let slot = counts.get_mut(hash as usize % CACHE_SLOTS).expect("the index is below the length");
            if slot.0 != hash {
                *slot = (hash, tokenize(word));
            }
            slot.1
        };
        words(text).map(cached_count).sum()
    })
}

/// The rank of the word's token, if the word is one token after a space. Frequent words have low ranks.
pub fn rank(word: &str) -> Option<u32> {
    if word.len() > WORD_TOKEN_BYTES_MAX {
        return None;
    }
    match tiktoken_rs::cl100k_base_singleton().encode_ordinary(&format!(" {word}")).as_slice() {
        [rank] => Some(*rank),
        _ => None,
    }
}

/// Cuts before each space that follows a visible character and precedes another. No token spans such a place.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_cut =
            |it: &[u8]| matches!(it, [before, b' ', after] if before.is_ascii_graphic() && after.is_ascii_graphic());
        let (word, after) = rest.split_at(rest.as_bytes().windows(3).position(is_cut).map_or(rest.len(), |at| at + 1));
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

fn tokenize(mut text: &str) -> usize {
    let mut tokens = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(first_chars(text, PIECE_CHARS_MAX).len());
        tokens += tiktoken_rs::cl100k_base_singleton().count_ordinary(piece);
        text = rest;
    }
    tokens
}

/// The first `chars` characters, followed by an ellipsis.
pub fn cut(text: &str, chars: usize) -> String {
    format!("{}{ELLIPSIS}", first_chars(text, chars).trim_end())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn counting_by_words_equals_counting_the_whole(text in "([a-zA-Z]{1,9}|[0-9]{1,5}|'s|[ \n\t.,\"é字-]| ){0,60}") {
            prop_assert_eq!(super::count(&text), tiktoken_rs::cl100k_base_singleton().count_ordinary(&text));
        }
    }
}
