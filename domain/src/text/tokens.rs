//! Token counts, by the `cl100k_base` vocabulary.

use super::{ELLIPSIS, first_chars};

/// The tokenizer's time grows faster than the length of an unbroken run, so long texts are counted in pieces.
/// That can only add tokens.
const PIECE_CHARS_MAX: usize = 2_048;

pub fn count(mut text: &str) -> usize {
    let mut tokens = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(first_chars(text, PIECE_CHARS_MAX).len());
        tokens += tiktoken_rs::cl100k_base_singleton().count_ordinary(piece);
        text = rest;
    }
    tokens
}

/// The first `chars` characters, marked as cut.
pub fn cut(text: &str, chars: usize) -> String {
    format!("{}{ELLIPSIS}", first_chars(text, chars).trim_end())
}
