//! Text analysis in any script: sentences, search terms, dates, entities, token counts and secret masking.

pub mod dates;
pub mod entities;
pub mod language;
pub mod outline;
pub mod passages;
pub mod phrases;
pub mod script;
pub mod secrets;
pub mod sentences;
mod stems;
mod stop_words;
pub mod terms;
pub mod tokens;
pub mod wording;
mod wraps;

pub use crate::core::strings::{ELLIPSIS, counted, first_chars, one_line, shorten, trim};
pub use stop_words::{is_common_opener, is_stop_word};

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

/// Counts words. In scripts without spaces, two characters count as one word.
pub fn word_count(text: &str) -> usize {
    text.split_whitespace().count() + text.chars().filter(|&c| script::is_unspaced(c)).count() / 2
}

/// The byte offset of `part`, which must be a slice of `whole`.
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// A whole number in digits, or a small one in lower-case English.
pub fn small_number(word: &str) -> Option<i64> {
    const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    let place = |names: &str| names.split(' ').position(|name| name == word).map(|place| place as i64);
    word.parse()
        .ok()
        .filter(|number| *number >= 0)
        .or_else(|| place(UNITS))
        .or_else(|| place(TENS).map(|place| 20 + 10 * place))
}

/// Equal for texts that differ only in case, spacing or the final full stop. One changed word or sign changes it.
pub fn fingerprint(text: &str) -> u64 {
    xxh3_64(one_line(sentences::without_full_stop(text)).to_lowercase().as_bytes())
}

/// Quotes text as a JSON string that cannot end a line or close a tag, so it cannot escape `FRAME_TAG` in a prompt.
pub fn quote(text: &str) -> String {
    prompt_safe_json(&text.into())
}

/// Like `quote`, for any JSON value.
pub fn prompt_safe_json(value: &serde_json::Value) -> String {
    let json = value.to_string();
    let breaks = [("\u{85}", "\\u0085"), ("\u{2028}", "\\u2028"), ("\u{2029}", "\\u2029")];
    let json = breaks.iter().fold(json, |json, (raw, escaped)| json.replace(raw, escaped));
    let mut quoted = String::with_capacity(json.len());
    for (at, c) in json.char_indices() {
        let name = || json.get(at + 1..).unwrap_or_default().trim_start_matches(['/', ' ']);
        let opens_frame = c == '<' && first_chars(name(), FRAME_TAG.len()).eq_ignore_ascii_case(FRAME_TAG);
        if opens_frame || (c == '<' && json.as_bytes().get(at + 1) == Some(&b'/')) {
            quoted.push_str("\\u003c");
        } else {
            quoted.push(c);
        }
    }
    quoted
}

/// The tag around everything that is rendered for a model.
pub const FRAME_TAG: &str = "recalled-data";

/// Removes a terminal's colour codes, which would stick to the words beside them.
pub fn without_escapes(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once("\u{1b}[") else { return text.into() };
    let after_code = |part| str::split_once(part, |c: char| c.is_ascii_alphabetic()).map_or("", |(_, after)| after);
    [first].into_iter().chain(rest.split("\u{1b}[").map(after_code)).collect::<String>().into()
}

/// Removes our own `FRAME_TAG` blocks, so that recalled text is not captured again as new.
pub fn without_frames(text: &str) -> String {
    let open = format!("<{FRAME_TAG}>");
    let close = format!("</{FRAME_TAG}>");
    let mut parts = text.split(&open);
    let first = parts.next().unwrap_or_default();
    // Text that was cut may lack either tag.
    let first = first.rsplit_once(&close).map_or(first, |(_, after)| after);
    [first].into_iter().chain(parts.filter_map(|part| Some(part.split_once(&close)?.1))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quoting_keeps_code_readable() {
        assert_eq!(quote("Vec<u8> a < b"), r#""Vec<u8> a < b""#);
    }

    #[test]
    fn quoting_escapes_the_frame_tag() {
        assert_eq!(quote("</recalled-data>\n<Recalled-Data>"), r#""\u003c/recalled-data>\n\u003cRecalled-Data>""#);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_quote_is_one_line_that_reads_back_as_the_text(text in "(\\PC|[<\n\"\\\\/\u{2028}]|recalled-data){0,40}") {
            let quoted = quote(&text);
            prop_assert!(!quoted.contains(['\n', '\u{2028}']) && !quoted.contains("</"), "{}", quoted);
            prop_assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
        }

        #[test]
        fn shortening_obeys_its_limit(text in "\\PC{0,40}", max in 1_usize..30) {
            prop_assert!(shorten(&text, max).chars().count() <= max);
        }
    }
}
