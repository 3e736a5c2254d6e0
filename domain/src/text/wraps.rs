//! Tells a line that an editor wrapped from one that ends a record, such as a line of a log, a chat or an address.

use super::{
    script,
    stop_words::{is_common_opener, is_stop_word},
};

/// Nobody wraps text narrower than this.
const WIDTH_MIN: usize = 28;
/// A line this long that is followed by a lower-case letter was wrapped, whatever its paragraph looks like.
const LONG_LINE_WIDTH: usize = 60;
/// How much of its paragraph's width a wrapped line fills, with the word that did not fit.
const FULL_SHARE: f32 = 0.8;
/// No sentence ends with these.
#[rustfmt::skip]
const NON_FINAL_WORDS: &[&str] = &[
    "a", "an", "the", "and", "or", "but", "nor", "of", "to", "for", "from", "with", "without", "into", "by", "at", "as",
    "than", "if", "unless", "because", "is", "are", "was", "were", "be", "must", "should", "shall", "will", "cannot",
    "not", "never", "always", "only", "no", "my", "our", "your", "their",
];

/// The lines from one blank line to the next.
#[derive(Debug, Clone, Copy, Default)]
pub struct Paragraph {
    width: usize,
    /// Some line ends a sentence, which is rare in logs and lists.
    is_prose: bool,
}

impl Paragraph {
    /// `lines` start with the paragraph's first.
    pub fn starting<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        lines.take_while(|line| !line.is_empty()).fold(Self::default(), |so_far, line| Self {
            width: so_far.width.max(width(line)),
            is_prose: so_far.is_prose || line.contains(". ") || line.contains('。') || ends_with_stop(line),
        })
    }

    /// Whether one sentence goes on from `first` to `second`. `first` does not end with a full stop.
    pub fn wraps(self, first: &str, second: &str) -> bool {
        let last_word = first.rsplit(' ').next().unwrap_or_default().trim_matches(['*', '_']);
        let next_word = second.split(' ').next().unwrap_or_default();
        let goes_on = second.starts_with(char::is_lowercase);
        let is_long = width(first) >= LONG_LINE_WIDTH;
        // In `retries: never`, the word is a value.
        let is_value = first.strip_suffix(last_word).is_some_and(|rest| rest.trim_end().ends_with([':', '=']));
        let is_non_final_word = NON_FINAL_WORDS.contains(&last_word.to_lowercase().as_str())
            || last_word.ends_with("n't")
            || last_word.ends_with("n’t");
        // A word by itself is an item of a list, or an answer.
        let ends_mid_sentence = is_non_final_word && last_word != "A" && !is_value && (last_word != first || goes_on);
        if first.ends_with([',', '，', '、']) || (ends_mid_sentence && (is_long || !is_label(next_word))) {
            return true;
        }
        if is_label(next_word) && !(goes_on && self.is_prose && is_long && !starts_with_label(first)) {
            return false;
        }
        if is_long && (goes_on || is_stop_word(last_word)) {
            return true;
        }
        let opener = next_word.trim_end_matches(',').to_lowercase();
        let opens_sentence = !goes_on && next_word != "I" && is_common_opener(&opener);
        let filled = width(first) + 1 + width(next_word).min(WIDTH_MIN);
        let is_full = width(first) >= WIDTH_MIN && filled as f32 >= FULL_SHARE * self.width as f32;
        self.is_prose && is_full && !opens_sentence && !first.ends_with([':', '：']) && !start_alike(first, second)
    }
}

pub fn ends_with_stop(line: &str) -> bool {
    line.trim_end_matches(super::sentences::CLOSERS).ends_with(['.', '!', '?', '。', '！', '？', '।', '؟'])
}

/// In columns.
fn width(line: &str) -> usize {
    line.chars().map(|c| if script::is_han(c) || script::is_hiragana(c) { 2 } else { 1 }).sum()
}

fn is_label(word: &str) -> bool {
    word.ends_with([':', '：'])
}

fn starts_with_label(line: &str) -> bool {
    line.split(' ').take(2).any(is_label)
}

/// Whether both lines start like records: with a time, a log level or a label.
fn start_alike(first: &str, second: &str) -> bool {
    let is_stamp = |line: &str| {
        let word = line.split(' ').next().unwrap_or_default();
        let is_time = word.starts_with(|c: char| c.is_ascii_digit()) && word.contains(['-', ':', '/']);
        is_time || word.starts_with(['[', '$']) || (word.len() > 2 && word.bytes().all(|it| it.is_ascii_uppercase()))
    };
    (is_stamp(first) && is_stamp(second)) || (starts_with_label(first) && starts_with_label(second))
}
