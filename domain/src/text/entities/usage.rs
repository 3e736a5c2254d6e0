//! How one memory writes its words where a capital is a choice. No other memory is consulted, since an entity would
//! then reveal something of a text that the reader may not see.

use std::collections::{HashMap, HashSet};

use super::{
    lexicon::Class,
    shape::Shape,
    words::{Gap, Place, Word},
};

#[derive(Default)]
pub struct Usage<'a> {
    counts: HashMap<&'a str, Counts>,
    /// Neighbours that are both capitalised within a sentence.
    pairs: HashSet<(&'a str, &'a str)>,
    /// Acronyms in brackets after a capitalised word.
    acronyms: HashSet<&'a str>,
}

#[derive(Default, Clone, Copy)]
struct Counts {
    as_name: usize,
    in_lower_case: usize,
}

impl<'a> Usage<'a> {
    pub fn of(statements: &'a [Vec<Word>]) -> Self {
        let mut usage = Self::default();
        for words in statements {
            for word in words.iter().filter(|word| word.shape == Shape::Lower && !word.is_code) {
                usage.counts.entry(&word.lower).or_default().in_lower_case += 1;
            }
            for (word, next) in words.iter().zip(words.iter().skip(1)) {
                if word.shape == Shape::Capitalised && next.is_bracketed_acronym() {
                    usage.acronyms.insert(next.text);
                }
            }
            for run in words.chunk_by(|word, next| word.has_capital() && next.has_capital() && next.gap == Gap::Space) {
                usage.add_run(run);
            }
        }
        usage
    }

    fn add_run(&mut self, run: &'a [Word]) {
        for (word, next) in run.iter().zip(run.iter().skip(1)).filter(|(word, _)| word.place == Place::Inside) {
            self.pairs.insert((&word.lower, &next.lower));
        }
        // `World Health Organization` does not make `Health` a name, but a surname or a company stands alone.
        let name = match run {
            [word] => Some(word).filter(|it| it.shape == Shape::Capitalised && it.place == Place::Inside),
            [.., word, last] if last.is(Class::Company) => Some(word),
            [.., word, last] if word.is_any(&[Class::Given, Class::Honorific]) => {
                Some(last).filter(|it| it.place == Place::Inside)
            }
            _ => None,
        };
        if let Some(name) = name {
            self.counts.entry(&name.lower).or_default().as_name += 1;
        }
    }

    fn counts(&self, word: &Word) -> Counts {
        self.counts.get(word.lower.as_str()).copied().unwrap_or_default()
    }

    pub fn has_as_name(&self, word: &Word) -> bool {
        let counts = self.counts(word);
        counts.as_name >= counts.in_lower_case.max(1)
    }

    pub fn has_in_lower_case(&self, word: &Word) -> bool {
        self.counts(word).in_lower_case > 0
    }

    pub fn defines(&self, acronym: &Word) -> bool {
        self.acronyms.contains(acronym.text)
    }

    pub fn has_pair(&self, word: &Word, next: &Word) -> bool {
        self.pairs.contains(&(word.lower.as_str(), next.lower.as_str()))
    }
}
