//! Splits a text into overlapping windows, each short enough to be embedded as one vector.

use std::ops::Range;

use super::script;

const WINDOW_WORDS: usize = 80;
const OVERLAP_WORDS: usize = 20;
/// A longer run without a space counts as several words.
const WORD_CHARS_MAX: usize = 24;

pub fn split(text: &str) -> Vec<&str> {
    ranges(text).into_iter().filter_map(|range| text.get(range)).map(str::trim_end).collect()
}

pub fn ranges(text: &str) -> Vec<Range<usize>> {
    let mut starts = Vec::new();
    let mut length = 0;
    for (at, c) in text.char_indices() {
        if c.is_whitespace() {
            length = 0;
            continue;
        }
        if length == 0 || length >= WORD_CHARS_MAX {
            starts.push(at);
            length = 0;
        }
        length += if script::is_unspaced(c) { WORD_CHARS_MAX / 2 } else { 1 };
    }
    let window = |first: usize| {
        let end = starts.get(first + WINDOW_WORDS).copied().unwrap_or(text.len());
        Some(*starts.get(first)?..end)
    };
    (0..starts.len().saturating_sub(OVERLAP_WORDS).max(1))
        .step_by(WINDOW_WORDS - OVERLAP_WORDS)
        .filter_map(window)
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_word_is_in_a_passage(count in 1_usize..400) {
            let words: Vec<String> = (0..count).map(|number| format!("<{number}>")).collect();
            let text = words.join(" ");
            let passages = super::split(&text);
            prop_assert!(words.iter().all(|word| passages.iter().any(|passage| passage.contains(word))));
            prop_assert!(passages.iter().all(|passage| passage.split(' ').count() <= super::WINDOW_WORDS));
        }
    }
}
