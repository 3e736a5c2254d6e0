//! Patterns over the words of a clause. `data/standing-rules.txt` describes their syntax.

use super::{lexicon::Classes, words::Word};

/// How often a starred step may repeat. With `GAP_WORDS_MAX`, it bounds the work of one match.
const REPEATS_MAX: usize = 4;
const GAP_WORDS_MAX: usize = 14;

pub struct Pattern(Vec<Step>);

enum Step {
    Words { choice: Choice, min: usize, max: usize },
    NotBefore(Choice),
    EndOr(Choice),
}

#[derive(Default)]
struct Choice {
    words: Vec<&'static str>,
    classes: Classes,
    /// Accepts every word outside these classes.
    all_but: Option<Classes>,
    takes_names: bool,
    takes_numbers: bool,
}

impl Choice {
    fn parse(text: &'static str) -> Option<Self> {
        let mut choice = Self::default();
        for option in text.split('|') {
            match (option, option.strip_prefix('@')) {
                (_, Some(class)) => choice.classes = choice.classes.or(Classes::named(class)?),
                ("_", _) => choice.all_but = Some(Classes::default()),
                ("WORD", _) => choice.all_but = Some(Classes::named("function")?),
                ("NAME", _) => choice.takes_names = true,
                ("NUMBER", _) => choice.takes_numbers = true,
                _ => choice.words.push(option),
            }
        }
        Some(choice)
    }

    fn accepts(&self, word: &Word) -> bool {
        word.classes.overlaps(self.classes)
            || word.is_any(&self.words)
            || self.all_but.is_some_and(|classes| !word.classes.overlaps(classes))
            || (self.takes_names && word.is_capitalised && !word.is("function"))
            || (self.takes_numbers && word.is_number())
    }
}

impl Step {
    fn parse(text: &'static str) -> Option<Self> {
        let words = |choice, min, max| Some(Self::Words { choice: Choice::parse(choice)?, min, max });
        match text {
            "." => Some(Self::EndOr(Choice::default())),
            "$" => Choice::parse("@function|@tail").map(Self::EndOr),
            ".." => words("WORD", 0, REPEATS_MAX),
            "..." => words("_", 0, GAP_WORDS_MAX),
            _ if text.starts_with('!') => Choice::parse(text.trim_start_matches('!')).map(Self::NotBefore),
            _ if text.ends_with('?') => words(text.trim_end_matches('?'), 0, 1),
            _ if text.ends_with('*') => words(text.trim_end_matches('*'), 0, REPEATS_MAX),
            _ => words(text, 1, 1),
        }
    }
}

impl Pattern {
    /// `None` if the text names a class that does not exist.
    pub fn parse(text: &'static str) -> Option<Self> {
        text.split_whitespace().map(Step::parse).collect::<Option<_>>().map(Self)
    }

    /// How many words the pattern covers, if it fits their start. Each step takes as many as it can.
    pub fn length_in(&self, words: &[Word]) -> Option<usize> {
        length(&self.0, words)
    }
}

fn length(steps: &[Step], words: &[Word]) -> Option<usize> {
    let Some((step, later)) = steps.split_first() else { return Some(0) };
    match step {
        Step::NotBefore(choice) if words.first().is_some_and(|word| choice.accepts(word)) => None,
        Step::EndOr(choice) if words.first().is_some_and(|word| !choice.accepts(word)) => None,
        Step::NotBefore(_) | Step::EndOr(_) => length(later, words),
        Step::Words { choice, min, max } => {
            let accepted = words.iter().take(*max).take_while(|word| choice.accepts(word)).count();
            (*min..=accepted).rev().find_map(|taken| Some(taken + length(later, words.get(taken..)?)?))
        }
    }
}
