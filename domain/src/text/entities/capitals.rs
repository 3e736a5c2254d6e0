//! Decides whether a word has its capital because it is part of a name.

use std::cell::OnceCell;

use super::{
    commonness::{self, Commonness},
    lexicon::Class,
    shape::Shape,
    usage::Usage,
    words::{Gap, Place, Word},
};
use crate::text::{is_stop_word, language::Language};

/// These follow a verb, and seldom a name: `Defrost the freezer`.
const OBJECT_OPENERS: &[&str] = &["the", "a", "an", "your", "my", "our", "their", "its", "every", "these", "them"];
/// Verbs that their ending does not give away.
#[rustfmt::skip]
const IRREGULAR_VERBS: &[&str] = &[
    "is", "was", "has", "had", "does", "did", "will", "can", "said", "won", "went", "spoke", "met", "wrote", "took",
    "made", "told", "gave", "sent", "bought", "sold", "paid", "became",
];
const GIVEN_NAMES_THAT_ARE_WORDS: &[&str] = &["will", "mark", "max", "bill", "grace", "pat", "rob"];
/// How far the verb is looked for after an opening word.
const SUBJECT_WORDS_MAX: usize = 6;

/// One statement, with what its memory shows about its words.
pub struct Reading<'a> {
    pub words: &'a [Word<'a>],
    usage: &'a Usage<'a>,
    text: &'a str,
    language: OnceCell<Option<Language>>,
}

impl<'a> Reading<'a> {
    pub fn new(text: &'a str, words: &'a [Word<'a>], usage: &'a Usage<'a>) -> Self {
        Self { words, usage, text, language: OnceCell::new() }
    }

    /// `None` for English.
    pub fn language(&self) -> Option<Language> {
        *self.language.get_or_init(|| Language::detect(self.text))
    }

    /// The word after the one at `at`, if only a space parts them.
    pub fn next(&self, at: usize) -> Option<&'a Word<'a>> {
        self.words.get(at + 1).filter(|next| next.gap == Gap::Space)
    }

    pub fn previous(&self, at: usize) -> Option<&'a Word<'a>> {
        self.words.get(at).filter(|word| word.gap == Gap::Space).and(self.words.get(at.checked_sub(1)?))
    }

    pub fn is_in_name(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else { return false };
        match (word.shape, word.place) {
            (Shape::Lower | Shape::Number | Shape::Other, _) => false,
            (Shape::Coined, _) => true,
            (Shape::Ordinal, _) => self.next(at).is_some_and(is_ordinary_word_of_name),
            (Shape::Initial, _) => self.is_initial(at, word),
            (Shape::Capitals, _) => self.is_acronym(at, word),
            (Shape::Capitalised, Place::Inside) => !is_stop_word(&word.lower) || self.is_article_of_name(at, word),
            (Shape::Capitalised, Place::Opening) => self.opens_longer_name(at, word) || self.is_name_alone(at, word),
            (Shape::Capitalised, Place::Title) => self.is_name_alone(at, word) || self.joins_in_title(at, word),
        }
    }

    pub fn is_followed_by_verb(&self, at: usize) -> bool {
        self.next(at).filter(|next| next.shape == Shape::Lower).is_some_and(|next| {
            let is_inflected = next.text.ends_with("ed") || (next.text.ends_with('s') && !next.text.ends_with("ss"));
            IRREGULAR_VERBS.contains(&next.text) || (is_inflected && !next.is(Class::Grammar))
        })
    }

    fn is_initial(&self, at: usize, word: &Word) -> bool {
        let has_dot = self.next(at).is_some_and(|next| next.before.starts_with('.'));
        has_dot || !is_stop_word(&word.lower) || self.is_article_of_name(at, word)
    }

    /// In `a film called The Long Night`, the rest is no name without the article. Any other name leaves it out, so
    /// that it has the same key at the start of a sentence.
    fn is_article_of_name(&self, at: usize, word: &Word) -> bool {
        let is_body = |it: &Word| it.is_any(&[Class::Company, Class::Organization]);
        word.place == Place::Inside
            && ["The", "A"].contains(&word.text)
            && self.next(at).is_some_and(|next| is_ordinary_word_of_name(next) && !next.is(Class::Prefix))
            && !self.words.get(self.last_capitalised(at)).is_some_and(is_body)
    }

    fn is_acronym(&self, at: usize, word: &Word) -> bool {
        let follows_article = self.previous(at).is_some_and(|it| it.lower == "the" && it.shape != Shape::Capitals);
        if word.is_code {
            false
        } else if word.is_any(&[Class::Grammar, Class::Verb]) {
            // `the US` and `the WHO`.
            word.text == "US" || (follows_article && word.is(Class::Grammar)) || self.usage.defines(word)
        } else {
            let is_company = self.next(at).is_some_and(|next| next.has_capital() && next.is(Class::Company));
            is_company
                || word.is_any(&[Class::Product, Class::Acronym])
                || self.usage.defines(word)
                || !commonness::is_shouted(&word.lower)
        }
    }

    /// For a word that would have a capital in its place anyway.
    fn is_name_alone(&self, at: usize, word: &Word) -> bool {
        let has_object = self.next(at).is_some_and(|next| OBJECT_OPENERS.contains(&next.text));
        if word.is(Class::Grammar) {
            false
        } else if self.usage.has_as_name(word) {
            !(has_object && word.commonness().is_ordinary())
        } else if word.is_any(Class::NAMES) {
            !word.commonness().is_ordinary() || !self.reads_as_ordinary(at, word)
        } else if word.is_any(&[Class::Verb, Class::Role]) || self.usage.has_in_lower_case(word) {
            false
        } else {
            let is_name = match word.commonness() {
                Commonness::Common => false,
                Commonness::Ambiguous => word.place == Place::Opening && self.is_followed_by_verb(at),
                Commonness::Proper => true,
                Commonness::Rare => !has_object && !self.is_plural(at, word),
            };
            is_name && !self.language().is_some_and(|language| language.is_stop_word(word.text))
        }
    }

    /// `Zeppelins are slow`.
    fn is_plural(&self, at: usize, word: &Word) -> bool {
        word.text.ends_with('s') && self.next(at).is_some_and(|next| ["are", "were", "have"].contains(&next.text))
    }

    /// `Mark the date` and `Max size is 4`, against `Mark owns it`.
    fn reads_as_ordinary(&self, at: usize, word: &Word) -> bool {
        let Some(next) = self.next(at) else { return false };
        let is_object = OBJECT_OPENERS.contains(&next.text) || ["it", "this", "all", "as"].contains(&next.text);
        let has_surname = next.is_name_like() && !next.is_any(Class::NAMES);
        let is_subject = next.text == "and" || self.is_followed_by_verb(self.last_capitalised(at));
        is_object || (GIVEN_NAMES_THAT_ARE_WORDS.contains(&word.lower.as_str()) && !has_surname && !is_subject)
    }

    /// `Blue Harbor pays` and `Bank of America`, against `Call Dana` and `Install Docker`.
    fn opens_longer_name(&self, at: usize, word: &Word) -> bool {
        let Some(next) = self.next(at) else { return false };
        let is_second_a_number = self.next(at + 1).is_some_and(|it| it.shape == Shape::Number);
        if word.is(Class::Grammar) {
            ["first", "one"].contains(&word.lower.as_str()) && next.has_capital() && self.ends_in_designator(at)
        } else if next.shape == Shape::Number {
            word.is(Class::Numbered)
        } else if next.shape == Shape::Lower {
            let is_numbered = next.is(Class::Numbered) && is_second_a_number && !is_verb(word);
            is_numbered || (next.text == "of" && word.is_designator())
        } else if !next.has_capital() || is_stop_word(&next.lower) || next.is(Class::Calendar) {
            false
        } else if self.usage.has_pair(word, next) || next.is(Class::Company) || word.is(Class::Honorific) {
            true
        } else {
            next.shape == Shape::Capitalised && !next.is(Class::Product) && self.joins_next(at, word, next)
        }
    }

    /// For an opening word and a capitalised one, where the rest of the memory does not show whether they are one name.
    fn joins_next(&self, at: usize, word: &Word, next: &Word) -> bool {
        let is_inflected = ["s", "ing", "ly"].iter().any(|ending| word.lower.ends_with(ending));
        // `Li Wei` and `San Francisco`.
        let is_prefix = word.is(Class::Prefix) || (word.lower.chars().count() <= 2 && !is_verb(word));
        if is_prefix {
            true
        } else if is_verb(word) || next.is_any(Class::NAMES) || self.usage.has_as_name(next) {
            false
        } else if word.is(Class::Role) || next.is_designator() {
            true
        } else {
            !(is_inflected && next.is_name_like()) && self.is_followed_by_verb(self.last_capitalised(at))
        }
    }

    fn last_capitalised(&self, at: usize) -> usize {
        let ends_run = |at: &usize| !self.next(*at).is_some_and(Word::has_capital);
        (at..at + SUBJECT_WORDS_MAX).find(ends_run).unwrap_or(at)
    }

    fn ends_in_designator(&self, at: usize) -> bool {
        self.words.get(self.last_capitalised(at)).is_some_and(Word::is_designator)
    }

    /// In a title, a common word is part of a name only if its neighbour shows it: `New York`, `Acme Corp`.
    fn joins_in_title(&self, at: usize, word: &Word) -> bool {
        let joins_next = |next: &Word| {
            let is_prefix = word.is_any(&[Class::Prefix, Class::Honorific]) && next.is_name_like();
            self.usage.has_pair(word, next) || is_prefix || (next.has_capital() && next.is(Class::Company))
        };
        let joins_previous = |previous: &Word| {
            let is_ending = word.is_designator() && previous.is_name_like();
            let is_company = word.is(Class::Company) && previous.has_capital() && !previous.is(Class::Grammar);
            self.usage.has_pair(previous, word) || is_ending || is_company
        };
        let is_numbered = word.is(Class::Numbered) && self.next(at).is_some_and(|it| it.shape == Shape::Number);
        let joins = self.next(at).is_some_and(joins_next) || self.previous(at).is_some_and(joins_previous);
        !word.is(Class::Grammar) && (is_numbered || joins)
    }
}

fn is_verb(word: &Word) -> bool {
    word.is(Class::Verb) || (word.lower.ends_with("ed") && word.lower.len() > 4)
}

/// A common word that has a capital within a sentence: `Avenue` in `on 5th Avenue`.
pub fn is_ordinary_word_of_name(word: &Word) -> bool {
    word.shape == Shape::Capitalised && word.place == Place::Inside && !word.is(Class::Calendar) && !word.is_name_like()
}
