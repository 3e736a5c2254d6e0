//! Splits a statement into its frame and its value.

use super::{
    Fact,
    order::{PlacedWord, WordOrder},
    value::{Part, Value},
    words,
};
use crate::text::terms;

/// A longer sentence is assumed to state several facts, and is not parsed.
const WORDS_MAX: usize = 30;
const NAME_WORDS_MAX: usize = 4;

#[derive(Debug, Clone)]
struct Word {
    lower: String,
    is_capitalised: bool,
    ends_clause: bool,
}

/// The value that a sentence pattern found, and what the pattern removes from the frame or adds to it.
struct Reading {
    value: Value,
    /// Positions of the words that are not part of the frame: the value, and the words that introduce it.
    taken: Vec<usize>,
    attribute: Option<&'static str>,
}

struct Sentence(Vec<Word>);

pub fn fact(statement: &str, has_context: bool) -> Option<Fact> {
    let (sentence, mut denied) = Sentence::read(statement)?;
    let is_pronoun = matches!(
        sentence.at(0),
        "it" | "its" | "they" | "their" | "he" | "she" | "his" | "her" | "this" | "that" | "you" | "your"
    );
    let change = sentence.change();
    let is_past = sentence.0.iter().any(|word| matches!(word.lower.as_str(), "was" | "were"));
    if (is_pronoun && !has_context) || (is_past && change.is_none()) {
        return None;
    }
    let reading = change
        .or_else(|| sentence.role())
        .or_else(|| sentence.relation())
        .or_else(|| sentence.measure())
        .or_else(|| sentence.attribute());
    let mut meaning = |at: usize| {
        let word = sentence.at(at);
        let (word, denies) = words::state(word)
            .filter(|_| sentence.is_state(at))
            .map_or((word, None), |(state, denies)| (state, Some(denies)));
        denied ^= denies == Some(true);
        (denies.is_some() || !(words::is_filler(word) || words::is_weak(word)))
            .then(|| (at, terms::stem(word).into_owned()))
    };
    let said: Vec<_> = (0..sentence.0.len()).filter_map(&mut meaning).collect();
    let is_taken = |at: &usize| reading.as_ref().is_some_and(|reading| reading.taken.contains(at));
    let in_frame = said.iter().filter(|(at, _)| !is_taken(at));
    let placed = in_frame.map(|(at, stem)| PlacedWord { stem: stem.clone(), at: *at, after: sentence.role_at(*at) });
    let order = WordOrder(placed.collect());
    let frame: std::collections::BTreeSet<_> = order.0.iter().map(|word| word.stem.clone()).collect();
    (!frame.is_empty() && said.len() > 1).then(|| Fact {
        frame: frame
            .into_iter()
            .chain(reading.as_ref().and_then(|it| it.attribute).map(|it| terms::stem(it).into_owned()))
            .collect(),
        value: reading.map(|reading| reading.value),
        said: said.into_iter().map(|(_, stem)| stem).collect(),
        is_personal: sentence.0.iter().any(|word| matches!(word.lower.as_str(), "i" | "my" | "me" | "mine")),
        is_future: sentence.find(0, |word| word == "will").is_some(),
        order,
        denied,
    })
}

impl Sentence {
    /// The words without the negation, and whether there was one. `None` if the statement is not a plain fact.
    fn read(statement: &str) -> Option<(Self, bool)> {
        if statement.contains(['?', '\n', ';']) || statement.split_whitespace().nth(WORDS_MAX).is_some() {
            return None;
        }
        let mut all = Vec::<Word>::new();
        let mut denials = 0;
        for raw in statement.replace('’', "'").split_whitespace() {
            let bare = raw.trim_matches(|c: char| ".,:!\"'`()[]*“”".contains(c));
            let lower = bare.to_lowercase();
            let last = all.last().map_or("", |word| word.lower.as_str());
            let (lower, added) = match lower.as_str() {
                "update" | "correction" if all.is_empty() && raw.ends_with(':') => continue,
                "" => continue,
                "longer" if denials > 0 => continue,
                "more" if last == "any" => {
                    all.pop();
                    continue;
                }
                "well" if last == "as" => return None,
                word if words::is_doubt(word) => return None,
                "can't" | "cannot" => ("can", "not"),
                "won't" => ("will", "not"),
                word if words::is_denial(word) => ("", "not"),
                word => match word.rsplit_once('\'') {
                    Some((verb, "t")) => (verb.trim_end_matches('n'), "not"),
                    Some((subject, "m" | "re")) => (subject, "are"),
                    Some((subject, "ll")) => (subject, "will"),
                    Some((subject, "s" | "ve")) => (subject, ""),
                    _ => (word, ""),
                },
            };
            if words::is_doubt(lower) {
                return None;
            }
            denials += usize::from(added == "not");
            let word = |lower: &str| Word {
                lower: lower.into(),
                is_capitalised: bare.starts_with(char::is_uppercase),
                ends_clause: raw.ends_with([',', ':']),
            };
            all.extend([lower, added].into_iter().filter(|it| !matches!(*it, "" | "not")).map(word));
        }
        (denials < 2).then_some((Self(all).without_recency(), denials == 1))
    }

    /// Reads "the new host is" and "my current host is" as "the host is". A new laptop that "costs" more is another laptop.
    fn without_recency(mut self) -> Self {
        let Some(verb) = self.find(1, words::is_copula) else { return self };
        let says_recent = |at: &usize| {
            matches!(self.at(*at), "new" | "current")
                && self.0.get(*at).is_some_and(|word| !word.is_capitalised)
                && matches!(self.at(at - 1), "the" | "my" | "our")
                && !words::is_filler(self.at(at + 1))
        };
        if let Some(at) = (1..verb).find(says_recent) {
            self.0.remove(at);
        }
        self
    }

    /// The last word before `at` that gives what follows it a role.
    fn role_at(&self, at: usize) -> String {
        let gives_role = |word: &&str| words::is_direction(word) || words::is_measuring(word);
        (0..at).rev().map(|before| self.at(before)).find(gives_role).unwrap_or_default().into()
    }

    fn at(&self, index: usize) -> &str {
        self.0.get(index).map_or("", |word| &word.lower)
    }

    fn find(&self, from: usize, is_it: impl Fn(&str) -> bool) -> Option<usize> {
        (from..self.0.len()).find(|&at| is_it(self.at(at)))
    }

    /// A word such as `open` is a state after "is", and `on` only where no noun follows it.
    fn is_state(&self, at: usize) -> bool {
        let follows_verb = (0..at).any(|before| words::is_copula(self.at(before)) || self.at(before) == "been");
        let is_also_preposition = matches!(self.at(at), "on" | "off" | "up" | "down");
        let stands_alone = self.at(at + 1).is_empty() || words::ends_a_name(self.at(at + 1));
        follows_verb
            && (stands_alone || !is_also_preposition)
            && !matches!(self.at(at.saturating_sub(1)), "a" | "an" | "the")
    }

    fn measure_at(&self, at: usize) -> Option<(Part, bool)> {
        Part::measure(self.at(at), self.0.get(at)?.is_capitalised, self.at(at + 1))
    }

    /// The run of numbers, times and dates that starts at `start`.
    fn measures_from(&self, start: usize) -> Option<(Vec<Part>, usize)> {
        let mut parts = Vec::new();
        let mut end = start;
        while let Some((part, used_next)) = self.measure_at(end) {
            parts.push(part);
            end += 1 + usize::from(used_next);
        }
        (!parts.is_empty()).then_some((parts, end))
    }

    /// The name or short phrase that starts at `start`.
    fn name_from(&self, start: usize) -> Option<(Vec<Part>, usize)> {
        let start = start + usize::from(self.at(start) == "the");
        let mut parts = Vec::new();
        for word in self.0.iter().skip(start).take_while(|word| !words::ends_a_name(&word.lower) && word.lower != "now")
        {
            let is_name = word.is_capitalised
                || word.lower.contains(['.', '@', '/', '_', '#'])
                || word.lower.contains(char::is_numeric);
            parts.push(if is_name { Part::Name(word.lower.clone()) } else { Part::Word(word.lower.clone()) });
            if word.ends_clause {
                break;
            }
        }
        let end = start + parts.len();
        ((1..=NAME_WORDS_MAX).contains(&parts.len()) && !matches!(self.at(start), "a" | "an")).then_some((parts, end))
    }

    /// "X was raised from 5 to 8", "We moved X to Y", "X has changed and is now Y".
    fn change(&self) -> Option<Reading> {
        let verb = self.find(1, words::is_change)?;
        let to = self.find(verb, |word| matches!(word, "to" | "now"))?;
        let is_passive = matches!(self.at(verb - 1), "was" | "were" | "been");
        let from = self.find(verb, |word| matches!(word, "from" | "and")).filter(|&from| from < to).unwrap_or(to);
        // In "We moved X to Y" the subject is X, and "we" is not part of the frame.
        let has_object = from > verb + 1;
        let is_by_us = matches!(self.at(0), "we" | "i");
        let start = if has_object { Some(0).filter(|_| is_by_us && verb < 3)? } else { verb - usize::from(is_passive) };
        let skip = self.find(to + 1, |word| !matches!(word, "be" | "on" | "at" | "version")).unwrap_or(to + 1);
        // "Upgraded to Postgres 16" keeps Postgres in its frame.
        let measured = self
            .measures_from(skip)
            .map(|it| (skip, it))
            .or_else(|| self.measures_from(skip + 1).map(|it| (skip + 1, it)));
        let is_measure = measured.is_some();
        let (first, (parts, end)) = measured.or_else(|| self.name_from(skip).map(|it| (skip, it)))?;
        let attribute = match self.at(verb) {
            _ if is_measure => None,
            "moved" | "relocated" if !is_passive && !has_object => Some("home"),
            "renamed" => Some("name"),
            "reassigned" => Some("assignee"),
            _ => None,
        };
        Some(Reading {
            value: Value { parts, is_new: true },
            taken: (start..=verb).chain(from..skip).chain(first..end).collect(),
            attribute,
        })
    }

    /// "Dana owns billing", "Dana is the owner of billing".
    fn role(&self) -> Option<Reading> {
        let verb = self
            .0
            .iter()
            .position(|word| !word.is_capitalised || word.ends_clause)
            .filter(|verb| (1..=3).contains(verb))?;
        let name = self.0.get(..verb)?.iter().map(|word| Part::Name(word.lower.clone())).collect();
        let verb = verb + usize::from(self.at(verb) == "now");
        let after = verb + 1 + usize::from(self.at(verb + 1) == "now");
        let attribute = words::role(self.at(verb));
        let holds_role = self.at(verb) == "is"
            && self.at(after) == "the"
            && words::is_single(self.at(after + 1))
            && self.at(after + 2) == "of";
        // "Owns a kayak" and "owns 3 shares" can be true of many people at once.
        let is_one_thing = self.at(after) == "the"
            || self.0.get(after).is_some_and(|it| !matches!(it.lower.as_str(), "a" | "an") && !it.lower.ends_with('s'))
                && self.measure_at(after).is_none();
        let is_person = !matches!(self.at(0), "the" | "my" | "our" | "i" | "we" | "a" | "an");
        (is_person && (holds_role || (attribute.is_some() && is_one_thing))).then(|| Reading {
            value: Value { parts: name, is_new: false },
            taken: (0..after).collect(),
            attribute,
        })
    }

    /// "Odile works at Brightwater".
    fn relation(&self) -> Option<Reading> {
        let (verb, (attribute, length)) =
            (1..self.0.len()).find_map(|at| Some((at, words::relation(self.at(at), self.at(at + 1))?)))?;
        let (parts, end) = self.name_from(verb + length)?;
        // "A cat called Tom" may be one of several, and "works at night" names no employer.
        let is_predicate =
            !self.at(verb).ends_with("ed") || (1..=2).any(|back| words::is_copula(self.at(verb.saturating_sub(back))));
        let is_named = attribute == "parking" || parts.iter().any(|part| matches!(part, Part::Name(_)));
        (is_predicate && is_named).then(|| Reading {
            value: Value { parts, is_new: false },
            taken: (verb..end).collect(),
            attribute: Some(attribute),
        })
    }

    /// "The timeout is 30 seconds". Numbers before the verb name the subject, and later ones are conditions.
    fn measure(&self) -> Option<Reading> {
        let is_verb = |at: usize| {
            let counts = matches!(self.at(at), "has" | "have")
                && (1..=2).any(|ahead| {
                    matches!(self.measure_at(at + ahead), Some((Part::Amount(..), _))) && self.at(at + ahead - 1) != "a"
                });
            words::is_copula(self.at(at))
                || counts
                || (words::is_measuring(self.at(at)) && !matches!(self.at(at - 1), "the" | "my" | "our"))
        };
        let verb = (1..self.0.len())
            .find(|&at| words::is_copula(self.at(at)))
            .or_else(|| (1..self.0.len()).find(|&at| is_verb(at)))?;
        let start = (verb + 1..self.0.len()).find(|&at| self.measure_at(at).is_some())?;
        let (parts, end) = self.measures_from(start)?;
        let between =
            || (verb + 1..start).map(|at| self.at(at)).filter(|word| !words::is_filler(word) && *word != "to");
        let leading = self.at(start - 1);
        let is_calendar = matches!(parts.first(), Some(Part::Weekday(_) | Part::Month(_)));
        // "Is closed on Mondays" and "is compatible with Python 3" hold for many days and versions.
        let is_set = between().all(|word| {
            matches!(
                word,
                "due"
                    | "scheduled"
                    | "booked"
                    | "capped"
                    | "limited"
                    | "pinned"
                    | "kept"
                    | "retained"
                    | "running"
                    | "number"
                    | "version"
            )
        });
        let is_amount = matches!(parts.first(), Some(Part::Amount(_, unit)) if !unit.is_empty())
            && matches!(leading, "for" | "after" | "every");
        let is_plain = if words::is_copula(self.at(verb)) {
            (is_set && !matches!(leading, "with" | "a" | "an" | "of"))
                || is_amount
                || (self.at(verb + 1) == "running" && start == verb + 3)
        } else {
            let is_habit = matches!(
                self.at(verb),
                "open" | "opens" | "close" | "closes" | "run" | "runs" | "leaves" | "departs" | "take" | "takes"
            );
            between().count() <= 2
                && !(is_calendar && is_habit)
                && !(verb + 1..start).any(|at| matches!(self.at(at), "a" | "an"))
        };
        is_plain.then(|| Reading {
            value: Value { parts, is_new: false },
            taken: (start - usize::from(leading == "to")..end).collect(),
            attribute: None,
        })
    }

    /// "The default branch is main".
    fn attribute(&self) -> Option<Reading> {
        let verb = self.find(1, |word| word == "is")?;
        let is_new = self.at(verb + 1) == "now";
        let (parts, end) = self.name_from(verb + 1 + usize::from(is_new))?;
        let subject = || (0..verb).map(|at| self.at(at));
        // The head noun of the subject: its last word, or the one before "of".
        let head = subject().take_while(|word| !matches!(*word, "of" | "for" | "in")).last()?;
        let is_description = |part: &Part| matches!(part, Part::Word(word) if ["ed", "ing", "ly", "ble"].iter().any(|end| word.ends_with(end)) || words::state(word).is_some());
        let is_name = parts.iter().all(|part| matches!(part, Part::Name(_)));
        let is_value = is_name
            || (subject().any(words::takes_plain_words) && parts.len() <= 2 && !parts.iter().any(is_description));
        let is_single = words::is_single(head)
            || subject().any(|word| matches!(word, "favourite" | "favorite" | "preferred" | "default" | "primary"));
        (is_value && is_single && !matches!(self.at(0), "a" | "an" | "one")).then(|| Reading {
            value: Value { parts, is_new },
            taken: (verb..end).collect(),
            attribute: None,
        })
    }
}
