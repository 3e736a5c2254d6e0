//! Points: the single things that a fact's text says, in a form that can be compared.

use super::{FactKind, rules::Meaning, words::Word};
use crate::{named_enum, text::terms};

named_enum! {
    /// Only points of one topic are compared, so liking cats says nothing about an allergy to them.
    Topic {
        General = "general",
        Allergy = "allergy",
        Liking = "liking",
        Origin = "origin",
        /// Said of someone or something else, so it is compared with nothing.
        Detail = "detail",
        Name = "name",
        Nickname = "nickname",
        Pronouns = "pronouns",
        Age = "age",
        Job = "job",
        Employer = "employer",
        Home = "home",
        Marital = "marital",
        Plan = "plan",
        /// "My favourite X is ...", and other attributes that have one value for each X.
        Attribute = "attribute",
    }
}

impl Topic {
    pub fn has_one_value(self) -> bool {
        !matches!(self, Self::General | Self::Allergy | Self::Liking | Self::Origin | Self::Detail)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Point {
    pub kind: FactKind,
    pub topic: Topic,
    /// The sorted stems of the words that say what the point is about.
    pub key: Vec<String>,
    /// A word such as "severe". A repeat must have it too, but a retraction need not.
    pub degree: Option<String>,
    /// The place that the point's value takes from any earlier value.
    pub slot: Option<(Topic, Vec<String>)>,
    pub is_ending: bool,
    pub is_denial: bool,
    /// Whether it speaks of several things, so that the loss of one does not end it.
    pub is_counted: bool,
}

impl Point {
    /// `is_addition` is for a clause with "also" or the like, which replaces nothing.
    pub fn new(meaning: Meaning, words: &[Word], is_addition: bool) -> Self {
        let is_denial = words.iter().any(|word| word.is_any(&["not", "never", "no"]));
        let attribute = match meaning.topic {
            Topic::Attribute => words.split(|word| word.is_any(&["is", "are"])).next().unwrap_or_default(),
            _ => &[],
        };
        let takes_slot = meaning.topic.has_one_value() && !(meaning.is_ending || is_denial || is_addition);
        let mut key = key(words, meaning.topic);
        // Alone, "drink" means alcohol and must not retract "I drink coffee".
        if key == ["drink"] {
            key.insert(0, "alcohol".into());
        }
        // "I sold my car" must take back "I drive a Civic".
        if let Some(sort) = sort_of_thing(meaning, words) {
            key.push(sort.into());
            key.sort();
            key.dedup();
        }
        Self {
            kind: meaning.kind,
            topic: meaning.topic,
            key,
            degree: words.iter().find(|word| word.is("degree")).map(|word| terms::stem(&word.text).into()),
            slot: takes_slot.then(|| (meaning.topic, self::key(attribute, meaning.topic))),
            is_ending: meaning.is_ending,
            is_denial,
            is_counted: words.iter().any(|word| word.is("number") && word.text != "one" || is_small_count(word)),
        }
    }

    /// The end of the old phone, which "I switched to a Pixel" implies.
    pub fn of_replaced_phone(meaning: Meaning, words: &[Word], is_addition: bool) -> Option<Self> {
        let is_change = words.iter().any(|word| word.is_any(&["switched", "upgraded", "new"]));
        let is_own_act = words.first().is_some_and(|word| word.text == "i");
        let is_doubtful = is_addition || meaning.is_ending || words.iter().any(|it| it.is_any(&["not", "for", "work"]));
        let is_replaced = is_change && is_own_act && !is_doubtful && sort_of_thing(meaning, words) == Some("phone");
        is_replaced.then(|| Self::new(Meaning { is_ending: true, ..meaning }, &[Word::implied("phone")], false))
    }
}

/// "car" or "phone", if the words name one that is the user's and no other thing, as "a Honda mower" would.
fn sort_of_thing(meaning: Meaning, words: &[Word]) -> Option<&'static str> {
    let is_owned = meaning.kind == FactKind::Has && meaning.topic == Topic::General;
    let sort = ["car", "phone"].into_iter().find(|sort| is_owned && words.iter().any(|word| word.is(sort)))?;
    let is_other = |word: &Word| ["relation", "possession", "commonplace", "compound"].iter().any(|it| word.is(it));
    words.iter().all(|word| word.is(sort) || !is_other(word)).then_some(sort)
}

fn is_small_count(word: &Word) -> bool {
    word.text.parse().is_ok_and(|count: u8| (2..10).contains(&count))
}

fn key(words: &[Word], topic: Topic) -> Vec<String> {
    let is_framing = |word: &Word| {
        ["function", "framing", "degree", "time"].iter().any(|class| word.is(class))
            || (topic == Topic::Liking && word.is("liking"))
            || (topic.has_one_value() && word.is("placing"))
    };
    // "For five years" changes as time passes, while the fact stays the same.
    let is_duration = |at: usize, word: &Word| word.is_number() && words.get(at + 1).is_some_and(|it| it.is("time"));
    let telling = words.iter().enumerate().filter(|(at, word)| !is_framing(word) && !is_duration(*at, word));
    let mut key: Vec<String> = telling.map(|(_, word)| terms::stem(&word.text).into()).collect();
    key.sort();
    key.dedup();
    key
}
