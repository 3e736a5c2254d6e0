//! The rules that say which clauses state a fact, from `data/standing-rules.txt`.

use std::sync::LazyLock;

use super::{FactKind, pattern::Pattern, point::Topic, words::Word};

const RULES: &str = include_str!("../../../data/standing-rules.txt");

#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    pub kind: FactKind,
    pub topic: Topic,
    /// Whether the clause says that something is over, as "I sold my car" does.
    pub is_ending: bool,
}

impl Meaning {
    /// For words that belong to a fact but are compared with nothing.
    pub fn detail(kind: FactKind) -> Self {
        Self { kind, topic: Topic::Detail, is_ending: false }
    }
}

struct Rule {
    /// `None` for a rule that rejects the clause.
    meaning: Option<Meaning>,
    pattern: Pattern,
}

static FIRM: LazyLock<Vec<Rule>> = LazyLock::new(|| section("firm"));
static LOOSE: LazyLock<Vec<Rule>> = LazyLock::new(|| section("loose"));
static ASIDES: LazyLock<Vec<Rule>> = LazyLock::new(|| section("asides"));
static MENTIONS: LazyLock<Vec<Rule>> = LazyLock::new(|| section("mentions"));

fn lines(section: &str) -> impl Iterator<Item = &'static str> {
    let lines = RULES.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let from_heading = lines.skip_while(move |line| line.trim_matches(['[', ']']) != section);
    from_heading.skip(1).take_while(|line| !line.starts_with('['))
}

fn section(name: &str) -> Vec<Rule> {
    lines(name).filter_map(parse).collect()
}

fn parse(line: &'static str) -> Option<Rule> {
    let (head, pattern) = line.split_once(": ")?;
    let meaning = match head.split(' ').collect::<Vec<_>>().as_slice() {
        ["none"] => None,
        [kind, rest @ ..] => Some(Meaning {
            kind: kind.parse().ok()?,
            topic: rest.iter().find(|word| **word != "ends").map_or(Ok(Topic::General), |it| it.parse()).ok()?,
            is_ending: rest.contains(&"ends"),
        }),
        [] => return None,
    };
    Some(Rule { meaning, pattern: Pattern::parse(pattern)? })
}

fn first_match<'a>(mut rules: impl Iterator<Item = &'a Rule>, words: &[Word]) -> Option<Meaning> {
    rules.find(|rule| rule.pattern.length_in(words).is_some())?.meaning
}

pub fn meaning(clause: &[Word]) -> Option<Meaning> {
    first_match(FIRM.iter().chain(LOOSE.iter()), clause)
}

/// Like `meaning`, by only the rules that need no support from the clause's place in the sentence.
pub fn firm_meaning(clause: &[Word]) -> Option<Meaning> {
    first_match(FIRM.iter(), clause)
}

/// The meaning of a noun phrase that gives a fact away inside a request, as "my 6-year-old daughter" does.
/// It comes with the phrase's length.
pub fn mention(words: &[Word]) -> Option<(Meaning, usize)> {
    let (meaning, length) = MENTIONS.iter().find_map(|rule| Some((rule.meaning, rule.pattern.length_in(words)?)))?;
    Some((meaning?, length))
}

/// The meaning of a phrase that adds a second fact to a clause, as "with my wife" does.
pub fn aside(words: &[Word]) -> Option<Meaning> {
    first_match(ASIDES.iter(), words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_parses() {
        for line in ["firm", "loose", "asides", "mentions"].into_iter().flat_map(lines) {
            assert!(parse(line).is_some(), "{line}");
        }
    }
}
