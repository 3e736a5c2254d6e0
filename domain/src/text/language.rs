//! Detects the language of non-English text by its stop words, and provides that language's stemmer.

use std::{borrow::Cow, sync::LazyLock};

use foldhash::{HashMap, HashMapExt};
use rust_stemmers::{Algorithm, Stemmer};

use super::{script, stop_words::is_stop_word};

/// Language codes with their stemmers. Russian and Arabic have none here, since `terms::stem` picks theirs by script.
const LANGUAGES: [(&str, Option<Algorithm>); 21] = [
    ("es", Some(Algorithm::Spanish)),
    ("de", Some(Algorithm::German)),
    ("fr", Some(Algorithm::French)),
    ("pt", Some(Algorithm::Portuguese)),
    ("it", Some(Algorithm::Italian)),
    ("nl", Some(Algorithm::Dutch)),
    ("sv", Some(Algorithm::Swedish)),
    ("da", Some(Algorithm::Danish)),
    ("no", Some(Algorithm::Norwegian)),
    ("fi", Some(Algorithm::Finnish)),
    ("tr", Some(Algorithm::Turkish)),
    ("hu", Some(Algorithm::Hungarian)),
    ("ro", Some(Algorithm::Romanian)),
    ("el", Some(Algorithm::Greek)),
    ("pl", None),
    ("cs", None),
    ("ru", None),
    ("uk", None),
    ("ar", None),
    ("he", None),
    ("hi", None),
];
/// A text's opening is enough to tell its language.
const SAMPLE_WORDS: usize = 48;
/// In Latin script, a single stop word could also be an English word: `war`, `die`, `pot`.
const LATIN_STOP_WORDS_MIN: u32 = 2;

/// Maps each stop word to a bit mask of the `LANGUAGES` that list it.
static STOP_WORDS: LazyLock<HashMap<&'static str, u32>> = LazyLock::new(|| {
    let mut all = HashMap::new();
    for (place, (code, _)) in LANGUAGES.iter().enumerate() {
        for word in stop_words::get(code) {
            *all.entry(*word).or_default() |= 1 << place;
        }
    }
    all
});

static CHINESE_STOP_WORDS: LazyLock<std::collections::HashSet<&'static str>> =
    LazyLock::new(|| stop_words::get("zh").iter().copied().collect());

/// The languages that fit a text equally well, as bits of `LANGUAGES`. A short text often fits several, or shows
/// only by its letters that it is not English.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Language(u32);

impl Language {
    /// `None` for English, or if the language cannot be detected.
    pub fn detect(text: &str) -> Option<Self> {
        let words = text.split(|c: char| c.is_whitespace() || c.is_ascii_punctuation() || "¿¡’«»“”؟،।".contains(c));
        let mut counts = [0; LANGUAGES.len()];
        let mut english = 0;
        let mut has_other_words = false;
        let mut has_foreign_letters = false;
        let mut seen = Vec::new();
        for (place, word) in words.filter(|word| !word.is_empty()).take(SAMPLE_WORDS).enumerate() {
            let lower =
                if super::terms::is_plain_lower_case(word) { Cow::Borrowed(word) } else { word.to_lowercase().into() };
            // A capital within a sentence marks a name.
            let is_name = place > 0 && lower != word;
            let languages = if is_name { 0 } else { languages_of(&lower) };
            has_foreign_letters |= lower.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
            has_other_words |= languages == 0;
            let is_english = is_stop_word(&lower);
            if (languages == 0 && !is_english) || lower.len() < 2 || seen.contains(&lower) {
                continue;
            }
            english += u32::from(is_english);
            let weight = if lower.chars().all(script::is_latin) { 1 } else { LATIN_STOP_WORDS_MIN };
            for (bit, count) in counts.iter_mut().enumerate() {
                *count += weight * (languages >> bit & 1);
            }
            seen.push(lower);
        }
        let is_foreign = has_foreign_letters && english == 0;
        let most = counts.into_iter().max().unwrap_or(0);
        let has_enough_stop_words = most >= LATIN_STOP_WORDS_MIN && most > english;
        let best = counts.into_iter().enumerate().filter(|(_, count)| *count == most && most > 0);
        ((has_enough_stop_words || is_foreign) && has_other_words).then(|| Self(best.map(|(bit, _)| 1 << bit).sum()))
    }

    /// An acronym is never a stop word.
    pub fn is_stop_word(self, word: &str) -> bool {
        let is_acronym = word.chars().filter(|c| c.is_uppercase()).count() > 1;
        !is_acronym && languages_of(&word.to_lowercase()) & self.0 != 0
    }

    /// A sample of the language's longer stop words. A model trained on the language has each as a single token.
    pub fn common_words(self) -> impl Iterator<Item = &'static str> {
        let all = LANGUAGES.get(self.0.trailing_zeros() as usize).map_or(&[][..], |(code, _)| stop_words::get(code));
        all.iter().copied().filter(|word| word.chars().count() > 3).step_by(3).take(12)
    }

    pub fn stem(self, word: &str) -> Option<String> {
        let (_, algorithm) = LANGUAGES.get(self.0.trailing_zeros() as usize)?;
        Some(Stemmer::create((*algorithm)?).stem(&word.to_lowercase()).into_owned())
    }
}

/// The languages that have this stop word. The lists lack some forms with accents, such as `quién`.
fn languages_of(lower_case: &str) -> u32 {
    let listed = |word: &str| STOP_WORDS.get(word).copied().unwrap_or(0);
    listed(lower_case)
        | if lower_case.is_ascii() || lower_case.chars().count() < 4 {
            0
        } else {
            listed(&super::terms::fold(lower_case))
        }
}

/// Whether a character or bigram is a Chinese stop word, or a Japanese particle or ending.
pub fn is_unspaced_grammar(piece: &str) -> bool {
    CHINESE_STOP_WORDS.contains(piece) || piece.chars().all(script::is_hiragana)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_question_shows_its_stop_words() {
        for (question, stop_word) in [
            ("Wo ist der Drucker?", "der"),
            ("¿Dónde está la impresora?", "la"),
            ("Où est le serveur de test ?", "le"),
            ("Где наш сервер?", "Где"),
            ("Waar is de sleutel van het hok?", "het"),
        ] {
            assert!(Language::detect(question).is_some_and(|it| it.is_stop_word(stop_word)), "{question}");
        }
    }

    #[test]
    fn english_is_not_taken_for_another_language() {
        for text in ["war stories", "Did the dog die in the war?", "MIT DIE licence", "man dog", "Ask Ana De La Cruz"] {
            assert_eq!(Language::detect(text), None, "{text}");
        }
    }
}
