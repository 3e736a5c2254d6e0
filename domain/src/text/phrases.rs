//! Finds phrases as whole words, in any letter case and spacing.

use aho_corasick::AhoCorasick;

use super::{one_line, script};
use crate::{Code, Result};

/// The form in which phrases are compared.
pub fn folded(text: &str) -> String {
    one_line(text).to_lowercase()
}

/// Whether two adjacent characters belong to one word. Korean is excluded, since it attaches particles to words.
fn are_joined(first: Option<char>, second: Option<char>) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() && !script::is_unspaced(c) && !script::is_hangul(c);
    first.is_some_and(is_letter) && second.is_some_and(is_letter)
}

#[derive(Debug, Clone)]
pub struct Phrases(AhoCorasick);

impl Phrases {
    pub fn new<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let phrases = phrases.into_iter().map(folded).filter(|it| !it.is_empty());
        AhoCorasick::new(phrases).map(Self).map_err(|_| Code::TooLong.because("this is too much text to look for"))
    }

    pub fn are_in(&self, text: &str) -> bool {
        if self.0.patterns_len() == 0 {
            return false;
        }
        let text = folded(text);
        self.0.find_overlapping_iter(&text).any(|found| {
            let before = text.get(..found.start()).unwrap_or_default();
            let phrase = text.get(found.range()).unwrap_or_default();
            let after = text.get(found.end()..).unwrap_or_default();
            // A command's output often has its line breaks escaped.
            let starts_word = ["\\n", "\\t"].iter().any(|it| before.ends_with(it))
                || !are_joined(before.chars().next_back(), phrase.chars().next());
            starts_word && !are_joined(phrase.chars().next_back(), after.chars().next())
        })
    }
}

/// The text's words in lower case. In a script without spaces, each character is a word.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut previous = None;
    for c in text.chars().flat_map(char::to_lowercase) {
        match words.last_mut() {
            Some(word) if are_joined(previous, Some(c)) => word.push(c),
            _ if c.is_alphanumeric() => words.push(c.into()),
            _ => {}
        }
        previous = Some(c);
    }
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn finds(phrase: &str, text: &str) -> bool {
        Phrases::new([phrase]).unwrap().are_in(text)
    }

    #[test]
    fn a_part_of_a_word_is_not_found() {
        for text in ["It started and was tested.", "Teddy", "ted2"] {
            assert!(!finds("Ted", text), "{text}");
        }
    }

    #[test]
    fn a_word_is_found_at_any_kind_of_boundary() {
        for text in ["Ask TED.", "Ted's", "ted_notes.txt", "ted@example.test", "started\\nTed", "请问Ted在吗"] {
            assert!(finds("Ted", text), "{text}");
        }
    }

    #[test]
    fn a_script_without_spaces_needs_no_boundary() {
        assert!(finds("王伟", "我们决定解雇王伟了"));
        assert!(finds("민수", "민수는 떠난다"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_words_are_found_between_spaces(phrase in "[a-zA-Z0-9é+.]{1,6}( [a-z]{1,6}){0,3}", around in "\\PC{0,12}") {
            let text = format!("{around} {} {around}", phrase.replace(' ', "\n "));
            prop_assert!(finds(&phrase, &text));
        }
    }
}
