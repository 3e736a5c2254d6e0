//! Joins a short form to the full name that it stands for in the same memory.

use std::collections::HashMap;

use super::{
    alias_key,
    lexicon::Class,
    names::{Name, NameKind},
    shape::Shape,
    words::Word,
};

/// Full names by the key of a short form. `None` where the form fits several.
pub struct ShortForms<'a>(HashMap<String, Option<&'a Name<'a>>>);

impl<'a> ShortForms<'a> {
    pub fn of(names: impl Iterator<Item = &'a Name<'a>>) -> Self {
        let mut full_names = HashMap::new();
        for name in names {
            for form in short_forms(name) {
                let known = full_names.entry(form).or_insert(Some(name));
                *known = known.filter(|known| known.key == name.key);
            }
        }
        Self(full_names)
    }

    pub fn full_name(&self, name: &'a Name<'a>) -> &'a Name<'a> {
        self.0.get(&name.key).copied().flatten().unwrap_or(name)
    }
}

fn short_forms(name: &Name) -> Vec<String> {
    let mut forms = match (name.kind, name.words) {
        (NameKind::Company, _) => Vec::from_iter(name.key.rsplit_once(' ').map(|(start, _)| start.to_owned())),
        (NameKind::Person, [first, .., last]) => vec![first.lower.clone(), last.lower.clone()],
        (NameKind::Unknown, [first, last]) if name.is_english && name.words.iter().all(may_name_a_person) => {
            vec![first.lower.clone(), last.lower.clone()]
        }
        _ => Vec::new(),
    };
    forms.extend(name.acronym.filter(|acronym| abbreviates(acronym, name)).map(|acronym| alias_key(acronym.text)));
    forms
}

/// Most given names are in no list, so two words that are no ordinary words are read as a person's.
fn may_name_a_person(word: &Word) -> bool {
    word.shape == Shape::Capitalised
        && word.is_name_like()
        && !word.is_designator()
        && !word.is_any(&[Class::Prefix, Class::Product, Class::Place])
}

fn abbreviates(acronym: &Word, name: &Name) -> bool {
    let letters = || acronym.text.chars().filter(|c| c.is_alphabetic());
    let capitals = name.text.chars().filter(|c| c.is_uppercase());
    let initials = name.words.iter().filter_map(|word| word.text.chars().next()).flat_map(char::to_uppercase);
    name.words.len() > 1 && (letters().eq(capitals) || letters().eq(initials))
}
