//! The word classes of `data/entity-words.txt`.

use std::{collections::HashMap, sync::LazyLock};

use crate::text::stop_words::is_common_opener;

/// The data file describes each class.
#[derive(Debug, Clone, Copy)]
pub enum Class {
    Grammar,
    Verb,
    Greeting,
    Ordinary,
    Department,
    Acronym,
    Honorific,
    Role,
    Abbreviation,
    Prefix,
    Particle,
    Company,
    Organization,
    Designator,
    Numbered,
    Component,
    Field,
    Modifier,
    Calendar,
    Generic,
    Unit,
    Product,
    Place,
    Given,
}

impl Class {
    /// The classes whose words are names by themselves.
    pub const NAMES: &[Self] = &[Self::Product, Self::Place, Self::Given];

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "grammar" => Self::Grammar,
            "verb" => Self::Verb,
            "greeting" => Self::Greeting,
            "ordinary" => Self::Ordinary,
            "department" => Self::Department,
            "acronym" => Self::Acronym,
            "honorific" => Self::Honorific,
            "role" => Self::Role,
            "abbreviation" => Self::Abbreviation,
            "prefix" => Self::Prefix,
            "particle" => Self::Particle,
            "company" => Self::Company,
            "organization" => Self::Organization,
            "designator" => Self::Designator,
            "numbered" => Self::Numbered,
            "component" => Self::Component,
            "field" => Self::Field,
            "modifier" => Self::Modifier,
            "calendar" => Self::Calendar,
            "generic" => Self::Generic,
            "unit" => Self::Unit,
            "product" => Self::Product,
            "place" => Self::Place,
            "given" => Self::Given,
            _ => return None,
        })
    }

    fn bit(self) -> u32 {
        1 << self as u32
    }
}

static WORDS: LazyLock<HashMap<&'static str, u32>> = LazyLock::new(|| {
    let mut words = HashMap::new();
    let mut bit = 0;
    for line in include_str!("../../../data/entity-words.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            bit = Class::named(name).expect("the data file names only known classes").bit();
        } else {
            line.split_whitespace().for_each(|word| *words.entry(word).or_default() |= bit);
        }
    }
    words
});

/// The classes that one word is in.
#[derive(Debug, Clone, Copy)]
pub struct Classes(u32);

impl Classes {
    pub fn of(lower_case: &str) -> Self {
        let is_grammar = is_common_opener(lower_case) || lower_case.ends_with("n't") || lower_case.ends_with("n’t");
        let grammar = if is_grammar { Class::Grammar.bit() } else { 0 };
        Self(WORDS.get(lower_case).copied().unwrap_or(0) | grammar)
    }

    pub fn has(self, class: Class) -> bool {
        self.0 & class.bit() != 0
    }
}
