//! The classes of English words, such as occupations and pets, from `data/standing-words.txt`.

use std::{collections::HashMap, sync::LazyLock};

const LISTS: &str = include_str!("../../../data/standing-words.txt");

/// A set of word classes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Classes(u128);

#[derive(Default)]
struct Lexicon {
    names: HashMap<&'static str, Classes>,
    /// The names, by their class's bit.
    order: Vec<&'static str>,
    words: HashMap<&'static str, Classes>,
    /// The classes whose words also count in the plural.
    nouns: Classes,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    let mut class = Classes::default();
    for word in LISTS.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
        let Some(heading) = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            lexicon.words.entry(word).or_default().0 |= class.0;
            continue;
        };
        class = Classes(1 << lexicon.names.len());
        lexicon.names.insert(heading.trim_end_matches('+'), class);
        lexicon.order.push(heading.trim_end_matches('+'));
        if heading.ends_with('+') {
            lexicon.nouns.0 |= class.0;
        }
    }
    lexicon
});

/// Endings that give away a word's class, for words that no list has.
const ENDINGS: &[(&str, &str)] = &[
    ("ologist", "job"),
    ("therapist", "job"),
    ("ician", "job"),
    ("grapher", "job"),
    ("keeper", "job"),
    ("smith", "job"),
    ("maker", "job"),
    ("worker", "job"),
    ("osis", "condition"),
    ("emia", "condition"),
    ("opathy", "condition"),
    ("algia", "condition"),
    ("phobia", "condition"),
    ("phobic", "condition"),
    ("lepsy", "condition"),
    ("plegic", "condition"),
    ("thyroidism", "condition"),
    ("tarian", "diet"),
    ("ing", "gerund"),
    ("ed", "past"),
];

impl Classes {
    pub fn named(name: &str) -> Option<Self> {
        LEXICON.names.get(name).copied()
    }

    pub fn of(lower_case: &str) -> Self {
        let listed = |word: &str| LEXICON.words.get(word).map_or(0, |classes| classes.0);
        let singulars = ["s", "es"].into_iter().filter_map(|ending| lower_case.strip_suffix(ending));
        let as_plural = singulars.fold(0, |all, singular| all | listed(singular)) & LEXICON.nouns.0;
        let endings = ENDINGS.iter().filter(|(end, _)| lower_case.len() > end.len() + 2 && lower_case.ends_with(end));
        let by_ending = endings.filter_map(|(_, class)| Self::named(class)).fold(0, |all, class| all | class.0);
        Self(listed(lower_case) | as_plural | by_ending)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        LEXICON.order.iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| *name)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
