//! Splits a statement into words, and notes where each stands: a capital means little at the start of a clause or in
//! a title.

use std::cell::OnceCell;

use super::{
    commonness::Commonness,
    lexicon::{Class, Classes},
    shape::Shape,
};
use crate::text::{script, sentences::Kind};

const CLITICS: &[&str] = &["s", "m", "re", "ve", "ll", "d"];
const FIELD_NAME_WORDS_MAX: usize = 4;

/// What lies between a word and the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Space,
    Ampersand,
    /// A comma, a possessive or the like, which ends a name.
    Pause,
    /// A quotation mark, bracket or dash, after which a sentence may start.
    Aside,
    /// The end of a link's text.
    LinkEnd,
    /// The start of a sentence, table cell, link's text or field's value.
    Clause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Within a sentence, where only names are capitalised.
    Inside,
    Opening,
    /// In Title Case or in code, where any word may be capitalised.
    Title,
}

#[derive(Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub lower: String,
    pub shape: Shape,
    /// The text between this word and the one before it.
    pub before: &'a str,
    /// The rest of the statement.
    pub after: &'a str,
    pub gap: Gap,
    pub place: Place,
    pub is_code: bool,
    classes: Classes,
    commonness: OnceCell<Commonness>,
}

impl Word<'_> {
    pub fn is(&self, class: Class) -> bool {
        self.classes.has(class)
    }

    pub fn is_any(&self, classes: &[Class]) -> bool {
        classes.iter().any(|class| self.is(*class))
    }

    /// `Long-term` is judged by `long`.
    pub fn commonness(&self) -> Commonness {
        if self.is(Class::Ordinary) {
            Commonness::Common
        } else if self.is(Class::Department) {
            Commonness::Ambiguous
        } else {
            *self.commonness.get_or_init(|| Commonness::of(self.lower.split('-').next().unwrap_or_default()))
        }
    }

    pub fn has_capital(&self) -> bool {
        matches!(self.shape, Shape::Initial | Shape::Capitalised | Shape::Capitals | Shape::Coined)
    }

    /// Whether the word is a name wherever it stands.
    pub fn is_name_like(&self) -> bool {
        match self.shape {
            Shape::Capitalised if self.is_any(Class::NAMES) => true,
            Shape::Capitalised => {
                !self.is_any(&[Class::Grammar, Class::Verb, Class::Role]) && !self.commonness().is_ordinary()
            }
            shape => shape == Shape::Coined,
        }
    }

    pub fn is_bracketed_acronym(&self) -> bool {
        self.shape == Shape::Capitals && self.before.contains('(')
    }

    /// Whether the word is a noun such as `Corp`, `Bank` or `Street`.
    pub fn is_designator(&self) -> bool {
        self.is_any(&[Class::Company, Class::Organization, Class::Designator])
    }
}

/// `plain` must be free of markup. See `markup::plain`.
pub fn split(plain: &str, kind: Kind) -> Vec<Word<'_>> {
    let mut words = Vec::<Word>::new();
    let mut rest = plain;
    while let Some(start) = rest.find(is_letter) {
        let (before, from_word) = rest.split_at(start);
        let (whole, after) = from_word.split_at(word_length(from_word));
        let text = without_ending(whole);
        // A clitic is skipped, but it still parts the word from the next.
        let is_cut = words.last().is_some_and(|last| !ends_at(last.text, before));
        let is_code = kind == Kind::Code || (before.ends_with('`') && after.starts_with('`'));
        let lower = text.to_lowercase();
        let shape = Shape::of(text, is_code);
        let is_syntax = after.starts_with("()") || after.starts_with('=') || before.ends_with('\\');
        let classes = Classes::of(&lower);
        let gap = words.last().map_or(Gap::Clause, |last| gap_after(last, before, classes));
        words.push(Word {
            text,
            lower,
            shape: if is_syntax { Shape::Other } else { shape },
            before,
            after,
            gap: if is_cut { gap.max(Gap::Pause) } else { gap },
            place: Place::Inside,
            is_code,
            classes,
            commonness: OnceCell::new(),
        });
        rest = after;
    }
    mark_field_names(&mut words);
    for clause in words.chunk_by_mut(|_, next| next.gap < Gap::LinkEnd) {
        mark_places(clause, kind);
    }
    words
}

/// A name ends where a script without spaces begins.
fn is_letter(c: char) -> bool {
    (c.is_alphanumeric() || matches!(c, '\u{300}'..='\u{36f}')) && !script::is_unspaced(c)
}

fn ends_at(word: &str, next: &str) -> bool {
    word.as_bytes().as_ptr_range().end == next.as_ptr()
}

fn word_length(text: &str) -> usize {
    let mut chars = text.char_indices().peekable();
    let mut is_capitals = true;
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        is_capitals &= !c.is_lowercase();
        let goes_on = match c {
            '-' | '.' | '_' | '\'' | '’' | '&' => is_letter(next),
            // `TCP/IP` is one name, and `Redis/Valkey` two.
            '/' => is_capitals && next.is_uppercase() && !chars.clone().nth(1).is_some_and(|it| it.1.is_lowercase()),
            // `C++` and `C#`.
            '+' | '#' => is_capitals && (1..=2).contains(&at) && !is_letter(next),
            _ => is_letter(c),
        };
        if !goes_on {
            return at;
        }
    }
    text.len()
}

/// `Dana's` names Dana, and `Redis-backed` names Redis.
fn without_ending(word: &str) -> &str {
    let is_modifier = |end: &str| {
        end.starts_with(char::is_lowercase)
            && (end.ends_with("ed") || end.ends_with("ing") || Classes::of(end).has(Class::Modifier))
    };
    let owner = word.rsplit_once(['\'', '’']).filter(|(_, end)| CLITICS.contains(end));
    let modified = || word.rsplit_once('-').filter(|(_, end)| is_modifier(end));
    owner.or_else(modified).map_or(word, |(start, _)| start)
}

fn gap_after(last: &Word, between: &str, next: Classes) -> Gap {
    let marks = between.trim_matches([' ', '\t', '\u{a0}', '*', '_', '~']);
    let is_abbreviated = last.shape == Shape::Initial
        || (last.shape == Shape::Capitals && last.text.contains('.'))
        || last.is_any(&[Class::Honorific, Class::Abbreviation]);
    let is_abbreviation_dot = marks.starts_with('.') && (last.lower.contains('.') || last.lower == "vs");
    match marks {
        "" => Gap::Space,
        "&" => Gap::Ampersand,
        "." if is_abbreviated && !next.has(Class::Grammar) => Gap::Space,
        _ if is_abbreviation_dot && last.shape == Shape::Lower && !last.is_code => Gap::Pause,
        _ if marks.contains(['.', '!', '?', ':', ';', '|', '[', '\n', '•', '…', '¿', '¡', '>', '→']) => {
            Gap::Clause
        }
        _ if marks.contains(']') => Gap::LinkEnd,
        _ if marks.ends_with(['(', '"', '“', '„', '‘', '«', '-', '–', '—']) => Gap::Aside,
        _ if marks.ends_with('\'') && between.starts_with(' ') => Gap::Aside,
        _ if marks.contains(script::is_emoji) => Gap::Clause,
        _ => Gap::Pause,
    }
}

/// In a row written as `Name: Dana; SKU: 7`, only the values can be names.
fn mark_field_names(words: &mut [Word]) {
    let mut start = Some(0);
    let mut names = Vec::new();
    for (at, word) in words.iter().enumerate() {
        if word.before.contains(':') {
            names.extend(start.take().filter(|start| at - start <= FIELD_NAME_WORDS_MAX).map(|start| start..at));
        }
        if word.before.contains(';') {
            start = Some(at);
        }
    }
    if names.len() > 1 {
        for name in names {
            words.get_mut(name).into_iter().flatten().for_each(|word| word.shape = Shape::Other);
        }
    }
}

fn mark_places(clause: &mut [Word], kind: Kind) {
    let is_title = is_title(clause, kind);
    let mut goes_on_in_lower_case = false;
    for word in clause.iter_mut().rev() {
        let opens_aside =
            word.gap == Gap::Aside && (goes_on_in_lower_case || word.is_any(&[Class::Grammar, Class::Verb]));
        if is_title || word.is_code {
            word.place = Place::Title;
        } else if word.gap == Gap::Clause || opens_aside {
            word.place = Place::Opening;
        }
        goes_on_in_lower_case = word.shape == Shape::Lower && word.gap == Gap::Space;
    }
}

/// A clause in Title Case is a title, unless it reads as a name by itself, as `Norland Freight` does.
fn is_title(clause: &[Word], kind: Kind) -> bool {
    let is_minor = |word: &Word| word.lower.len() <= 4 && word.is_any(&[Class::Grammar, Class::Particle]);
    let Some((first, rest)) = clause.split_first().filter(|(first, _)| first.gap == Gap::Clause) else { return false };
    let capitalised = || rest.iter().filter(|word| word.shape == Shape::Capitalised);
    let is_title_case = first.shape != Shape::Lower
        && capitalised().next().is_some()
        && rest.iter().all(|word| word.shape != Shape::Lower || is_minor(word));
    if !is_title_case || rest.iter().any(|word| ["is", "are", "was", "has", "had"].contains(&word.text)) {
        return false;
    }
    let is_instruction = first.is_any(&[Class::Grammar, Class::Verb]);
    let names_a_body = !is_instruction && (first.is_designator() || capitalised().any(Word::is_designator));
    if matches!(kind, Kind::Heading(_)) {
        return !(names_a_body && clause.len() <= 3 && clause.iter().any(Word::is_name_like));
    }
    // Elsewhere a title is less likely than a short sentence or a list: `Ask Norland Freight`, `Oslo, Cape Town`.
    let leads_with_name =
        first.is(Class::Greeting) || first.is_name_like() || capitalised().next().is_some_and(Word::is_name_like);
    let is_list = rest.iter().any(|word| word.before.contains(','));
    let is_phrase = capitalised().count() == 1 && rest.first().is_some_and(|word| word.shape == Shape::Lower);
    !(names_a_body || is_list || (leads_with_name && clause.len() <= 4) || (is_phrase && is_instruction))
}
