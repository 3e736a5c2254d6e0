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

/// The most characters of `text` whose cut form still `fits`, if any do.
pub fn longest_cut(text: &str, fits: impl Fn(&str) -> bool) -> Option<usize> {
    let (mut fitting, mut too_long) = (0, text.chars().count());
    while too_long - fitting > 1 {
        let middle = fitting.midpoint(too_long);
        *(if fits(&cut(text, middle)) { &mut fitting } else { &mut too_long }) = middle;
    }
    (fitting > 0).then_some(fitting)
}

/// Equal to the sum of the counts by which the lines were chosen.
pub fn count_lines(text: &str) -> usize {
    text.split_inclusive('\n').map(count).sum()
}

/// Scaled up from the text's start, for figures that only inform.
pub fn estimate(text: &str) -> usize {
    let sample = first_chars(text, 256);
    count(sample) * text.len() / sample.len().max(1)
}
