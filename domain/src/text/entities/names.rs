//! Joins words into names, and tells what a name names.

use super::{
    alias_key,
    capitals::{Reading, is_ordinary_word_of_name},
    lexicon::{Class, Classes},
    shape::Shape,
    words::{Gap, Place, Word},
};
use crate::{
    core::limits::NAME_CHARS_MAX,
    text::{first_chars, is_stop_word},
};

const TITLE_WORDS_MAX: usize = 10;
const YEARS: std::ops::RangeInclusive<u32> = 1800..=2099;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Company,
    Organization,
    Person,
    Unknown,
}

impl NameKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Company => "company",
            Self::Organization => "organization",
            Self::Person => "person",
            // Clients require a type, and this one claims nothing.
            Self::Unknown => "topic",
        }
    }
}

pub struct Name<'a> {
    pub words: &'a [Word<'a>],
    pub text: String,
    pub key: String,
    pub kind: NameKind,
    /// Some languages capitalise every noun, so that two capitalised words say less.
    pub is_english: bool,
    /// The acronym in brackets that follows the name.
    pub acronym: Option<&'a Word<'a>>,
}

pub fn find<'a>(reading: &Reading<'a>) -> Vec<Name<'a>> {
    let mut names = Vec::new();
    let mut start = 0;
    while start < reading.words.len() {
        let mut end = start + 1;
        if let Some(length) = quoted_title(reading, start) {
            end = start + length;
            names.extend(name(reading, start, end));
        } else if reading.is_in_name(start) && !stands_before_name(reading, start) {
            while let Some(last) = continuation(reading, start, end - 1) {
                end = last + 1;
            }
            names.extend(name(reading, start, end));
        }
        start = end;
    }
    names
}

/// The length of a title such as `"Time to Wake Up"` that starts at `start` and fills its quotation marks.
fn quoted_title(reading: &Reading, start: usize) -> Option<usize> {
    let words = reading.words.get(start..)?;
    words.first().filter(|it| start > 0 && it.gap == Gap::Aside && it.has_capital() && has_quote(it.before))?;
    let length = 1 + words.iter().skip(1).take(TITLE_WORDS_MAX).take_while(|word| word.gap == Gap::Space).count();
    let title = words.get(..length).filter(|title| title.len() > 1)?;
    let last = title.last().filter(|last| last.shape == Shape::Capitalised)?;
    let is_title_case = title.iter().all(|word| word.shape != Shape::Lower || is_stop_word(word.text));
    let is_sentence = title.iter().any(|word| ["is", "are", "was", "I"].contains(&word.text));
    let has_honorific = title.iter().any(|word| word.is(Class::Honorific));
    let is_closed = has_quote(first_chars(last.after, 3));
    (is_title_case && is_closed && !is_sentence && !has_honorific).then_some(length)
}

fn has_quote(marks: &str) -> bool {
    marks.contains(['"', '“', '”'])
}

/// A title or a date has a capital, but is no part of the name that follows: `Dr. Okafor`, `on Monday Dana left`.
fn stands_before_name(reading: &Reading, at: usize) -> bool {
    let Some(word) = reading.words.get(at) else { return false };
    let next = reading.next(at).filter(|next| next.has_capital());
    if word.is(Class::Calendar) {
        let follows_date_word = reading.previous(at).is_some_and(|it| {
            it.shape == Shape::Number || ["in", "on", "of", "since", "until", "by", "last"].contains(&it.lower.as_str())
        });
        let is_person = word.is(Class::Given) && (next.is_some() || reading.is_followed_by_verb(at));
        !(next.is_some_and(is_ordinary_word_of_name) || (is_person && !follows_date_word))
    } else if word.is(Class::Honorific) {
        word.shape == Shape::Capitalised
    } else {
        word.is(Class::Role) && next.is_some_and(|next| next.is_name_like() || next.is(Class::Role))
    }
}

/// Where the name that now runs from `start` to `last` ends after its next part.
fn continuation(reading: &Reading, start: usize, last: usize) -> Option<usize> {
    let word = reading.words.get(last).filter(|word| word.shape != Shape::Number)?;
    let next = reading.words.get(last + 1)?;
    let is_part = |at: usize| reading.is_in_name(at) && !stands_before_name(reading, at);
    let goes_on_at = |at: usize| Some(at).filter(|at| reading.next(at - 1).is_some() && is_part(*at));
    let has_ended = last > start && word.is(Class::Company) && !next.is_designator();
    match (next.gap, next.shape) {
        // `Acme, Inc.`
        (Gap::Pause, Shape::Capitalised | Shape::Capitals) if next.before == ", " => {
            ["inc", "ltd", "llc"].contains(&next.lower.as_str()).then_some(last + 1)
        }
        (Gap::Ampersand, _) if !word.is_any(Class::NAMES) => is_part(last + 1).then_some(last + 1),
        (Gap::Space, Shape::Number) => takes_number(word, next).then_some(last + 1),
        (Gap::Space, Shape::Lower) if next.is(Class::Numbered) => {
            reading.next(last + 1).filter(|it| it.shape == Shape::Number).map(|_| last + 2)
        }
        (Gap::Space, Shape::Lower) if links(word, next, last == start) => {
            let has_article = reading.next(last + 1).is_some_and(|it| it.text == "the");
            goes_on_at(last + 2 + usize::from(has_article))
        }
        // `Department of Health and Human Services`, but not `Bank of America and Acme`.
        (Gap::Space, Shape::Lower) if next.text == "and" => {
            let mut before = reading.words.get(start..last)?.iter().rev().take(3);
            let has_link = before.any(|it| ["of", "for"].contains(&it.text));
            let goes_on = reading.next(last + 1).is_some_and(|it| is_ordinary_word_of_name(it) && !it.is_designator());
            goes_on_at(last + 2).filter(|_| has_link && goes_on && !word.is_name_like())
        }
        (Gap::Space, Shape::Lower) if next.is(Class::Particle) => {
            // In other languages these are plain prepositions and articles.
            let is_in_name = word.is(Class::Given) || reading.language().is_none();
            let has_second =
                reading.next(last + 1).is_some_and(|it| it.shape == Shape::Lower && it.is(Class::Particle));
            goes_on_at(last + 2 + usize::from(has_second)).filter(|_| is_in_name)
        }
        // `Black Friday`, but not `see Dana Friday`.
        (Gap::Space, Shape::Capitalised) if next.is(Class::Calendar) && next.place == Place::Inside => {
            let is_date = reading.next(last + 1).is_some_and(|it| it.shape == Shape::Number);
            (!is_date && !word.is_name_like()).then_some(last + 1)
        }
        // `Doctor Who` and `Plan A`.
        (Gap::Space, Shape::Capitalised | Shape::Initial) if is_stop_word(&next.lower) => {
            let is_pronoun = next.text == "I" && word.lower != "war";
            (next.place == Place::Inside && !is_pronoun && next.text != "The").then_some(last + 1)
        }
        (Gap::Space, Shape::Ordinal) => None,
        (Gap::Space, _) if !has_ended => goes_on_at(last + 1),
        _ => None,
    }
}

/// `Room 14` and `Room 15` are two things, but `Postgres 16` is Postgres.
fn takes_number(word: &Word, number: &Word) -> bool {
    let is_year = number.text.parse().is_ok_and(|number| YEARS.contains(&number));
    let is_counted = word.is(Class::Numbered) || word.shape == Shape::Capitals;
    let is_versioned = word.shape == Shape::Coined || word.is_any(&[Class::Product, Class::Given, Class::Generic]);
    !is_versioned && (is_counted || !is_year)
}

/// `Bank of America`, but not `Dana of Acme` or `Head of Sales`.
fn links(word: &Word, link: &Word, is_first: bool) -> bool {
    let is_noun = || is_first && word.shape == Shape::Capitalised && !word.is(Class::Role) && !word.is_name_like();
    match link.text {
        "of" => word.is_any(&[Class::Organization, Class::Designator]) || is_noun(),
        "for" => (word.is(Class::Organization) && word.lower != "team") || word.lower.starts_with("cent"),
        _ => false,
    }
}

fn name<'a>(reading: &Reading<'a>, start: usize, end: usize) -> Option<Name<'a>> {
    let words = reading.words.get(start..end)?;
    let has_honorific = reading.previous(start).is_some_and(|it| it.is(Class::Honorific) && it.has_capital());
    let text = spelled(words);
    let is_name = (2..=NAME_CHARS_MAX).contains(&text.chars().count()) && !words.iter().all(is_generic);
    is_name.then(|| Name {
        words,
        key: alias_key(&text),
        text,
        kind: kind(words, has_honorific),
        is_english: reading.language().is_none(),
        acronym: reading.words.get(end).filter(|it| it.is_bracketed_acronym()),
    })
}

fn is_generic(word: &Word) -> bool {
    let is_plural =
        || word.text.strip_suffix('s').is_some_and(|it| Classes::of(&it.to_lowercase()).has(Class::Generic));
    match word.shape {
        Shape::Capitals => word.is_any(&[Class::Generic, Class::Role]) || is_plural(),
        Shape::Capitalised => {
            word.is(Class::Role)
                || word.lower.ends_with("n't")
                || ["inc", "ltd", "jr", "sr"].contains(&word.lower.as_str())
        }
        Shape::Coined => word.is(Class::Generic),
        shape => shape == Shape::Initial,
    }
}

fn spelled(words: &[Word]) -> String {
    let mut text = String::new();
    for word in words {
        match word.gap {
            _ if text.is_empty() => {}
            Gap::Ampersand => text.push_str(" & "),
            _ if word.before.starts_with('.') => text.push_str(". "),
            _ => text.push(' '),
        }
        text.push_str(word.text);
    }
    text
}

fn kind(words: &[Word], has_honorific: bool) -> NameKind {
    // `Bank of America` is a bank.
    let head = words.split(|word| ["of", "for"].contains(&word.text)).next().and_then(<[_]>::last);
    match words {
        [_, .., last] if last.is(Class::Company) => NameKind::Company,
        [_, _, ..] if head.is_some_and(|head| head.is(Class::Organization)) => NameKind::Organization,
        _ if has_honorific => NameKind::Person,
        [first, .., last] if first.is(Class::Given) && words.len() <= 4 && is_surname(first, last) => NameKind::Person,
        _ => NameKind::Unknown,
    }
}

/// Not `Victoria Station` or `Grace Period`.
fn is_surname(given: &Word, last: &Word) -> bool {
    let is_thing = last.is_designator() || last.is_any(&[Class::Product, Class::Component, Class::Numbered]);
    last.has_capital() && !is_thing && (last.is_name_like() || !given.commonness().is_ordinary())
}
