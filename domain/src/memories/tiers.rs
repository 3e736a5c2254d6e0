//! A memory's abstract and summary, made of whole sentences from its text.

use super::Memory;
use crate::{named_enum, text};

pub const ABSTRACT_CHARS_MAX: usize = 1_000;
pub const SUMMARY_CHARS_MAX: usize = 12_000;
const ABSTRACT_TOKENS: usize = 100;
const SUMMARY_TOKENS: usize = 2_000;

named_enum! {
    #[derive(Default)]
    Detail {
        Abstract = "abstract",
        Summary = "summary",
        #[default]
        Full = "full",
    }
}

/// Estimates the length in quarters of a token. An exact count would cost more than all the rest of a store.
fn quarter_tokens(text: &str) -> usize {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum()
}

pub fn is_short(text: &str) -> bool {
    quarter_tokens(text) <= 4 * ABSTRACT_TOKENS
}

/// Picks sentences up to `tokens`, each paragraph's first before any second, and joins them in their original order.
fn pick_sentences(content: &str, tokens: usize, looked_at: &str) -> String {
    let mut budget = 4 * tokens;
    if content.len() <= budget || (content.len() <= 4 * budget && quarter_tokens(content) <= budget) {
        return content.into();
    }
    let paragraphs = looked_at.split("\n\n").flat_map(|it| it.split("\r\n\r\n"));
    let mut sentences: Vec<_> =
        paragraphs.flat_map(|it| text::sentences::split(it).into_iter().enumerate()).zip(0..).collect();
    // `looked_at` may end in the middle of a sentence.
    if looked_at.len() < content.len() && sentences.len() > 1 {
        sentences.pop();
    }
    let first = sentences.first().map(|((_, first), _)| text::shorten(first, tokens)).unwrap_or_default();
    sentences.sort_by_key(|((place, _), _)| *place);
    sentences.retain(|((_, sentence), _)| {
        budget.checked_sub(quarter_tokens(sentence) + 1).inspect(|left| budget = *left).is_some()
    });
    sentences.sort_by_key(|(_, order)| *order);
    let joined =
        sentences.into_iter().flat_map(|((place, it), _)| [if place == 0 { "\n" } else { " " }.into(), it]).skip(1);
    Some(joined.collect::<String>()).filter(|it| !it.is_empty()).unwrap_or(first)
}

pub fn r#abstract(content: &str) -> String {
    pick_sentences(content, ABSTRACT_TOKENS, text::first_chars(content, 8 * ABSTRACT_TOKENS))
}

impl Memory {
    pub fn tier(&self, detail: Detail) -> String {
        match detail {
            Detail::Abstract if self.attributes.r#abstract.is_empty() => r#abstract(&self.content),
            Detail::Summary if self.attributes.summary.is_empty() => {
                pick_sentences(&self.content, SUMMARY_TOKENS, &self.content)
            }
            Detail::Abstract => self.attributes.r#abstract.clone(),
            Detail::Summary => self.attributes.summary.clone(),
            Detail::Full => self.content.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{memories::draft::tests::visible_memory, text::tokens};

    fn long_text() -> String {
        let paragraph =
            |n| format!("Part {n} opens here. {}", "The clerk files one more report about the harbour. ".repeat(9));
        (0..100).map(paragraph).collect::<Vec<_>>().join("\n\n")
    }

    #[test]
    fn a_short_text_is_its_own_abstract() {
        assert_eq!(visible_memory("Short. Very short.").tier(Detail::Abstract), "Short. Very short.");
    }

    #[test]
    fn an_abstract_is_whole_sentences_from_the_start() {
        let short = visible_memory(&long_text()).tier(Detail::Abstract);
        assert!(short.starts_with("Part 0 opens here."));
        assert!(short.ends_with('.'));
        assert!(tokens::count(&short) <= 110);
    }

    #[test]
    fn a_summary_reaches_the_last_paragraph_within_its_budget() {
        let summary = visible_memory(&long_text()).tier(Detail::Summary);
        assert!(summary.contains("Part 99 opens here."));
        assert!((1_500..=2_100).contains(&tokens::count(&summary)));
    }

    #[test]
    fn a_text_with_no_sentence_break_has_an_abstract() {
        assert!(!visible_memory(&"x".repeat(9_000)).tier(Detail::Abstract).is_empty());
    }
}
