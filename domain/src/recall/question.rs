//! What a question asks for: its keywords, its dates and the kind of answer.

use chrono::NaiveDate;

use crate::text::{
    dates::Dates,
    terms::{self, Keyword, Term},
};

const PAST: &[&str] = &[
    "did",
    "was",
    "were",
    "had",
    "originally",
    "initially",
    "previously",
    "formerly",
    "earlier",
    "before",
    "ago",
    "history",
    "old",
    "changed",
];

/// A longer text is treated as a request, not as a keyword search.
const BARE_WORDS_MAX: usize = 5;

#[derive(Debug, Clone, Default)]
pub struct Question {
    pub text: String,
    pub keywords: Vec<Keyword>,
    pub dates: Dates,
    /// The text is a few search keywords, not a question.
    pub is_bare: bool,
    pub asks_when: bool,
    pub asks_amount: bool,
    /// Asks for a person, a place or a name.
    pub asks_name: bool,
    pub asks_where: bool,
    pub asks_why: bool,
    /// The word for the type of answer, such as "city" in "which city".
    pub focus: Option<Term>,
    /// Asks for a single value, such as a number, a time or a name.
    pub asks_value: bool,
    pub asks_past: bool,
}

impl Question {
    pub fn read(text: &str, today: NaiveDate) -> Self {
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase).collect();
        let pairs = || words.iter().zip(words.iter().skip(1)).map(|(first, second)| (first.as_str(), second.as_str()));
        let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let is_amount = |pair| matches!(pair, ("how", "many" | "much" | "long" | "often"));
        // In "how long", "long" is a question word and not a keyword.
        let asking: Vec<_> = pairs().filter(|pair| is_amount(*pair)).filter_map(|(_, it)| terms::of_word(it)).collect();
        let mut keywords = terms::keywords(text);
        keywords.retain(|keyword| !asking.contains(&keyword.term));
        let opening = words.first().map_or("", String::as_str);
        let names_a_time = |pair| {
            matches!(
                pair,
                ("how", "long") | ("what" | "which", "date" | "day" | "time" | "month" | "year" | "decade" | "century")
            )
        };
        Self {
            text: text.to_owned(),
            keywords,
            dates: Dates::in_text(text, today),
            is_bare: text.split_whitespace().count() <= BARE_WORDS_MAX
                && !text.contains(['?', '？'])
                && !is_question_word(opening),
            asks_when: opening == "when" || pairs().any(names_a_time),
            asks_amount: pairs().any(|pair| is_amount(pair) || pair == ("how", "old"))
                || has_any(&["percent", "percentage"]),
            asks_name: has_any(&["who", "whom", "where", "which", "name", "called"]),
            asks_where: has_any(&["where", "city", "country", "state"]),
            asks_why: has_any(&["why", "reason", "cause", "caused"]),
            focus: focus(&words),
            asks_value: matches!(opening, "what" | "which" | "when" | "where" | "who")
                || pairs().next().is_some_and(is_amount),
            asks_past: has_any(PAST) || pairs().any(|pair| matches!(pair, ("used" | "use", "to"))),
        }
    }

    /// The terms of all keywords, with their variants.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.keywords.iter().flat_map(|keyword| [Some(keyword.term), keyword.variant]).flatten()
    }
}

fn focus(words: &[String]) -> Option<Term> {
    let mut after = words.iter().skip_while(|word| !is_question_word(word)).skip(1);
    let word = after.find(|word| {
        !matches!(word.as_str(), "many" | "much" | "kind" | "type" | "sort" | "of" | "is" | "was" | "the" | "name")
    })?;
    terms::of_word(word)
}

pub fn is_question_word(lower_case: &str) -> bool {
    matches!(lower_case, "what" | "which" | "who" | "whom" | "when" | "where" | "why" | "how")
}
