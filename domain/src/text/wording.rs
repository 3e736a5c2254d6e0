//! A short text as a list of words, for rules that look for phrases in it.

use super::{dates, is_stop_word, offset_in, small_number, terms};

const PERIODS: &str = "second,minute,hour,day,night,week,weekday,weekend,fortnight,month,quarter,year,hourly,daily,nightly,\
    weekly,fortnightly,monthly,quarterly,yearly,annually";
const ROUGH_MEASURES: &str = "once,twice,half,noon,midnight,morning,evening,first,third";

#[derive(Debug)]
pub struct Word {
    pub lower: String,
    pub stem: String,
    pub is_capitalised: bool,
    pub opens_sentence: bool,
    pub ends_clause: bool,
    /// The currency or percent sign that it is written with.
    pub sign: Option<char>,
}

impl Word {
    /// `list` is separated by commas.
    pub fn is_in(&self, list: &str) -> bool {
        list.split(',').any(|it| it == self.lower)
    }

    pub fn singular(&self) -> &str {
        self.lower.strip_suffix('s').unwrap_or(&self.lower)
    }

    pub fn is_number(&self) -> bool {
        self.lower.starts_with(char::is_numeric) || small_number(&self.lower).is_some()
    }

    pub fn is_period(&self) -> bool {
        PERIODS.split(',').any(|it| it == self.singular())
    }

    /// A number, a time or a period.
    pub fn is_measure(&self) -> bool {
        self.is_number()
            || self.is_period()
            || self.is_in(ROUGH_MEASURES)
            || dates::is_time_word(self.singular(), false)
    }

    pub fn has_substance(&self) -> bool {
        (self.lower.chars().nth(1).is_some() && !is_stop_word(&self.lower)) || self.is_measure()
    }

    /// At the start of a sentence, any word has a capital.
    pub fn may_be_name(&self) -> bool {
        self.is_capitalised && self.has_substance() && !self.is_measure()
    }

    pub fn is_name(&self) -> bool {
        self.may_be_name() && !self.opens_sentence
    }
}

#[derive(Debug)]
pub struct Wording {
    pub words: Vec<Word>,
    /// The words in lower case, each between spaces.
    spaced: String,
    pub asks: bool,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let word = |raw: &str| {
            let start = offset_in(text, raw);
            let before = text.get(..start).unwrap_or_default();
            let mut after = text.get(start + raw.len()..).unwrap_or_default().chars();
            let next = after.next();
            let lower = raw.to_lowercase();
            Word {
                stem: terms::stem(&lower).into_owned(),
                is_capitalised: raw.contains(char::is_uppercase),
                opens_sentence: before.trim_end().chars().next_back().is_none_or(|it| ".!?".contains(it)),
                ends_clause: next.is_none_or(|it| ",;:.!?".contains(it))
                    && after.next().is_none_or(char::is_whitespace),
                sign: before.chars().next_back().filter(|it| "$£€¥".contains(*it)).or(next.filter(|it| *it == '%')),
                lower,
            }
        };
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(word).collect();
        let spaced = format!(" {} ", Vec::from_iter(words.iter().map(|it| it.lower.as_str())).join(" "));
        Self { words, spaced, asks: text.trim_end().ends_with('?') }
    }

    /// Whether it has any of the phrases, which are in lower case and separated by commas.
    pub fn says(&self, phrases: &str) -> bool {
        let is_whole = |(at, found): (usize, &str)| {
            [at.wrapping_sub(1), at + found.len()].iter().all(|it| self.spaced.as_bytes().get(*it) == Some(&b' '))
        };
        phrases.split(',').any(|phrase| self.spaced.match_indices(phrase).any(is_whole))
    }

    pub fn has(&self, word: &Word) -> bool {
        self.words.iter().any(|it| it.stem == word.stem)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&Word, &Word)> {
        self.words.iter().zip(self.words.iter().skip(1))
    }
}
